#!/usr/bin/env bash
# fuzz.sh [SECONDS [TARGET...]]
# Runs libFuzzer on each target of tests/fuzz for that much processor time, 600 s by default.
set -euo pipefail
source "$(dirname "$0")/common.sh"

seconds=${1:-600}
targets=("${@:2}")
((${#targets[@]} > 0)) || targets=(log times request run)
configure_sanitized address
build_targets "${targets[@]/#/fuzz_}"

out_of_time=$((128 + $(kill -l XCPU)))
for target in "${targets[@]}"; do
  work=$build/fuzz/$target
  mkdir -p "$work"/{corpus,scratch}
  status=0
  TMPDIR=$work/scratch OMP_NUM_THREADS=1 prlimit --core=0 --cpu="$seconds": \
    "$build/bin/fuzz_$target" "$work/corpus" "$root/tests/fuzz/seeds/$target" \
    -artifact_prefix="$work/" -max_len=1024 -timeout=60 -malloc_limit_mb=1024 \
    2>"$work/log" || status=$?
  rm -r "$work/scratch"
  if ((status != out_of_time)); then
    tail -n 60 "$work/log" >&2
    exit 1
  fi
  echo "$target: no fault in $seconds s"
done
