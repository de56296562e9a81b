# shellcheck shell=bash
# What the scripts share. Sourcing this sets `root`, `build` and the lists of Debian packages.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=$root/build

libraries=(libarchive-dev libboost-dev libcli11-dev libcsv-dev libeigen3-dev libfmt-dev
  libhowardhinnant-date-dev libhwy-dev libicu-dev libsimdjson-dev libxxhash-dev libzstd-dev
  nlohmann-json3-dev zlib1g-dev)
test_libraries=(libboost-context-dev libgmock-dev libgtest-dev)
mpi_packages=(libopenmpi-dev openmpi-bin)
cpack_packages=(dpkg-dev file)
apt_get=(apt-get -qq)

install_packages() {
  if ! command -v dpkg-query >/dev/null; then
    echo "This system has no apt. The build needs its equivalents of: $*" >&2
    return
  fi
  local missing=() package as_root=()
  for package; do
    [[ $(dpkg-query -W -f '${Status}' "$package" 2>/dev/null) == *' installed' ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  ((EUID == 0)) || as_root=(sudo)
  echo "Installing ${missing[*]}" >&2
  "${as_root[@]}" "${apt_get[@]}" update >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    "${apt_get[@]}" install -y --no-install-recommends "${missing[@]}" >&2
}

# Debian 12 has LLVM 22 only in its security archive, which a root from debootstrap does not list.
# That archive is then used for these packages alone, and the system's sources stay as they are.
install_llvm_packages() {
  local apt_get=("${apt_get[@]}") sources=$build/apt-sources
  if grep -qs bookworm /etc/os-release &&
    ! grep -rqs '^[^#]*bookworm-security' /etc/apt/sources.list{,.d}; then
    mkdir -p "$sources"
    cp -r /etc/apt/sources.list.d/. "$sources"
    echo 'deb http://deb.debian.org/debian-security bookworm-security main' >"$sources/llvm.list"
    apt_get+=(-o "Dir::Etc::SourceParts=$sources")
  fi
  install_packages "$@"
}

# Installs what the programs need, and any further packages named.
install_build_packages() { install_packages g++ cmake make "${libraries[@]}" "$@"; }

# Configures the programs, tests and benchmarks, with warnings as errors.
configure_everything() {
  install_build_packages "${test_libraries[@]}" "${mpi_packages[@]}" "${cpack_packages[@]}" \
    curl libbenchmark-dev libdnnl-dev openssl python3-dev python3-venv
  cmake -S "$root" -B "$build" -DHYPERCLR_TESTS=ON -DHYPERCLR_BENCH=ON \
    -DCMAKE_COMPILE_WARNING_AS_ERROR=ON >&2
}

# Configures the programs and tests with sanitizers, address or thread, and sets `build`.
configure_sanitized() {
  build=$root/build-$1
  install_build_packages libboost-context-dev libgmock-dev libgtest-dev python3
  install_llvm_packages clang-22 libclang-rt-22-dev
  cmake -S "$root" -B "$build" -DCMAKE_CXX_COMPILER=clang++-22 -DHYPERCLR_SANITIZE="$1" \
    -DHYPERCLR_TESTS=ON -DHYPERCLR_CUDA=OFF >&2
}

# Builds the named targets, or all of them.
build_targets() {
  cmake --build "$build" --parallel "$(nproc)" --target "${@:-all}" >&2
}
