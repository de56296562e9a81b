#!/usr/bin/env bash
# Checks and times HyperCLR on a machine with a GPU, in order of worth, until a deadline.
#
#   scripts/gpu-check.sh --pack [DATA]     builds, and fills gpu-pack/; DATA holds the real logs
#   scripts/gpu-check.sh [--deadline SECONDS] [--report DIR] [--work DIR] [--cpu] [STAGE...]
#
# The stages are ops, model, train, timings, libtorch, compiled, threads, variants, kernels, peers,
# timeline, counters, memcheck, racecheck and synccheck. A call runs those that it names, or else all
# that earlier calls have not finished, for 570 seconds by default. What was built and found stays
# in gpu-work/, and the report is gpu-report/report.txt. --cpu rehearses it all without a GPU.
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

usage() { sed -n '2,10s/^# \?//p' "$0" >&2 && exit 2; }

# The pack holds a copy of this script.
archive=$here/pack.tar.gz
[[ -f $archive ]] || archive=$here/../gpu-pack/pack.tar.gz
all=(ops model train timings libtorch compiled threads variants kernels peers timeline counters
  memcheck racecheck synccheck)
device=cuda deadline=570 report=gpu-report work=gpu-work stages=()
while (($# > 0)); do
  case $1 in
    --cpu) device=cpu ;;
    --deadline) deadline=${2:-} && shift ;;
    --report) report=${2:?--report needs a folder} && shift ;;
    --work) work=${2:?--work needs a folder} && shift ;;
    *)
      [[ " ${all[*]} " == *" $1 "* ]] || usage
      stages+=("$1")
      ;;
  esac
  shift
done
[[ $deadline =~ ^[1-9][0-9]*$ ]] || usage
if [[ ! -f $archive ]]; then
  echo "There is no pack; run scripts/gpu-check.sh --pack first, on a machine with a network" >&2
  exit 2
fi

# The stages. Each runs in a shell of its own, which stops at the first failure.

# on LOG [OPTION...]
on() {
  local -A formats=([beauty]=lines [games]=pairs)
  "$pack/bin/hyperclr_train" "$pack/data/$1.txt" --format "${formats[$1]}" "${@:2}"
}

ops() { "$@" "$pack/bin/hyperclr_op_tests" --gtest_brief=1 --gtest_filter="$tests"; }

# The whole model against its reference and the CPU, and replay against direct launches.
model() { "$pack/bin/hyperclr_model_tests" --gtest_brief=1 --gtest_filter="$tests"; }

# A default run, twice, which must give the same bytes. A rehearsal only shows that it runs.
train() {
  local run options=(--device "$device" --overwrite)
  [[ $device == cuda ]] || options+=(--epochs 1 --set dim=16)
  for run in first second; do on beauty --out "$work/$run" "${options[@]}"; done
  [[ $(cksum <"$work/first/model.safetensors") == $(cksum <"$work/second/model.safetensors") ]] ||
    { echo "Two runs with one seed gave different models" && false; }
  sed -n '/"seconds"/,/}/p' "$work/second/metrics.json"
}

timings() { on beauty --device "$device" --steps "$steps" --profile; }

# compare NAME [OPTION...]
compare() {
  "$pack/scripts/bench.sh" --worker "$pack/bin/hyperclr_bench_worker" --data "$pack/data" \
    --device "$device" --json "$results/$1.json" "${@:2}"
}
headline() { compare "$1" --contenders hyperclr "$1" --logs beauty --precisions bf16 --measures step; }
libtorch() { headline libtorch; }
compiled() { headline compiled; }
peers() { compare peers --contenders hyperclr libtorch compiled --logs beauty games --check never; }

# The CPU's step on 1, 2, 4 ... threads and then on all, where its ops are listed too.
threads() {
  local count log cores
  cores=$(nproc)
  for log in beauty games; do
    for ((count = 1; count < cores; count *= 2)); do
      echo "--- $log, threads: $count"
      on "$log" --device cpu --steps 20 --threads "$count"
    done
    echo "--- $log, threads: $cores"
    on "$log" --device cpu --steps 20 --threads "$cores" --profile
  done
}

variants() {
  local setting settings=(seed=1 dim=64 precision=fp32 negatives=all)
  [[ $device == cpu ]] || settings+=(hypergraph.kernel=cusparse)
  for setting in "${settings[@]}"; do
    echo "--- games, $setting"
    on games --device "$device" --steps "$steps" --profile --set "$setting"
  done
}

kernels() { "$pack/bin/hyperclr_bench_kernels" --device="$device"; }

profile() {
  "$pack/scripts/profile.sh" "$1" --program "$pack/bin/hyperclr_train" --report "$results/$1" \
    "$pack/data/beauty.txt" --format lines
}
timeline() { profile nsys; }
counters() { profile ncu; }

sanitize() { ops compute-sanitizer --tool "$1" --error-exitcode 1 --print-limit 20; }
memcheck() { sanitize memcheck; }
racecheck() { sanitize racecheck; }
synccheck() { sanitize synccheck; }

# What runs them

: "${PYTHON:=python3}" "${CUDA_HOME:=/usr/local/cuda}"
has_torch() { "$PYTHON" -c 'import importlib.util as u, sys; sys.exit(not u.find_spec("torch"))'; }

# Prints what a stage lacks, if anything.
missing_for() {
  local -A tools=([timeline]=nsys [counters]=ncu [memcheck]=compute-sanitizer
    [racecheck]=compute-sanitizer [synccheck]=compute-sanitizer)
  case $1 in
    libtorch | compiled | peers) has_torch 2>/dev/null || echo PyTorch ;;
    *) [[ -z ${tools[$1]:-} || -n $(type -P "${tools[$1]}") ]] || echo "${tools[$1]}" ;;
  esac
}

