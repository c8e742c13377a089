"""Measures hotspotdb beside DuckDB, Polars and pandas, and prints the tables of the docs.

    python3 benches/bench.py [peers] [irregular] [sql] [questions] [shapes] [scale] [growing]
        [sweeps] [layouts] [record] [profilers] [hpc] [page] [large_page] [notebook] [--rounds N]

Workloads and the peers' environment are kept under target/bench; `scale` needs 8 GB there.
`record` needs hyperfine and perf, `profilers` Valgrind and Go, and `page` Chromium.
"""

import argparse
import itertools
import json
import math
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

import growth
import other_profiles
import recording
import sweep

ROOT = Path(__file__).resolve().parent.parent
SCRATCH = ROOT / "target" / "bench"
STORE = SCRATCH / "store"
DATABASE = STORE / "hotspots.db"
FAMILY = "family3"
HOT = "--function assemble_0"
CALLED = "--function Partitioner<double>::refine_21"
QUESTIONS = [
    "top",
    "top --by template",
    "top --by category",
    "common",
    "specific",
    f"function {HOT}",
    "instance --instance i00001",
    "by-feature --feature family",
    "cpi",
    "events --event MEM_LOAD_RETIRED.L2_MISS",
    "bottlenecks",
    "threading",
    "correlate --within family",
    "correlate --metric cpi",
    "scaling --feature size",
    f"whatif {HOT}",
    "representatives",
    "clusters",
    "outliers",
    "stability",
    "coverage",
    "top --balance family",
]
TWO = "--base default --new again"
DECISIONS = [f"compare {TWO}", f"compare {TWO} --per instance", "solved", "history"]
# Each gives a name and then numbers, in a fixed order, so that the engines' rows can be compared.
SQL = {
    "one function by family": "SELECT family, avg(share), sum(cpu_time)"
    " FROM hotspots JOIN instances USING (instance)"
    " WHERE function = 'Partitioner<double>::refine_21' GROUP BY family ORDER BY family",
    "two instances side by side": "SELECT function, a.share, b.share"
    " FROM hotspots AS a JOIN hotspots AS b USING (module, function)"
    " WHERE a.instance = 'i00001' AND b.instance = 'i00002'"
    " ORDER BY a.share DESC, function LIMIT 20",
    "hotspots with one metric": "SELECT function, sum(value) / sum(cpu_time), count(*)"
    " FROM hotspots JOIN metrics USING (run_id, module, function)"
    " WHERE metric = 'MEM_LOAD_RETIRED.L2_MISS'"
    " GROUP BY module, function ORDER BY sum(value) DESC, function LIMIT 20",
    "group all hotspots": "SELECT function, sum(cpu_time) FROM hotspots"
    " GROUP BY module, function ORDER BY 2 DESC LIMIT 20",
    "scan one metric": "SELECT 'all', max(value) FROM metrics WHERE metric = 'CPI Rate'",
}
CORRELATED = (
    "'SELECT (SELECT max(share) FROM instance_shares AS s WHERE s.function = f.function)"
    " FROM function_shares AS f'"
)


@dataclass
class Measurement:
    seconds: float
    megabytes: float
    output: str


class Bench:
    """Gathers repeated measurements by label."""

    def __init__(self, rounds: int, instances: int) -> None:
        self.rounds = range(rounds)
        self.instances = instances
        self.results: dict[str, list[Measurement]] = defaultdict(list)

    def ours(self, label: str, *arguments: str | Path) -> str:
        """Times the whole process."""
        binary = ROOT / "target" / "release" / "hotspotdb"
        self.results[label].append(measure([binary, "--db", DATABASE, *arguments]))
        return self.results[label][-1].output

    def ask(self, label: str, question: str) -> list[dict[str, Any]]:
        """The first 20 rows, as a table shows them, unless the question has a limit."""
        limit = [] if "--limit" in question else ["--limit", "20"]
        words = [*shlex.split(question), *limit, "--format", "json"]
        rows: list[dict[str, Any]] = json.loads(self.ours(label, "query", *words))
        return rows

    def stock(self, label: str, statement: str) -> None:
        """Times SQL in Python's own SQLite."""
        script = "import sqlite3, sys; sqlite3.connect(sys.argv[1]).execute(sys.argv[2]).fetchall()"
        self.results[label].append(measure([sys.executable, "-c", script, DATABASE, statement]))

    def peer(self, label: str, job: str, reports: Path, *argument: str) -> list[list[Any]]:
        script = ROOT / "benches" / "peers.py"
        whole = measure([peers_python(), script, job, reports, STORE, *argument])
        answer = json.loads(whole.output)
        self.results[label].append(Measurement(answer["seconds"], whole.megabytes, ""))
        return list(answer["ranking"])

    def seconds(self, label: str) -> float:
        return median(result.seconds for result in self.results[label])

    def print(self, title: str, ratios: dict[str, str] | None = None) -> None:
        """Prints and forgets the results. `ratios` names what each is set against."""
        print(f"\n| {title} | Median | Peak memory | Ratio |\n|---|---:|---:|---|")
        for label, results in self.results.items():
            others = (ratios or {}).get(label, "").split(";")
            ratio = "; ".join(
                f"{self.seconds(label) / self.seconds(other):.2f} of {other}"
                for other in others
                if other
            )
            memory = max(result.megabytes for result in results)
            print(f"| {label} | {self.seconds(label):.3f} s | {memory:.0f} MB | {ratio} |")
        self.results.clear()
        sys.stdout.flush()


