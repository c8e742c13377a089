"""Measures how often `gate`, `history`, `solved` and `noise` are right on simulated times.

    python3 benches/rates.py target/release/hotspotdb [--trials 200] [--seed 1]

It prints the table of docs/methods.md, and fails if a scenario is below its bar.
"""

import argparse
import json
import random
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

INSTANCES = 30
NOISE = 0.03
PASS, FAIL = 0, 3


class Campaign:
    """Elapsed times of instances that take from 1 to 100 s."""

    def __init__(self, binary: Path, folder: Path, rng: random.Random) -> None:
        self.binary, self.folder, self.rng = binary, folder, rng
        self.times = [100 ** rng.random() for _ in range(INSTANCES)]
        self.rows = ["config,instance,repeat,elapsed_time"]

    def add(
        self,
        config: str,
        factor: float = 1,
        repeats: int = 1,
        first_factor: float = 1,
        noise: Callable[[int], float] = lambda _: NOISE,
        stalls: float = 0,
    ) -> None:
        """`first_factor` is for one instance, and `stalls` the part of runs that take double."""
        for instance, usual in enumerate(self.times):
            for repeat in range(repeats):
                time = usual * factor * (first_factor if instance == 0 else 1)
                time *= self.rng.lognormvariate(0, noise(instance))
                time *= 2 if self.rng.random() < stalls else 1
                self.rows.append(f"{config},i{instance},{repeat},{time:.4f}")

    def call(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        (self.folder / "runs.csv").write_text("\n".join(self.rows) + "\n")
        for command in (("ingest", "--runs", "runs.csv"), arguments):
            line = [str(self.binary), "--db", "x.db", *command]
            done = subprocess.run(line, cwd=self.folder, capture_output=True, text=True)
            if done.returncode in (1, 2):
                sys.exit(done.stderr)
        return done

    def ask(self, *arguments: str) -> Any:
        return json.loads(self.call("query", *arguments, "--format", "json").stdout)


def gate(campaign: Campaign, factor: float = 1, first_factor: float = 1, **both: Any) -> int:
    campaign.add("a", **both)
    campaign.add("b", factor, first_factor=first_factor, **both)
    return campaign.call("gate", "--base", "a", "--new", "b").returncode


def uneven(instance: int) -> float:
    return 0.2 if instance % 6 == 0 else NOISE


def steps(campaign: Campaign, factor: float) -> list[str]:
    for build in range(20):
        campaign.add(f"r{build:02}", factor if build >= 10 else 1)
    return [row["config"] for row in campaign.ask("history") if row["verdict"]]


def names_a_best(campaign: Campaign, factor: float) -> bool:
    for config in "abcde":
        campaign.add(config, factor if config == "a" else 1)
    return " is the best config" in campaign.call("query", "solved").stderr


def detects_what_noise_promises(campaign: Campaign) -> bool:
    campaign.add("a", repeats=3)
    promise = re.search(r"is about ([\d.]+)%", campaign.call("query", "noise").stderr)
    assert promise
    campaign.add("b", 1 + float(promise[1]) / 100, repeats=3)
    verdict: str = campaign.ask("compare", "--base", "a", "--new", "b")[0]["verdict"]
    return verdict == "slower"


@dataclass
class Scenario:
    claim: str
    is_right: Callable[[Campaign], bool]
    bar: float = 0.85


SCENARIOS = [
    Scenario("`gate` passes an unchanged build", lambda c: gate(c) == PASS),
    Scenario("The same with 2 repeats", lambda c: gate(c, repeats=2) == PASS),
    Scenario(
        "`gate` does not fail it where 5 instances have 20% noise, with 2 repeats",
        lambda c: gate(c, repeats=2, noise=uneven) != FAIL,
    ),
    Scenario("The same without repeats", lambda c: gate(c, noise=uneven) != FAIL),
    Scenario(
        "`gate` does not fail it where 1 run in 50 takes double, with 2 repeats",
        lambda c: gate(c, repeats=2, stalls=0.02) != FAIL,
    ),
    Scenario("The same without repeats", lambda c: gate(c, stalls=0.02) != FAIL),
    Scenario("`gate` does not pass a build just past its limit", lambda c: gate(c, 1.051) != PASS),
    Scenario("`gate` does not fail a build just within it", lambda c: gate(c, 1.049) != FAIL),
    Scenario("`gate` fails a build that is 10% slower", lambda c: gate(c, 1.1) == FAIL),
    Scenario(
        "`gate` fails one instance that is 50% slower, with 2 repeats",
        lambda c: gate(c, 1, 1.5, repeats=2) == FAIL,
    ),
    Scenario("Without repeats, it does not pass that build", lambda c: gate(c, 1, 1.5) != PASS),
    Scenario("`history` is quiet on 20 equal builds", lambda c: not steps(c, 1)),
    Scenario("`history` finds a step of 5%, and no other", lambda c: steps(c, 1.05) == ["r10"]),
    Scenario("`solved` calls none of 5 equal configs best", lambda c: not names_a_best(c, 1)),
    Scenario("`solved` calls a config best that saves 30%", lambda c: names_a_best(c, 0.7)),
    Scenario(
        "`compare` detects the change that `noise` promises 4 times in 5",
        detects_what_noise_promises,
        bar=0.65,
    ),
]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--trials", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    print("| Scenario | Right |\n|---|---:|")
    below = 0
    for scenario in SCENARIOS:
        right = 0
        for trial in range(arguments.trials):
            rng = random.Random(f"{arguments.seed} {scenario.claim} {trial}")
            with tempfile.TemporaryDirectory() as folder:
                right += scenario.is_right(Campaign(arguments.binary.resolve(), Path(folder), rng))
        is_below = right < scenario.bar * arguments.trials
        below += is_below
        mark = " (below its bar)" if is_below else ""
        print(f"| {scenario.claim} | {right / arguments.trials:.0%}{mark} |", flush=True)
    return 1 if below else 0


if __name__ == "__main__":
    sys.exit(main())
