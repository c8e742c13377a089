"""Opens pages in real browsers. Any console message, dialog or request fails the test."""

import json
import re
import shutil
import subprocess
import time
from urllib.parse import parse_qs, urlencode, urlsplit

import pytest
from playwright.sync_api import sync_playwright

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
ENDS = ["low", "high"]
# Exact numbers and whole names are in `title` attributes.
READ_TABLE = """table => {
    const names = [...table.querySelectorAll("th")]
        .map(th => th.textContent.toLowerCase().replace(/ /g, "_"));
    const value = cell => cell.matches(".number")
        ? (cell.title === "" ? null : Number(cell.title))
        : cell.querySelector("[title]")?.title ?? (cell.textContent || null);
    return [...table.querySelectorAll("tbody tr")].map(row =>
        Object.fromEntries([...row.cells].map((cell, column) => [names[column], value(cell)])));
}"""
READ_PLOT = r"""figure => {
    const ticks = (axis, offset) => [...figure.querySelectorAll(`.${axis}-ticks text`)]
        .map(tick => [tick.transform.baseVal.getItem(0).matrix[offset], tick.textContent]);
    const points = path => [...path.getAttribute("d").matchAll(/[ML]([\d.]+) ([\d.]+)/g)]
        .map(([, x, y]) => [Number(x), Number(y)]);
    const series = [...figure.querySelectorAll(".marks [data-series]")]
        .map(group => [group.dataset.series, points(group.firstChild)]);
    return {x: ticks("x", "e"), y: ticks("y", "f"), series};
}"""


def axis_reader(ticks):
    """Gives the value at a place, to 3 digits, or the nearest name on an axis of names."""
    try:
        values = [float(text) for _, text in ticks]
    except ValueError:
        return lambda place: min(ticks, key=lambda tick: abs(tick[0] - place))[1]
    start, end = ticks[0][0], ticks[-1][0]
    first, last = values[0], values[-1]

    def linear(place):
        return first + (last - first) * (place - start) / (end - start)

    def logarithmic(place):
        return first * (last / first) ** ((place - start) / (end - start))

    is_linear = len(ticks) > 2 and linear(ticks[1][0]) == pytest.approx(values[1], rel=1e-4)
    return lambda place: float(f"{(linear if is_linear else logarithmic)(place):.3g}")


class Report:
    def __init__(self, page, hotspotdb, downloads):
        self.page, self.hotspotdb, self.downloads = page, hotspotdb, downloads
        self.address = (hotspotdb.folder / "report.html").as_uri()

    def write(self, *flags):
        self.hotspotdb("report", "--output", "report.html", *flags)
        return self

    def open(self, **state):
        """`in_config` stands for the address's `in.config`."""
        named = {name.replace("_", ".", 1): value for name, value in state.items()}
        self.page.goto("about:blank")
        self.page.goto(f"{self.address}#{urlencode(named, doseq=True)}")
        return self.settle()

    def settle(self):
        self.page.evaluate("new Promise(done => setTimeout(done, 30))")
        self.page.wait_for_selector("main[aria-busy=false]")
        return self

    def state(self, name):
        return parse_qs(urlsplit(self.page.evaluate("location.href")).fragment).get(name, [None])[0]

    def save(self, button):
        """The text of the file that a button saves. Firefox does not report such a download."""
        before = set(self.downloads.iterdir())
        button.click()
        for _ in range(600):
            for path in set(self.downloads.iterdir()) - before:
                if not path.suffix.endswith(("part", "download")) and path.stat().st_size > 0:
                    return path.read_text()
            time.sleep(0.05)
        raise AssertionError("no file was saved")

    def printed(self, *question):
        """What the command shows a person, with the spacing of `text`."""
        done = self.hotspotdb.run("query", *question)
        assert done.returncode == 0, done.stderr
        return " ".join((done.stderr + done.stdout).replace("`", "").split())

    def click(self, selector):
        self.page.locator(selector).first.click()
        return self.settle()

    def choose(self, name, label):
        self.page.select_option(f"#choose-{name}", label=label)
        return self.settle()

    def text(self, selector="main"):
        return " ".join(self.page.inner_text(selector).split())

    def verdict(self):
        """Without the next step, for which the page has its own words."""
        return self.text("#verdict").split(" next ")[0]

    def rows(self, table):
        """All the table's rows, however many are shown at first."""
        while (more := self.page.locator(f"#{table}-table .cut button")).is_visible():
            more.click()
        return self.page.eval_on_selector(f"#{table}-table", READ_TABLE)

    def series(self, plot):
        """Each named series with its points, measured against the ticks of the axes."""
        drawn = self.page.eval_on_selector(f"[data-plot={plot}]", READ_PLOT)
        x, y = (axis_reader(drawn[axis]) for axis in "xy")
        return {
            name: [(x(across), y(down)) for across, down in points]
            for name, points in reversed(drawn["series"])
        }

    def cell_texts(self):
        return self.page.locator("[data-plot=grid] .cell-texts text").all_text_contents()

    def run(self, section, *more):
        """Gives a section's last command to a shell, as a user would."""
        line = self.page.locator(f"#{section} .command").last.text_content()
        line = re.sub("^hotspotdb", str(self.hotspotdb.binary), line)
        done = subprocess.run(
            ["bash", "-c", " ".join([line, "--format json", *more])],
            cwd=self.hotspotdb.folder,
            capture_output=True,
            text=True,
            check=False,
        )
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def assert_table(self, table, expected, key, columns):
        def by_key(rows):
            return {
                (*(row.get(name) for name in key), column): row[column]
                for row in rows
                for column in columns
                if row.get(column) is not None
            }

        shown, wanted = by_key(self.rows(table)), by_key(expected)
        # As a table for people does, the page hides an interval that says nothing.
        wanted = {cell: wanted[cell] for cell in wanted if cell in shown or cell[-1] not in ENDS}
        # It keeps 9 digits of an answer.
        assert wanted and shown == pytest.approx(wanted, rel=1e-8, abs=1e-12)


