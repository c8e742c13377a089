"""Times a report's page in Chromium, and prints the seconds of each step as JSON.

python benches/browser.py PAGE.html
"""

import json
import shutil
import sys
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
# From the change of the address, or from the start of loading, until every plot is painted.
TIMED = """async hash => {
    const started = hash ? performance.now() : 0;
    if (hash) await new Promise(changed => {
        addEventListener("hashchange", changed, {once: true});
        location.hash = hash;
    });
    const frame = () => new Promise(requestAnimationFrame);
    while (document.querySelector("main").getAttribute("aria-busy") !== "false") await frame();
    await frame();
    await new Promise(painted => setTimeout(painted));
    return (performance.now() - started) / 1000;
}"""
FIRST_LINK = "link => link.getAttribute('href').slice(1)"
TABS = [
    "overview",
    "instances",
    "features",
    "flame",
    "compare",
    "sweeps",
    "hardware",
    "waiting",
    "gaps",
    "all",
]
# The page has tests for one family. For most of the runs, the script has the most to compute.
FILTERS = ["&".join(f"in.family=family{number}" for number in range(7)), "in.family=family0"]


def views(browser: Browser, address: str) -> dict[str, str]:
    """The state of each view."""
    states = {tab: f"view={tab}" for tab in TABS}
    states["inverted flame"] = "view=flame&order=inverted"
    page = browser.new_page()
    for name, tab in [("function", "overview"), ("instance", "instances")]:
        page.goto(f"{address}#view={tab}")
        states[name] = page.locator(f"td a[href*='view={name}']").first.evaluate(FIRST_LINK)
    page.close()
    return states


def main() -> None:
    address, seconds = Path(sys.argv[1]).resolve().as_uri(), {}
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        for name, state in views(browser, address).items():
            page = browser.new_page(viewport={"width": 1240, "height": 900})
            page.goto(f"{address}#{state}", wait_until="commit")
            page.wait_for_selector("main", state="attached")
            seconds[f"open: {name}"] = page.evaluate(TIMED, "")
            times = [page.evaluate(TIMED, f"{state}&{selection}") for selection in FILTERS]
            seconds[f"filter: {name}"] = max(times)
            page.close()
    print(json.dumps(seconds))


if __name__ == "__main__":
    main()
