#!/usr/bin/env bash
# Times whole default runs of this build and of an earlier one, in turns, and prints a table.
#
#   bench/whole_runs.sh EARLIER_PROGRAMS DATA WORK [LOG...]
#
# A LOG is beauty, sports, games, retail or dense. The last is generated; DATA holds the others.
# The runs stay in WORK. PROGRAMS names another folder than build/bin for this build's.
set -euo pipefail

if (($# < 3)); then
  sed -n '2,7s/^# \?//p' "$0" >&2
  exit 2
fi
earlier=$1 data=$2 work=$3
shift 3
(($# > 0)) || set -- beauty sports games retail dense
programs=${PROGRAMS:-$(dirname "$0")/../build/bin}
mkdir -p "$work"

# Prints the seconds from the program's start to its end, and its test NDCG@10.
measure() {
  local start=$EPOCHREALTIME
  "$1/hyperclr_train" "${log[@]}" --out "$work/$2" --device cpu --overwrite >"$work/$2.log" 2>&1
  python3 -c 'import json, sys
print(float(sys.argv[2]) - float(sys.argv[1]), json.load(sys.stdin)["test"]["full"]["ndcg@10"])' \
    "$start" "$EPOCHREALTIME" <"$work/$2/metrics.json"
}

echo '| Log | Earlier, s | Now, s | Times sooner | Earlier, NDCG@10 | Now, NDCG@10 |'
echo '|---|--:|--:|--:|--:|--:|'
for name; do
  case $name in
    beauty | sports) log=("$data/$name.txt" --format lines) ;;
    games) log=("$data/games.txt" --format pairs) ;;
    dense)
      log=("$work/dense.csv")
      "$programs/hyperclr_data" synth --users 6000 --items 3500 --events 1000000 \
        --out "${log[0]}" --overwrite 2>/dev/null
      ;;
    *) log=("$data/$name.csv.gz") ;;
  esac
  now=$(measure "$programs" "$name-now")
  before=$(measure "$earlier" "$name-earlier")
  awk '{ printf "| %s | %.0f | %.1f | %.1f | %.4f | %.4f |\n", $1, $2, $4, $2 / $4, $3, $5 }' \
    <<<"$name $before $now"
done
