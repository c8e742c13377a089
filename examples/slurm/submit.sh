#!/bin/bash
# Profiles PROGRAM on every input of PLAN, ingests the reports in shards, merges them and ranks.
#
#     submit.sh PLAN.csv OUT PROGRAM [ARGUMENT]...
#
# PLAN's first column, headed `instance`, holds the path of each input. It is passed to PROGRAM as
# its last argument. Set PROFILER (perf or vtune), SHARDS, FEATURES (a feature table), OK_EXIT (the
# exit codes that mean success besides 0; a SAT solver's 10,20 unless set) or TASKS (the rows to run
# again, from `hotspotdb status --runs`) to change the defaults. sbatch takes its own options from
# variables such as SBATCH_PARTITION. Prints the id of the last job.
set -euo pipefail

if (($# < 3)); then
    echo "usage: submit.sh PLAN.csv OUT PROGRAM [ARGUMENT]..." >&2
    exit 2
fi
recipe=$(dirname "$(realpath "$0")")
PLAN=$(realpath "$1")
OUT=$(realpath -m "$2")
shift 2
export PLAN OUT PROFILER=${PROFILER:-perf} SHARDS=${SHARDS:-2}
mkdir -p "$OUT/logs"

submit() {
    # Sites with several clusters print `id;cluster`.
    sbatch --parsable --output "$OUT/logs/%x-%A_%a.log" "$@" | cut -d ';' -f 1
}

last_row=$(($(grep -c . "$PLAN") - 2))
profiling=$(submit --array "${TASKS:-0-$last_row}" "$recipe/profile.sbatch" "$@")
# With `afterok`, one failed task would block the rest.
sharding=$(submit --array "0-$((SHARDS - 1))" --dependency "afterany:$profiling" "$recipe/shard.sbatch")
submit --dependency "afterany:$sharding" "$recipe/merge.sbatch"
