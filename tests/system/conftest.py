"""Tests that need perf, Slurm, Spark, Chromium or a terminal. `.ci/run` runs them."""

import json
import os
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
import slurm_cluster

ROOT = Path(__file__).resolve().parents[2]


class Hotspotdb:
    """The release binary, run in a folder of its own."""

    root = ROOT
    binary = ROOT / "target" / "release" / "hotspotdb"

    def __init__(self, folder):
        self.folder = folder

    def run(self, *arguments):
        return subprocess.run(
            [self.binary, *arguments],
            cwd=self.folder,
            capture_output=True,
            text=True,
            check=False,
        )

    def __call__(self, *arguments):
        done = self.run(*arguments)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def query(self, *arguments):
        return json.loads(self("query", *arguments, "--format", "json"))


@pytest.fixture
def hotspotdb(tmp_path, monkeypatch):
    monkeypatch.delenv("HOTSPOTDB", raising=False)
    return Hotspotdb(tmp_path)


@pytest.fixture
def slurm(request, monkeypatch):
    """The folder of a running Slurm. An indirect parameter adds lines to its `slurm.conf`."""
    with slurm_cluster.running(monkeypatch, getattr(request, "param", "")) as folder:
        yield folder


@pytest.fixture(scope="session")
def spinner(public_folder):
    program = public_folder / "spinner"
    source = Path(__file__).with_name("spinner.c")
    subprocess.run(["cc", "-O0", "-g", "-o", program, source], check=True)
    return program


@pytest.fixture(scope="session")
def crew(public_folder):
    program = public_folder / "crew"
    source = Path(__file__).with_name("crew.c")
    subprocess.run(["cc", "-O0", "-g", "-pthread", "-o", program, source], check=True)
    return program


@pytest.fixture
def shell(request, hotspotdb, crew, tmp_path):
    """Runs a script in a folder with `hotspotdb`, `crew` and its inputs. Returns its errors."""
    if "user" in request.fixturenames:
        request.getfixturevalue("user")
    (tmp_path / "hotspotdb").symlink_to(hotspotdb.binary)
    shutil.copy(crew, tmp_path)
    for word in ["family", "nap", "roam", "sort"]:
        (tmp_path / word).write_text(word)

    def run(script, status=0):
        command = ["bash", "-ec", script]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
        assert done.returncode == status, done.stderr
        return done.stderr

    return run


# Running as root and as an ordinary user

NOBODY = 65534


@pytest.fixture(scope="session")
def public_folder():
    """Every user may read it. pytest's own folders are private."""
    with tempfile.TemporaryDirectory() as name:
        Path(name).chmod(0o755)
        yield Path(name)


@pytest.fixture(scope="session")
def public_binary(public_folder):
    return shutil.copy(Hotspotdb.binary, public_folder)


@pytest.fixture
def tmp_path(request, tmp_path):
    if "user" not in request.fixturenames:
        return tmp_path
    return Path(tempfile.mkdtemp(dir=request.getfixturevalue("public_folder")))


@pytest.fixture(params=["root", "ordinary"])
def user(request, hotspotdb, tmp_path, monkeypatch):
    """Has `hotspotdb` run as each user. `users.py` has the marks that choose one.

    Under root, `hotspotdb.binary` becomes a script that gives the test's folder to nobody, and then
    runs the binary as nobody. The test itself stays root.
    """
    if os.getuid() != 0 and request.param == "root":
        pytest.skip("it needs root")
    if os.getuid() == 0 and request.param == "ordinary":
        owner = [shutil.which("chown"), "-hR", f"{NOBODY}:{NOBODY}", str(tmp_path)]
        become = [shutil.which("setpriv"), f"--reuid={NOBODY}", f"--regid={NOBODY}"]
        binary = [*become, "--clear-groups", request.getfixturevalue("public_binary")]
        hotspotdb.binary = tmp_path.with_suffix(".sh")
        script = f'#!/bin/sh\n{shlex.join(owner)}\nexec {shlex.join(binary)} "$@"\n'
        hotspotdb.binary.write_text(script)
        hotspotdb.binary.chmod(0o755)
    monkeypatch.setenv("HOME", str(tmp_path))
    return request.param
