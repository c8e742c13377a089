"""Comparisons and sweeps."""

import pytest

TIMES = """config,instance,repeat,elapsed_time,status
old,a,1,1,ok
old,a,2,4,ok
old,b,1,8,ok
old,c,1,10,timeout
new,a,1,1,ok
new,a,2,10,timeout
new,b,1,10,timeout
new,c,1,3,ok
newer,a,1,5,ok
"""


@pytest.fixture
def times(report, hotspotdb):
    (hotspotdb.folder / "times.csv").write_text(TIMES)
    hotspotdb("ingest", "--runs", "times.csv")
    return report.write("--base", "old", "--new", "new", "--timeout", "10").open(view="compare")


def printed(report, base, new):
    return report.printed("compare", "--base", base, "--new", new)


def test_the_verdict_is_that_of_compare_for_any_base(solver):
    solver.open(view="compare")
    assert solver.text("#verdict") in printed(solver, "default", "plain")
    assert solver.choose("base", "plain").text("#verdict") in printed(solver, "plain", "default")
    expected = solver.run("pairs", "--limit 0")
    assert [row["ratio"] for row in solver.rows("pairs")] == pytest.approx(
        [row["ratio"] for row in expected]
    )


def test_a_selection_redraws_the_scatter(solver):
    solver.open(view="compare", in_family="php")
    count = solver.hotspotdb.query("SELECT count(*) AS n FROM features WHERE value = 'php'")[0]["n"]
    assert sum(map(len, solver.series("scatter").values())) == count
    assert "needs two configs" in solver.open(view="compare", in_config="plain").text("#compare")


def test_timeouts_stand_on_the_border(times):
    points = times.series("scatter")
    # The geometric mean of 1 and 4, against the repeat that finished.
    assert points["no verdict, some repeats unfinished (1)"] == [(2, 1)]
    (b, c) = sorted(points["did not finish (2)"])
    assert (b[0], c[1]) == pytest.approx((8, 3)) and b[1] == c[0] > 8


def test_the_cactus_counts_an_instance_by_its_finished_repeats(times):
    assert times.series("cactus") == {
        "old": [(0.5, 1), (1, 4), (2, 8)],
        "new": [(0.5, 1), (1.5, 3)],
    }
    assert "Not shown: 1 config" in times.text("[data-plot=cactus]")


def test_every_config_and_the_history_are_listed(times):
    assert {row["new"]: row["ratio"] for row in times.rows("rivals")} == {"new": 0.5, "newer": 2.5}
    assert times.series("history") == {"no verdict": [("old", 1), ("new", 0.5), ("newer", 2.5)]}


def test_the_sides_of_a_factor_pair_on_the_others(sweep):
    sweep.open(view="compare", base="threads=1", new="threads=64")
    assert sweep.verdict() in printed(sweep, "threads=1", "threads=64")
    # They take more CPU time and less elapsed time.
    assert list(sweep.series("scatter")) == ["no verdict (6)"]
    assert "considers both clocks" in sweep.text("[data-plot=scatter]")


@pytest.mark.parametrize("state", [{}, {"in_threads": [4, 16, 64], "in_repeat": 1}])
def test_speedups_equal_the_question(sweep, state):
    sweep.open(view="sweeps", **state)
    expected = [row | {"other_factors": row["config"]} for row in sweep.run("speedup")]
    key = ["instance", "other_factors", "value"]
    sweep.assert_table("speedup", expected, key, ["base", "n", "time", "speedup", "efficiency"])
    ideal = [speedup for _, speedup in sweep.series("speed-up")["ideal"]]
    assert ideal == ([1, 4, 16] if state else [1, 4, 16, 64])


def test_one_value_of_the_factor_has_no_speedup(sweep):
    for state in [{}, {"in_instance": "road"}]:
        sweep.open(view="sweeps", in_threads=4, **state)
        assert sweep.page.locator("#speedup :is(table, figure)").count() == 0
        assert "threads" in sweep.text("#speedup .lacking")


def test_each_row_shows_its_base_under_any_selection(report, table):
    rows = ["a,1,8", "a,2,4", "b,2,6", "b,4,5", "c,1,6", "c,4,4"]
    table("instance,threads,elapsed", rows, "--factors", "threads")
    report.write().open(view="sweeps", in_instance=["a", "b"])
    assert [row["base"] for row in report.rows("speedup")] == [1, 1, 2, 2]
    assert "set against a larger base: b" in report.text("#speedup .notes")


def test_a_factor_that_counts_no_workers_gets_its_best_value(report, table):
    table("instance,block,elapsed", ["a,16,8", "a,64,4", "a,256,5"], "--factors", "block")
    report.write().open(view="sweeps")
    assert report.text("#best") == "The best value is block=64, with a speed-up of 2.00 over 16."
    assert "ideal" not in report.series("speed-up") and "fficiency" not in report.text("#speedup")


