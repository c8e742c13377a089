#!/bin/bash
#SBATCH --job-name=profile
#SBATCH --time=01:00:00
# Profiles one row of the plan. Its reports appear all at once, or not at all.
set -euo pipefail
export LC_ALL=C

row=$((SLURM_ARRAY_TASK_ID + 1))
inputs=$(grep . "$PLAN" | tail -n +2 | cut -d , -f 1 | tr -d '\r')
input=$(sed -n "${row}p" <<<"$inputs")

# The shortest that no other row has: the file's stem, its path less extensions, or its path.
paths=$(sed -E 's|^(\./)+||' <<<"$inputs")
stems=$(sed -E 's/(\.[A-Za-z][A-Za-z0-9]*)+$//' <<<"$paths")
for names in "$(sed -E 's|.*/||' <<<"$stems")" "$stems" "$paths"; do
    instance=$(sed -n "${row}p" <<<"$names")
    if [[ $(grep -cxF -- "$instance" <<<"$names") == 1 ]]; then break; fi
done
name=${instance//\//%2F}
shard=$((SLURM_ARRAY_TASK_ID % SHARDS))
reports=$OUT/reports/$shard
statuses=$OUT/statuses/$shard
mkdir -p "$reports" "$statuses"
if [[ $name != "$instance" ]]; then
    reports=$OUT/reports/$shard-paths
    mkdir -p "$reports"
fi
# hotspotdb skips hidden folders.
work=$(mktemp -d "$reports/.unfinished-XXXXXX")
chmod go+rx "$work"

status=failed
finish() {
    echo "$instance,$status" >"$statuses/.$name"
    mv "$statuses/.$name" "$statuses/$name"
    rm -rf "$work"
}
trap finish EXIT
# Slurm sends TERM at the time limit, and also when a job is cancelled.
trap 'status=timeout; exit 1' TERM

code=0
case $PROFILER in
perf)
    perf record -e "${EVENTS:-cpu-clock}" -o "$work/raw" -- "$@" "$input" || code=$?
    perf report -i "$work/raw" --stdio --no-children -g none -n --show-total-period \
        --sort comm,dso,sym >"$work/report.txt"
    ;;
vtune)
    vtune -collect "${ANALYSIS:-hotspots}" -return-app-exitcode -data-limit=0 -r "$work/raw" \
        -- "$@" "$input" || code=$?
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

if [[ ,0,${OK_EXIT-10,20}, != *,$code,* ]]; then
    exit "$code"
fi

# A requeued task replaces what it wrote before.
rm -rf "$work/raw" "${reports:?}/${name:?}"
mv "$work" "$reports/$name"
status=ok
