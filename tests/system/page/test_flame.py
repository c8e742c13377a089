import subprocess

import pytest
from browsers import in_both_browsers

# The mean instance has 50% in solve;f, 25% in solve;g and 25% in parse;f.
STACKS = {
    "old/a/1.folded": "main;solve;f 500\nmain;solve;g 500\n",
    "old/b/1.folded": "main;solve;f 100\nmain;parse;f 100\n",
}


def frames(report):
    """Each drawn frame as its row, its name and its percentage of the width."""
    return report.page.eval_on_selector(
        ".frames",
        """graph => [...graph.children].map(frame => [
            frame.transform.baseVal[0].matrix.f / 18,
            frame.textContent,
            Math.round(100 * frame.firstChild.getBBox().width / graph.getBBox().width)])""",
    )


def frame(name):
    return f".frames > g:has(text:text-is('{name}'))"


@pytest.fixture
def flame(report, load):
    load(STACKS)
    return report.write().open(view="flame")


def test_every_instance_weighs_the_same(flame):
    assert frames(flame)[2:] == [
        [2, "solve", 75],
        [2, "parse", 25],
        [3, "f", 50],
        [3, "g", 25],
        [3, "f", 25],
    ]
    assert frames(flame.open(view="flame", in_instance="a"))[2:] == [
        [2, "solve", 100],
        [3, "f", 50],
        [3, "g", 50],
    ]


def test_the_inverted_view_starts_where_the_time_is_spent(flame):
    shown = frames(flame.choose("order", "inverted"))
    assert shown[1:5] == [[1, "f", 75], [1, "g", 25], [2, "solve", 50], [2, "parse", 25]]


@in_both_browsers
def test_a_zoom_by_mouse_or_keyboard_is_kept_in_the_address(flame):
    zoomed = [[2, "solve", 100], [3, "f", 67], [3, "g", 33]]
    flame.click(frame("solve")).page.reload()
    assert frames(flame.settle())[2:] == zoomed
    flame.page.focus("#flame-graph")
    flame.page.keyboard.press("Escape")
    assert [2, "parse", 25] in frames(flame.settle())
    for key in ["ArrowDown", "ArrowDown", "ArrowRight", "ArrowLeft", "Enter"]:
        flame.page.keyboard.press(key)
    assert frames(flame.settle())[2:] == zoomed


def test_a_search_counts_each_stack_once(report, load):
    load({"old/a/1.folded": "main;sort;sort;sort 300\nmain;sort 100\nmain;read 600\n"})
    report.write().open(view="flame").page.fill("#flame-search", "SORT")
    assert "40.0%" in report.text("#matched")


@in_both_browsers
def test_hits_under_a_pixel_are_marked_and_each_can_be_reached(report, load):
    load({"old/a/1.folded": "main;f 500000\nmain;f;rare 2\nmain;g 500000\nmain;g;h;rare 1\n"})
    report.write().open(view="flame").page.fill("#flame-search", "rare")
    assert report.page.locator("#flame-graph .hit").count() == 2
    for place, chain in [(1, "f rare"), (2, "g h rare"), (1, "f rare")]:
        assert [name for _, name, _ in frames(report.click("#next-hit"))[2:]] == chain.split()
        assert report.text("#hit") == f"{place} of 2 hits"
    report.page.fill("#flame-search", "f")
    assert report.click("a:text-is('Zoom out')").page.input_value("#flame-search") == "f"
    report.open(view="flame", order="inverted", search="h")
    assert [name for _, name, _ in frames(report.click("#next-hit"))][:3] == ["all", "rare", "h"]


def test_a_zoom_shows_the_true_chain_or_a_marked_gap(report, load):
    names = [f"f{depth}" for depth in range(1, 51)]
    load({"old/a/1.folded": ";".join(names) + " 1000\n"})
    report.write().open(view="flame", zoom=names[:20])
    assert [name for _, name, _ in frames(report)] == ["all", *names]
    shown = [name for _, name, _ in frames(report.open(view="flame", zoom=names))]
    assert shown == ["all", *names[:15], "⋮ 19 frames not drawn", *names[34:]]


