import json
import os
import subprocess
import sys

import pytest


@pytest.mark.parametrize("question", ["top", "cpi"])
def test_spark_on_exported_shards_agrees_with_query(hotspotdb, tmp_path, question):
    fixtures = hotspotdb.root / "fixtures"
    shards = {
        "a.db": [fixtures / "campaign"],
        "b.db": [fixtures / "solver" / "default"],
        "c.db": [fixtures / "solver" / "plain", "--config", "plain"],
    }
    for shard, arguments in shards.items():
        hotspotdb("ingest", *arguments, "--db", shard)
        hotspotdb("export", "parquet", "dataset", "--db", shard)
    hotspotdb("merge", *shards)

    job = hotspotdb.root / "examples" / "spark" / "rank.py"
    loopback = {
        "SPARK_LOCAL_IP": "127.0.0.1",
        "PYSPARK_SUBMIT_ARGS": "--master local[2] --conf spark.ui.enabled=false pyspark-shell",
    }
    printed = subprocess.check_output(
        [sys.executable, job, question, "dataset", "--limit", "0"],
        cwd=tmp_path,
        env=os.environ | loopback,
    )

    theirs = {(row["function"], row["module"]): row for row in json.loads(printed)}
    ours = hotspotdb.query(question, "--limit", "0")
    assert len(theirs) == len(ours) >= 8
    assert list(theirs)[:5] == [(row["function"], row["module"]) for row in ours[:5]]
    for row in ours:
        spark_row = theirs[row["function"], row["module"]]
        assert spark_row == pytest.approx({column: row[column] for column in spark_row})
