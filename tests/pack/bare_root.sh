#!/usr/bin/env bash
# Proves that the GPU pack needs nothing but its own files: its CPU half runs in a root that holds
# only the C library, a shell and a few core tools. Exits 77, a skip, without real logs or chroot.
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
for tool in bash cksum date dirname gzip mkdir nproc rm sed tar tee timeout; do
  cp "$(type -P "$tool")" "$jail/bin"
done
{ ldd "$jail"/bin/* && ldd "$1/hyperclr_train" | grep -E '\blib(c|m|dl|rt|pthread)\.so'; } |
  grep -oP '(=> |^\t)\K/\S+' | sort -u | xargs cp --dereference --parents --target-directory "$jail"

# Without /proc the loader must be told where a program lies, so the pack gets a known place.
printf '#!/bin/bash\nmkdir /tmp/work && echo /tmp/work\n' >"$jail/bin/mktemp"
chmod +x "$jail/bin/mktemp"
"${as_root[@]}" env -i PATH=/bin LD_ORIGIN_PATH=/tmp/work/pack/bin "$(type -P chroot)" "$jail" \
  /bin/bash /pack/gpu-check.sh --cpu --report /tmp/report
[[ $(grep -c ' s  passed$' "$jail/tmp/report/report.txt") == 4 ]]
