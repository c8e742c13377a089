"""Filters, links and the keyboard."""

from browsers import in_both_browsers


@in_both_browsers
def test_a_click_after_typing_a_limit_is_not_lost(solver):
    for target, view in [("#tab-instances", "instances"), ("#ranking td a >> nth=5", "function")]:
        solver.open().click("button:text-is('clauses')").page.click("[id='min.clauses']")
        solver.page.keyboard.type("1000")
        solver.page.locator(target).click(delay=50)
        assert (solver.settle().state("view"), solver.state("min.clauses")) == (view, "1000")


@in_both_browsers
def test_a_link_keeps_the_search_the_sort_and_the_limit(solver):
    solver.open(in_family="php").click("#ranking .cut button")
    solver.click("#ranking button:text-is('max share')").page.fill("#ranking input", "a")
    solver.click("a:text-is('Clear the selection')")
    names = ["in.family", "ranking.rows", "ranking.sort", "ranking.search"]
    assert [solver.state(name) for name in names] == [None, "225", "-max share", "a"]
    assert solver.page.input_value("#ranking input") == "a"


@in_both_browsers
def test_ticking_a_filter_does_not_scroll(solver):
    page = solver.open().click("button:text-is('config')").page
    page.evaluate("scrollTo(0, 20)")
    tabs = page.locator("#tabs").bounding_box()
    for expected in ["plain", None]:
        # Playwright's own click may scroll.
        box = page.locator("label:text-is('plain')").bounding_box()
        page.mouse.click(box["x"] + 10, box["y"] + 10)
        assert solver.settle().state("in.config") == expected
        assert page.locator("#tabs").bounding_box() == tabs


@in_both_browsers
def test_the_keyboard_chooses_one_filter_which_can_be_removed(solver):
    page = solver.open().page
    chips = page.locator(".chip > button").all_inner_texts()
    third = page.locator("#add-filter option").nth(3).text_content()
    page.focus("#add-filter")
    for _ in range(3):
        page.keyboard.press("ArrowDown")
    assert page.locator(".chip > button").all_inner_texts() == chips
    page.keyboard.press("Enter")
    assert page.locator(".chip > button").all_inner_texts() == [*chips, third]
    solver.click("#remove-filter")
    assert page.locator(".chip > button").all_inner_texts() == chips
    page.select_option("#add-filter", label="instance")
    assert page.is_visible("[id='among.instance']")


def test_spaces_around_a_search_change_nothing(solver):
    page = solver.open(view="all").page
    page.select_option("#add-filter", label="instance")
    for box, result in [
        ("[id='among.instance']", ".panel"),
        ("#ranking input", "#ranking tbody"),
        ("#flame-search", "#matched"),
    ]:
        found = []
        for text in ["php", " php ", "none"] if "among" in box else ["prop", " prop ", "none"]:
            page.fill(box, text)
            found.append(solver.text(result))
        assert found[0] == found[1] != found[2]


@in_both_browsers
def test_the_keyboard_visits_and_opens_the_points_of_a_plot(report, table):
    table("config,instance,elapsed", ["old,a,1", "old,b,4", "new,a,2", "new,b,3"])
    page = report.write().open(view="compare").page
    page.focus("[data-plot=scatter] svg")
    for expected in ["a old: 1.00 new: 2.00", "b old: 4.00 new: 3.00"]:
        page.keyboard.press("ArrowRight")
        assert report.text("#tooltip") == expected
    page.keyboard.press("Enter")
    assert report.settle().text("#instance h2") == "b"


def test_modules_are_named_and_linked_in_a_comparison(report, load):
    rows = "Function,CPU Time,Module\nf,{},app\ng,1,libm.so\n"
    load({"old/a/1.csv": rows.format(2), "new/a/1.csv": rows.format(5)})
    rows = report.write("--by", "module").open(view="compare").rows("changes")
    assert "function" not in rows[0] and [row["module"] for row in rows][:2] == ["(total)", "app"]
    assert report.click("#changes td a").text("#function h2") == "app"
