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
    assert verdict.startswith("plain fails or times out more often than default on 1 instance")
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
    assert sweep.verdict() in sweep.printed("compare", *sides, *where)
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
    verdict = report.open(view="compare", in_family="y").text("#verdict")
    assert "No test" in verdict and "CPU time the page has no ratio" in verdict
    assert "elapsed time 2.00×" in verdict


def test_the_clock_is_one_choice_for_every_view(sweep):
    sweep.open(view="compare", base="threads=1", new="threads=64")
    assert sweep.page.locator("#clock option").all_inner_texts() == ["elapsed time", "CPU time"]
    printed = sweep.printed("compare", "--base", "threads=1", "--new", "threads=64")
    for clock in ["elapsed time", "CPU time"]:
        sweep.choose("clock", clock).click("#tab-compare")
        assert sweep.verdict() in printed
        for plot in ["scatter", "cactus"]:
            assert f"{clock} (s)" in sweep.text(f"[data-plot={plot}]")
        assert f"{clock} (s)" in sweep.click("#tab-sweeps").text("[data-plot=grid]")
        assert ("ideal" in sweep.series("speed-up")) == (clock == "elapsed time")
        is_speedup = sweep.text("#speedup .lead").startswith("The speedup from threads=1 to")
        assert is_speedup == (clock == "elapsed time")
    assert "adds up over the workers" in sweep.text("#speedup .evidence")
    assert not any(row.get("efficiency") for row in sweep.rows("speedup"))
    expected = sweep.run("speedup")
    assert [row["speedup"] for row in sweep.rows("speedup")] == pytest.approx(
        [row["speedup"] for row in expected]
    )


def test_an_untested_selection_has_both_clocks_and_starts_with_what_broke(report, table):
    rows = [f"old,{name},20,10,ok,SAT" for name in "abcd"]
    rows += ["new,a,11,19,ok,SAT", "new,b,11,19,ok,SAT", "new,c,11,19,ok,UNSAT", "new,d,,,failed,"]
    table("config,instance,elapsed,cpu_time,status,answer", rows)
    verdict = report.write().open(view="compare", in_instance=["a", "b"]).text("#verdict")
    assert "CPU time 1.90× on the 2" in verdict and "elapsed time 0.55× on the 2" in verdict
    assert [row["elapsed_ratio"] for row in report.rows("pairs")] == pytest.approx([0.55] * 2)
    for instances, headline in [
        ("ad", "new fails or times out more often than old on 1 instance"),
        ("acd", "The answer changed on 1 instance"),
    ]:
        report.open(view="compare", in_instance=list(instances))
        assert report.text("#verdict .lead") == headline
        assert "failing more often d" in report.text("#verdict")


def test_a_filter_on_the_outcome_gives_no_comparison(report, table):
    rows = [f"old,{name},4,ok,0" for name in "abc"]
    rows += ["new,a,2,ok,0", "new,b,2,ok,0", "new,c,60,timeout,124"]
    table("config,instance,elapsed,status,exit_code", rows)
    report.write()
    for state in [{"in_status": "ok"}, {"in_exit_code": 0}, {"max_elapsed": 10}]:
        for view in ["sweeps", "compare"]:
            assert "It hides 1 run of new" in report.open(view=view, **state).text()
            assert report.page.locator("#view :is(table, figure)").count() == 0
    assert "new 2, old 3, of 3" in report.click("#compare a").text("#verdict")
    # Here it hides nothing.
    assert "0.50×" in report.open(view="compare", in_status="ok", in_instance=["a", "b"]).text()


def test_compare_follows_the_selection_to_configs_that_it_has(sweep):
    sweep.open(view="compare", in_threads=4)
    sides = ["--base", "bind=close", "--new", "bind=spread", "--where", "threads = 4"]
    assert sweep.text("#verdict .lead") in sweep.printed("compare", *sides)
    sweep.open(view="compare", in_threads=4, base="threads=1", new="threads=64")
    assert "nothing to compare as threads=1" in sweep.text("#compare .notes")


def test_the_page_says_why_a_selection_has_no_advice(solver):
    assert "about all the runs" in solver.open(in_family="php").text("#no-advice")
    assert solver.click("#no-advice a").page.is_visible("#summary")
