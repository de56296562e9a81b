#!/usr/bin/env bash
# Uses the programs in BIN as a newcomer would, in the current folder. RUNNER, such as an emulator,
# starts each of them.
#
#   use.sh BIN [RUNNER...]
set -euo pipefail
bin=$1 runner=("${@:2}")
hyperclr() { "${runner[@]}" "$bin/hyperclr_$1" "${@:2}"; }

hyperclr data synth --users 300 --items 100 --events 4000 --out log.csv
hyperclr train log.csv --out run --epochs 8 --set dim=16 --set batch_tokens=256 --no-refit
hyperclr recommend run --all -k 3 >answers.csv
[[ $(head -n 1 answers.csv) == user,rank,item,score && $(wc -l <answers.csv) == 901 ]]

# Guessing would put about one target in ten among the first ten.
hit_rate=$(grep -A 12 '"test"' run/metrics.json | grep -m 1 -oP '"hr@10": \K[0-9.]+')
awk "BEGIN { exit $hit_rate < 0.3 }" || { echo "HR@10 is only $hit_rate" >&2 && false; }
