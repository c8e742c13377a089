"""Runs each profiler's command in the tables of `docs/reports.md`, and loads what it writes."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from conftest import ROOT

HERE = Path(__file__).parent
RECORD = "perf record -e cpu-clock -g -o perf.data PROGRAM"
# The shell line around each command, which stands at `{}`. It leaves the report in FILE.
LINES = {
    "perf record --call-graph dwarf": "{} -e cpu-clock -o FILE PROGRAM",
    "perf report --stdio --no-children -g none -n --show-total-period --sort comm,dso,sym": RECORD
    + "; {} > FILE",
    "perf script": RECORD + "; {} > FILE",
    "perf stat": "{} -e task-clock -o FILE PROGRAM",
    "valgrind --tool=callgrind PROGRAM": "{}; mv callgrind.out.* FILE",
    "gprof PROGRAM gmon.out > FILE": "cc -pg -DEFFORT=9 solver.c -o solver; ./solver < size; {}",
    "go test -cpuprofile FILE": "go mod init spin; {} spin_test.go",
    "python -m cProfile -o FILE SCRIPT": "{}",
    "py-spy record --idle -f speedscope -o FILE -- python SCRIPT": "{} || test -s FILE",
    "/usr/bin/time -v": "{} -o FILE PROGRAM",
    "runlim": "{} -o FILE python SCRIPT",
    "hyperfine --export-json FILE": "{} --runs 2 'PROGRAM < size'",
}
# No registry has these tools, or they need a GPU. Their readers are tested on saved reports.
NOT_INSTALLED = (
    "AMDuProfCLI",
    "nsys",
    "rocprof",
    "CALI_CONFIG=",
    "scorep",
    "TAU_CALLPATH=",
    "runsolver",
)
GO_TEST = """package spin
import ("testing"; "time")
func TestSpin(*testing.T) { for start := time.Now(); time.Since(start) < time.Second; {} }
"""


def commands_in_tables():
    """The first code in each row's column `Command`."""
    commands, column = set(), None
    for line in (ROOT / "docs/reports.md").read_text().splitlines():
        cells = [cell.strip() for cell in line.split("|")]
        if "Command" in cells:
            column = cells.index("Command")
        elif not line.startswith("|"):
            column = None
        elif column and not cells[column].startswith("Folded"):
            commands.update(re.findall("`(.*?)`", cells[column])[:1])
    return commands


def test_every_command_is_run():
    assert {name for name in commands_in_tables() if not name.startswith(NOT_INSTALLED)} == {*LINES}


@pytest.mark.parametrize("command", LINES)
def test_the_report_loads(hotspotdb, tmp_path, command):
    shutil.copy(HERE / "solver.c", tmp_path)
    subprocess.run(["cc", "-g", "-DEFFORT=9", "solver.c", "-o", "solver"], cwd=tmp_path, check=True)
    (tmp_path / "size").write_text("20")
    (tmp_path / "spin.py").write_text("sum(number * number for number in range(20_000_000))")
    (tmp_path / "spin_test.go").write_text(GO_TEST)
    line = LINES[command].format(command)
    for word, value in {"PROGRAM": "./solver", "FILE": "report", "SCRIPT": "spin.py"}.items():
        line = line.replace(word, value)
    with (tmp_path / "size").open() as size:
        variables = os.environ | {"GOCACHE": str(tmp_path / "cache")}
        subprocess.run(["bash", "-ec", line], cwd=tmp_path, stdin=size, env=variables, check=True)

    hotspotdb("ingest", "report", "--instance", "x")

    measured = "SELECT coalesce(weight, cpu_time, elapsed_time) AS total FROM runs"
    assert hotspotdb.query(measured)[0]["total"] > 0
