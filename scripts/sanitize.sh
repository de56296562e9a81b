#!/usr/bin/env bash
# sanitize.sh address|thread [SUITE...]
# Runs the CPU's tests under AddressSanitizer and UBSan, or the server's under ThreadSanitizer.
set -euo pipefail
source "$(dirname "$0")/common.sh"

configure_sanitized "${1:?give address or thread}"
# A fault must not pass for the status 1 that a test of bad input expects.
export ASAN_OPTIONS=exitcode=99 UBSAN_OPTIONS=exitcode=99:print_stacktrace=1
export TSAN_OPTIONS=exitcode=99:halt_on_error=1
# The emulated GPU checks memory itself, and its fibers would mislead a sanitizer.
suites=(api log model op program protocol run serve study)
[[ $1 != thread ]] || suites=(serve)
(($# == 1)) || suites=("${@:2}")

for suite in "${suites[@]}"; do
  build_targets "hyperclr_${suite}_tests"
  "$build/bin/hyperclr_${suite}_tests" --gtest_brief=1
done
