#!/usr/bin/env bash
# Runs clang-format, shellcheck, ruff, mypy and clang-tidy over the project, or over the files named.
# If HYPERCLR_LINTED names a commit that passed, clang-tidy reads only what has changed since.
set -euo pipefail
source "$(dirname "$0")/common.sh"

install_packages python3-venv shellcheck
install_llvm_packages clang-format-22 clang-tidy-22 libomp-22-dev
[[ -f $build/tests/CTestTestfile.cmake ]] || configure_everything

if (($# == 0)); then
  mapfile -t files < <(find "$root"/{api,apps,bench,engine,examples,include,kernels,model,python,tests} \
    -type f | sort)
  set -- "${files[@]}"
fi
named() { printf '%s\n' "${@:2}" | grep -E "\.($1)\$" || true; }

named 'h|c|cpp|cu|cuh' "$@" | xargs -r -d '\n' clang-format-22 --dry-run --Werror
shellcheck --external-sources --source-path=SCRIPTDIR "$root"/{scripts,tests/*}/*.sh "$root/.ci/run"

mapfile -t python_files < <(named 'py|pyi' "$@" | xargs -r -d '\n' realpath)
if ((${#python_files[@]} > 0)); then
  linters=$build/linters
  [[ -x $linters/bin/pip ]] || python3 -m venv "$linters"
  "$linters/bin/pip" install --quiet --disable-pip-version-check mypy==2.5.0 ruff==0.17.8
  (
    cd "$root"
    "$linters/bin/ruff" format --quiet --diff "${python_files[@]}"
    "$linters/bin/ruff" check --quiet "${python_files[@]}"
    "$linters/bin/mypy" --no-error-summary "${python_files[@]}"
  )
fi

tidy() { xargs -r -d '\n' -n 1 -P "$(nproc)" clang-tidy-22 -p "$1" --quiet --extra-arg=-Wno-error; }
# The .cu files are read as the emulated GPU compiles them, so this needs no CUDA toolkit.
# What this build does not compile, such as the Parquet reader without Arrow, cannot be checked.
compiled=$(grep -oP '"file": "\K[^"]+' "$build/compile_commands.json" | xargs -d '\n' realpath -m)
# A header is checked through one file that includes it.
source_with() {
  local includers
  [[ $1 =~ \.(h|cuh)$ ]] || { echo "$root/$1" && return; }
  includers=$(git -C "$root" grep -lE "^#include [\"<](${1#include/}|$1)[\">]" -- '*.cpp' '*.cu' '*.h' '*.cuh') || return 0
  source_with "$(grep -m 1 -E '\.(cpp|cu)$' <<<"$includers" || head -n 1 <<<"$includers")"
}
sources() {
  if git -C "$root" diff --quiet "${HYPERCLR_LINTED:-none}" -- .clang-tidy 2>/dev/null; then
    git -C "$root" diff --name-only --diff-filter=d "$HYPERCLR_LINTED" |
      while read -r file; do source_with "$file"; done | sort -u
  else
    named 'cpp|cu' "$@"
  fi
}
sources "$@" | xargs -r -d '\n' realpath | { grep -Fx "$compiled" || true; } | tidy "$build"
# The LibTorch peer needs torch's headers, which scripts/bench.sh has found if it has ever run.
if [[ -f $build/peers/libtorch_peer.cpp && $* == *peers/libtorch/* ]]; then
  tidy "$build/peers" <<<"$build/peers/libtorch_peer.cpp"
fi
echo "The linters found nothing."
