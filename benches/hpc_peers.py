"""Reads a Caliper or Cube file with the format's own reader, as far as `ingest` does.

    python benches/hpc_peers.py FILE

It sums each metric's self values by function and rank. It prints the seconds that took, without the
imports, and each function's total and largest value of a rank.
"""

import json
import sys
import time
from collections import defaultdict
from typing import Any

import numpy as np
from caliperreader import CaliperStreamReader  # type: ignore
from numpy.typing import NDArray
from pycubexr import CubexParser  # type: ignore

# By metric and function, a value for each rank.
Sums = dict[str, dict[str, NDArray[np.float64]]]
OUR_NAMES = {"time": "Wall Time", "visits": "Calls"}


def read_cali(path: str) -> Sums:
    times: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))

    def add(record: dict[str, Any]) -> None:
        function = record.get("path", ["[outside regions]"])[-1]
        times[function][record["mpi.rank"]] += float(record["sum#time.duration"])

    CaliperStreamReader().read(path, add)
    return {"Wall Time": {name: np.array([*ranks.values()]) for name, ranks in times.items()}}


def read_cubex(path: str) -> Sums:
    sums: Sums = {}
    with CubexParser(path) as cube:
        threads = 1 + max(int(location.rank) for location in cube.get_locations())
        for metric in cube.all_metrics():
            if metric.name in ["min_time", "max_time"]:
                continue
            values = cube.get_metric_values(metric, cache=False)
            by_thread: dict[str, Any] = defaultdict(int)
            for node in cube.all_cnodes():
                by_thread[node.region.name] += values.cnode_values(node, convert_to_exclusive=True)
            sums[OUR_NAMES.get(metric.name, metric.name)] = {
                name: row.reshape(-1, threads).sum(axis=1) for name, row in by_thread.items()
            }
    return sums


def main(path: str) -> None:
    started = time.perf_counter()
    sums = read_cali(path) if path.endswith(".cali") else read_cubex(path)
    seconds = time.perf_counter() - started
    metrics = {
        metric: {name: [float(ranks.sum()), float(ranks.max())] for name, ranks in by_name.items()}
        for metric, by_name in sums.items()
    }
    print(json.dumps({"seconds": seconds, "metrics": metrics}))


if __name__ == "__main__":
    main(sys.argv[1])