def test_a_function_that_only_calls_is_found_and_matched_exactly(report, load):
    load({"old/a/1.folded": "main;free;f 100\nmain;free_all;f 900\n"})
    report.write().open().page.fill("#ranking input", "free")
    report.click("#ranking td a:has([title=free])").click("#function a")
    assert report.text("#matched") == "1 name found, in 10.0% of all stacks"


def test_the_caption_counts_the_instances_that_have_stacks(report, load):
    flat = {f"old/{name}/1.csv": "Function,CPU Time,Module\nf,2,app\n" for name in "bcd"}
    load({"old/a/1.folded": "main;f 1000\n", **flat})
    assert "The stacks of 1 of 4 instances" in report.write().open(view="flame").text()


def test_the_deepest_row_is_whole_and_deeper_ones_can_be_reached(report, load):
    load({"old/a/1.folded": ";".join(f"f{depth}" for depth in range(1, 251)) + " 1000\n"})
    report.write().open(view="flame")
    assert "Only 200 rows are drawn" in report.text()
    report.click(frame("f199"))
    last = report.page.locator(frame("f250")).bounding_box()
    graph = report.page.locator("#flame-graph").bounding_box()
    assert last["y"] + last["height"] <= graph["y"] + graph["height"]


def test_the_difference_is_in_time_and_agrees_with_compare(report, hotspotdb, load):
    # g doubles on `a`. f is cloned and loses share there, but no time.
    new = {
        "new/a/1.folded": "main;solve;f.isra.0 500\nmain;solve;g 1000\n",
        "new/b/1.folded": STACKS["old/b/1.folded"],
    }
    load(STACKS | new)
    report.write("--base", "old").open(view="flame", mode="difference")
    (change,) = (
        row["change"]
        for row in hotspotdb.query("compare", "--base", "old", "--new", "new")
        if row["function"] == "g"
    )
    assert change == pytest.approx(1.5**0.5 - 1)
    for name, text in [("g", "adds 22.5% to the total"), ("f", "0.0%")]:
        report.page.locator(frame(name)).first.hover()
        assert text in report.text("#tooltip")
    colours = {
        name: report.page.locator(f"{frame(name)} rect").first.get_attribute("fill")
        for name in "fg"
    }
    assert colours["g"].startswith("hsl(14,") and not colours["f"].startswith("hsl")


@in_both_browsers
def test_the_difference_of_two_recorded_builds_agrees_with_compare(report, hotspotdb, reuse):
    def make():
        source = (hotspotdb.root / "tests" / "system" / "spinner.c").read_text()
        for build, text in [("old", source), ("new", source.replace("4 * steps", "12 * steps"))]:
            (hotspotdb.folder / build).mkdir()
            compiler = ["cc", "-O0", "-g", "-x", "c", "-o", hotspotdb.folder / build / "app", "-"]
            subprocess.run(compiler, input=text, text=True, check=True)
        for name in "ab":
            (hotspotdb.folder / name).write_text("30")
        hotspotdb("record", "a", "b", "--param", "build=old,new", "--", "./{build}/app")
        report.write("--base", "old", "--new", "new")

    reuse(make).open(view="flame", mode="difference")
    rows = hotspotdb.query(
        "compare", "--base", "old", "--new", "new", "--inclusive", "--limit", "0"
    )
    (change,) = (row["change"] for row in rows if row["function"] == "heavy")
    report.page.locator(frame("heavy")).hover()
    assert change > 0 and f"adds {change:.1%} to the total" in report.text("#tooltip")
    assert report.page.locator(f"{frame('heavy')} rect").get_attribute("fill").startswith("hsl(14,")


def test_what_does_not_fit_is_stated_and_still_counts(report, load):
    # Each of 700,000 functions has a millionth, and `hot` the other 30%.
    cold = "".join(f"main;cold;f{number} 1\n" for number in range(700_000))
    load({"old/a/1.folded": cold + "main;hot 300000\n"})
    report.write().open()
    assert "functions, none with over 0.1% of any run" in report.text("#ranking .notes")
    assert report.page.locator("#ranking td.number").first.inner_text() == "30.0%"
    shown = frames(report.click("#tab-flame"))
    assert [2, "cold", 70] in shown and [2, "hot", 30] in shown
    assert [row for row, name, _ in shown if name == "(small calls)"] == [3]
    assert "their time is in (small calls)" in report.text("#flame .notes")
