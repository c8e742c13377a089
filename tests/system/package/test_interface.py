import subprocess
import sys
import warnings
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pytest

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

REPORTS = {"1.10": "-f,8,app\ng,2,app\n", "007": "g,50,app\n"}


@pytest.fixture
def db(package, tmp_path, monkeypatch):
    """`-f` has 80% of the instance `1.10`, and `g` all the rest."""
    monkeypatch.chdir(tmp_path)
    for instance, rows in REPORTS.items():
        path = Path("-runs $(x)", instance, "report.csv")
        path.parent.mkdir(parents=True)
        path.write_text("Function,CPU Time,Module\n" + rows)
    db = package.open("-my campaign.db")
    db.ingest("-runs $(x)", pattern="{instance}/*", tag={"build": "-O2"})
    return db


def test_an_absent_function_counts_as_zero(db):
    for question in ["top", "SELECT * FROM ranking"]:
        assert db.query(question).set_index("function").mean_share.to_dict() == {
            "g": 0.6,
            "-f": 0.4,
        }


def test_columns_keep_their_types_and_names_stay_text(db):
    runs = db.query(
        "SELECT instance, repeat, cpu_time, nullif(run_id, 1) AS id FROM runs ORDER BY 1"
    )
    assert list(runs.instance) == ["007", "1.10"] and list(runs.repeat) == ["1", "1"]
    assert (runs.cpu_time.dtype, runs.id.dtype, runs.id.isna().sum()) == ("float64", "Int64", 1)
    assert db.query("top").hot_in.dtype == "int64"


def test_an_empty_answer_has_its_columns(db):
    empty = db.query("SELECT function, share FROM hotspots WHERE share > 1")
    assert (list(empty), len(empty), empty.share.dtype) == (["function", "share"], 0, "float64")
    assert list(empty.function.str.upper()) == []


def test_values_stay_values(db):
    assert list(db.query("function", function="-f", limit=np.int64(0)).share) == [0.8, 0]
    assert len(db.query("top", where="-1 < 0 AND build = '-O2'", inclusive=False, config=None)) == 2
    bound = db.query("-- a comment\nSELECT :a AS a, :b AS b", param={"a": "1.10", "b": 1.10})
    assert bound.to_dict("records") == [{"a": "1.10", "b": 1.1}]
    assert db.query(f"SELECT length('{'x' * 300_000}') AS n").n[0] == 300_000


def test_a_dry_run_gives_the_runs(db):
    named = db.ingest("-runs $(x)", pattern="{config}/*", instance="x", dry_run=True)
    assert sorted(named.config) == ["007", "1.10"]


def test_the_database_stays_the_same_in_another_folder(db, monkeypatch):
    monkeypatch.chdir("/")
    monkeypatch.setenv("HOTSPOTDB", "other.db")
    assert len(db.query("SELECT * FROM runs")) == 2


def test_notes_are_warnings_at_the_callers_line(db, package):
    with pytest.warns(package.Note, match="^showing the first row") as caught:
        db.query("top", limit=1)
    assert [warning.filename for warning in caught] == [__file__]


def test_a_note_is_shown_every_time_in_a_loop(db, site):
    loop = f"import hotspotdb\nfor _ in 'ab': print({db!r}.query('top', limit=1).attrs['notes'])"
    done = subprocess.run([sys.executable, "-c", loop], cwd=site, capture_output=True, check=True)
    assert done.stderr.count(b"Note: showing") == done.stdout.count(b"showing") == 2


def test_the_verdict_is_printed_and_kept(db, capsys):
    sentence = db.query("whatif", function="g", speedup=2).attrs["conclusion"]
    headline, figure, *_ = sentence.splitlines()
    assert "2 times as fast" in headline and figure.startswith("  CPU time")
    assert sentence in capsys.readouterr().err