@pytest.fixture(scope="module")
def launch(downloads):
    """Gives a browser by name. Each starts when it is first needed."""
    with sync_playwright() as playwright:
        folder = {"browser.download.dir": str(downloads), "browser.download.folderList": 2}
        options = {
            "chromium": {"executable_path": shutil.which("chromium"), "args": QUIET},
            "firefox": {
                "executable_path": shutil.which("firefox-esr") or shutil.which("firefox"),
                "channel": "moz-firefox",
                "firefox_user_prefs": folder,
            },
        }
        started = {}

        def launch(name):
            if name not in started:
                started[name] = playwright[name].launch(downloads_path=downloads, **options[name])
            return started[name]

        yield launch
        for browser in started.values():
            browser.close()


@pytest.fixture(scope="module")
def downloads(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture
def browser(request, launch):
    return launch(getattr(request, "param", "chromium"))


@pytest.fixture
def report(browser, hotspotdb, downloads):
    page = browser.new_page(viewport={"width": 1240, "height": 800})
    requests, messages = [], []
    page.on("request", lambda request: requests.append(request.url))
    for event in ["console", "pageerror", "dialog"]:
        page.on(event, lambda message: messages.append(message))
    yield Report(page, hotspotdb, downloads)
    page.close()
    assert messages == []
    local = ("data:", "blob:", hotspotdb.folder.as_uri())
    assert [url for url in requests if not url.startswith(local)] == []


@pytest.fixture(scope="session")
def made_folders():
    return {}


@pytest.fixture
def reuse(report, made_folders):
    """Has `make` load a campaign and write its page only once. Later tests get a copy."""

    def reuse(make):
        folder = report.hotspotdb.folder
        if make.__qualname__ in made_folders:
            shutil.copytree(made_folders[make.__qualname__], folder, dirs_exist_ok=True)
        else:
            make()
            made_folders[make.__qualname__] = shutil.copytree(folder, f"{folder}-made")
        return report

    return reuse


@pytest.fixture
def solver(report, hotspotdb, reuse):
    """The real campaign of a SAT solver under two configs."""

    def make():
        folder = hotspotdb.root / "fixtures" / "solver"
        pattern = ["--pattern", "{config}/{instance}/*"]
        hotspotdb("ingest", folder, *pattern, "--runs", folder / "runs.csv")
        report.write("--timeout", "6")

    return reuse(make)


@pytest.fixture
def sweep(report, hotspotdb, reuse):
    def make():
        folder = hotspotdb.root / "fixtures" / "sweep"
        hotspotdb("ingest", folder, "--extract", "elapsed=solved in (.+) s")
        report.write()

    return reuse(make)


@pytest.fixture
def table(hotspotdb):
    """Loads a run table. `features` gives each family's instances."""

    def table(header, rows, *flags, features=None):
        (hotspotdb.folder / "times.csv").write_text("\n".join([header, *rows, ""]))
        hotspotdb("ingest", "--runs", "times.csv", *flags)
        if features:
            lines = [f"{name},{family}\n" for family, names in features.items() for name in names]
            (hotspotdb.folder / "families.csv").write_text("".join(["instance,family\n", *lines]))
            hotspotdb("features", "families.csv")

    return table


@pytest.fixture
def load(hotspotdb):
    """Loads files given by `CONFIG/INSTANCE/REPEAT.EXTENSION`."""

    def load(files, *flags):
        for name, text in files.items():
            path = hotspotdb.folder / "runs" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
        hotspotdb("ingest", "runs", "--pattern", "{config}/{instance}/{repeat}.*", *flags)

    return load
