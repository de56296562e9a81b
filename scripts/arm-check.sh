#!/usr/bin/env bash
# Cross-builds for 64-bit Arm in build-arm/, and runs the op tests and a small training under qemu.
# The arm64 libraries are unpacked into build-arm/sysroot, and not installed. Arguments go to cmake.
set -euo pipefail
source "$(dirname "$0")/common.sh"
build=$root/build-arm
sysroot=$build/sysroot

unpack_libraries() {
  local state=$build/apt file
  mkdir -p "$state"/{lists,archives}/partial
  touch "$state/status"
  local apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64
    -o "Dir::State=$state" -o "Dir::State::status=$state/status" -o "Dir::Cache=$state")
  "${apt[@]}" update
  "${apt[@]}" install --yes --download-only --no-install-recommends "$@"
  for file in "$state"/archives/*.deb; do dpkg-deb --extract "$file" "$state/unpacked"; done
  # Absolute links would lead out of the sysroot.
  find "$state/unpacked" -lname '/*' | while read -r file; do
    ln -sfn "$sysroot$(readlink "$file")" "$file"
  done
  mv "$state/unpacked" "$sysroot"
  rm -r "$state"
}

install_packages cmake g++-aarch64-linux-gnu make qemu-user
[[ -d $sysroot ]] || unpack_libraries "${libraries[@]}" "${test_libraries[@]}"
cmake -S "$root" -B "$build" --toolchain "$root/cmake/aarch64.cmake" -DCMAKE_SYSROOT="$sysroot" \
  -DHYPERCLR_CUDA=OFF -DHYPERCLR_TESTS=ON -DCMAKE_COMPILE_WARNING_AS_ERROR=ON "$@" >&2
build_targets hyperclr_{op_tests,data,train,recommend}

qemu=(qemu-aarch64 -L "$sysroot")
"${qemu[@]}" "$build/bin/hyperclr_op_tests" --gtest_brief=1 --gtest_filter='neon.*'
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
"$root/tests/install/use.sh" "$build/bin" "${qemu[@]}"
