"""Names stay text, and every view is whole on a small screen, in the dark and on paper."""

import html
import shutil
from xml.etree import ElementTree

import pytest
from browsers import in_both_browsers

HOSTILE = "</script><img src=x onerror=alert(1)><b>%{x}" + "Long<int>::" * 45
# The texts of a drawing that cross its edge or each other.
MISPLACED_TEXTS = """drawing => {
    const edge = drawing.getBoundingClientRect();
    const texts = [...drawing.querySelectorAll("text")].filter(text => text.textContent);
    const boxes = texts.map(text => text.getBoundingClientRect());
    const overlap = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 2
        && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 2;
    const isMisplaced = box => box.left < edge.left || box.right > edge.right
        || box.bottom > edge.bottom || boxes.some(other => other !== box && overlap(box, other));
    return texts.filter((_, index) => isMisplaced(boxes[index])).map(text => text.textContent);
}"""
# The least contrast of a drawing's text with what lies under it, and of a mark with the page.
LEAST_CONTRASTS = r"""() => {
    const luminance = colour => colour.match(/[\d.]+/g).slice(0, 3).map(byte => byte / 255)
        .map(part => part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4)
        .reduce((sum, part, channel) => sum + part * [0.2126, 0.7152, 0.0722][channel], 0.05);
    const contrast = (a, b) => Math.max(luminance(a) / luminance(b), luminance(b) / luminance(a));
    const paper = getComputedStyle(document.body).backgroundColor;
    const paints = shape => ["fill", "stroke"].map(name => getComputedStyle(shape)[name]);
    const texts = [...document.querySelectorAll(".drawing text")].map(text => {
        text.scrollIntoView({block: "center"});
        const {left, top, width, height} = text.getBoundingClientRect();
        const under = document.elementsFromPoint(left + width / 2, top + height / 2)
            .find(shape => shape.matches("rect, path"));
        return contrast(paints(text)[0], under ? paints(under)[0] : paper);
    });
    const shapes = document.querySelectorAll(".marks path, .frames rect, .chart :is(rect, circle)");
    const marks = [...shapes].map(shape =>
        Math.max(...paints(shape).filter(paint => paint !== "none").map(c => contrast(c, paper))));
    return [Math.min(...texts), Math.min(...marks)];
}"""


@pytest.fixture
def campaign(report, hotspotdb, reuse):
    """The bundled campaign, with a hostile name in a second config whose own name is markup."""

    def make():
        folder = hotspotdb.root / "fixtures" / "campaign"
        shutil.copytree(folder, hotspotdb.folder / "other")
        for path in (hotspotdb.folder / "other").glob("*/*.csv"):
            path.write_text(path.read_text().replace("match_heavy_edges", HOSTILE))
        hotspotdb("ingest", folder)
        hotspotdb("ingest", "other", "--config", "<i>other</i>")
        report.write()

    return reuse(make)


def assert_fits(page):
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    hidden = """boxes => boxes
        .filter(box => box.scrollWidth > box.clientWidth)
        .map(box => box.parentNode.id)"""
    assert page.eval_on_selector_all(".scroll, .drawing", hidden) == []


@in_both_browsers
def test_every_view_is_drawn_and_fits_800_pixels(campaign):
    campaign.page.set_viewport_size({"width": 800, "height": 600})
    campaign.open(view="all")
    plots = campaign.page.locator("[data-plot]").evaluate_all(
        "figures => figures.map(figure => figure.dataset.plot)"
    )
    assert set(plots) == {
        "heat-map",
        "share-against-feature",
        "flame-graph",
        "scatter",
        "cactus",
        "grid",
    }
    assert campaign.page.locator(".drawing:empty").count() == 0
    assert campaign.page.locator("#bottlenecks svg rect").count() > 10
    assert_fits(campaign.page)
    assert_fits(campaign.click("#ranking td a").page)
    assert_fits(campaign.click("#its-instances td a").page)


