#!/usr/bin/env bash
# Runs clang-format, shellcheck and clang-tidy over the project, or over the files named.
set -euo pipefail
source "$(dirname "$0")/common.sh"

install_packages clang-format-22 clang-tidy-22 libomp-22-dev shellcheck
[[ -f $build/tests/CTestTestfile.cmake ]] || configure_everything

if (($# == 0)); then
  mapfile -t files < <(find "$root"/{apps,bench,engine,kernels,model,tests} -type f | sort)
  set -- "${files[@]}"
fi
named() { printf '%s\n' "${@:2}" | grep -E "\.($1)\$" || true; }

named 'h|cpp|cu|cuh' "$@" | xargs -r -d '\n' clang-format-22 --dry-run --Werror
shellcheck --external-sources --source-path=SCRIPTDIR "$root"/{scripts,tests/*}/*.sh "$root/.ci/run"
# The .cu files are read as the emulated GPU compiles them, so this needs no CUDA toolkit.
named 'cpp|cu' "$@" | xargs -r -d '\n' -n 1 -P "$(nproc)" \
  clang-tidy-22 -p "$build" --quiet --extra-arg=-Wno-error
echo "The linters found nothing."
