#!/bin/bash
#SBATCH --job-name=merge
#SBATCH --time=00:30:00
# Merges the shards, ranks the functions, and lists the runs to submit again.
set -euo pipefail

# A run that was done again would conflict with its earlier self, so the database is made anew.
rm -f "$OUT/.merging.db" "$OUT/.merging.db-journal"
hotspotdb --db "$OUT/.merging.db" merge "$OUT"/shards/*.db
export HOTSPOTDB=$OUT/hotspots.db
mv "$OUT/.merging.db" "$HOTSPOTDB"
if [[ -n ${FEATURES:-} ]]; then
    hotspotdb features "$FEATURES"
fi
hotspotdb status --runs "$PLAN" --format csv >"$OUT/unfinished.csv"
hotspotdb query top >"$OUT/top.txt"
hotspotdb report --output "$OUT/report.html"
