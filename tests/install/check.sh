#!/usr/bin/env bash
# Installs or packs a build, moves the result away from the checkout, and uses it there.
#
#   check.sh tree|deb|archive BUILD
set -euo pipefail
form=$1 build=$(realpath "$2") here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
prefix="$work/some where"

fail() { echo "$form: $*" >&2 && exit 1; }
pack() { cpack --config "$build/CPackConfig.cmake" -G "$1" -B "$work/packages"; }
built() { [[ -f $build/lib/libhyperclr_$1.so ]]; }

# The libraries that the programs and libhyperclr.so load at their start, as "NAME PATH".
linked() {
  ldd "$prefix"/bin/* "$prefix"/lib*/libhyperclr.so | sed -nE 's/^\t(\S+) => (.*) \(.*/\1 \2/p' |
    sort -u
}

tree() {
  cmake --install "$build" --prefix installed
  mv installed "$prefix"
}

deb() {
  command -v dpkg-shlibdeps || { echo "Packing a .deb needs dpkg-dev" && exit 77; }
  pack DEB
  local file needs
  for file in packages/*.deb; do dpkg-deb --extract "$file" root; done
  mv root/usr "$prefix"
  needs=$(dpkg-deb --field packages/hyperclr_*.deb Depends)
  for file in libarchive libcsv libfmt libhwy libsimdjson; do
    [[ $needs == *"$file"* ]] || fail "$file is not in: $needs"
  done
  if grep -iE 'mpi|arrow|parquet|cuda|cublas|nccl' <<<"$needs"; then fail "that is optional"; fi
  ! built mpi || dpkg-deb --field packages/hyperclr-mpi_*.deb Depends | grep 'libopenmpi'
}

archive() {
  pack TGZ
  tar --extract --file packages/*.tar.gz
  mv hyperclr-* "$prefix"
  if linked | grep -vF " $prefix/" | grep -vE '^lib(c|m|gcc_s|stdc\+\+)\.so'; then
    fail "that is not in the archive"
  fi
}

"$form"
if readelf --dynamic "$prefix"/bin/* "$prefix"/lib*/libhyperclr*.so | grep -E 'R(UN)?PATH' |
  grep -F -e "$build" -e '::' -e ':]' -e '[:'; then
  fail "that search path names the build or the current folder"
fi
"$here/use.sh" "$prefix/bin"

if built parquet; then
  "$prefix/bin/hyperclr_data" stats "$here/../log/fixtures/types.parquet"
fi
if built mpi; then
  mpirun --allow-run-as-root --oversubscribe -n 2 \
    "$prefix/bin/hyperclr_train" log.csv --out ranks --epochs 1 --set dim=16 --device cpu
fi
