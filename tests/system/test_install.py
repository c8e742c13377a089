"""The binary needs nothing from the checkout, and the database nothing from the binary."""

import json
import sqlite3
import subprocess
from collections import Counter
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


def test_sqlite_3_26_reads_every_view(hotspotdb, tmp_path):
    """It is the version of RHEL 8. `.ci/run` installs it."""
    program = hotspotdb.root / "target" / "sqlite-3.26" / "bin" / "sqlite3"
    assert subprocess.check_output([program, "--version"], text=True).startswith("3.26.")
    fixtures = hotspotdb.root / "fixtures"
    hotspotdb("ingest", fixtures / "forms", "--pattern", "{config}/{instance}")
    hotspotdb("ingest", fixtures / "mixed", "--pattern", "{instance}/**/*")
    hotspotdb("ingest", fixtures / "campaign")
    views = {column["view"] for column in hotspotdb.query("SELECT name AS view FROM sqlite_schema WHERE type = 'view' AND name NOT GLOB '_*'")}
    assert len(views) == 11
    for view in views:
        copy = f"ATTACH 'copy.db' AS copy; CREATE TABLE copy.{view} AS SELECT * FROM {view}"
        subprocess.run([program, "hotspots.db", copy], cwd=tmp_path, check=True)
        theirs = sqlite3.connect(tmp_path / "copy.db").execute(f"SELECT * FROM {view}").fetchall()
        ours = [tuple(row.values()) for row in hotspotdb.query(f"SELECT * FROM {view}")]
        if view == "ranking":
            # Newer versions of SQLite add more exactly.
            expected = pytest.approx({row[:3]: row[3] for row in ours})
            assert {row[:3]: row[3] for row in theirs} == expected
        else:
            assert Counter(theirs) == Counter(ours), view
