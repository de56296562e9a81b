#!/usr/bin/env bash
# Builds the LibTorch peer into a folder, against the torch wheel of $PYTHON. It calls the compiler
# itself, because the wheel's CMake files ask for a CUDA toolkit even for work on a CPU.
#
#   bench/peers/build.sh FOLDER
set -euo pipefail
peers=$(cd "$(dirname "$0")" && pwd)
out=$1
mkdir -p "$out"

prefix=$("${PYTHON:-python3}" -c 'import torch; print(torch.utils.cmake_prefix_path)') || {
  echo "The peers need torch: pip install torch==2.11.0, or set PYTHON to a Python that has it" >&2
  exit 1
}
torch=$(realpath "$prefix/../..")
# clang-tidy reads this file too.
flags=$(printf '%s\n' -std=c++20 -Wall -Wextra "-I$peers/../.." \
  "-isystem$torch/include" "-isystem$torch/include/torch/csrc/api/include")
[[ $(cat "$out/compile_flags.txt" 2>/dev/null) == "$flags" ]] || echo "$flags" >"$out/compile_flags.txt"
mapfile -t options <<<"$flags"

g++ -x c -shared -fPIC "$peers/mkl_any_vendor.c" -o "$out/mkl_any_vendor.so"

program=$out/libtorch_peer
if [[ ! -x $program || -n $(find "$peers/libtorch" "$out/compile_flags.txt" -newer "$program") ]]; then
  echo "Building the LibTorch peer" >&2
  # As one unit, so that torch's headers are read once. The work happens in torch's libraries.
  printf '#include "%s"  // NOLINT(bugprone-suspicious-include)\n' "$peers"/libtorch/*.cpp >"$program.cpp"
  g++ "${options[@]}" -O1 "$program.cpp" -o "$program" \
    "-L$torch/lib" "-Wl,-rpath,$torch/lib" -ltorch_cpu -lc10 -ldl
fi
