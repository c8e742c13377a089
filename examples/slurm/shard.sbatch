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
export HOTSPOTDB=$OUT/shards/$shard.db
# A pattern cannot give a name with a slash.
for folder in "$OUT/reports/$shard-paths"/*/; do
    name=$(basename "$folder")
    if [[ -d $folder ]]; then hotspotdb ingest "$folder" --instance="${name//%2F//}"; fi
done
reports=()
if [[ -n $(ls "$OUT/reports/$shard") ]]; then
    reports=("$OUT/reports/$shard" --pattern '{instance}/*')
fi
hotspotdb ingest "${reports[@]}" --runs "$OUT/shards/$shard.csv"
