"""Tests that need perf, Slurm, Spark, Chromium or a terminal. `.ci/run` runs them."""

import json
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


class Hotspotdb:
    """The release binary, run in a folder of its own."""

    root = ROOT
    binary = ROOT / "target" / "release" / "hotspotdb"

    def __init__(self, folder):
        self.folder = folder

    def __call__(self, *arguments):
        done = subprocess.run(
            [self.binary, *arguments], cwd=self.folder, capture_output=True, text=True, check=False
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    def query(self, *arguments):
        return json.loads(self("query", *arguments, "--format", "json"))


@pytest.fixture
def hotspotdb(tmp_path, monkeypatch):
    monkeypatch.delenv("HOTSPOTDB", raising=False)
    return Hotspotdb(tmp_path)


@pytest.fixture(scope="session")
def spinner(tmp_path_factory):
    program = tmp_path_factory.mktemp("spinner") / "spinner"
    source = Path(__file__).with_name("spinner.c")
    subprocess.run(["cc", "-O0", "-g", "-o", program, source], check=True)
    return program
