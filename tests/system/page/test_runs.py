"""Source, waiting, ranks, answers and races, and the runs that do not count."""

import pytest

HEADER = "Function,CPU Time,Module\n"


def test_a_function_has_its_annotated_source_and_inlined_functions(report, hotspotdb):
    hotspotdb("ingest", hotspotdb.root / "fixtures" / "knn" / "results")
    expected = hotspotdb.query("annotate", "--function", "search")
    report.write("--source").open().click("#ranking td a")
    report.assert_table("source", expected, ["line"], ["mean_share", "seen_in"])
    hottest = max(report.rows("source"), key=lambda row: row["mean_share"] or 0)
    assert "float squared = distance(" in hottest["source"]
    assert hottest["inlined_here"] == "distance"

    report.write().open().click("#ranking td a")
    assert "inlined here" in report.text("#its-source")
    assert "float squared" not in report.page.evaluate(
        "import('page/data.js').then(({data}) => JSON.stringify(data))"
    )
    report.open(view="function", function=report.state("function"), in_instance=["images", "words"])
    assert "no listing for this selection" in report.text("#its-source")


def test_waiting_is_shown_by_function_and_by_run(report, hotspotdb):
    (hotspotdb.folder / "nap").write_text("sleep 0.3")
    hotspotdb("record", "nap", "--waits", "--", "sh")
    report.write().open(view="waiting")
    expected = hotspotdb.query("threading")
    report.assert_table("threading", expected, ["scope", "function"], ["wait_time"])
    (stored,) = hotspotdb.query("SELECT value FROM run_metrics WHERE metric = 'Blocked Time'")
    assert [row["blocked"] for row in report.rows("waiting")] == [stored["value"]]


def test_ranks_are_shown_and_a_run_that_lacks_one_has_no_shares(report, hotspotdb):
    for instance, ranks in [("a", {0: 10, 1: 30}), ("b", {0: 5, 2: 5})]:
        for rank, seconds in ranks.items():
            function = "f" if instance == "a" else "g"
            path = hotspotdb.folder / f"{instance}-rank{rank}.csv"
            path.write_text(f"{HEADER}{function},{seconds},app\n")
    hotspotdb("ingest", ".", "--pattern", "{instance}-rank{part}.csv")
    a, b = report.write().open(view="waiting").rows("waiting")
    # 1 - 20 / 30
    assert (a["ranks"], a["rank_imbalance"], a["busiest_rank"]) == (2, pytest.approx(1 / 3), "1")
    assert (b["rank_imbalance"], b["caveat"]) == (None, "lacks ranks")
    assert [row["function"] for row in report.open().rows("ranking")] == ["f"]
    assert "1 run with missing ranks (b)" in report.open(view="instances").text()


def test_an_excluded_run_is_in_no_figure(report, hotspotdb, load):
    load({f"old/{name}/1.csv": f"{HEADER}in_{name},2,app\n" for name in "abc"})
    hotspotdb("exclude", "--instance", "c")
    shares = {row["function"]: row["mean_share"] for row in report.write().open().rows("ranking")}
    assert shares == {"in_a": 0.5, "in_b": 0.5}
    assert report.text("#selected") == "All 2 runs of 2 instances"


def test_a_stale_run_is_named_and_is_in_no_comparison(report, hotspotdb, load):
    times = {"old": [2, 2, 2], "new": [1, 4, 50]}
    load(
        {
            f"{config}/{name}/1.csv": f"{HEADER}f,{time},app\n"
            for config in times
            for name, time in zip("abc", times[config], strict=True)
        }
    )
    (hotspotdb.folder / "runs/new/c/1.csv").write_text(f"{HEADER}f,9,app\ncut")
    hotspotdb.run("ingest", "runs", "--pattern", "{config}/{instance}/{repeat}.*")
    report.write().open(view="compare", in_instance=["a", "c"])
    assert "0.50× on the 1 instance" in report.text("#verdict")
    assert "(c)" in report.text("#compare .notes")
    runs = report.open(view="instance", instance="c").rows("runs")
    assert {run["config"]: run["caveat"] for run in runs} == {"old": None, "new": "stale"}


def test_changed_answers_are_listed_for_the_selected_instances(report, table):
    rows = ["old,a,4,SAT", "old,b,4,SAT", "old,c,4,SAT", "new,a,1,UNSAT", "new,b,1,SAT"]
    table("config,instance,elapsed,answer", [*rows, "new,c,1,SAT"])
    changed = [{"instance": "a", "base": "SAT", "new": "UNSAT"}]
    assert report.write().open(view="compare").rows("answers") == changed
    assert "UNSAT" in report.text("#verdict")
    assert report.open(view="compare", in_instance=["a", "b"]).rows("answers") == changed
    assert "UNSAT" not in report.open(view="compare", in_instance=["b", "c"]).text()


def test_a_race_has_its_standings(report, hotspotdb):
    inputs = [f"i{number}" for number in range(12)]
    for name in inputs:
        (hotspotdb.folder / name).write_text("case $1 in a) c=1;; b) c=0.01;; esac; echo cost $c")
    metric = ["--metric", "cost", "--better", "lower"]
    flags = ["--timeout", "50", "--extract", r"cost=cost (\S+)", "--profiler", "none", "--race"]
    hotspotdb("record", *inputs, "--param", "s=a,b", *flags, *metric, "--", "sh", "{input}", "{s}")
    rows = report.write().open(view="compare").rows("race")
    assert [tuple(row.values()) for row in rows] == [
        ("s=b", "won", 10, 0, 1),
        ("s=a", "dropped", 10, 0, pytest.approx(100)),
    ]
    assert "the geometric mean of cost" in report.text("#race")
    assert "clear the selection" in report.open(view="compare", in_instance="i1").text("#race")
