#!/usr/bin/env bash
# Profiles training steps on a GPU with Nsight Systems or Nsight Compute. See docs/profiling.md.
#
#   scripts/profile.sh nsys|ncu [OPTION...] LOG [options of hyperclr_train]
#
#   --report DIR     where the reports go (profile/)
#   --steps N        how many steps to record (50 for nsys, 1 for ncu)
#   --range NAME     the stage or op of which ncu records every counter (LogSumExp)
#   --program PATH   the hyperclr_train to run (build/bin/hyperclr_train)
set -euo pipefail

usage() { sed -n '2,9s/^# \?//p' "$0" >&2 && exit 2; }

tool=${1:-} report=profile range=LogSumExp program=$(dirname "$0")/../build/bin/hyperclr_train
case $tool in
  nsys) steps=50 ;;
  ncu) steps=1 ;;
  *) usage ;;
esac
shift
while (($# > 1)); do
  case $1 in
    --report) report=$2 ;;
    --steps) steps=$2 ;;
    --range) range=$2 ;;
    --program) program=$2 ;;
    *) break ;;
  esac
  shift 2
done
[[ $# -gt 0 && $1 != -* ]] || usage
command -v "$tool" >/dev/null || { echo "$tool is not on the path; install Nsight" >&2 && exit 1; }
[[ -x $program ]] || { echo "$program is missing; build it, or use --program" >&2 && exit 1; }

mkdir -p "$report"
replayed=("$program" "$@" --device cuda --steps "$steps")
# A range is a call on the host, so only direct launches have them.
direct=("${replayed[@]}" --set cuda.graph=false)

# timeline NAME TABLE COMMAND...
timeline() {
  nsys profile --trace=cuda,nvtx --cuda-graph-trace=node --sample=none --cpuctxsw=none \
    --capture-range=cudaProfilerApi --capture-range-end=stop \
    --force-overwrite=true --output="$report/$1" "${@:3}"
  nsys stats --force-export true --report "$2" "$report/$1.nsys-rep" | tee "$report/$1.txt"
}

# counters NAME OPTION...
# Clocks and caches are left alone: a real step runs at full speed, mostly out of the L2 cache.
counters() {
  ncu --profile-from-start off --nvtx --clock-control none --cache-control none \
    --force-overwrite --export "$report/$1" "${@:2}" "${direct[@]}"
  ncu --import "$report/$1.ncu-rep" --page details >"$report/$1.txt"
  echo "Wrote $report/$1.ncu-rep and $report/$1.txt"
}

if [[ $tool == nsys ]]; then
  timeline replay cuda_gpu_kern_sum "${replayed[@]}"
  timeline ranges nvtx_gpu_proj_sum "${direct[@]}"
else
  counters kernels --set basic
  counters range --set full --import-source on --nvtx-include "$range/"
fi
