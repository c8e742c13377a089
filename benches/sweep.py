"""Synthetic sweeps: 2 bindings, 2 memories, 10 thread counts and 5 repeats of each instance."""

import itertools
import random
from collections.abc import Iterator
from pathlib import Path

THREADS = [1, 2, 4, 8, 12, 16, 24, 32, 48, 64]
RUNS_PER_INSTANCE = 2 * 2 * len(THREADS) * 5
FUNCTIONS = 30


def folders(root: Path, runs: int) -> Iterator[tuple[Path, int]]:
    """Each run's folder, whose parent exists, and its threads."""
    instances = range(max(2, runs // RUNS_PER_INSTANCE))
    axes = itertools.product(instances, ["close", "spread"], ["dram", "far"], THREADS)
    for instance, bind, memory, threads in axes:
        parent = root / f"g{instance}" / f"bind={bind}" / f"memory={memory}" / f"threads-{threads}"
        parent.mkdir(parents=True)
        yield from ((parent / f"run-{repeat}", threads) for repeat in range(1, 6))


def of_logs(root: Path, runs: int) -> None:
    """A log with a timing and a report by line, and folded stacks. 1 run in 50 is missing."""
    rng = random.Random(1)
    for folder, threads in folders(root, runs):
        if rng.random() < 0.02:
            continue
        times = [rng.uniform(9, 11) * (1 + threads / 50) / rank for rank in range(1, FUNCTIONS + 1)]
        rows = [f"f{n},part{n % 5}.c,{10 * n + 3},{time:.2f},app" for n, time in enumerate(times)]
        stacks = [f"main;step{n % 4};f{n} {round(100 * time)}" for n, time in enumerate(times)]
        header = "Function,Source File,Source Line,CPU Time,Module"
        timing = f"solved in {sum(times) / threads:.3f} s"
        folder.mkdir()
        (folder / "job.log").write_text("\n".join([timing, "", header, *rows, ""]))
        (folder / "stacks.folded").write_text("\n".join([*stacks, ""]))


def of_links(root: Path, runs: int, reports: Path) -> None:
    """Each run is a link to one instance's folder of `reports`."""
    targets = itertools.cycle(sorted(path for path in reports.iterdir() if path.is_dir()))
    for (folder, _), target in zip(folders(root, runs), targets, strict=False):
        folder.symlink_to(target)
