"""The Python package is tested as its wheel installs it."""

import importlib
import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[3]


@pytest.fixture(scope="session")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    # An unoptimised build is packaged the same way, and sooner.
    quick = os.environ | {"CARGO_PROFILE_RELEASE_OPT_LEVEL": "0"}
    subprocess.run([ROOT / "python" / "build-wheel", folder], env=quick, check=True)
    (built,) = folder.glob("*.whl")
    return built


@pytest.fixture(scope="session")
def site(wheel, tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    install = ["pip", "install", "--quiet", "--no-deps", "--target", folder, wheel]
    subprocess.run([sys.executable, "-m", *install], check=True)
    return folder


@pytest.fixture
def package(site, monkeypatch):
    monkeypatch.syspath_prepend(site)
    return importlib.import_module("hotspotdb")