@pytest.mark.parametrize(
    ("question", "flags", "message"),
    [
        ("tpo", {}, "bottlenecks.*whatif.*did you mean `top`"),
        ("top", {"treshold": 1}, "--threshold, --sort"),
        ("SELECT 1", {"colour": "red"}, "--attach"),
        ("top", {"limit": object()}, "`limit` takes text"),
        ("top", {"where": "a\0b"}, "null byte"),
        ("top", {"config": []}, "empty list"),
        ("SELECT :n", {"param": {"n": float("inf")}}, "finite"),
        ("DELETE FROM _run", {}, "read"),
        ("--version", {}, "SQL|read"),
        ("SELECT abs(-9223372036854775807 - (run_id - 1)) FROM runs", {}, "overflow"),
    ],
)
def test_a_failure_raises_an_error_that_helps(db, package, monkeypatch, question, flags, message):
    monkeypatch.setenv("CLICOLOR_FORCE", "1")
    with pytest.raises(package.Error, match=f"(?s){message}") as caught:
        db.query(question, **flags)
    assert "\x1b" not in str(caught.value)


def test_answer_is_a_keyword(db):
    Path("a.log").write_text("-> SAT\n")
    db.ingest("a.log", instance="a", answer=r"-> (\w+)")
    assert list(db.query("SELECT text FROM tags WHERE name = 'answer'").text) == ["SAT"]


def test_a_report_that_does_not_load_is_an_error_and_the_others_load(db, package):
    Path("good.csv").write_text("Function,CPU Time,Module\ng,1,app\n")
    Path("cut.csv").write_text("Function,CPU Time,Module\ng,1,app\nh,")
    with pytest.raises(package.Error, match="cut.csv:3"):
        db.ingest("good.csv", Path("cut.csv"))
    assert len(db.query("SELECT * FROM runs")) == 3


def test_every_question_is_reachable_and_equals_the_command(package, hotspotdb, tmp_path):
    warnings.simplefilter("ignore", package.Note)
    db = package.open(tmp_path / "hotspots.db")
    db.ingest([hotspotdb.root / "fixtures" / "campaign"])
    answered = 0
    for name in db.query().question:
        assert name in db.query(name, help=True)
        try:
            frame = db.query(name, limit=0)
        except package.Error:
            continue
        rows = frame.astype(object).where(frame.notna(), None).to_dict("records")
        assert rows == hotspotdb.query(name, "--limit", "0"), name
        answered += 1
    assert answered >= 12
    Path(tmp_path, "my top.sql").write_text(db.query("top", limit=2, show_sql=True))
    assert len(db.query(tmp_path / "my top.sql")) == 2


def test_the_report_is_shown_inline_and_can_be_saved(db):
    report = db.report("page.html", by="module")
    assert Path("page.html").read_text() == report.html and "Optimise" in report.html
    assert report._repr_html_().count("<") == 2


def test_a_saved_report_does_not_replace_a_database(db):
    with pytest.raises(FileExistsError):
        db.report().save("-my campaign.db")
    assert len(db.query("SELECT * FROM runs")) == 2


def test_polars_and_duckdb_read_a_parquet_answer(db, hotspotdb):
    asked = [hotspotdb.binary, f"--db={db.path}", "query", "top", "--format", "parquet"]
    Path("top.parquet").write_bytes(subprocess.check_output(asked))
    expected = db.query("top")
    pd.testing.assert_frame_equal(pl.read_parquet("top.parquet").to_pandas(), expected)
    assert duckdb.sql("SELECT sum(mean_share) FROM 'top.parquet'").fetchall() == [(1,)]


def test_runs_are_renamed_and_excluded(db, package):
    with pytest.warns(package.Note):
        db.rename(instance=("007", "-bond"))
        assert list(db.exclude(instance="-bond", dry_run=True).instance) == ["-bond"]
        db.exclude(instance="-bond")
        assert list(db.query("SELECT instance FROM runs").instance) == ["1.10"]
    db.exclude(undo=True)
    assert list(db.query("SELECT instance FROM runs ORDER BY 1").instance) == ["-bond", "1.10"]


@pytest.mark.usefixtures("package")
def test_the_manuals_example_works(tmp_path, monkeypatch):
    root = Path(__file__).resolve().parents[3]
    monkeypatch.chdir(tmp_path)
    Path("reports").symlink_to(root / "fixtures/solver")
    code = (root / "docs/python.md").read_text().split("```python\n")[1].split("```")[0]
    variables = {}
    with pytest.warns(UserWarning, match="7 features of 16 instances"):
        exec(code, variables)
    miters = variables["db"].query("SELECT * FROM campaign WHERE family = 'miter'")
    assert set(miters["config"]) == {"default", "plain"}
