import os
import shutil
import subprocess
import sys

import nbclient
import nbformat
import pytest

RANK = """
import sys, hotspotdb
db = hotspotdb.open()
db.ingest(sys.argv[1])
print(db.query("top").mean_share[0])
"""


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_a_fresh_environment_ranks_a_campaign(hotspotdb, tmp_path, wheel, source):
    assert "manylinux_2_17" in wheel.name
    campaign, programs = hotspotdb.root / "fixtures" / "campaign", tmp_path / "venv" / "bin"
    subprocess.run([sys.executable, "-m", "venv", programs.parent], check=True)
    # An unoptimised build installs the same way, and sooner.
    quick = {
        "MATURIN_PEP517_ARGS": "--profile dev",
        "CARGO_TARGET_DIR": str(hotspotdb.root / "target" / "install"),
    }
    origin = wheel if source == "wheel" else f"git+{hotspotdb.root.as_uri()}"
    install = [programs / "pip", "install", "--quiet", origin]
    subprocess.run(install, cwd=tmp_path, env=os.environ | quick, check=True)

    def output(program, *arguments):
        command = [programs / program, *arguments]
        return subprocess.check_output(command, cwd=tmp_path, env={}, text=True)

    expected = hotspotdb.query("top", "--from", campaign)[0]["mean_share"]
    assert float(output("python", "-c", RANK, campaign)) == expected
    assert "refine_boundary" in output("hotspotdb", "query", "top")
    assert "refine_boundary" in output("python", "-m", "hotspotdb", "query", "top")


def test_the_example_notebook_draws_its_figure(hotspotdb, tmp_path, site, monkeypatch):
    folder = tmp_path / "examples" / "notebook"
    shutil.copytree(hotspotdb.root / "fixtures" / "solver", tmp_path / "fixtures" / "solver")
    folder.mkdir(parents=True)
    monkeypatch.setenv("PYTHONPATH", str(site))
    notebook = nbformat.read(hotspotdb.root / "examples" / "notebook" / "solver.ipynb", 4)
    check = 'print(f"{profiles[1].share.mean():.9f} {top.mean_share[1]:.9f}")'
    notebook.cells.append(nbformat.v4.new_code_cell(check))

    nbclient.execute(notebook, cwd=folder)

    assert (folder / "shares.pdf").read_bytes().startswith(b"%PDF")
    assert notebook.cells[-2].outputs[0].data["text/html"].startswith("<iframe")
    of_figure, of_ranking = notebook.cells[-1].outputs[0].text.split()
    assert of_figure == of_ranking
