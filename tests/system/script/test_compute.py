"""The script's arithmetic, run under Node on a page's data, gives the answers of the binary."""

import csv
import json
import shutil
import subprocess
from itertools import product
from pathlib import Path
from statistics import geometric_mean

import pytest

LABEL = ["function", "module"]
# Each selection as a page's address, and as a condition.
EVERYTHING = ("", "1")
SOLVER_SELECTIONS = [
    EVERYTHING,
    ("in.family=php&in.family=miter&in.status=ok", "family IN ('php', 'miter') AND status = 'ok'"),
    ("min.clauses=1000&max.clauses=1e5", "clauses BETWEEN 1000 AND 100000"),
]
SWEEP_SELECTIONS = [
    EVERYTHING,
    ("min.threads=4&in.repeat=1", "threads >= 4 AND repeat = '1'"),
    ("in.instance=road&in.instance=web", "instance IN ('road', 'web')"),
]


class Campaign:
    """Asks the script and the binary about the same runs."""

    def __init__(self, hotspotdb):
        self.hotspotdb = hotspotdb
        self.address, self.where = EVERYTHING
        package = hotspotdb.folder / "node_modules" / "page"
        shutil.copytree(hotspotdb.root / "src/page/script/compute", package / "compute")
        (package / "package.json").write_text('{"type": "module"}')
        shutil.copy(Path(__file__).with_name("ask.mjs"), hotspotdb.folder)

    def ingest(self, fixture, *flags):
        self.hotspotdb("ingest", self.hotspotdb.root / "fixtures" / fixture, *flags)
        return self

    def write_page(self, *flags):
        self.hotspotdb("report", "--output", "report.html", *flags)
        return self

    def select(self, selection):
        self.address, self.where = selection

    def script(self, *question):
        command = ["node", "ask.mjs", "report.html", self.address, *question]
        return json.loads(subprocess.check_output(command, cwd=self.hotspotdb.folder))

    def binary(self, *question):
        return self.hotspotdb.query(*question, "--where", self.where, "--limit", "0")


def assert_same(actual, expected, key):
    """Both must have the same rows, and agree in every column that the script gives."""

    def cells(rows):
        return {
            (*(str(row[name]) for name in key), column): row[column]
            for row in rows
            for column in actual[0].keys() - key
            if row[column] is not None
        }

    assert len(actual) == len(expected) > 0
    assert cells(actual) == pytest.approx(cells(expected), rel=1e-9, abs=1e-12)


@pytest.fixture
def campaign(hotspotdb):
    return Campaign(hotspotdb)


def ingest_solver(campaign):
    runs = campaign.hotspotdb.root / "fixtures" / "solver" / "runs.csv"
    return campaign.ingest("solver", "--pattern", "{config}/{instance}/*", "--runs", runs)


def assert_shares(campaign):
    top = campaign.binary("top")
    assert_same(campaign.script("top"), top, LABEL)
    name = top[0]["function"]
    instances = campaign.binary("function", "--function", name)
    assert_same(campaign.script("function", name), instances, ["instance"])
    name = instances[-1]["instance"]
    profile = campaign.binary("instance", "--instance", name)
    assert_same(campaign.script("instance", name), profile, LABEL)


def test_selections_and_shares(campaign):
    ingest_solver(campaign).write_page()
    instances = """
        SELECT instance,
               (SELECT avg(cpu_time) FROM (
                    SELECT avg(cpu_time) AS cpu_time FROM runs
                    WHERE instance = s.instance AND status = 'ok' AND run_id IN ({})
                    GROUP BY config)) AS cpu_time,
               max(share) AS hottest_share
        FROM instance_shares AS s GROUP BY instance"""
    for selection in [*SOLVER_SELECTIONS, ("in.config=plain", "config = 'plain'")]:
        campaign.select(selection)
        assert_shares(campaign)
        run_ids = "SELECT run_id FROM selected_runs"
        condition = campaign.script("condition") or "1"
        assert campaign.hotspotdb.query(run_ids, "--where", condition) == campaign.binary(run_ids)
        expected = campaign.binary(instances.format(run_ids))
        assert_same(campaign.script("instances"), expected, ["instance"])


def test_shares_of_truncated_profiles_and_of_mixed_units(campaign):
    campaign.ingest("campaign").ingest("forms/uprof", "--pattern", "{instance}.*")
    campaign.ingest("forms/callgrind/cache.out", "--instance", "mesh-20k", "--config", "counted")
    campaign.write_page()
    for selection in [EVERYTHING, ("in.config=counted", "config = 'counted'")]:
        campaign.select(selection)
        assert_shares(campaign)


