#!/usr/bin/env bash
# Checks and times HyperCLR on a machine with a GPU and the CUDA toolkit, and nothing else.
#
#   scripts/gpu-check.sh --pack [DATA]     builds, and fills gpu-pack/; DATA holds the real logs
#   scripts/gpu-check.sh [--cpu] [--report DIR] [STAGE...]
#
# The stages are ops, model, memcheck, racecheck, synccheck, train and timings; all by default.
# Each is stopped before 8 minutes, and one that fails does not stop the rest. --cpu runs the half
# that needs no GPU. The report is DIR/report.txt, in gpu-report/ by default.
set -uo pipefail
here=$(cd "$(dirname "$0")" && pwd)

if [[ ${1:-} == --pack ]]; then
  set -e
  source "$here/common.sh"
  data=${2:-${HYPERCLR_DATA:?name the folder of beauty.txt and games.txt after --pack}}
  configure_everything
  build_targets hyperclr_{op_tests,model_tests,train,bench_step}
  exec "$here/gpu-pack.sh" "$build/bin" "$data" "$root/gpu-pack"
fi

# The pack holds a copy of this script.
[[ -d $here/bin ]] && pack=$here || pack=$here/../gpu-pack
device=cuda report=gpu-report stages=()
while (($# > 0)); do
  case $1 in
    --cpu) device=cpu ;;
    --report) report=${2:?--report needs a folder} && shift ;;
    ops | model | memcheck | racecheck | synccheck | train | timings) stages+=("$1") ;;
    *) sed -n '2,9s/^# \?//p' "$0" >&2 && exit 2 ;;
  esac
  shift
done
if [[ ! -d $pack/bin ]]; then
  echo "There is no pack; run scripts/gpu-check.sh --pack first, on a machine with a network" >&2
  exit 2
fi
if ((${#stages[@]} == 0)); then
  stages=(ops model memcheck racecheck synccheck train timings)
  [[ $device == cuda ]] || stages=(ops train timings)
fi

ops() {
  [[ $device == cuda ]] && filter='cuda.*' || filter='-cuda.*'
  "$pack/bin/hyperclr_op_tests" --gtest_brief=1 --gtest_filter="$filter"
}

# The whole model against its reference and the CPU, and replay against direct launches.
model() { "$pack/bin/hyperclr_model_tests" --gtest_brief=1 --gtest_filter='*cuda*'; }

sanitize() {
  compute-sanitizer --tool "$1" --error-exitcode 1 --print-limit 20 \
    "$pack/bin/hyperclr_op_tests" --gtest_brief=1 --gtest_filter='cuda.*'
}
memcheck() { sanitize memcheck; }
racecheck() { sanitize racecheck; }
synccheck() { sanitize synccheck; }

# Beauty twice, which must give the same bytes, and Games. The CPU half only shows that they run.
train() {
  local run options=(--device "$device" --no-refit)
  [[ $device == cuda ]] || options+=(--epochs 1 --set dim=16)
  for run in first second; do
    "$pack/bin/hyperclr_train" "$pack/data/beauty.txt" --format lines --out "$work/$run" "${options[@]}"
  done
  [[ $(cksum <"$work/first/model.safetensors") == $(cksum <"$work/second/model.safetensors") ]] ||
    { echo "Two runs with one seed gave different models" && false; }
  "$pack/bin/hyperclr_train" "$pack/data/games.txt" --format pairs --out "$work/games" "${options[@]}"
  sed -n '/"seconds"/,/}/p' "$work"/{first,games}/metrics.json
}

timings() {
  local setting settings=(dim=64 dim=128 hypergraph.kernel=cusparse) steps=200 log
  [[ $device == cuda ]] || settings=(dim=64) steps=5
  for log in beauty:lines games:pairs; do
    for setting in "${settings[@]}"; do
      echo "--- ${log%:*}, $setting"
      "$pack/bin/hyperclr_bench_step" "$pack/data/${log%:*}.txt" --format "${log#*:}" \
        --device "$device" --steps "$steps" --set "$setting"
    done
  done
}

work=$(mktemp -d) || exit 1
trap 'rm -rf "$work"' EXIT
mkdir -p "$report" || exit 1
export pack device work HYPERCLR_REQUIRE_GPU=1
export -f ops model sanitize memcheck racecheck synccheck train timings
export PATH=$PATH:${CUDA_HOME:=/usr/local/cuda}/bin
export LD_LIBRARY_PATH=${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$CUDA_HOME/lib64

check() {
  local stage started verdicts='' status=0
  echo "HyperCLR check on $device, $(date -u +%F), $(nproc) cores"
  [[ $device == cpu ]] || nvidia-smi --query-gpu=name,driver_version,memory.total --format=csv
  for stage in "${stages[@]}"; do
    printf '\n=== %s\n' "$stage"
    started=$SECONDS
    timeout --kill-after 10 460 bash -ec "$stage"
    case $? in
      0) verdict=passed ;;
      124 | 137) verdict='FAILED: out of time' status=1 ;;
      *) verdict=FAILED status=1 ;;
    esac
    verdicts+=$(printf '\n%-10s %4d s  %s' "$stage" $((SECONDS - started)) "$verdict")
  done
  printf '\n=== summary%s\n' "$verdicts"
  return $status
}
check 2>&1 | tee "$report/report.txt"
