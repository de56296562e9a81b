#!/usr/bin/env bash
# Proves that the GPU pack needs nothing but its own files: its CPU half runs in a root that holds
# only the C library, a shell and a few core tools. Also proves that a call keeps its deadline, and
# that the next goes on from there. Exits 77, a skip, without real logs or chroot.
#
#   bare_root.sh BIN
set -euo pipefail
[[ -n ${HYPERCLR_DATA:-} ]] || { echo "HYPERCLR_DATA is not set" && exit 77; }
((EUID == 0)) && as_root=() || as_root=(unshare --map-root-user)
"${as_root[@]}" chroot / true || exit 77

jail=$(mktemp -d)
trap 'rm -rf "$jail"' EXIT
mkdir "$jail"/{bin,tmp}
"$(dirname "$0")/../../scripts/gpu-pack.sh" "$1" "$HYPERCLR_DATA" "$jail/pack"
for tool in bash cat cksum date dirname gzip mkdir nproc sed tar tee timeout; do
  cp "$(type -P "$tool")" "$jail/bin"
done
{ ldd "$jail"/bin/* && ldd "$1/hyperclr_train" | grep -E '\blib(c|m|dl|rt|pthread)\.so'; } |
  grep -oP '(=> |^\t)\K/\S+' | sort -u | xargs cp --dereference --parents --target-directory "$jail"

# Without /proc, the loader must be told where the programs lie.
work=/tmp/work/cpu-$(cksum <"$jail/pack/pack.tar.gz" | cut -d ' ' -f 1)
check() {
  "${as_root[@]}" env -i PATH=/bin "LD_ORIGIN_PATH=$work/pack/bin" "$(type -P chroot)" "$jail" \
    /bin/bash /pack/gpu-check.sh --cpu --report /tmp/report --work /tmp/work "$@"
}
expect() { grep -Eq "$1" "$jail/tmp/report/report.txt" || { echo "No line is like $1" && exit 1; }; }

mkdir "$jail/dev" && : >"$jail/dev/null"
check ops train timings threads
for stage in ops train timings threads; do expect "^$stage +[0-9]+ s  passed"; done
expect '^A step +[0-9.]+ ms$'
expect '^  its test NDCG@10 +0\.[0-9]+$'
expect '^  nodes +not measured$'

# The model's tests come next, and stand in for any stage that hangs.
printf '#!/bin/bash\ntrap : TERM\nwhile :; do :; done\n' >"$jail$work/pack/bin/hyperclr_model_tests"
printf '#!/bin/bash\n' | tee "$jail$work"/pack/bin/hyperclr_{train,bench_kernels}
check --deadline 3 libtorch model && exit 1
expect '^libtorch .* skipped: there is no PyTorch'
expect '^model +[0-9] s  FAILED: out of time'
check --deadline 3 kernels model
expect '^model +[0-9] s  unfinished'
printf '#!/bin/bash\n' >"$jail$work/pack/bin/hyperclr_model_tests"
check
expect '^model +[0-9] s  passed'
expect '^A step +[0-9.]+ ms$'
expect '^synccheck .* skipped'
