"""Caliper, Cube and cProfile against their own readers, and `record` with the real py-spy."""

import json
import pstats
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest
from users import as_each_user

HERE = Path(__file__).parent
BENCHES = HERE.parents[1] / "benches"
# Every user may run it, unlike the tests' own interpreter.
PYTHON = "/usr/bin/python3"
BY_RANK = """SELECT metric, function, sum(value) AS total, max(value) AS most FROM breakdowns
             WHERE kind = 'process+function' GROUP BY 1, 2"""


def metric(hotspotdb, name):
    sql = "SELECT module, function, value FROM metrics WHERE metric = :name AND value > 0"
    rows = hotspotdb.query(sql, "-p", f"name={name}")
    return {(row["module"], row["function"]): row["value"] for row in rows}


def assert_agrees_with_its_reader(hotspotdb, path):
    hotspotdb("ingest", "--strict", path)
    printed = subprocess.check_output([sys.executable, BENCHES / "hpc_peers.py", path])
    theirs = json.loads(printed)["metrics"]
    for name, functions in theirs.items():
        totals = {("", function): total for function, (total, _) in functions.items()}
        assert metric(hotspotdb, name) == pytest.approx(totals)
    rows = hotspotdb.query(BY_RANK)
    for row in (row for row in rows if row["metric"] in theirs):
        assert [row["total"], row["most"]] == pytest.approx(theirs[row["metric"]][row["function"]])
    assert len(rows) >= sum(map(len, theirs.values())) > 0


@pytest.mark.parametrize(
    "arguments",
    ["a.cali", "a.cubex", "a.cubex --big-endian", "a.cubex --compressed"],
)
def test_a_random_call_tree_agrees_with_caliper_reader_and_pycubexr(hotspotdb, tmp_path, arguments):
    name, *flags = arguments.split()
    generator = [sys.executable, BENCHES / "hpc_profiles.py", tmp_path / name]
    subprocess.run([*generator, "300", "5", "3", *flags], check=True)
    assert_agrees_with_its_reader(hotspotdb, tmp_path / name)


@pytest.mark.parametrize("name", ["caliper/ranks.cali", "cube/big-endian-compressed.cubex"])
def test_the_fixtures_agree_with_them(hotspotdb, name):
    assert_agrees_with_its_reader(hotspotdb, hotspotdb.root / "fixtures" / "forms" / name)


def test_cprofile_agrees_with_pstats(hotspotdb, tmp_path):
    dump = tmp_path / "a.prof"
    subprocess.run(
        [sys.executable, "-m", "cProfile", "-o", dump, HERE / "kiln.py", "1"], check=True
    )
    hotspotdb("ingest", "--strict", dump)
    stats = pstats.Stats(str(dump))
    times, calls, inclusive, into_fire = Counter(), Counter(), Counter(), {}
    for (file, _, name), (_, count, self_time, with_callees, callers) in stats.stats.items():
        times[file, name] += self_time
        calls[file, name] += count
        inclusive[name] += with_callees / stats.total_tt
        if name == "fire":
            into_fire = {key[2]: figures[3] / stats.total_tt for key, figures in callers.items()}
    assert metric(hotspotdb, "Wall Time") == pytest.approx(+times)
    assert metric(hotspotdb, "Calls") == calls
    ours = {row["function"]: row["mean_share"] for row in hotspotdb.query("top", "--inclusive")}
    for name in ["main", "glaze", "stack"]:
        assert ours[name] == pytest.approx(inclusive[name], rel=1e-5)
    rows = hotspotdb.query("callers", "--function", "fire")
    assert {row["function"]: row["mean_share"] for row in rows} == pytest.approx(
        into_fire, rel=1e-5
    )


@pytest.fixture
def record(hotspotdb, tmp_path, monkeypatch):
    """Records one run with py-spy. The command may use `spin.py NAME SECONDS`."""
    shutil.copy(shutil.which("py-spy"), tmp_path)
    monkeypatch.setenv("PATH", f"{tmp_path}:/usr/bin:/bin")
    (tmp_path / "input").touch()
    (tmp_path / "spin.py").write_text(
        "import sys, time\n"
        "def first(seconds):\n    while time.process_time() < seconds: sum(range(9999))\n"
        "def second(seconds):\n    while time.process_time() < seconds: sum(range(9999))\n"
        "def nap(seconds):\n    time.sleep(seconds)\n"
        "globals()[sys.argv[1]](float(sys.argv[2]))\nprint('done')\n"
    )

    def run(command, *flags):
        words = ["record", "input", "--profiler", "py-spy", *flags, "--", "sh", "-c", command]
        return hotspotdb.run(*words)

    return run


def functions(hotspotdb):
    return {row["function"]: row for row in hotspotdb.query("top")}


@as_each_user
def test_record_samples_each_python_process_of_a_script(hotspotdb, record, tmp_path):
    spin = f"{PYTHON} spin.py"
    done = record(f"sleep 1.2; {spin} first 1 --password hunter2; sleep 0.3; {spin} second 1")
    assert done.returncode == 0, done.stderr
    rows = functions(hotspotdb)
    assert rows["first"]["wall_time"] > 0.3 and rows["second"]["wall_time"] > 0.3
    assert rows["first"]["cpu_time"] is None
    [run] = hotspotdb.query("SELECT * FROM runs")
    assert (run["status"], run["weight_metric"]) == ("ok", "Wall Time")
    assert run["cpu_time"] >= 2 and run["elapsed_time"] >= 3.5
    assert hotspotdb.query("lines", "--function", "first")[0]["line"] == 3
    files = [path for path in (tmp_path / "results").rglob("*") if path.is_file()]
    assert [path.read_text() for path in files if path.name == "stdout.txt"] == ["done\ndone\n"]
    assert not any(b"hunter2" in path.read_bytes() for path in files)
    hotspotdb("--db", "again.db", "ingest", "results")
    assert hotspotdb.query("top", "--db", "again.db") == hotspotdb.query("top")


def test_a_timeout_keeps_the_profile_and_waits_count_on_request(hotspotdb, record):
    done = record(f"{PYTHON} spin.py nap 60", "--timeout", "2", "--waits", "--frequency", "50")
    assert done.returncode == 0, done.stderr
    assert hotspotdb.query("SELECT status FROM runs") == [{"status": "timeout"}]
    assert 0.5 < functions(hotspotdb)["nap"]["wall_time"] < 2.5


def test_a_run_without_python_keeps_its_exit_code_and_gets_a_warning(hotspotdb, record):
    assert "the run had no Python process" in record("exit 3").stderr
    rows = hotspotdb.query("SELECT status, exit_code FROM runs")
    assert rows == [{"status": "failed", "exit_code": 3}]


def test_each_rank_is_sampled(hotspotdb, record):
    ranks = (
        f"PMI_RANK=0 $0 {PYTHON} spin.py first 1 & PMI_RANK=1 $0 {PYTHON} spin.py second 1; wait"
    )
    done = record(ranks.replace("$0", "{profile}"))
    assert done.returncode == 0, done.stderr
    assert {"first", "second"} <= functions(hotspotdb).keys()
    assert hotspotdb.query("threading")[0]["scope"] == "process"


def test_a_missing_py_spy_is_explained(record, tmp_path):
    (tmp_path / "py-spy").unlink()
    assert "pip install py-spy" in record("true").stderr
