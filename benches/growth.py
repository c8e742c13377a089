"""Synthetic campaigns that grow in one direction, for commands that could take quadratic time."""

import random
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

PATTERN = ["--pattern", "{config}/{instance}.csv"]


@dataclass
class Campaign:
    """The arguments that load it, and those of the command to time."""

    load: list[str | Path]
    command: list[str | Path]


def write_lines(path: Path, lines: Iterable[str]) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{line}\n" for line in lines))
    return path


def write_report(path: Path, functions: Iterable[str]) -> None:
    times = random.Random(str(path.parts[-2:]))
    rows = (f"{function},{times.uniform(1, 9):.3f},app" for function in functions)
    write_lines(path, ["Function,CPU Time,Module", *rows])


def scaling_over_distinct_functions(folder: Path, size: int) -> Campaign:
    for instance in range(size):
        functions = [f"shared{number}" for number in range(5)]
        functions += [f"f{instance}_{number}" for number in range(50)]
        write_report(folder / f"i{instance}.csv", functions)
    sizes = (f"i{instance},{instance + 1}" for instance in range(size))
    write_lines(folder / "features.csv", ["instance,size", *sizes])
    return Campaign([folder], ["query", "scaling", "--feature", "size"])


def write_configs(folder: Path, configs: int) -> list[str]:
    runs = [f"i{instance},seed={config}" for config in range(configs) for instance in range(4)]
    for instance, config in (run.split(",") for run in runs):
        write_report(folder / "reports" / config / f"{instance}.csv", ["f", "g", "h"])
    return runs


def status_of_many_configs(folder: Path, size: int) -> Campaign:
    plan = write_lines(folder / "plan.csv", ["instance,config", *write_configs(folder, size)])
    return Campaign([folder / "reports", *PATTERN], ["status", "--runs", plan])


def page_of_many_configs(folder: Path, size: int) -> Campaign:
    write_configs(folder, size // 4)
    return Campaign([folder / "reports", *PATTERN], ["report", "--output", folder / "page.html"])


def instances_with_many_features(folder: Path, size: int) -> Campaign:
    names = ",".join(f"feature{number}" for number in range(size))
    values = ",".join(map(str, range(size)))
    rows = (f"i{instance},{values}" for instance in range(100))
    write_lines(folder / "features.csv", [f"instance,{names}", *rows])
    write_report(folder / "i0.csv", ["f"])
    return Campaign([folder], ["query", "SELECT * FROM instances LIMIT 1", "--format", "csv"])


SHAPES: list[Callable[[Path, int], Campaign]] = [
    scaling_over_distinct_functions,
    status_of_many_configs,
    page_of_many_configs,
    instances_with_many_features,
]
SIZES = [450, 1800]
