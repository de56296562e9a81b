#!/usr/bin/env bash
# Checks and times HyperCLR on a machine with a GPU and the CUDA toolkit, and nothing else.
#
#   scripts/gpu-check.sh --pack [DATA]     builds, and fills gpu-pack/; DATA holds the real logs
#   scripts/gpu-check.sh [--cpu] [--report DIR] [STAGE...]
#
# The stages are ops, model, memcheck, racecheck, synccheck, train, timings, threads, kernels,
# libtorch, compiled, compiled_fp32, timeline and counters; all by default. Each is stopped before 8
# minutes, and one that fails does not stop the rest. --cpu runs ops, train, timings and threads
# without a GPU. The report is DIR/report.txt, in gpu-report/ by default.
set -uo pipefail
here=$(cd "$(dirname "$0")" && pwd)

if [[ ${1:-} == --pack ]]; then
  set -e
  source "$here/common.sh"
  data=${2:-${HYPERCLR_DATA:?name the folder of beauty.txt and games.txt after --pack}}
  configure_everything
  build_targets hyperclr_{op_tests,model_tests,train,bench_kernels,bench_worker}
  exec "$here/gpu-pack.sh" "$build/bin" "$data" "$root/gpu-pack"
fi

# The pack holds a copy of this script.
archive=$here/pack.tar.gz
[[ -f $archive ]] || archive=$here/../gpu-pack/pack.tar.gz
all=(ops model memcheck racecheck synccheck train timings threads kernels libtorch compiled
  compiled_fp32 timeline counters)
device=cuda report=gpu-report stages=()
while (($# > 0)); do
  case $1 in
    --cpu) device=cpu ;;
    --report) report=${2:?--report needs a folder} && shift ;;
    *)
      [[ " ${all[*]} " == *" $1 "* ]] || { sed -n '2,10s/^# \?//p' "$0" >&2 && exit 2; }
      stages+=("$1")
      ;;
  esac
  shift
done
if [[ ! -f $archive ]]; then
  echo "There is no pack; run scripts/gpu-check.sh --pack first, on a machine with a network" >&2
  exit 2
fi
if ((${#stages[@]} == 0)); then
  stages=("${all[@]}")
  [[ $device == cuda ]] || stages=(ops train timings threads)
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
  [[ $device == cpu ]] || "$pack/bin/hyperclr_train" "$pack/data/beauty.txt" --format lines \
    --out "$work/fp32" "${options[@]}" --set precision=fp32
  sed -n '/"seconds"/,/}/p' "$work"/{first,games}/metrics.json
}

timings() {
  local setting settings=(dim=64 dim=128 precision=fp32 hypergraph.kernel=cusparse) steps=200 log
  [[ $device == cuda ]] || settings=(dim=64) steps=5
  for log in beauty:lines games:pairs; do
    for setting in "${settings[@]}"; do
      echo "--- ${log%:*}, $setting"
      "$pack/bin/hyperclr_train" "$pack/data/${log%:*}.txt" --format "${log#*:}" \
        --device "$device" --steps "$steps" --profile --set "$setting"
    done
  done
}

# The CPU's step on 1, 2, 4 ... threads and then on all, where its ops are listed too.
threads() {
  local count log cores
  cores=$(nproc)
  for log in beauty:lines games:pairs; do
    local step=("$pack/bin/hyperclr_train" "$pack/data/${log%:*}.txt" --format "${log#*:}"
      --device cpu --steps 20)
    for ((count = 1; count < cores; count *= 2)); do
      echo "--- ${log%:*}, threads: $count"
      "${step[@]}" --threads "$count"
    done
    echo "--- ${log%:*}, threads: $cores"
    "${step[@]}" --threads "$cores" --profile
  done
}

kernels() {
  local options=()
  [[ $device == cpu ]] || options=(--device=cuda)
  "$pack/bin/hyperclr_bench_kernels" "${options[@]}"
}

# compare NAME PEER [OPTION...]
compare() {
  rm -f "$report/$1.json"
  "$pack/scripts/bench.sh" --worker "$pack/bin/hyperclr_bench_worker" --data "$pack/data" \
    --device "$device" --logs beauty games --contenders hyperclr "$2" \
    --json "$report/$1.json" "${@:3}"
}
libtorch() { compare libtorch libtorch; }
# Compiling takes minutes, so each precision is a stage.
compiled() { compare compiled compiled --precisions bf16; }
compiled_fp32() { compare compiled_fp32 compiled --precisions fp32; }

profile() {
  "$pack/scripts/profile.sh" "$1" --program "$pack/bin/hyperclr_train" --report "$report/$1" \
    "$pack/data/beauty.txt" --format lines
}
timeline() { profile nsys; }
counters() { profile ncu; }

work=$(mktemp -d) || exit 1
trap 'rm -rf "$work"' EXIT
mkdir -p "$report" || exit 1
pack=$work/pack
mkdir "$pack" && tar --extract --gzip --no-same-owner --file "$archive" --directory "$pack" || exit 1
export pack device report work HYPERCLR_REQUIRE_GPU=1
export -f "${all[@]?}" sanitize compare profile
export PATH=$PATH:${CUDA_HOME:=/usr/local/cuda}/bin
export LD_LIBRARY_PATH=${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$CUDA_HOME/lib64

declare -A profiler=([timeline]=nsys [counters]=ncu)

verdict_on() {
  local tool=${profiler[$1]:-}
  if [[ -n $tool && -z $(type -P "$tool") ]]; then
    verdict="skipped: there is no $tool"
    return
  fi
  timeout --kill-after 10 460 bash -ec "$1"
  case $? in
    0) verdict=passed ;;
    124 | 137) verdict='FAILED: out of time' ;;
    *) verdict=FAILED ;;
  esac
}

check() {
  local stage started verdict verdicts='' status=0
  echo "HyperCLR check on $device, $(date -u +%F), $(nproc) cores"
  [[ $device == cpu ]] || nvidia-smi --query-gpu=name,driver_version,memory.total --format=csv
  for stage in "${stages[@]}"; do
    printf '\n=== %s\n' "$stage"
    started=$SECONDS
    verdict_on "$stage"
    [[ $verdict != FAILED* ]] || status=1
    verdicts+=$(printf '\n%-14s %4d s  %s' "$stage" $((SECONDS - started)) "$verdict")
  done
  printf '\n=== summary%s\n' "$verdicts"
  return $status
}
check 2>&1 | tee "$report/report.txt"
