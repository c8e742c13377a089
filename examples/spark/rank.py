"""Answers `top` or `cpi` from Parquet exports, for campaigns too large for one machine.

    spark-submit rank.py top DIR [--config C] [--limit N]

DIR holds `hotspotdb export parquet DIR` of any number of shards. Prints one JSON array.
"""

import argparse
import json

from pyspark.sql import Column, DataFrame, SparkSession, Window
from pyspark.sql import functions as f

FUNCTION = ["function", "module"]
HOT = 0.05


def top(runs: DataFrame, hotspots: DataFrame) -> DataFrame:
    """An instance's share is the mean of its runs, and every instance weighs the same."""
    sampled = runs.where("weight > 0")
    instances, total_weight, units = sampled.agg(
        f.count_distinct("instance"), f.sum("weight"), f.count_distinct("weight_metric")
    ).collect()[0]
    repeats = f.count("*").over(Window.partitionBy("instance")).alias("repeats")
    per_instance = (
        hotspots.where("share > 0")
        .join(sampled.select("run_id", "weight", repeats), "run_id")
        .groupBy(*FUNCTION, "instance")
        .agg(
            f.sum(f.col("share") / f.col("repeats")).alias("share"),
            f.sum(f.col("share") * f.col("weight")).alias("weight"),
            f.sum("cpu_time").alias("cpu_time"),
        )
    )
    largest_first = f.sort_array(f.collect_list("share"), asc=False)

    def nth_largest(rank: int) -> Column:
        """Past the instances that have the function come those where it has 0."""
        return f.coalesce(f.get(largest_first, rank), f.lit(0.0))

    # Seconds and clockticks do not add.
    total_share = f.sum("weight") / total_weight if units == 1 else f.lit(None)
    return (
        per_instance.groupBy(*FUNCTION)
        .agg(
            (f.sum("share") / instances).alias("mean_share"),
            ((nth_largest((instances - 1) // 2) + nth_largest(instances // 2)) / 2).alias(
                "median_share"
            ),
            f.max("share").alias("max_share"),
            f.count_if(f.col("share") >= HOT * (1 - 1e-12)).alias("hot_in"),
            f.count("*").alias("seen_in"),
            total_share.alias("total_share"),
            f.sum("cpu_time").alias("cpu_time"),
        )
        .orderBy(f.desc("mean_share"), *FUNCTION)
    )


def cpi(runs: DataFrame, hotspots: DataFrame) -> DataFrame:
    """Summed clockticks over summed instructions, in the runs that count both."""
    return (
        hotspots.join(runs.select("run_id"), "run_id")
        .where("clockticks + instructions > 0")
        .groupBy(*FUNCTION)
        .agg(f.sum("clockticks").alias("clockticks"), f.sum("instructions").alias("instructions"))
        .withColumn("cpi", f.try_divide("clockticks", "instructions"))
        .orderBy(f.desc("clockticks"), *FUNCTION)
    )


def main() -> None:
    questions = {"top": top, "cpi": cpi}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("question", choices=questions)
    parser.add_argument("folder")
    parser.add_argument("--config")
    parser.add_argument("--limit", type=int, default=20, help="0 is no limit")
    arguments = parser.parse_args()

    spark = SparkSession.builder.appName("hotspotdb").getOrCreate()
    runs = spark.read.parquet(f"{arguments.folder}/runs")
    # Shards that were exported at the same moment could not see each other's runs.
    if not runs.groupBy("run_id").count().where("count > 1").isEmpty():
        parser.error("a run is in more than one shard; merge those shards and export again")
    if arguments.config is not None:
        runs = runs.where(f.col("config") == arguments.config)
    answer = questions[arguments.question](runs, spark.read.parquet(f"{arguments.folder}/hotspots"))
    rows = (answer.limit(arguments.limit) if arguments.limit else answer).collect()
    print(json.dumps([row.asDict() for row in rows]))


if __name__ == "__main__":
    main()