def test_a_view_without_data_says_how_to_collect_it(report, load):
    load({"default/a/1.csv": "Function,CPU Time,Module\nf,2,app\n"})
    report.write().open(view="all")
    for section in [
        "features",
        "flame",
        "compare",
        "speedup",
        "grid",
        "effects",
        "cpi",
        "bottlenecks",
        "waiting",
    ]:
        assert "Fix: " in report.text(f"#{section} .lacking"), section
    report.click("#ranking td a")
    for section in ["its-features", "its-callers", "its-lines"]:
        assert "Fix: " in report.text(f"#{section} .lacking"), section


def test_hostile_names_are_text(campaign):
    campaign.open(view="all")
    assert campaign.page.locator("img").count() == 0
    assert campaign.page.locator("[data-plot=cactus] .key text").all_text_contents() == [
        "default",
        "<i>other</i>",
    ]
    campaign.page.locator("#ranking td a [title^='</script>']").click()
    assert campaign.settle().page.text_content("#function h2") == HOSTILE
    assert len(campaign.run("its-instances")) == 12


def test_the_tooltip_stays_in_the_window(campaign):
    page = campaign.open().page
    names = [row["function"] for row in campaign.rows("ranking")]
    cells = page.locator("[data-plot=heat-map] .marks")
    box = cells.bounding_box()
    row = box["y"] + box["height"] * (names.index(HOSTILE) + 0.5) / len(names)
    page.evaluate("y => scrollBy(0, y - innerHeight + 4)", row)
    page.mouse.move(box["x"] + box["width"] - 5, 796)
    page.wait_for_selector("#tooltip:visible")
    assert page.inner_text("#tooltip").startswith(HOSTILE + "\n")
    tip = page.locator("#tooltip").bounding_box()
    assert tip["y"] >= 0 and tip["y"] + tip["height"] <= 800 and tip["x"] + tip["width"] <= 1240


def saved_figures(report):
    """The text of each plot's file, by name. No text in it may be cut off or overprinted."""
    files = {
        figure.get_attribute("data-plot"): report.save(figure.locator(".save"))
        for figure in report.page.locator("[data-plot]").all()
    }
    for name, markup in files.items():
        assert "var(" not in markup
        path = report.hotspotdb.folder / f"{name}.svg"
        path.write_text(markup)
        report.page.goto(path.as_uri())
        assert report.page.evaluate(f"({MISPLACED_TEXTS})(document.documentElement)") == [], name
    texts = {
        name: ElementTree.fromstring(markup).iter("{http://www.w3.org/2000/svg}text")
        for name, markup in files.items()
    }
    return {name: " ".join(text.text or "" for text in texts[name]) for name in texts}


@in_both_browsers
def test_every_saved_plot_stands_alone(campaign):
    figures = saved_figures(campaign.open(view="all", in_family=["mesh", "road"]))
    assert len(figures) == 6
    assert all(
        "16 of 24 runs, 8 of 12 instances (family: mesh, road)" in text for text in figures.values()
    )
    assert figures["heat-map"].startswith("Where each function is hot")
    assert "share of the instance 0% 0.5% 1%" in figures["heat-map"]
    assert HOSTILE.replace(" ", "") in figures["heat-map"].replace(" ", "")
    assert "Each instance under <i>other</i> against default" in figures["scatter"]


def test_a_saved_history_speedup_and_grid_have_their_keys(report, table):
    times = {1: 8, 2: 4, 4: 1e-4}
    rows = [f"i{n},{threads},{times[threads] * (9 + n)}" for threads in times for n in range(5)]
    table("instance,threads,elapsed", rows, "--factors", "threads")
    report.page.emulate_media(color_scheme="dark")
    figures = saved_figures(report.write("--over", "threads").open(view="all"))
    assert "faster than the build before" in figures["history"]
    assert "geometric mean of 5" in figures["speed-up"] and "ideal" in figures["speed-up"]
    assert "elapsed time (s), on a logarithmic scale 0.000900" in figures["grid"]


def test_a_saved_figure_keeps_its_notes(report, table):
    rows = ["a,1,1,8", "a,1,2,4", "a,2,1,8", "a,2,2,4", "b,1,1,90", "b,1,2,70"]
    table("instance,block,threads,elapsed", rows, "--factors", "block,threads")
    figures = saved_figures(report.write().open(view="sweeps", rows="block", columns="threads"))
    assert "The rows rest on different instances" in figures["grid"]


