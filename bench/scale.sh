#!/usr/bin/env bash
# Measures how training grows with the log, on generated logs. Prints a Markdown table a part.
#
#   bench/scale.sh FOLDER [PART...] [-- OPTION...]
#
#   growth   An epoch of 1 and of 10 million events, with users and items in step
#   skew     The same with a user of 100,000 events, and with one item in every history
#   size     500 steps on 50 million events of 2 million users and a million items
#   whole    A whole run of one epoch on that log: tuning, test, refit, checkpoints and saving
#   latency  One recommendation from a saved model of a million items
#   shapes   An epoch at the sizes of the paper's Taobao and Books logs
#
# Without a part it runs them all. The options go to hyperclr_train, after --device cpu and
# --set dim=64. FOLDER keeps the logs for the next time, and needs 12 GB. $PROGRAMS is the folder
# of the programs (build/bin), and $MILLIONS lists the sizes for growth and skew ("1 10"). It needs
# GNU time, awk and curl.
set -euo pipefail
shopt -s inherit_errexit
programs=$(realpath "${PROGRAMS:-$(dirname "$0")/../build/bin}")
folder=${1:?name a folder for the logs}
shift
parts=()
while (($# > 0)) && [[ $1 != -- ]]; do parts+=("$1") && shift; done
((${#parts[@]} > 0)) || parts=(growth skew size whole latency shapes)
options=(--device cpu --set dim=64 "${@:2}")
mkdir -p "$folder"
cd "$folder"

# NAME USERS ITEMS EVENTS
generate() {
  [[ -e $1.csv ]] && return
  "$programs/hyperclr_data" synth --users "$2" --items "$3" --events "$4" --out partial --overwrite
  mv partial "$1.csv"
}

generate_millions() { generate "$1m" $(($1 * 40000)) $(($1 * 20000)) $(($1 * 1000000)); }

# FROM TO PROGRAM: the log, and the rows that the awk program adds to it.
extend() {
  [[ -e $2.csv ]] && return
  awk -F, -v OFS=, "{ print } NR == 1 { next } $3" "$1.csv" >partial
  mv partial "$2.csv"
}

train() { "$programs/hyperclr_train" "$1.csv" "${options[@]}" "${@:2}" 2>notes || { cat notes >&2 && exit 1; }; }
field() { grep -m 1 -o "\"$1\": *[0-9.]*" "$2" | grep -o '[0-9.]*$'; }
line() { sed -n "s/^$1  *\([0-9.]*\).*/\1/p" steps; }
estimate() { sed -n 's/^Memory: about \([0-9.]*\).*/\1/p' notes; }

epoch_header() {
  echo '| Log | Epoch, s | Validation, s | Graphs, s | Peak memory, GB | Estimate, GB |'
  echo '|---|---:|---:|---:|---:|---:|'
}

epoch() {
  train "$@" --steps 1 >steps
  train "$@" --epochs 1 --no-refit --set score.users=10000 --out run --overwrite --force >/dev/null
  printf '| %s | %.1f | %.1f | %.2f | %.2f | %s |\n' "$1" "$(field train_seconds run/epochs.jsonl)" \
    "$(field valid_seconds run/epochs.jsonl)" "$(line 'building the graphs')" \
    "$(field peak_memory_bytes run/metrics.json)e-9" "$(estimate)"
}

growth() {
  epoch_header
  for millions in ${MILLIONS:-1 10}; do
    generate_millions "$millions"
    epoch "${millions}m" --set negatives=2048
  done
}

# shellcheck disable=SC2016 # These are awk's fields.
skew() {
  epoch_header
  for millions in ${MILLIONS:-1 10}; do
    generate_millions "$millions"
    extend "${millions}m" "${millions}m-long-user" 'NR <= 100001 { print "long", $2, 1672531200 + 300 * NR }'
    extend "${millions}m" "${millions}m-common-item" '$1 != user { print user = $1, "common", $3 + 1 }'
    epoch "${millions}m-long-user" --set negatives=2048
    epoch "${millions}m-common-item" --set negatives=2048
  done
}

size() {
  generate_millions 50
  train 50m --steps 500 >steps
  echo '| Reading, s | Graphs, s | Events a second | Peak memory, GB | Estimate, GB |'
  echo '|---:|---:|---:|---:|---:|'
  echo "| $(line 'reading the log') | $(line 'building the graphs') | $(line 'events a second') |" \
    "$(line 'peak memory') | $(estimate) |"
}

whole() {
  generate_millions 50
  train 50m --epochs 1 --out run --overwrite --force >/dev/null
  echo '| Phase | Seconds |'
  echo '|---|---:|'
  awk -F '[":,]+' '/"phases"/ { inside = 1; next } /}/ { inside = 0 }
    inside { printf "| %s | %.1f |\n", $2, $3 }' run/metrics.json
  printf '\nPeak memory: %.2f GB. Estimate: %s GB.\n' "$(field peak_memory_bytes run/metrics.json)e-9" "$(estimate)"
}

# The time of a recommendation follows the catalogue, so a short log will do.
latency() {
  generate catalogue 80000 1000000 2000000
  [[ -e catalogue/config.json ]] || train catalogue --epochs 1 --no-refit --out catalogue --overwrite \
    --set score.users=1000 --set score.epoch_users=1000 >/dev/null
  command time -o used -f '%e %M' "$programs/hyperclr_recommend" catalogue --user 1 >/dev/null
  "$programs/hyperclr_serve" catalogue --host 127.0.0.1 --port 0 2>notes &
  server=$!
  trap 'kill "$server"' EXIT
  until address=$(grep -m 1 -o 'http://127.0.0.1:[0-9]*' notes); do kill -0 "$server" && sleep 1 || exit 1; done
  for user in {1..200}; do
    curl --silent --show-error --fail --noproxy '*' --output /dev/null --write-out '%{time_total}\n' \
      --json "{\"user\": \"$user\"}" "$address/recommend"
  done | sort -g >waits
  kill "$server"
  trap - EXIT
  echo '| Median request, ms | 99th percentile, ms | hyperclr_recommend with loading, s | Its peak memory, GB |'
  echo '|---:|---:|---:|---:|'
  read -r seconds kibibytes <used
  printf '| %.1f | %.1f | %s | %.2f |\n' "$(sed -n 100p waits)e3" "$(sed -n 198p waits)e3" \
    "$seconds" "$((kibibytes * 1024))e-9"
}

shapes() {
  generate taobao 75282 189671 1168594
  generate books 52406 41264 1856747
  epoch_header
  epoch taobao
  epoch books
}

for part in "${parts[@]}"; do
  [[ $part =~ ^(growth|skew|size|whole|latency|shapes)$ ]] || { echo "there is no part $part" >&2 && exit 2; }
done
for part in "${parts[@]}"; do
  "$part"
  echo
done