# Our programs find cuBLAS and cuSPARSE through links beside their own libraries, in the toolkit or
# else in NVIDIA's wheels. PyTorch never sees those, and so keeps to the ones that it came with.
unpack() {
  local library wheels
  mkdir -p "$pack" "$results" &&
    tar --extract --gzip --no-same-owner --file "$archive" --directory "$pack" || return
  wheels=$("$PYTHON" -c 'import nvidia; print(nvidia.__path__[0])' 2>/dev/null)
  for library in {"${wheels:-$CUDA_HOME}"/*/lib,"$CUDA_HOME"/lib64}/lib{cublas*,cusparse,nvJitLink}.so.*; do
    [[ ! -f $library ]] || ln -sf "$library" "$pack/lib"
  done
  : >"$work/unpacked"
}

# A stage that the deadline cuts short is left for the next call, unless it came first in this one.
# The first two have a limit of their own, so that one that hangs leaves time for the figures.
run_stage() {
  local started=$SECONDS left=$((deadline - SECONDS)) limit verdict missing
  limit=$((left > 150 ? 150 : left))
  [[ $1 == ops || $1 == model ]] || limit=$left
  missing=$(missing_for "$1")
  if [[ -n $missing ]]; then
    verdict="skipped: there is no $missing"
  else
    : "${first:=$1}"
    printf '\n=== %s\n' "$1"
    timeout --signal KILL "$limit" bash -ec "$1" 2>&1 | tee "$results/$1.log"
    case ${PIPESTATUS[0]} in
      0) verdict=passed ;;
      124 | 137) verdict='FAILED: out of time' ;;
      *) verdict=FAILED ;;
    esac
    [[ $verdict != *time || $limit -lt $left || $1 == "$first" ]] || verdict=unfinished
  fi
  printf '%4d s  %s\n' $((SECONDS - started)) "$verdict" >"$results/$1.verdict"
}

verdict_of() { cat "$results/$1.verdict" 2>/dev/null || echo '        not run'; }

# figure TITLE STAGE PATTERN: the pattern's group, from the last line of the stage's log that has it
figure() {
  local value
  [[ $(verdict_of "$2") != *passed ]] || value=$(sed -nE "s/$3/\1/p" "$results/$2.log" | sed -n '$p')
  printf '%-38s %s\n' "$1" "${value:-not measured}"
}

summary() {
  local stage ratio='^Training step .* ([0-9.]+×) *$'
  printf '\n=== summary\n'
  echo "HyperCLR on $device, $(date -u +%F), $(nproc) cores"
  [[ $device == cpu ]] || nvidia-smi --query-gpu=name,driver_version,memory.total --format=csv,noheader
  figure 'A run on Beauty' train '^Saved .* after (.*)'
  figure '  its test NDCG@10' train '^test, full +[0-9.]+ +[0-9.]+ +([0-9.]+).*'
  figure 'A step' timings '^training step +([0-9.]+ ms).*'
  figure '  events a second' timings '^events a second +(.*)'
  figure '  nodes' timings '^nodes in its CUDA graph +(.*)'
  figure '  nodes on the longest path' timings '^nodes on the longest path +(.*)'
  figure '  products on tensor cores' timings '^products on tensor cores +(.*)'
  figure '  times as fast as LibTorch' libtorch "$ratio"
  figure '  times as fast as torch.compile' compiled "$ratio"
  figure 'Copied in an epoch' timings '^copied in an epoch, with validation +(.*)'
  for stage in "${all[@]}"; do printf '%-12s %s\n' "$stage" "$(verdict_of "$stage")"; done
}

# Another pack starts afresh.
mkdir -p "$work" "$report" || exit 1
work=$(cd "$work" && pwd)/$device-$(cksum <"$archive" | sed 's/ .*//')
pack=$work/pack results=$work/results tests='*cuda*' steps=200
[[ $device == cuda ]] || tests='-*cuda*' steps=5
[[ -f $work/unpacked ]] || unpack || exit 1
export pack device work results tests steps PYTHON PATH=$PATH:$CUDA_HOME/bin HYPERCLR_REQUIRE_GPU=1
export -f "${all[@]?}" on compare headline profile sanitize

if ((${#stages[@]} == 0)); then
  for stage in "${all[@]}"; do
    [[ $(verdict_of "$stage") =~ passed|FAILED ]] || stages+=("$stage")
  done
fi

# The LibTorch peer is built on a spare core while the checks run.
if [[ " ${stages[*]} " =~ \ (libtorch|compiled|peers)\  && -z $(missing_for libtorch) ]]; then
  timeout "$deadline" "$pack/bench/peers/build.sh" "$pack/build/peers" &>"$work/build.log" &
fi

status=0 first=''
for stage in "${stages[@]}"; do
  [[ $stage =~ ^(ops|model|train|timings)$ ]] || wait
  ((SECONDS < deadline)) || break
  run_stage "$stage"
  [[ $(verdict_of "$stage") != *FAILED* ]] || status=1
done
wait

for stage in "${all[@]}"; do
  [[ ! -f $results/$stage.log ]] || { printf '\n=== %s\n' "$stage" && cat "$results/$stage.log"; }
done >"$report/report.txt"
for file in "$results"/{*.json,nsys,ncu}; do
  [[ ! -e $file ]] || cp -r "$file" "$report"
done
summary | tee -a "$report/report.txt"
((status == 0))
