#!/bin/bash
#SBATCH --job-name=shard
#SBATCH --time=00:30:00
# Loads one shard into a database that no other job writes, so it needs no network locks.
set -euo pipefail

shard=$SLURM_ARRAY_TASK_ID
mkdir -p "$OUT/shards"
{
    echo instance,status
    cat "$OUT/statuses/$shard"/*
} >"$OUT/shards/$shard.csv"
hotspotdb --db "$OUT/shards/$shard.db" ingest "$OUT/reports/$shard" \
    --pattern '{instance}/*' --runs "$OUT/shards/$shard.csv"
