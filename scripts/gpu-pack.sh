#!/usr/bin/env bash
# Gathers built programs, their libraries, the peers and two real logs for scripts/gpu-check.sh.
#
#   scripts/gpu-pack.sh BIN DATA PACK
set -euo pipefail
bin=$1 data=$2 pack=$3
root=$(dirname "$0")/..
most_mib=48

for log in beauty.txt games.txt; do
  [[ -f $data/$log ]] || {
    echo "$data/$log is missing; docs/results.md says where to get it" >&2
    exit 1
  }
done

tree=$(mktemp -d)
trap 'rm -rf "$tree"' EXIT
mkdir "$tree"/{bin,lib,data}
install -m 644 "$data"/{beauty,games}.txt "$tree/data"
install -s "$bin"/hyperclr_{op_tests,model_tests,train,bench_kernels,bench_worker} "$tree/bin"
(cd "$root" && cp --recursive --parents scripts/{bench,common,profile}.sh bench/{compare,peers} "$tree")

# The programs look in ../lib first. The C library and the CUDA libraries stay the machine's own.
ldd "$tree"/bin/* | awk '$2 == "=>" && $1 !~ /^lib(c|m|dl|rt|pthread)\.so/ { print $3 }' | sort -u |
  xargs -d '\n' cp --dereference --target-directory "$tree/lib"

mkdir -p "$pack"
install "$root/scripts/gpu-check.sh" "$pack"
tar --create --gzip --file "$pack/pack.tar.gz" --directory "$tree" .

mib=$(du -sm "$pack" | cut -f 1)
echo "Packed $mib MiB into $pack" >&2
((mib < most_mib)) || {
  echo "That is over the limit of $most_mib MiB; build for fewer CUDA architectures" >&2
  exit 1
}
