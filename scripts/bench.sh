#!/usr/bin/env bash
# Builds the engine and its peers, and times them against each other. See --help for the options,
# and bench/peers/README.md for the method. $PYTHON names a Python that has torch.
set -euo pipefail
source "$(dirname "$0")/common.sh"
export PYTHON=${PYTHON:-python3}

given() { printf '%s\n' "${@:2}" | grep -qE "^($1)(=|\$)"; }

if ! given '-h|--help|--show' "$@"; then
  if ! given --worker "$@"; then
    install_packages libtcmalloc-minimal4
    [[ -d $build/bench ]] || configure_everything
    build_targets hyperclr_bench_worker hyperclr_train
  fi
  "$root/bench/peers/build.sh" "$build/peers"
fi
PYTHONPATH=$root exec "$PYTHON" -m bench.compare "$@"