def test_calls_and_lines(campaign):
    campaign.ingest("forms/callgrind/cache.out")
    campaign.ingest("forms/pprof/cpu.pb.gz", "--instance", "go").write_page()
    for selection in [EVERYTHING, ("in.instance=go", "instance = 'go'")]:
        campaign.select(selection)
        name = campaign.binary("top")[0]["function"]
        callers = campaign.binary("callers", "--function", name)
        assert_same(campaign.script("callers", name), callers, LABEL)
        lines = campaign.binary("lines", "--function", name)
        assert_same(campaign.script("lines", name), lines, ["file", "line"])
        name = callers[0]["function"]
        callees = campaign.binary("callees", "--function", name)
        assert_same(campaign.script("callees", name), callees, LABEL)


def test_flame_graph_weights(campaign):
    # Only one config of the solver has stacks, so they are dealt out to two configs with repeats.
    stacks = sorted(campaign.hotspotdb.root.glob("fixtures/solver/*/*/stacks.folded.gz"))
    for path, (config, instance, repeat) in zip(
        stacks, product(["old", "new"], "abc", "12"), strict=False
    ):
        campaign.ingest(path, "--config", config, "--instance", instance, "--repeat", repeat)
    campaign.write_page()
    for selection in [EVERYTHING, ("in.repeat=1", "repeat = '1'")]:
        campaign.select(selection)
        name = campaign.binary("top")[0]["function"]
        paths = campaign.binary("paths", "--function", name)
        assert_same(campaign.script("paths", name), paths, ["stack"])
        row = campaign.binary("top", "--inclusive")[5]
        assert campaign.script("inclusive_share", row["function"]) == pytest.approx(
            row["mean_share"]
        )
        changes = campaign.script("changes", "old", "new")
        for row in campaign.binary("compare", "--base", "old", "--new", "new")[:10]:
            assert changes[row["function"]] == pytest.approx(row["change"])


def assert_pairs(campaign, base, new, *flags):
    rows = campaign.binary("compare", "--base", base, "--new", new, "--per", "instance", *flags)
    finished = [row for row in rows if row["ratio"] is not None]
    assert_same(campaign.script("pairs", base, new), finished, ["instance", "config"])
    total = campaign.binary("compare", "--base", base, "--new", new, *flags)[0]
    assert campaign.script("ratio", base, new) == pytest.approx(
        {"ratio": total["ratio"], "n": total["n"]}
    )


def assert_table(campaign, rows, columns, *flags):
    question = ["table", "--rows", rows, "--columns", columns, *flags, "--where", campaign.where]
    command = [campaign.hotspotdb.binary, "query", *question, "--format", "json"]
    done = subprocess.run(command, cwd=campaign.hotspotdb.folder, capture_output=True, check=True)
    table = campaign.script("table", rows, columns)
    assert_same(table["rows"], json.loads(done.stdout), [rows])
    assert table["has_unlike_rows"] == (b"but the rows do not" in done.stderr)


def test_comparisons_with_unfinished_runs(campaign):
    ingest_solver(campaign).write_page("--timeout", "6")
    for selection in SOLVER_SELECTIONS:
        campaign.select(selection)
        assert_pairs(campaign, "default", "plain")
        assert_table(campaign, "family", "config")
        *solved, _virtual_best = campaign.binary("solved", "--timeout", "6")
        assert_same(campaign.script("solved", "default", "plain"), solved, ["config"])


@pytest.mark.parametrize("better", ["lower", "higher"])
def test_sweeps(campaign, better):
    flags = ["--metric", "elapsed", "--better", better]
    campaign.ingest("sweep", "--extract", "elapsed=solved in (.+) s").write_page(*flags)
    for selection in SWEEP_SELECTIONS:
        campaign.select(selection)
        points = campaign.binary("speedup", "--over", "threads", *flags)
        assert_same(campaign.script("speedup", "threads"), points, ["instance", "config", "value"])
        for mean in campaign.script("mean_speedup", "threads"):
            speedups = [point["speedup"] for point in points if point["value"] == mean["value"]]
            assert mean["speedup"] == pytest.approx(geometric_mean(speedups))
        assert_pairs(campaign, "threads=4", "threads=64", *flags)
        assert_table(campaign, "bind", "threads", *flags[:2])