def test_hints_name_the_pages_controls(sweep):
    sweep.open(view="all", base="threads=1", new="threads=64")
    hints = " ".join(sweep.page.locator(".evidence, .notes").all_inner_texts())
    assert "in the filters at the top" in hints and "the clock that matters to you" in hints
    assert "--" not in hints


def test_an_open_filter_leaves_the_tabs_free(solver):
    page = solver.open().click("button:text-is('family')").page
    tabs, panel = (page.locator(part).bounding_box() for part in ["#tabs", ".panel"])
    assert panel["y"] >= tabs["y"] + tabs["height"]


def test_functions_have_labels_of_their_own(report, load):
    long = [f"sort<std::pair<{kind}, std::basic_string<char>>, std::less<>>" for kind in "AB"]
    rows = [f'"{name}",5,app' for name in long] + ["f,4,app", "f,3,lib.so", "grow.isra.0,2,app"]
    text = "\n".join(["Function,CPU Time,Module", *rows, ""])
    load({"old/a/1.csv": text, "new/a/1.csv": text.replace(",2,", ",9,")})
    page = report.write().open(view="all").page
    assert len(set(page.locator("[data-plot=heat-map] .y-ticks text").all_text_contents())) == 5
    assert len(set(page.locator("#ranking td a").all_inner_texts())) == 4
    assert report.rows("changes")[1]["function"] == "grow"


def test_wall_time_is_in_seconds(report, hotspotdb):
    for config in ["old", "new"]:
        shutil.copytree(hotspotdb.root / "fixtures/forms/cprofile", hotspotdb.folder / config)
        hotspotdb("ingest", config, "--config", config)
    report.write("--metric", "Wall Time").open(view="compare")
    assert "Wall Time (s) of old" in report.text("[data-plot=scatter]")


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_texts_and_marks_have_enough_contrast(campaign, scheme):
    campaign.page.emulate_media(color_scheme=scheme)
    for state in [{"view": "all", "search": "refine"}, {"view": "flame", "mode": "difference"}]:
        of_texts, of_marks = campaign.open(**state).page.evaluate(LEAST_CONTRASTS)
        assert of_texts >= 4.5 and of_marks >= 3


def test_a_print_is_light_and_nothing_is_cut(campaign):
    page = campaign.open(view="all").page
    # A browser prints at the paper's width without running the page's script again.
    page.emulate_media(media="print", color_scheme="dark")
    page.add_style_tag(content="body { width: 700px; margin: 0 }")
    right = "boxes => Math.max(...boxes.map(box => box.getBoundingClientRect().right))"
    assert page.eval_on_selector_all(".drawing > svg, table", right) <= 701
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(255, 255, 255)"
    assert not page.is_visible("nav")


@in_both_browsers
def test_the_keyboard_selects_and_opens(campaign):
    keyboard = campaign.open().page.keyboard
    campaign.page.focus("#tab-all")
    for key in ["Tab", "Enter", "Tab", "Space"]:
        keyboard.press(key)
    assert campaign.settle().text("#selected").startswith("12 of 24 runs")
    keyboard.press("Escape")
    assert campaign.page.evaluate("document.activeElement.id") == "chip.config"
    campaign.page.focus("#ranking td a")
    keyboard.press("Enter")
    assert campaign.settle().page.is_visible("#its-instances")


@in_both_browsers
def test_the_page_works_in_a_notebooks_frame(campaign):
    source = html.escape((campaign.hotspotdb.folder / "report.html").read_text())
    outer = campaign.hotspotdb.folder / "notebook.html"
    outer.write_text(f'<iframe width="1000" height="700" srcdoc="{source}"></iframe>')
    campaign.page.goto(outer.as_uri())
    frame = campaign.page.frame_locator("iframe")
    frame.locator("#ranking input").fill("refine")
    frame.locator("#ranking td a").first.click()
    assert frame.locator("#function h2").inner_text() == "refine_boundary"
