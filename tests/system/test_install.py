"""The binary needs nothing from the checkout, and the database nothing from the binary."""

import json
import sqlite3
import subprocess
import tarfile

import pytest


@pytest.mark.parametrize("source", ["crate", "git"])
def test_an_installed_binary_does_the_main_job(hotspotdb, tmp_path, source):
    root = hotspotdb.root
    target = root / "target" / "install"
    if source == "crate":
        package = ["cargo", "package", "--no-verify", "--allow-dirty", "--target-dir", target]
        subprocess.run(package, cwd=root, check=True)
        with tarfile.open(next((target / "package").glob("*.crate"))) as crate:
            crate.extractall(tmp_path, filter="data")
        origin = ["--path", next(tmp_path.glob("hotspotdb-*"))]
    else:
        origin = ["--git", root.as_uri()]
    install = [
        "cargo",
        "install",
        "--debug",
        "--locked",
        "--root",
        tmp_path,
        "--target-dir",
        target,
    ]
    subprocess.run([*install, *origin], cwd=tmp_path, check=True)

    question = ["top", "--from", root / "fixtures" / "campaign"]
    installed = [tmp_path / "bin" / "hotspotdb", "query", *question, "--format", "json"]
    assert json.loads(subprocess.check_output(installed, cwd=tmp_path)) == hotspotdb.query(
        *question
    )


def test_the_systems_sqlite_reads_every_view(hotspotdb, tmp_path):
    hotspotdb("ingest", hotspotdb.root / "fixtures" / "forms", "--pattern", "{config}/{instance}")
    hotspotdb("ingest", hotspotdb.root / "fixtures" / "campaign")
    database = sqlite3.connect(tmp_path / "hotspots.db")
    views = database.execute("SELECT name FROM sqlite_master WHERE type = 'view'").fetchall()
    assert len(views) == 11
    for (view,) in views:
        ours = [tuple(row.values()) for row in hotspotdb.query(f"SELECT * FROM main.{view}")]
        theirs = database.execute(f"SELECT * FROM {view}").fetchall()
        if view == "ranking":
            # Newer versions of SQLite add more exactly, which can also reorder ties.
            theirs = pytest.approx({row[:3]: row[3] for row in theirs})
            ours = {row[:3]: row[3] for row in ours}
        assert theirs == ours