def test_the_grid_equals_the_table(sweep):
    sweep.open(view="sweeps", in_instance="road")
    expected = [cell for row in sweep.run("grid") for cell in list(row.values())[1:]]
    assert [float(text) for text in sweep.cell_texts()] == pytest.approx(expected, rel=0.005)


def test_a_grid_marks_lower_bounds_and_names_what_it_leaves_out(times):
    times.open(view="sweeps", rows="instance", columns="config")
    assert times.cell_texts()[:3] == ["≥5.50", "5.00", "2.50"]
    assert "2 runs with status timeout (b, c)" in times.text("#grid .notes")


def test_a_sweep_has_no_history(sweep):
    assert sweep.open(view="compare").page.locator("#history").count() == 0


def test_cpu_time_has_no_ideal_line(report, load):
    load({f"threads={n}/a/1.csv": f"Function,CPU Time,Module\nf,{8 + n},app\n" for n in [1, 4]})
    report.write().open(view="sweeps")
    assert "ideal" not in report.series("speed-up")
    assert not any(row.get("efficiency") for row in report.rows("speedup"))


def test_a_selection_keeps_the_clock_and_so_does_its_command(report, hotspotdb, load):
    runs = [(name, threads) for name in "ab" for threads in [1, 4]]
    load({f"threads={n}/{name}/1.csv": "Function,CPU Time,Module\nf,9,app\n" for name, n in runs})
    rows = "".join(f"threads={n},{name},{8 / n}\n" for name, n in runs[:3])
    (hotspotdb.folder / "times.csv").write_text("config,instance,elapsed\n" + rows)
    hotspotdb("ingest", "--runs", "times.csv")
    report.write()
    for instance, expected in [("a", [1, 4]), ("b", [1, None])]:
        report.open(view="sweeps", in_instance=instance)
        assert [row["speedup"] for row in report.rows("speedup")] == expected
        assert [row["speedup"] for row in report.run("speedup")] == expected


def test_curves_that_start_at_different_values_are_all_drawn(report, hotspotdb):
    rows = "a,1,8\na,2,4\nb,2,6\nb,4,5\nc,2,6\nc,4,4\n"
    (hotspotdb.folder / "times.csv").write_text("instance,threads,elapsed\n" + rows)
    hotspotdb("ingest", "--runs", "times.csv", "--factors", "threads")
    assert report.write().open(view="sweeps").series("speed-up") == {
        "geometric mean of 2": [(2, 1), (4, 1.34)],
        "a": [(1, 1), (2, 2)],
        "b": [(2, 1), (4, 1.2)],
        "c": [(2, 1), (4, 1.5)],
        "ideal": [(2, 1), (4, 2)],
    }
    assert report.page.locator(".marks [stroke-dasharray]").count() == 2


def test_the_page_opens_on_an_asked_comparison_and_lists_what_did_not_finish(times):
    rows = times.open().rows("unfinished")
    assert [tuple(row.values()) for row in rows] == [
        ("a", "2.00", "1.00; timeout in 1 run"),
        ("b", "8.00", "timeout in 1 run"),
        ("c", "timeout in 1 run", "3.00"),
    ]


def test_the_history_shows_the_clock_that_gave_a_verdict(report, table):
    rows = [
        f"r{build},i{n},{100 * noise},{cpu_time * noise}"
        for build, cpu_time in enumerate([200, 200, 400])
        for n in range(6)
        for noise in [[0.99, 1, 1.01][(n + build) % 3]]
    ]
    table("config,instance,elapsed,cpu_time", rows)
    last = report.write().open(view="compare").rows("history")[-1]
    assert (last["verdict"], last["step"], last["other_step"]) == ("slower", 1, 2)
    series = report.series("history")
    assert series["elapsed time"] == [("r0", 1), ("r1", 1), ("r2", 1)]
    assert series["CPU time"] == [("r0", 1), ("r1", 1), ("r2", 2)]


def test_the_ranks_of_the_profiles_give_speedup_curves(report, hotspotdb):
    for config, ranks, seconds in [("few", 2, 8), ("many", 4, 5)]:
        for rank in range(ranks):
            path = hotspotdb.folder / f"{config}-{rank}.csv"
            path.write_text(f"Function,CPU Time,Module\nf,{seconds},app\n")
    hotspotdb("ingest", ".", "--pattern", "{config}-{part}.csv", "--instance", "a")
    rows = report.write().open(view="sweeps").rows("speedup")
    # 2 * 8 s against 4 * 5 s of CPU time.
    assert [(row["value"], row["speedup"]) for row in rows] == [(2, 1), (4, 0.8)]