def ingest_uneven(campaign, tags=lambda build, threads, instance, repeat: {}):
    """Failed runs, timeouts, unequal repeats, another event, a missing cell and a time of 0."""
    statuses = {
        ("old", 1, "a", 2): "failed",
        ("new", 4, "b", 1): "timeout",
        ("new", 1, "c", 1): "timeout",
        ("new", 1, "c", 2): "timeout",
        ("old", 4, "d", 1): "memout",
    }
    folder, rows = campaign.hotspotdb.folder, []
    for cell, (build, threads, instance) in enumerate(product(["old", "new"], [1, 2, 4], "abcde")):
        if (build, threads, instance) == ("new", 2, "d"):
            continue
        config = f"build={build},threads={threads}"
        for repeat in range(1, 5 if instance == "b" else 3 - cell % 3 // 2):
            run = (build, threads, instance, repeat)
            status = statuses.get(run, "success")
            elapsed = 20 if status == "timeout" else (7 * cell + 3 * repeat) % 22 + 0.25
            rows.append(
                {"config": config, "instance": instance, "repeat": repeat, "status": status}
                | {"elapsed": 0 if run == ("new", 4, "e", 1) else elapsed, "timeout": 20}
                | tags(*run)
            )
            path = folder / "runs" / config / instance / f"{repeat}.folded"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(
                f"main;f {200 + 37 * cell}\nmain;g;h {900 - 11 * cell * repeat % 700}\n"
            )
    lines = [rows[0].keys(), *(row.values() for row in rows)]
    with (folder / "runs.csv").open("w") as table:
        csv.writer(table).writerows(lines)
    pattern = "{config}/{instance}/{repeat}.*"
    campaign.hotspotdb("ingest", "runs", "--pattern", pattern, "--runs", "runs.csv")
    return campaign


SEVERAL_THREADS = ("min.threads=2", "config GLOB '*threads=[24]'")
UNEVEN_SELECTIONS = [
    EVERYTHING,
    SEVERAL_THREADS,
    ("in.repeat=1", "repeat = '1'"),
    ("in.status=success", "status = 'success'"),
    ("in.instance=b&in.instance=d", "instance IN ('b', 'd')"),
]
BUILDS = ["build=old", "build=new"]


def test_shares_of_an_uneven_campaign(campaign):
    ingest_uneven(campaign)
    folder = campaign.hotspotdb.folder
    for instance, event in [("a", "cache-misses"), ("x", "cache-misses"), ("y", "branch-misses")]:
        samples = [
            f"app 1 1.{n}: 100 {event}:\n\t1 {name} (/app)\n\n" for n, name in enumerate("jjk")
        ]
        (folder / f"{instance}.txt").write_text("".join(samples))
        campaign.hotspotdb("ingest", f"{instance}.txt", "--config", "events")
    campaign.write_page()
    for selection in [
        *UNEVEN_SELECTIONS,
        ("in.status=failed&in.status=memout", "status IN ('failed', 'memout')"),
        ("in.config=events", "config = 'events'"),
        ("in.instance=x&in.instance=y", "instance IN ('x', 'y')"),
    ]:
        campaign.select(selection)
        assert_shares(campaign)


def assert_shown_rows(shown, expected, key):
    """The script may leave out whole instances. It gives those."""
    instances = {row["instance"] for row in shown}
    if shown:
        assert_same(shown, [row for row in expected if row["instance"] in instances], key)
    return "".join(sorted({row["instance"] for row in expected} - instances))


def assert_curves_and_pairs(campaign):
    """It gives the instances that the speed-up curves and the scatter leave out."""
    points = campaign.binary("speedup", "--over", "threads")
    sides = ["--base", BUILDS[0], "--new", BUILDS[1]]
    pairs = campaign.binary("compare", *sides, "--per", "instance", "--metric", "elapsed")
    shown_points = campaign.script("speedup", "threads")
    if shown_total := campaign.script("ratio", *BUILDS):
        total = campaign.binary("compare", *sides, "--metric", "elapsed")[0]
        assert shown_total == pytest.approx({"ratio": total["ratio"], "n": total["n"]})
    return (
        assert_shown_rows(shown_points, points, ["instance", "config", "value"]),
        assert_shown_rows(campaign.script("pairs", *BUILDS), pairs, ["instance", "config"]),
    )


def assert_solved(campaign):
    """The cactus plot has the configs that ran all the instances of its two sides."""
    configs = [row["config"] for row in campaign.binary("solved")[:-1]]
    curves = campaign.script("solved", *sorted(configs, key=lambda name: "threads=2" not in name))
    drawn = ", ".join(f"'{curve['config']}'" for curve in curves)
    where = f"{campaign.where} AND config IN ({drawn})"
    *solved, _virtual_best = campaign.hotspotdb.query("solved", "--where", where)
    assert_same(curves, solved, ["config"])


def test_times_of_an_uneven_campaign(campaign):
    ingest_uneven(campaign).write_page("--metric", "elapsed")
    not_shown = []
    for selection in UNEVEN_SELECTIONS:
        campaign.select(selection)
        not_shown.append(assert_curves_and_pairs(campaign))
        assert_solved(campaign)
        for axes in ["instance config", "build threads", "threads instance", "repeat build"]:
            assert_table(campaign, *axes.split())
    # `e` has a time of 0, and `b` has a timeout among its repeats.
    assert not_shown == [("", ""), ("e", "e"), ("be", "e"), ("e", "e"), ("", "")]


def test_changes_average_the_pairs_of_an_instance_first(campaign):
    ingest_uneven(campaign).write_page("--metric", "cpu_time")
    changes = campaign.script("changes", *BUILDS)
    for row in campaign.binary("compare", "--base", BUILDS[0], "--new", BUILDS[1]):
        assert changes[row["function"]] == pytest.approx(row["change"])


def test_runs_with_another_input_are_left_out(campaign):
    def tags(*run):
        return {"input_hash": "f" * 64 if run[:3] == ("new", 2, "a") else "a" * 64}

    ingest_uneven(campaign, tags).write_page("--metric", "elapsed")
    assert assert_curves_and_pairs(campaign) == ("", "")
    assert_solved(campaign)
    assert_table(campaign, "instance", "config")
    campaign.select(SEVERAL_THREADS)
    assert assert_curves_and_pairs(campaign) == ("ae", "ae")
    assert campaign.script("table", "instance", "config") is None


def test_times_are_adjusted_for_cpu_models_or_not_shown(campaign):
    def tags(build, threads, instance, repeat):
        return {"cpu": ["Xeon", "EPYC"][(repeat + threads // 2) % 2]}

    ingest_uneven(campaign, tags).write_page("--metric", "elapsed")
    assert assert_curves_and_pairs(campaign) == ("", "")
    assert_solved(campaign)
    campaign.select(SEVERAL_THREADS)
    assert assert_curves_and_pairs(campaign) == ("abcde", "abcde")
    assert campaign.script("solved", *BUILDS) is None
    assert_table(campaign, "instance", "config")


def test_a_grid_of_rates_is_weighted(campaign):
    campaign.ingest("campaign").write_page("--metric", "cpi")
    assert_table(campaign, "family", "config", "--metric", "cpi")


def test_names_lose_their_template_arguments_and_numbers_are_as_the_binary_shows_them(campaign):
    prefixes = ["std::sort", "<Grid as Solve>::step", "Map.<init>", "m.<lambda>", "operator<<"]
    names = [f"{prefix}<{'std::pair<int, long>, ' * 9}int>(a->b)" for prefix in prefixes]
    folder = campaign.hotspotdb.folder
    (folder / "a.folded").write_text("".join(f"main;{name} 100\n" for name in names))
    campaign.hotspotdb("ingest", "a.folded")
    campaign.write_page()
    for prefix, name in zip(prefixes, names, strict=True):
        assert campaign.script("shortened", name, "46") == f"{prefix}<…>(a->b)"

    numbers = [0.0, 1e-5, 4e-4, -4e-4, 0.04, 0.1 + 0.2, 0.125, 0.25, 1.125, 9.996, 12.25, 100.5]
    numbers += [-101.5, 999.6, 1000.0, 1125.0, 999999.0, 1e6, 123456789.0, 2.5e9, 3e11]
    select = "SELECT column1 AS shown FROM (VALUES " + ", ".join(f"({n})" for n in numbers) + ")"
    for style in ["share", "percent", "seconds", "count", "number", "plain"]:
        (folder / "q.sql").write_text(f"-- column: shown {style} | A number.\n{select}")
        markdown = campaign.hotspotdb("query", "q.sql", "--format", "markdown", "--limit", "0")
        rows = markdown.splitlines()[2:]
        expected = [row.strip("| ").replace("&lt;", "<") for row in rows]
        assert campaign.script("display", style, json.dumps(numbers)) == expected
