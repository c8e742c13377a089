"""A figure on screen is about the selected runs, or it is not shown."""

import pytest
from browsers import in_both_browsers

INTERVAL = ["n", "ratio", "low", "high"]
SIDES = ["--base", "default", "--new", "plain"]
LABEL = ["function", "module"]


def assert_verdict(report, where):
    assert report.text("#verdict") in report.printed("compare", *SIDES, "--where", where)
    expected = report.hotspotdb.query("compare", *SIDES, "--where", where, "--limit", "50")
    report.assert_table("changes", expected, LABEL, INTERVAL)


@in_both_browsers
def test_each_figure_of_a_family_equals_its_command(solver):
    where = "family = 'queens'"
    assert_verdict(solver.open(view="all", in_family="queens"), where)
    assert "plain is faster than default" in solver.text("#verdict")
    assert solver.rows("changes")[0]["high"] < 1
    for table, question, key, columns in [
        ("ranking", ["top"], LABEL, ["mean_share", "max_share"]),
        ("pairs", ["compare", *SIDES, "--per", "instance"], ["instance"], INTERVAL[1:]),
        ("solved", ["solved", "--timeout", "6"], ["config"], ["n", "solved", "par2"]),
        ("effects", ["effects"], ["factor"], ["explained", "p"]),
        ("gaps", ["coverage"], ["finding"], ["n"]),
    ]:
        expected = solver.hotspotdb.query(*question, "--where", where, "--limit", "0")
        solver.assert_table(table, expected, key, columns)
        assert solver.run(table) == expected
    assert solver.page.locator("#clusters").count() == 0


@in_both_browsers
def test_a_quarter_of_a_number_has_a_verdict(solver):
    solver.open(view="compare").click("button:text-is('clauses')")
    low, high = solver.text(".quarters a >> nth=1").split(" to ")
    solver.click(".quarters a >> nth=1")
    assert solver.text("#selected") == "8 of 32 runs, 4 of 16 instances"
    assert_verdict(solver, f"clauses BETWEEN {low} AND {high}")


def test_other_filters_that_select_the_same_runs_get_the_same_verdict(solver):
    rows = solver.hotspotdb.query("SELECT instance FROM instances WHERE family = 'miter'")
    solver.open(view="compare", in_instance=[row["instance"] for row in rows])
    assert_verdict(solver, "family = 'miter'")


@in_both_browsers
def test_any_other_selection_gets_exact_ratios_and_no_test(solver):
    where = ["--where", "family IN ('php', 'miter')"]
    solver.open(view="all", in_family=["php", "miter"])
    total = solver.hotspotdb.query("compare", *SIDES, *where)[0]
    verdict = solver.text("#verdict")
    assert verdict.startswith("No test for these runs")
    assert f"{total['ratio']:.2f}× on the {total['n']} instances" in verdict
    assert solver.run("compare")[0] == total
    pairs = solver.hotspotdb.query("compare", *SIDES, "--per", "instance", *where)
    solver.assert_table("pairs", pairs, ["instance"], ["ratio", "base", "new"])
    for section in ["features", "values", "solved", "effects", "gaps"]:
        assert "for this selection" in solver.text(f"#{section} .notice")
        assert solver.page.locator(f"#{section} table").count() == 0
    assert "q =" not in solver.text("#features")
    assert solver.page.locator("#changes, th:text-is('low')").count() == 0


def test_the_tests_of_features_are_of_the_selected_config_and_are_explained(solver):
    solver.open(view="features", in_config="plain")
    expected = solver.hotspotdb.query("correlate", "--config", "plain", "--limit", "0")
    solver.assert_table("correlate", expected, [*LABEL, "feature"], ["rho", "p", "q", "p_strict"])
    explained = solver.page.locator("#features .meanings dt").all_inner_texts()
    assert {"rho", "p", "q", "p strict", "finding"} <= set(explained)
    assert "a tiny p can be no finding" in solver.text("#features .meanings")


def test_compare_has_the_table_by_feature(solver):
    solver.open(view="compare")
    for feature in ["family", "clauses"]:
        rows = solver.hotspotdb.query("compare", *SIDES, "--per", feature)
        expected = [row | {feature: row["value"]} for row in rows]
        solver.choose("per", feature).assert_table("values", expected, [feature], INTERVAL)
    assert_verdict(
        solver.choose("per", "family").click("#values a:has([title=php])"), "family = 'php'"
    )


def test_a_factor_value_has_its_own_verdict_and_speedup(sweep):
    sweep.open(view="all", base="threads=1", new="threads=64", in_bind="close")
    where = ["--where", "bind = 'close'"]
    sides = ["--base", "threads=1", "--new", "threads=64"]
    assert sweep.text("#verdict") in sweep.printed("compare", *sides, *where)
    assert sweep.text("#speedup .evidence") in sweep.printed("speedup", "--over", "threads", *where)


def test_a_family_that_lacks_the_clock_does_not_get_another(report, table):
    rows = [
        f"{config},{name},{time},{3 * time if name < 'e' else ''}"
        for config, scale in [("old", 1), ("new", 2)]
        for name, time in zip("abcdef", range(scale, 99, scale), strict=False)
    ]
    table("config,instance,elapsed,cpu_time", rows, features={"x": "abcd", "y": "ef"})
    report.write().open(view="compare", in_family="x")
    assert "CPU time 2.00×" in report.text("#verdict")
    report.open(view="compare", in_family="y")
    assert "No test" in report.text("#verdict") and "×" not in report.text("#verdict")
    assert "elapsed time 2.00×" in report.choose("clock", "elapsed time").text("#verdict")


def test_the_clock_is_one_choice_for_every_view(sweep):
    sweep.open(view="compare", base="threads=1", new="threads=64")
    assert sweep.page.locator("#clock option").all_inner_texts() == [
        "CPU time in comparisons, else elapsed time",
        "elapsed time",
        "CPU time",
    ]
    sweep.choose("clock", "elapsed time")
    sides = ["--base", "threads=1", "--new", "threads=64"]
    assert sweep.text("#verdict") in sweep.printed("compare", *sides, "--metric", "elapsed")
    assert "ideal" in sweep.click("#tab-sweeps").series("speed-up")
    sweep.choose("clock", "CPU time")
    assert "ideal" not in sweep.series("speed-up") and "fficiency" not in sweep.text("#speedup")
    expected = sweep.run("speedup")
    assert [row["speedup"] for row in sweep.rows("speedup")] == pytest.approx(
        [row["speedup"] for row in expected]
    )
