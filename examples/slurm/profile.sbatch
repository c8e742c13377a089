#!/bin/bash
#SBATCH --job-name=profile
#SBATCH --time=01:00:00
# Profiles one row of the plan. Its reports appear all at once, or not at all.
set -euo pipefail
export LC_ALL=C

input=$(grep . "$PLAN" | sed -n "$((SLURM_ARRAY_TASK_ID + 2))p" | cut -d , -f 1 | tr -d '\r')
instance=$(basename "$input" | sed -E 's/(\.[A-Za-z][A-Za-z0-9]*)+$//')
shard=$((SLURM_ARRAY_TASK_ID % SHARDS))
reports=$OUT/reports/$shard
statuses=$OUT/statuses/$shard
mkdir -p "$reports" "$statuses"
# hotspotdb skips hidden folders.
work=$(mktemp -d "$reports/.unfinished-XXXXXX")
chmod go+rx "$work"

status=failed
finish() {
    echo "$instance,$status" >"$statuses/.$instance"
    mv "$statuses/.$instance" "$statuses/$instance"
    rm -rf "$work"
}
trap finish EXIT
# Slurm sends TERM at the time limit, and also when a job is cancelled.
trap 'status=timeout; exit 1' TERM

case $PROFILER in
perf)
    perf record -e "${EVENTS:-cpu-clock}" -o "$work/raw" -- "$@" "$input"
    perf report -i "$work/raw" --stdio --no-children -g none -n --show-total-period \
        --sort comm,dso,sym >"$work/report.txt"
    ;;
vtune)
    vtune -collect "${ANALYSIS:-hotspots}" -r "$work/raw" -- "$@" "$input"
    for report in hotspots summary; do
        vtune -report "$report" -r "$work/raw" -format csv -csv-delimiter comma \
            -report-output "$work/$report.csv"
    done
    ;;
*)
    echo "PROFILER is perf or vtune, not $PROFILER" >&2
    exit 2
    ;;
esac

# A requeued task replaces what it wrote before.
rm -rf "$work/raw" "${reports:?}/${instance:?}"
mv "$work" "$reports/$instance"
status=ok
