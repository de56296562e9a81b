#!/usr/bin/env bash
# Times every command, and 50 steps of every model, on some logs. Prints two Markdown tables.
#
#   bench/breadth.sh LOG...
#
# A log is a CSV that needs no options. $PROGRAMS is the folder of the programs (build/bin). It needs
# GNU time. bench/api.py compares the two APIs with the commands.
set -euo pipefail
shopt -s inherit_errexit
PATH=$(realpath "${PROGRAMS:-$(dirname "$0")/../build/bin}"):$PATH
logs=("$@")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

measure() {
  command time -o "$work/used" -f '%e %M' "$@" >"$work/output" 2>"$work/notes" ||
    { cat "$work/notes" >&2 && exit 1; }
}
used() { awk '{ printf "%.2f s, %.0f MB", $1, $2 * 1024 / 1e6 }' "$work/used"; }

header() {
  printf '| %s |' "$1" "${logs[@]##*/}" | sed 's/||/|/g'
  printf '\n|---|%s\n' "$(printf -- '---:|%.0s' "${logs[@]}")"
}

# In the arguments, LOG and RUN stand for the log and its run, and NEW for a path that is free.
command_row() {
  printf "| \`%s\` |" "$*"
  for n in "${!logs[@]}"; do
    local call=("${@/#LOG/${logs[n]}}")
    call=("${call[@]/#RUN/$work/run$n}")
    rm -rf "$work/new"
    measure "${call[@]/#NEW/$work/new}"
    printf ' %s |' "$(used)"
  done
  echo
}

model_row() {
  printf "| \`%s\` |" "$1"
  for log in "${logs[@]}"; do
    measure hyperclr_train "$log" --model "$1" --steps 50
    printf ' %s a second; %s |' "$(sed -n 's/^events a second  *\([0-9]*\).*/\1/p' "$work/output")" "$(used)"
  done
  echo
}

header Command
command_row hyperclr_data stats LOG
command_row hyperclr_data sequences LOG
command_row hyperclr_data split LOG --out NEW
command_row hyperclr_train LOG --epochs 1 --no-refit --out RUN
command_row hyperclr_eval RUN
command_row hyperclr_recommend RUN --user 1
command_row hyperclr_recommend RUN --history 1 2 3
command_row hyperclr_recommend RUN --similar 1
command_row hyperclr_recommend RUN --all
command_row hyperclr_study LOG --compare popular --seeds 1 --out NEW
echo
header Model
for model in hyperclr hyperclr-paper gru4rec caser sasrec hgn cl4srec lightgcn hyperrec apgl4sr; do
  model_row "$model"
done
