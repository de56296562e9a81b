#!/usr/bin/env bash
# Installs what is missing, builds everything with warnings as errors, lints, and runs every test.
# Tests on real logs run if HYPERCLR_DATA names their folder. Arguments go to ctest.
set -euo pipefail
source "$(dirname "$0")/common.sh"

configure_everything
build_targets all
(($# > 0)) || "$root/scripts/lint.sh"
ctest --test-dir "$build" --parallel "$(nproc)" --output-on-failure --no-tests=error "$@"
