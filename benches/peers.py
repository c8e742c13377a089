"""The scripts that hotspotdb replaces. Each job prints its seconds and its ranking as JSON.

Only the job itself is timed, not starting Python or importing the library.

    python peers.py JOB REPORTS STORE [FAMILY or SQL]
"""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import duckdb
import pandas as pd
import polars as pl

KINDS = {"hotspots": "hotspots.csv", "events": "hw-events.csv"}
Ranking = list[tuple[Any, ...]]

# The same columns as `top`. Only the rows shown pay for a median, in which absence counts as 0.
DUCKDB_TOP = """
WITH chosen AS (SELECT * FROM totals WHERE $family IS NULL OR family = $family),
ranked AS (
    SELECT function_id, sum(time / total) / (SELECT count(*) FROM chosen) AS mean_share,
           max(time / total) AS max_share, count(*) FILTER (time / total >= 0.05) AS hot_in,
           count(*) AS seen_in, sum(time) AS cpu_time
    FROM times JOIN chosen USING (instance_id)
    GROUP BY function_id ORDER BY mean_share DESC LIMIT 20
),
medians AS (
    SELECT function_id, median(coalesce(time / total, 0)) AS median_share
    FROM ranked CROSS JOIN chosen LEFT JOIN times USING (function_id, instance_id)
    GROUP BY function_id
)
SELECT name, mean_share, median_share, max_share, hot_in, seen_in,
       cpu_time / (SELECT sum(total) FROM chosen), cpu_time
FROM ranked JOIN medians USING (function_id) JOIN functions USING (function_id)
ORDER BY mean_share DESC
"""


def duckdb_load(reports: Path, store: Path, _: str | None) -> Ranking:
    with duckdb.connect(store / "peer.duckdb") as db:
        db.execute("SET preserve_insertion_order = false; SET enable_progress_bar = false")
        for table, name in KINDS.items():
            db.execute(
                f"CREATE TABLE {table} AS SELECT parse_path(filename)[-2] AS instance,"
                " * EXCLUDE filename FROM read_csv(?, filename = true)",
                [f"{reports}/*/{name}"],
            )
    return []


def duckdb_intern(reports: Path, store: Path, _: str | None) -> Ranking:
    """Prepares the narrow tables that make DuckDB's ranking fastest. This is not charged to it."""
    with duckdb.connect(store / "peer.duckdb") as db:
        db.execute(
            """CREATE TABLE totals AS
               SELECT row_number() OVER ()::INT AS instance_id, instance, family,
                      sum("CPU Time") AS total
               FROM hotspots JOIN read_csv(?) USING (instance) GROUP BY instance, family""",
            [f"{reports}/features.csv"],
        )
        db.execute(
            """CREATE TABLE functions AS
               SELECT row_number() OVER ()::INT AS function_id, Function AS name, Module
               FROM hotspots GROUP BY Function, Module;
               CREATE TABLE times AS
               SELECT instance_id, function_id, sum("CPU Time") AS time
               FROM hotspots AS h JOIN totals USING (instance)
               JOIN functions AS f ON f.name = h.Function AND f.Module = h.Module
               GROUP BY ALL ORDER BY instance_id"""
        )
    return []


def duckdb_top(_: Path, store: Path, family: str | None) -> Ranking:
    with duckdb.connect(store / "peer.duckdb", read_only=True) as db:
        restart_clock()
        return db.execute(DUCKDB_TOP, {"family": family}).fetchall()


def duckdb_views(reports: Path, store: Path, _: str | None) -> Ranking:
    """Gives DuckDB tables with the rows of hotspotdb's views. This is not charged to it."""
    with duckdb.connect(store / "views.duckdb") as db:
        for view in ["hotspots", "metrics"]:
            files = f"{store}/parquet/{view}/*.parquet"
            db.execute(f"CREATE TABLE {view} AS FROM read_parquet(?)", [files])
        db.execute("CREATE TABLE instances AS FROM read_csv(?)", [f"{reports}/features.csv"])
    return []


def duckdb_sql(_: Path, store: Path, sql: str | None) -> Ranking:
    with duckdb.connect(store / "views.duckdb", read_only=True) as db:
        restart_clock()
        return db.execute(sql or "").fetchall()


def polars_load(reports: Path, store: Path, _: str | None) -> Ranking:
    def convert(table: str, name: str) -> pl.LazyFrame:
        schema = pl.read_csv(next(reports.glob(f"*/{name}"))).schema
        rows = pl.scan_csv(f"{reports}/*/{name}", schema=schema, include_file_paths="instance")
        return rows.sink_parquet(store / f"polars-{table}.parquet", lazy=True)

    pl.collect_all([convert(table, name) for table, name in KINDS.items()])
    return []


def polars_top(_: Path, store: Path, __: str | None) -> Ranking:
    time_column = pl.col("CPU Time")
    rows = pl.scan_parquet(store / "polars-hotspots.parquet")
    shares = rows.select(
        "Function",
        "Module",
        share=time_column / time_column.sum().over("instance") / pl.col("instance").n_unique(),
    )
    ranking = shares.group_by("Function", "Module").agg(pl.col("share").sum())
    return ranking.sort("share", descending=True).head(20).drop("Module").collect().rows()


def pandas_load(reports: Path, store: Path, _: str | None) -> Ranking:
    for table, name in KINDS.items():
        frames = {
            path.parent.name: pd.read_csv(path, engine="pyarrow")
            for path in reports.glob(f"*/{name}")
        }
        rows = pd.concat(frames, names=["instance"]).reset_index("instance")
        rows.to_parquet(store / f"pandas-{table}.parquet", index=False)
    return []


def pandas_top(_: Path, store: Path, __: str | None) -> Ranking:
    columns = ["instance", "Function", "Module", "CPU Time"]
    rows = pd.read_parquet(store / "pandas-hotspots.parquet", columns=columns)
    rows["share"] = rows["CPU Time"] / rows.groupby("instance")["CPU Time"].transform("sum")
    means = rows.groupby(["Function", "Module"])["share"].sum() / rows["instance"].nunique()
    return list(means.nlargest(20).droplevel("Module").items())


JOBS: list[Callable[[Path, Path, str | None], Ranking]] = [
    duckdb_load,
    duckdb_intern,
    duckdb_top,
    duckdb_views,
    duckdb_sql,
    polars_load,
    polars_top,
    pandas_load,
    pandas_top,
]
clock_starts: list[float] = []


def restart_clock() -> None:
    clock_starts.append(time.perf_counter())


def main() -> None:
    name, reports, store, *argument = sys.argv[1:]
    job = next(job for job in JOBS if job.__name__ == name)
    restart_clock()
    ranking = job(Path(reports), Path(store), argument[0] if argument else None)
    print(json.dumps({"seconds": time.perf_counter() - clock_starts[-1], "ranking": ranking}))


if __name__ == "__main__":
    main()
