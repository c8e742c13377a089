"""Runs every `sh` block of the manual. `cargo test` checks the `console` blocks."""

import os
import re
import shutil
import subprocess
from collections import defaultdict
from pathlib import Path

import pytest
from conftest import ROOT

CAMPAIGN = "hotspotdb ingest fixtures/campaign"
TWO_BUILDS = "hotspotdb ingest fixtures/knn/builds"
WAIT_FOR_SLURM = 'while [ -n "$(squeue --noheader)" ]; do sleep 0.3; done'
COUNT_RUNS = """hotspotdb query "SELECT 'runs: ' || count(*) FROM runs WHERE status = 'ok'" """
# For each section: what has happened before it, and what its commands then print.
SECTIONS = {
    "README.md: From a program to a verdict": ("", "runs: 12"),
    "tutorial.md: Record": ("", "runs: 16"),
    "tutorial.md: Change it, and decide": (
        "mkdir old && cc -O2 -g fixtures/knn/knn.c -o old/knn",
        "runs: 32",
    ),
    "tutorial.md: Share it": (TWO_BUILDS, "campaign.html"),
    "recording.md: Recording": ("", "runs: 18"),
    "recording.md: The command": ("", "runs: 11"),
    "recording.md: Waiting": ("", "wait_"),
    "loading.md: Loading reports": ("", "80 added"),
    "loading.md: Features": ("", "2 features of 1 instance"),
    "loading.md: Run tables": ("", "48 added"),
    "loading.md: Changing what is stored": (CAMPAIGN, "runs: 11"),
    "asking.md: Choosing runs, rows and metrics": (CAMPAIGN, "libc.so.6"),
    "sql.md: From other tools": (CAMPAIGN, "refine_boundary|0.36"),
    "page.md: The report page": (TWO_BUILDS, "campaign.html"),
    "deciding.md: A gate for CI": ("", "PASS"),
    "deciding.md: Answers": ("", "runs: 6"),
    "deciding.md: Racing": ("", "runs: 12"),
    "clusters.md: Slurm": ("", "runs: 3"),
    "clusters.md: MPI": ("", "runs: 18"),
    "clusters.md: Your own jobs": ("SLURM_JOB_ID=7", "runs: 3"),
    "clusters.md: Beyond one file": (
        f"{CAMPAIGN}; mkdir shards; cp hotspots.db shards",
        "refine_boundary",
    ),
}
RUN_ELSEWHERE = {
    "README.md: hotspotdb": "test_install.py and .ci/run",
    "deciding.md: Finding the commit with `git bisect`": "test_bisect.py",
    "performance.md: Performance": ".ci/run",
}


def blocks_by_section():
    blocks = defaultdict(list)
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        pieces = re.findall(r"^```(\w*)\n(.*?)^```|^#+ (.*?)$", page.read_text(), re.M | re.S)
        for language, code, heading in pieces:
            if heading:
                section = f"{page.name}: {heading}"
            elif language == "sh":
                blocks[section].append(code)
    return blocks


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    """The files that the manual's commands name."""
    folder = tmp_path_factory.mktemp("manual")
    source = Path(__file__).with_name("solver.c")
    for build, effort in {".": 2, "old": 8, "new": 2, "a": 1, "b": 2, "c": 3, "d": 4}.items():
        (folder / build).mkdir(exist_ok=True)
        flags = ["-O0", "-g", f"-DEFFORT={effort}", "-o", folder / build / "solver"]
        subprocess.run(["cc", *flags, source], check=True)
    (folder / "inputs").mkdir()
    for size in [10, 15, 20]:
        (folder / "inputs" / f"size-{size}.cnf").write_text(str(size))
    links = {
        "fixtures": "fixtures",
        "examples": "examples",
        "reports": "fixtures/solver",
        "logs": "fixtures/sweep",
        "times.xlsx": "fixtures/sheets/times.xlsx",
    }
    for name, target in links.items():
        (folder / name).symlink_to(ROOT / target)
    return folder


def test_every_block_is_run():
    assert set(blocks_by_section()) == {*SECTIONS, *RUN_ELSEWHERE}


@pytest.mark.parametrize("section", SECTIONS)
def test_the_commands_work(request, hotspotdb, template, tmp_path, section):
    before, expected = SECTIONS[section]
    blocks = blocks_by_section()[section]
    if section.startswith("tutorial"):
        (tmp_path / "fixtures").symlink_to(ROOT / "fixtures")
    else:
        shutil.copytree(template, tmp_path, symlinks=True, dirs_exist_ok=True)
    if any("--slurm" in block for block in blocks):
        request.getfixturevalue("slurm")
        waiting = (re.sub(r"^# When .*", WAIT_FOR_SLURM, block, flags=re.M) for block in blocks)
        blocks = [block + WAIT_FOR_SLURM for block in waiting]
    folders = [hotspotdb.binary.parent, ROOT / "target/sqlite-3.26/bin", os.environ["PATH"]]
    variables = {
        "PATH": ":".join(map(str, folders)),
        "GITHUB_STEP_SUMMARY": str(tmp_path / "summary.md"),
        "SPARK_LOCAL_IP": "127.0.0.1",
    }
    script = "\n".join([before, *(f"(\n{block}\n)" for block in blocks), COUNT_RUNS + "|| true"])

    done = subprocess.run(
        ["bash", "-ec", script],
        cwd=tmp_path,
        env=os.environ | variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )

    assert done.returncode == 0, done.stdout
    assert expected in done.stdout
