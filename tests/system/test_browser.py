import shutil

import pytest
from playwright.sync_api import sync_playwright

HOSTILE = "</script><img src=x onerror=alert(1)>" + "Long<int>::" * 45
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture
def page(hotspotdb, tmp_path):
    """The report of the bundled campaign, with a hostile name in a second config."""
    campaign = hotspotdb.root / "fixtures" / "campaign"
    shutil.copytree(campaign, tmp_path / "other")
    for report in (tmp_path / "other").glob("*/*.csv"):
        report.write_text(report.read_text().replace("match_heavy_edges", HOSTILE))
    hotspotdb("ingest", campaign)
    hotspotdb("ingest", "other", "--config", "other")
    hotspotdb("report", "--output", "report.html")

    address = (tmp_path / "report.html").as_uri()
    requests, complaints = [], []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        page = browser.new_page(viewport={"width": 1240, "height": 900})
        page.on("request", lambda request: requests.append(request.url))
        for event in ["console", "pageerror", "dialog"]:
            page.on(event, lambda complaint: complaints.append(complaint))
        page.goto(address)
        yield page
        browser.close()
    assert (requests, complaints) == ([address], [])


def test_every_chart_is_drawn_within_the_page(page):
    for section in ["#ranking", "#heat-map", "#features", "#bottlenecks", "#flame", ".comparison"]:
        shapes = page.locator(f"{section} svg :is(rect, circle)")
        assert shapes.count() >= 3, section
        assert shapes.first.bounding_box()["width"] > 1, section
    assert page.evaluate("document.documentElement.scrollWidth") <= 1240


def test_the_ranking_sorts_by_value(page):
    first = page.locator("#ranking tbody td").first
    assert first.inner_text() == "refine_boundary"
    page.click("#ranking button:text('cpu time')")
    assert first.inner_text() == "gather_neighbours"
    page.click("#ranking button:text('cpu time')")
    assert first.inner_text() == "contract_chains"


def test_a_hostile_name_is_text_and_hovering_gives_it_whole(page):
    assert page.locator("img").count() == 0
    names = page.locator("#ranking td.name").evaluate_all("cells => cells.map(cell => cell.title)")

    page.hover("#heat-map .cells", position={"x": 5, "y": 18 * names.index(HOSTILE) + 9})

    assert page.inner_text("#tooltip").startswith(HOSTILE + "\n")
    assert any(HOSTILE in title for title in page.locator("#flame title").all_text_contents())
