"""Names stay text, and every view is whole on a small screen, in the dark and on paper."""

import html
import shutil
from xml.etree import ElementTree

import pytest

HOSTILE = "</script><img src=x onerror=alert(1)><b>%{x}" + "Long<int>::" * 45


@pytest.fixture
def campaign(report, hotspotdb):
    """The bundled campaign, with a hostile name in a second config whose own name is markup."""
    folder = hotspotdb.root / "fixtures" / "campaign"
    shutil.copytree(folder, hotspotdb.folder / "other")
    for path in (hotspotdb.folder / "other").glob("*/*.csv"):
        path.write_text(path.read_text().replace("match_heavy_edges", HOSTILE))
    hotspotdb("ingest", folder)
    hotspotdb("ingest", "other", "--config", "<i>other</i>")
    return report.write()


def assert_fits(page):
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    hidden = """boxes => boxes
        .filter(box => box.scrollWidth > box.clientWidth)
        .map(box => box.parentNode.id)"""
    assert page.eval_on_selector_all(".scroll", hidden) == []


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


def test_every_plot_saves_as_svg_for_white_paper(campaign):
    campaign.page.emulate_media(color_scheme="dark")
    campaign.open(view="all")
    assert (
        campaign.page.evaluate("getComputedStyle(document.body).backgroundColor")
        == "rgb(26, 26, 26)"
    )
    for button in campaign.page.locator(".save").all():
        with campaign.page.expect_download() as download:
            button.click()
        drawing = ElementTree.parse(download.value.path()).getroot()
        assert download.value.suggested_filename.endswith(".svg")
        assert len(drawing.findall(".//{http://www.w3.org/2000/svg}text")) > 3
        assert "var(" not in download.value.path().read_text()


def test_a_print_is_light_and_nothing_is_cut(campaign):
    page = campaign.open(view="all").page
    # A browser prints at the paper's width without running the page's script again.
    page.emulate_media(media="print", color_scheme="dark")
    page.add_style_tag(content="body { width: 700px; margin: 0 }")
    right = "boxes => Math.max(...boxes.map(box => box.getBoundingClientRect().right))"
    assert page.eval_on_selector_all(".drawing > svg, table", right) <= 701
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(255, 255, 255)"
    assert not page.is_visible("nav")


def test_the_keyboard_selects_and_opens(campaign):
    keyboard = campaign.open().page.keyboard
    for key in ["Tab", "Enter", "Tab", "Space"]:
        keyboard.press(key)
    assert campaign.settle().text("#selected").startswith("12 of 24 runs")
    keyboard.press("Escape")
    assert campaign.page.evaluate("document.activeElement.id") == "chip.config"
    campaign.page.focus("#ranking td a")
    keyboard.press("Enter")
    assert campaign.settle().page.is_visible("#its-instances")


def test_the_page_works_in_a_notebooks_frame(campaign):
    source = html.escape((campaign.hotspotdb.folder / "report.html").read_text())
    outer = campaign.hotspotdb.folder / "notebook.html"
    outer.write_text(f'<iframe width="1000" height="700" srcdoc="{source}"></iframe>')
    campaign.page.goto(outer.as_uri())
    frame = campaign.page.frame_locator("iframe")
    frame.locator("#ranking input").fill("refine")
    frame.locator("#ranking td a").first.click()
    assert frame.locator("#function h2").inner_text() == "refine_boundary"
