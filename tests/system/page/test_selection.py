"""The page's means equal the command line's, whatever is selected."""

import pytest
from browsers import in_both_browsers

TOP = ["mean_share", "median_share", "max_share", "hot_in", "seen_in", "total_share", "cpu_time"]
LABEL = ["function", "module"]


def assert_ranking(report, where):
    expected = report.hotspotdb.query("top", "--limit", "0", "--where", where)
    report.assert_table("ranking", expected, LABEL, TOP)
    assert report.run("ranking") == expected


@pytest.mark.parametrize(
    ("state", "where"),
    [
        ({}, "1"),
        ({"in_config": "plain"}, "config = 'plain'"),
        (
            {"in_family": ["php", "miter"], "in_status": "ok"},
            "family IN ('php', 'miter') AND status = 'ok'",
        ),
        ({"min_clauses": 1000, "max_clauses": 1e5}, "clauses BETWEEN 1000 AND 100000"),
    ],
)
def test_shares_equal_those_of_top(solver, state, where):
    assert_ranking(solver.open(**state), where)


@in_both_browsers
def test_a_link_restores_what_was_clicked_and_back_undoes_it(solver):
    solver.open().click("button:text-is('config')").click("label:text-is('plain')")
    solver.page.keyboard.press("Escape")
    solver.click("#tab-instances").click("#tab-overview")
    solver.page.reload()
    assert_ranking(solver.settle(), "config = 'plain'")
    assert not solver.page.is_visible("#summary")
    for _ in range(3):
        solver.page.go_back()
    assert solver.settle().text("#selected").startswith("All ")


def test_awkward_names_and_values_select_as_where_does(report, hotspotdb, load):
    load({f"n={n}/i{i}/1.folded": f"main;f {n + i}\nmain;g 4\n" for n in [1, 2] for i in range(4)})
    rows = ["i0,1,1.1,7,it's", "i1,2,1.10,7,$(x)", "i2,2,1.2,8,", "i3,3,1.10,8,"]
    table = "\n".join(["instance,order,the version,n,note", *rows])
    (hotspotdb.folder / "features.csv").write_text(table)
    hotspotdb("features", "features.csv")
    report.write("--where", "instance <> 'none' -- a comment")
    for state, where in [
        ({"in_order": 2}, "instance IN ('i1', 'i2')"),
        ({"in_the version": "1.10"}, "instance IN ('i1', 'i3')"),
        ({"in_n (feature)": 7}, "instance IN ('i0', 'i1')"),
        ({"in_n (factor)": 2}, "config = 'n=2'"),
        ({"in_note": ["it's", "$(x)"]}, "instance IN ('i0', 'i1')"),
        ({"in_note": "it's", "missing_note": ""}, "instance <> 'i1'"),
    ]:
        assert_ranking(report.open(**state), where)


def test_a_link_that_the_page_cannot_follow_says_so(solver):
    assert "colour" in solver.open(in_colour="red").text("#filters .notes")
    assert "No run meets the selection" in solver.open(in_family="none").text()
    for view in ["nothing", "function", "instance"]:
        assert "which this page does not have" in solver.open(view=view).text()


def test_any_function_can_be_sorted_to_searched_and_opened(solver):
    ranking = solver.hotspotdb.query("top", "--limit", "0")
    assert f"Showing 25 of {len(ranking)} functions" in solver.open().text("#ranking")
    solver.click("#ranking button:text-is('max share')").click(
        "#ranking button:text-is('max share')"
    )
    least = min(row["max_share"] for row in ranking)
    assert solver.rows("ranking")[0]["max_share"] == pytest.approx(least)

    last = ranking[-1]
    solver.page.fill("#ranking input", last["function"].upper())
    solver.click("#ranking td a")
    assert solver.text("#function h2") == last["function"]
    seen = {row["instance"]: row["share"] for row in solver.rows("its-instances") if row["share"]}
    expected = solver.run("its-instances", "--limit 0")
    assert seen == pytest.approx(
        {row["instance"]: row["share"] for row in expected if row["share"]}
    )


def test_an_instance_is_found_and_set_beside_the_mean(solver):
    name = solver.hotspotdb.query("SELECT max(instance) AS name FROM runs")[0]["name"]
    solver.open(view="instances", in_config="default").page.fill("#instances input", name)
    solver.click("#instances td a")
    expected = solver.hotspotdb.query(
        "instance", "--instance", name, "--config", "default", "--limit", "0"
    )
    solver.assert_table("profile", expected, LABEL, ["share", "mean_share", "difference"])


@pytest.mark.parametrize("form", ["callgrind/cache.out", "pprof/cpu.pb.gz"])
def test_callers_callees_and_lines_equal_the_questions(report, hotspotdb, form):
    hotspotdb("ingest", hotspotdb.root / "fixtures" / "forms" / form)
    hottest = hotspotdb.query("top")[0]["function"]
    report.write().open().click("#ranking td a")
    columns = ["mean_share", "max_share", "seen_in"]
    callers = hotspotdb.query("callers", "--function", hottest)
    report.assert_table("callers", callers, LABEL, columns)
    lines = hotspotdb.query("lines", "--function", hottest, "--limit", "0")
    report.assert_table("lines", lines, ["file", "line"], ["mean_share"])
    report.click("#callers-table td a")
    report.assert_table("callees", report.run("its-callees", "--limit 0"), LABEL, columns)


def test_clusters_count_all_their_instances(report, load):
    def stacks(i):
        return (
            f"main;f {900 + i % 7}\nmain;g 100\n"
            if i < 700
            else f"main;f 100\nmain;g {900 + i % 7}\n"
        )

    load({f"default/i{i}/1.folded": stacks(i) for i in range(1201)})
    report.write().open()
    clusters = report.page.locator("#clusters li").all_inner_texts()
    assert [cluster.split()[0] for cluster in clusters] == ["700", "501"]
    assert "Each column is the mean of up to 4 instances" in report.text("#heat-map")


def test_a_function_cut_from_a_truncated_report_is_no_measured_zero(report, hotspotdb):
    forms = hotspotdb.root / "fixtures" / "forms" / "perf"
    hotspotdb("ingest", forms / "stacks.folded", "--instance", "whole")
    hotspotdb(
        "ingest", hotspotdb.root / "fixtures" / "forms" / "uprof", "--pattern", "{instance}.*"
    )
    name = hotspotdb.query("SELECT instance FROM runs WHERE truncated")[0]["instance"]
    rows = report.write().open(view="instance", instance=name).rows("profile")
    absent = [row for row in rows if row["share"] == 0]
    assert absent and all(
        row["difference"] is None and "at least" in row["caveat"] for row in absent
    )


def test_back_returns_to_the_same_place(solver):
    solver.open().page.evaluate("scrollTo(0, 300)")
    solver.click("#ranking tr:nth-child(9) a").page.go_back()
    assert solver.settle().page.evaluate("scrollY") == 300


def test_a_failed_run_is_named_and_counts_only_alone(report, hotspotdb, load):
    (hotspotdb.folder / "runs.csv").write_text("instance,status\na,ok\nb,failed\n")
    stacks = {"old/a/1.folded": "main;f 900\n", "old/b/1.folded": "main;parse 900\n"}
    load(stacks, "--runs", "runs.csv")
    assert "1 run with status failed (b)" in report.write().open(view="instances").text()
    assert "None of its runs counts" in report.open(view="instance", instance="b").text()
    assert_ranking(report.open(in_instance="b"), "instance = 'b'")
