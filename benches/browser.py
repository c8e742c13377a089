"""Times a report's page in Chromium, and prints the seconds of each step as JSON.

python benches/browser.py PAGE.html
"""

import json
import shutil
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
# From the change of the address, or from the start of loading, until every plot is painted.
TIMED = """async hash => {
    const started = hash ? performance.now() : 0;
    if (hash) await new Promise(changed => {
        addEventListener("hashchange", changed, {once: true});
        location.hash = hash;
    });
    const frame = () => new Promise(requestAnimationFrame);
    while (document.querySelector("main").ariaBusy !== "false") await frame();
    await frame();
    await new Promise(painted => setTimeout(painted));
    return (performance.now() - started) / 1000;
}"""
MOST_FAMILIES = "&".join(f"in.family=family{number}" for number in range(7))
STEPS = {
    "open": "",
    "filter to 7 families of 8": MOST_FAMILIES,
    "filter to 1 family": "in.family=family3",
    "the instances": "view=instances",
    "the first plots, of features": "view=features",
    "the same plots, filtered": f"view=features&{MOST_FAMILIES}",
    "the flame graph": "view=flame",
    "the flame graph, filtered": f"view=flame&{MOST_FAMILIES}",
    "the flame graph, inverted": "view=flame&order=inverted",
}


def main() -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        page = browser.new_page(viewport={"width": 1240, "height": 900})
        page.goto(Path(sys.argv[1]).resolve().as_uri())
        print(json.dumps({step: page.evaluate(TIMED, state) for step, state in STEPS.items()}))


if __name__ == "__main__":
    main()