def measure(command: list[str | Path]) -> Measurement:
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        started = time.perf_counter()
        child = subprocess.Popen(command, stdout=output, stderr=errors)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - started
        child.returncode = os.waitstatus_to_exitcode(status)
        errors.seek(0)
        if child.returncode != 0:
            sys.exit(f"{shlex.join(map(str, command))} failed:\n{errors.read()}")
        output.seek(0)
        return Measurement(seconds, usage.ru_maxrss * 1024 / 1e6, output.read(10_000_000))


def peers_python() -> Path:
    environment = SCRATCH / "venv"
    python = environment / "bin" / "python"
    packages = ["duckdb", "polars", "pandas", "pyarrow", "playwright", "caliper-reader", "pycubexr"]
    installed = environment / "+".join(packages)
    if not installed.exists():
        subprocess.run([sys.executable, "-m", "venv", environment], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", *packages], check=True)
        installed.touch()
    return python


def workload(shape: str, count: int) -> Path:
    folder = SCRATCH / f"{shape}-{count}"
    if not folder.exists():
        generator = ROOT / "target" / "release" / "examples" / "workload"
        subprocess.run([generator, shape, str(count), f"{folder}.new"], check=True)
        Path(f"{folder}.new").rename(folder)
        os.sync()
        # Files this fresh would be read again by the second load, to be safe.
        time.sleep(2.5)
    return folder


def empty_store() -> None:
    shutil.rmtree(STORE, ignore_errors=True)
    STORE.mkdir(parents=True)
    # Otherwise the next job's syncs would wait for the last one's writes.
    os.sync()


def evict(folder: Path) -> Path:
    """Drops the files from the page cache, which may hold a small workload but not a large one."""
    for parent, _, names in os.walk(folder):
        for name in names:
            with Path(parent, name).open("rb") as file:
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    return folder


def print_size(name: str, reports: Path, *files: Path) -> None:
    stored = sum(file.stat().st_size for file in files)
    # A child's peak memory starts from this process's, so the files are not listed all at once.
    folders = os.walk(reports)
    read = sum(Path(folder, name).stat().st_size for folder, _, names in folders for name in names)
    print(f"Size, {name}: {stored / 1e6:.0f} MB, {stored / read:.2f} of {read / 1e6:.0f} MB")


def check_rows(peer: str, ours: list[list[Any]], theirs: list[list[Any]]) -> None:
    """A peer gives the name and the first few, or all, of our numbers."""
    for our_row, their_row in zip(ours, theirs, strict=True):
        if our_row[0] != their_row[0] or not all(map(math.isclose, our_row[1:], their_row[1:])):
            sys.exit(f"{peer} has {their_row}, where hotspotdb has {our_row}")


def check_ranking(peer: str, ours: list[dict[str, Any]], theirs: list[list[Any]]) -> None:
    without_modules = [[row[name] for name in row if name != "module"] for row in ours]
    check_rows(peer, without_modules, theirs)


def peers(bench: Bench) -> None:
    beside_peers(bench, workload("standard", bench.instances))


def irregular(bench: Bench) -> None:
    beside_peers(bench, workload("irregular", bench.instances))


def beside_peers(bench: Bench, reports: Path) -> None:
    for _ in bench.rounds:
        empty_store()
        bench.ours("first load", "ingest", reports)
        bench.peer("Polars load", "polars_load", reports)
        bench.peer("DuckDB load", "duckdb_load", reports)
        bench.peer("pandas load", "pandas_load", reports)
        bench.ours("load again", "ingest", reports)
        bench.ours("export parquet", "export", "parquet", STORE / "parquet")
    print_size("hotspotdb", reports, DATABASE)
    print_size("DuckDB", reports, STORE / "peer.duckdb")
    print_size("Polars", reports, *STORE.glob("polars-*"))
    Bench(1, 0).peer("", "duckdb_intern", reports)
    for _ in [*bench.rounds] * 3:
        ours = bench.ask("top", "top")
        for peer in ["DuckDB", "Polars", "pandas"]:
            check_ranking(peer, ours, bench.peer(f"{peer} top", f"{peer.lower()}_top", reports))
        ours = bench.ask("top --where", f"top --where \"family = '{FAMILY}'\"")
        check_ranking("DuckDB", ours, bench.peer("DuckDB where", "duckdb_top", reports, FAMILY))
    ratios = {
        "first load": "Polars load;DuckDB load;pandas load",
        "load again": "first load",
        "export parquet": "first load",
        "top": "DuckDB top",
        "top --where": "DuckDB where",
    }
    bench.print(reports.name, ratios)


def sql(bench: Bench) -> None:
    reports, setup = workload("standard", bench.instances), Bench(1, 0)
    empty_store()
    setup.ours("", "ingest", reports)
    setup.ours("", "export", "parquet", STORE / "parquet")
    setup.peer("", "duckdb_views", reports)
    ratios = {}
    for (label, statement), _ in itertools.product(SQL.items(), bench.rounds):
        ours = bench.ask(label, shlex.quote(statement))
        theirs = bench.peer(f"DuckDB: {label}", "duckdb_sql", reports, statement)
        check_rows("DuckDB", [list(row.values()) for row in ours], theirs)
        if "instances" not in statement:
            bench.stock(f"stock SQLite: {label}", statement)
        ratios[label] = f"DuckDB: {label}"
    bench.print("SQL", ratios)


def growing(bench: Bench) -> None:
    ratios = {}
    for shape in growth.SHAPES:
        labels = [f"{shape.__name__} {size}" for size in growth.SIZES]
        for label, size in zip(labels, growth.SIZES, strict=True):
            empty_store()
            campaign = shape(STORE / "campaign", size)
            Bench(1, 0).ours("", "ingest", *campaign.load)
            for _ in bench.rounds:
                bench.ours(label, *campaign.command)
        ratios[labels[1]] = labels[0]
    bench.print("Four times the input", ratios)


def questions(bench: Bench) -> None:
    reports, setup = workload("standard", bench.instances), Bench(1, 0)
    empty_store()
    setup.ours("", "ingest", reports)
    for _ in bench.rounds:
        for question in QUESTIONS:
            bench.ask(question, question)
        bench.ask("correlated subquery", CORRELATED)
    bench.ours("rebuild (once)", "rebuild")
    # Another path to the same files gives a second config, in a shard of its own.
    (STORE / "again").symlink_to(reports)
    DATABASE.rename(STORE / "shard.db")
    setup.ours("", "ingest", STORE / "again", "--config", "again")
    bench.ours("merge (once)", "merge", STORE / "shard.db")
    decide(bench, STORE / "again", bench.rounds)
    bench.print("Question")


def decide(bench: Bench, reports: Path, rounds: range) -> None:
    """The database must hold `reports` under the configs `default` and `again`."""
    for _ in rounds:
        for question in DECISIONS:
            bench.ask(question, question)
        bench.ours("gate", "gate", *TWO.split())
    Bench(1, 0).ours("", "forget", "--config", "again")
    Bench(1, 0).ours("", "ingest", reports, "--repeat", "2")
    for _ in rounds:
        bench.ask("noise", "noise")


def shapes(bench: Bench) -> None:
    count = bench.instances
    for shape, size in [("small", 50 * count), ("stacks", count), ("script", count)]:
        reports = workload(shape, size)
        for _ in bench.rounds:
            empty_store()
            bench.ours(f"{shape}: load", "ingest", reports)
            bench.ask(f"{shape}: top", "top")
            if shape == "small":
                bench.ours("small: load again", "ingest", reports)
            if shape == "stacks":
                for question in [
                    "top --inclusive",
                    f"callees {HOT}",
                    f"callers {CALLED}",
                ]:
                    bench.ask(f"stacks: {question.split(' --f')[0]}", question)
                bench.ours("stacks: export folded", "export", "folded")
        print_size(shape, reports, DATABASE)
    bench.print("Other shapes")


def scale(bench: Bench) -> None:
    small, large = bench.instances, 10 * bench.instances
    one_run = workload("standard", 1) / "i00000"
    for _ in bench.rounds:
        empty_store()
        bench.ours("add a run to 0", "ingest", one_run)
        for count in [small, large]:
            empty_store()
            bench.ours(f"load {count}", "ingest", evict(workload("standard", count)))
            for _ in bench.rounds:
                bench.ask(f"top {count}", "top")
            for view in ["hotspots", "metrics"]:
                statement = f"\"SELECT count(*) FROM {view} WHERE instance = 'i00001'\""
                bench.ask(f"one instance's {view} of {count}", statement)
        bench.ours(f"add a run to {large}", "ingest", one_run, "--instance", "extra")
    print_size(f"{large} instances", workload("standard", large), DATABASE)
    ratios = {f"{job} {large}": f"{job} {small}" for job in ["load", "top"]}
    bench.print("Scale", ratios | {f"add a run to {large}": "add a run to 0"})
    Bench(1, 0).ours("", "forget", "--instance", "extra")
    for question in QUESTIONS:
        bench.ask(question, question)
    bench.ask("a subquery for each function", f"{CORRELATED} --limit 0")
    bench.ours("export parquet", "export", "parquet", STORE / "parquet")
    bench.ours("report", "report", "--output", STORE / "report.html")
    (STORE / "again").symlink_to(workload("standard", large))
    Bench(1, 0).ours("", "ingest", STORE / "again", "--config", "again")
    bench.ours("report on two configs", "report", "--output", STORE / "report.html")
    decide(bench, STORE / "again", range(1))
    bench.print(f"Question on {large}, once")


def sweeps(bench: Bench) -> None:
    runs, standard = 5 * bench.instances, workload("standard", bench.instances)
    logs, links = SCRATCH / f"sweep-{runs}", SCRATCH / f"sweep-standard-{runs}"
    for folder in [logs, links]:
        shutil.rmtree(folder, ignore_errors=True)
    sweep.of_logs(logs, runs)
    sweep.of_links(links, runs, standard)
    extract = ["--extract", r"elapsed=solved in (\S+) s"]
    for name, reports in [("standard", standard), ("logs", logs)]:
        for _ in [*bench.rounds] * 3:
            for label, flags in [("", []), (" --extract", extract)]:
                empty_store()
                bench.ours(f"{name}: load{label}", "ingest", reports, *flags)
    for name, function, more in [
        ("logs", "f0", ["lines", "paths --function f0"]),
        ("standard", HOT.split()[1], []),
    ]:
        if name == "standard":
            empty_store()
            Bench(1, 0).ours("", "ingest", links)
        questions = [
            "speedup --over threads",
            "speedup --over threads --per function",
            "table",
            f"table --columns threads --function {function}",
            "effects",
            "compare --base threads=1 --new threads=64",
            "'SELECT * FROM campaign'",
        ]
        for _, question in itertools.product(bench.rounds, questions + more):
            bench.ours(f"{name}: {question}", "query", *shlex.split(question))
    loads = ["standard: load", "logs: load"]
    bench.print(f"Sweeps of {runs} runs", {f"{load} --extract": load for load in loads})


def layouts(bench: Bench) -> None:
    empty_store()
    program = ROOT / "target" / "release" / "examples" / "layouts"
    subprocess.run([program, workload("standard", bench.instances), STORE], check=True)


def record(bench: Bench) -> None:
    tools = recording.Tools(ROOT, SCRATCH / "record")
    recording.beside_hyperfine(tools, bench.rounds, bench.instances)
    recording.profilers(tools, bench.rounds)
    recording.sampler_costs(tools, bench.rounds)
    recording.perf_data(tools, bench.rounds)


def profilers(bench: Bench) -> None:
    SCRATCH.mkdir(parents=True, exist_ok=True)
    callgrind, pprof = (SCRATCH / f"{bench.instances}.{end}" for end in ["callgrind", "pprof"])
    other_profiles.callgrind(callgrind, bench.instances / 10)
    other_profiles.pprof(pprof, 1000 * bench.instances)
    peers: dict[str, tuple[Path, list[str | Path]]] = {
        "callgrind_annotate": (callgrind, ["callgrind_annotate", "--auto=no", callgrind]),
        "go tool pprof": (pprof, ["go", "tool", "pprof", "-top", "-nodecount=10", pprof]),
    }
    for peer, (path, command) in peers.items():
        for _ in bench.rounds:
            empty_store()
            bench.ours(f"load {path.suffix}", "ingest", path)
            bench.results[peer].append(measure(command))
        hottest = bench.ask(f"top of {path.suffix}", "top --limit 1")[0]["function"]
        rows = [line for line in bench.results[peer][-1].output.splitlines() if "step" in line]
        if hottest not in rows[0]:
            sys.exit(f"{peer} has another hottest function than {hottest}: {rows[0]}")
        print(f"Size, {path.suffix}: {path.stat().st_size / 1e6:.0f} MB")
    ratios = {f"load {path.suffix}": peer for peer, (path, _) in peers.items()}
    bench.print("Other profilers", ratios)


def hpc(bench: Bench) -> None:
    """The peers' times leave out Python's start and their imports."""
    SCRATCH.mkdir(parents=True, exist_ok=True)
    size, ratios = bench.instances, {}
    # The peer, and the call paths, ranks and threads of its file.
    files = {
        "cali": ("caliper-reader", [size, 1024, 1]),
        "cubex": ("pycubexr", [20 * size, 16, 16]),
    }
    for extension, (peer, shape) in files.items():
        path, scripts = SCRATCH / f"{size}.{extension}", ROOT / "benches"
        measure([peers_python(), scripts / "hpc_profiles.py", path, *map(str, shape)])
        for _ in bench.rounds:
            empty_store()
            bench.ours(f"load .{extension}", "ingest", path)
            whole = measure([peers_python(), scripts / "hpc_peers.py", path])
            answer = json.loads(whole.output)
            bench.results[peer].append(Measurement(answer["seconds"], whole.megabytes, ""))
        times = answer["metrics"]["Wall Time"]
        for row in bench.ask(f"top of .{extension}", "top"):
            if not math.isclose(row["wall_time"], times[row["function"]][0]):
                sys.exit(f"{peer} has {times[row['function']][0]} s for {row}")
        print(f"Size, .{extension}: {path.stat().st_size / 1e6:.0f} MB")
        ratios[peer] = f"load .{extension}"
    bench.print("Caliper and Score-P", ratios)


def page(bench: Bench) -> None:
    standard = workload("standard", bench.instances)
    time_page(bench, standard, ["default"])
    time_page(bench, standard, ["default", "again"])
    time_page(bench, workload("stacks", bench.instances), ["default"])


def large_page(bench: Bench) -> None:
    time_page(bench, workload("standard", 10 * bench.instances), ["default"])


def time_page(bench: Bench, reports: Path, configs: list[str]) -> None:
    path = STORE / "report.html"
    empty_store()
    for config in configs:
        (STORE / config).symlink_to(reports)
        Bench(1, 0).ours("", "ingest", STORE / config, "--config", config)
    for _ in bench.rounds:
        bench.ours("write", "report", "--output", path)
        steps = measure([peers_python(), ROOT / "benches" / "browser.py", path])
        for step, seconds in json.loads(steps.output).items():
            bench.results[step].append(Measurement(seconds, 0, ""))
    for kind in ["open", "filter"]:
        slowest = max((step for step in bench.results if step.startswith(kind)), key=bench.seconds)
        bench.results[f"the slowest {slowest}"] = bench.results[slowest]
    size = f"{path.stat().st_size / 1e6:.1f} MB"
    bench.print(f"The page of {reports.name} under {' and '.join(configs)}, {size}")


def notebook(bench: Bench) -> None:
    empty_store()
    Bench(1, 0).ours("", "ingest", workload("standard", bench.instances))
    site = STORE / "site"
    shutil.copytree(ROOT / "python" / "hotspotdb", site / "hotspotdb")
    (site / "bin").mkdir()
    shutil.copy(ROOT / "target" / "release" / "hotspotdb", site / "bin")
    for _, job in itertools.product(bench.rounds, ["the command", "top", "hotspots", "read_sql"]):
        whole = measure([peers_python(), ROOT / "benches" / "notebook.py", job, DATABASE, site])
        bench.results[job].append(Measurement(float(whole.output), whole.megabytes, ""))
    bench.print("Into pandas", {"top": "the command", "hotspots": "read_sql"})


def main() -> None:
    jobs = [peers, irregular, sql, questions, shapes, scale, growing, sweeps, layouts]
    jobs += [record, profilers, hpc, page, large_page, notebook]
    sections = {job.__name__: job for job in jobs}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"of {', '.join(sections)}; default: all")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--instances", type=int, default=1000)
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - set(sections):
        parser.error(f"no section {unknown.pop()}")
    subprocess.run(["cargo", "build", "--release", "--bins", "--examples"], cwd=ROOT, check=True)
    for name in arguments.sections or sections:
        sections[name](Bench(arguments.rounds, arguments.instances))


if __name__ == "__main__":
    main()
