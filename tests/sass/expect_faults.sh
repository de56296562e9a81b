#!/usr/bin/env bash
# Passes if scripts/sass-check.sh fails on LIBRARY, built from faulty.cu, and names every fault.
set -u
report=$("$(dirname "$0")/../../scripts/sass-check.sh" "$1")
status=$?
echo "$report"
((status != 77)) || exit 77
((status == 1)) || exit 1
for fault in 'has no line info: indexes_registers' 'uses local memory: indexes_registers' \
  'uses a float atomic: adds_in_global_memory' 'uses compare-and-swap: adds_in_shared_memory' \
  'lacks '{HMMA,LDSM,LDGSTS}': tensor_without_cores' 'lacks HMMA: weight_gradient'; do
  for arch in sm_80 sm_90; do
    [[ $report == *"$arch $fault"* ]] || { echo "Not reported: $arch $fault" && exit 1; }
  done
done
