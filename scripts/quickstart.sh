#!/usr/bin/env bash
# Installs what is missing, builds into build/, trains, and prints scores and recommendations.
#
#   scripts/quickstart.sh                        on a generated demo log
#   scripts/quickstart.sh LOG [OPTION...]        on your log, with options for hyperclr_train
set -euo pipefail
source "$(dirname "$0")/common.sh"

if [[ ${1:-} == -* ]]; then
  sed -n '2,5s/^# \?//p' "$0"
  [[ $1 == -h || $1 == --help ]] && exit 0 || exit 2
fi

# shellcheck disable=SC2119
install_build_packages
cmake -S "$root" -B "$build" >&2
build_targets hyperclr_data hyperclr_train hyperclr_recommend
bin=$build/bin

if (($# == 0)); then
  set -- "$build/demo.csv"
  "$bin/hyperclr_data" synth --users 2000 --items 1000 --events 30000 --out "$1" --overwrite
fi

# Each call gets a folder of its own, so no earlier model is lost.
run=$root/runs/quickstart
for ((number = 2; ; ++number)); do
  [[ -e $run ]] || break
  run=$root/runs/quickstart-$number
done
"$bin/hyperclr_train" "$@" --out "$run"

echo
"$bin/hyperclr_recommend" "$run" --all -k 3 | sed -n 1,10p
printf '\nFor more:  %q %q --user ID\n' "$bin/hyperclr_recommend" "$run" >&2
