#!/usr/bin/env bash
# Checks the machine code of every kernel in a library or program, with no GPU.
#
#   scripts/sass-check.sh [FILE]     build/kernels/libhyperclr_cuda.a by default
#
# From sm_80 on, kernels named tensor_* must use bf16 HMMA, LDSM and LDGSTS, and those of the dense
# layers HMMA. No kernel may use local memory, a float atomic or a compare-and-swap, and all must
# carry line info. Exits 77, a skip, without cuobjdump and nvdisasm.
set -euo pipefail
file=${1:-$(dirname "$0")/../build/kernels/libhyperclr_cuda.a}

if ! command -v cuobjdump >/dev/null || ! command -v nvdisasm >/dev/null; then
  echo "This check needs cuobjdump and nvdisasm on the path; see docs/gpu.md" >&2
  exit 77
fi

cuobjdump --dump-elf --dump-sass "$file" | awk '
  function fail(problem) { print "sm_" arch " " problem ": " kernel; failed = 1 }
  function finish(   needed, i) {
    if (kernel == "") return
    ++kernels
    if (!line_info) fail("has no line info")
    if ("local" in seen) fail("uses local memory")
    if ("float" in seen) fail("uses a float atomic")
    if ("swap" in seen) fail("uses compare-and-swap")
    if (arch >= 80 && kernel ~ /[0-9]tensor_/) {
      ++tensor_kernels
      for (i = split("HMMA LDSM LDGSTS", needed); i > 0; --i)
        if (!(needed[i] in seen)) fail("lacks " needed[i])
    }
    if (arch >= 80 && kernel ~ /[0-9](run_chain|weight_gradient)/) {
      ++tensor_kernels
      if (!("HMMA" in seen)) fail("lacks HMMA")
    }
    kernel = ""
    split("", seen)
  }
  $1 == "Fatbin" { finish(); line_info = 0 }
  $1 == ".section" && $2 == ".debug_line" { line_info = 1 }
  $1 == "code" && $2 == "for" { arch = substr($3, 4) + 0; if (arch >= 80) modern = 1 }
  $1 == "Function" && $2 == ":" { finish(); kernel = $3 }
  kernel == "" { next }
  / (LDL|STL)[ .]/ { seen["local"] }
  / (ATOM|RED)[A-Z]*\.[^ ]*F(16|32|64)/ { seen["float"] }
  / ATOM[A-Z]*[^ ]*\.CAS/ { seen["swap"] }
  / HMMA\.16816\.F32\.BF16 / { seen["HMMA"] }
  / LDSM\./ { seen["LDSM"] }
  / LDGSTS\./ { seen["LDGSTS"] }
  END {
    finish()
    print "Checked " kernels + 0 " kernels, " tensor_kernels + 0 " of them for tensor cores"
    exit failed || kernels == 0 || (modern && tensor_kernels == 0)
  }' | c++filt
