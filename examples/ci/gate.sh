#!/bin/bash
# Profiles two builds on the same inputs, and exits as `hotspotdb gate` does.
#   gate.sh BASE_PROGRAM NEW_PROGRAM INPUT... > summary.md
# The inputs need different file names. LIMIT is the seconds that a run may take.
set -euo pipefail
declare -A programs=([base]=$1 [new]=$2)
shift 2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export HOTSPOTDB=$work/gate.db
echo config,instance,repeat,status >"$work/runs.csv"

profile() {
    local config=$1 input=$2 repeat=$3 status=ok
    local instance=${input##*/}
    mkdir -p "$work/runs/$config/$instance"
    perf record -q -e cpu-clock -o "$work/runs/$config/$instance/$repeat.data" -- \
        timeout "${LIMIT:-600}" "${programs[$config]}" "$input" >/dev/null ||
        case $? in 124) status=timeout ;; *) status=failed ;; esac
    echo "$config,\"${instance//\"/\"\"}\",$repeat,$status" >>"$work/runs.csv"
}

for ((repeat = 1; repeat <= ${REPEATS:-3}; repeat++)); do
    # The configs take turns, so that a drift of the machine falls on both.
    if ((repeat % 2)); then order=(base new); else order=(new base); fi
    for input in "$@"; do
        for config in "${order[@]}"; do profile "$config" "$input" "$repeat"; done
    done
done
hotspotdb ingest "$work/runs" --pattern '{config}/{instance}/{repeat}.data' --runs "$work/runs.csv"
hotspotdb gate --base base --new new --max-slowdown "${MAX_SLOWDOWN:-5%}" --format markdown
