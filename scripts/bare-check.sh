#!/usr/bin/env bash
# Proves the scripts and packages on a bare Debian 12, from a clone of the last commit. Needs root.
#
#   scripts/bare-check.sh DIR [STAGE...]
#
# The stages are quickstart, packages and tests; all by default. DIR keeps the roots.
set -euo pipefail
source "$(dirname "$0")/common.sh"

all=(quickstart packages tests)
stages=("${@:2}")
((${#stages[@]} > 0)) || stages=("${all[@]}")
usage() { sed -n '2,6s/^# \?//p' "$0" >&2 && exit 2; }
[[ ${1:--} != -* ]] || usage
for stage in "${stages[@]}"; do [[ " ${all[*]} " == *" $stage "* ]] || usage; done
roots=$(realpath -m "$1")

# inside ROOT COMMAND. Its mounts and processes end with it.
inside() {
  # shellcheck disable=SC2016
  unshare --fork --pid --kill-child --mount-proc="$1/proc" sh -ec '
    mount --rbind /dev "$0/dev"
    mount --rbind /sys "$0/sys"
    exec chroot "$0" env -i HOME=/root PATH=/usr/sbin:/usr/bin PIP_CERT=/etc/host-certificates.crt \
      bash -ec "$1"' "$1" "$2"
}

quickstart() { inside "$roots/builder" 'hyperclr/scripts/quickstart.sh'; }
tests() { inside "$roots/builder" 'hyperclr/scripts/test.sh'; }

# The archive goes first, since the .deb installs libraries.
packages() {
  local user=$roots/user
  inside "$roots/builder" 'hyperclr/scripts/package.sh'
  rm -rf "$user"
  cp -a "$roots/bare" "$user"
  cp "$roots"/builder/hyperclr/build/packages/*.{deb,tar.gz} "$root/tests/install/use.sh" "$user"
  inside "$user" 'cd /opt && tar -xf /*.tar.gz && /use.sh /opt/hyperclr-*/bin && rm -r /opt/*'
  inside "$user" 'apt-get update -qq && apt-get install -y -qq /hyperclr_*.deb >/dev/null
    ! command -v mpirun && cd /srv && /use.sh /usr/bin'
  inside "$user" 'apt-get install -y -qq --no-install-recommends /hyperclr-mpi_*.deb >/dev/null
    cd /srv
    mpirun --allow-run-as-root --oversubscribe -n 2 hyperclr_train log.csv --out ranks --epochs 2'
}

install_packages ca-certificates debootstrap git
if [[ ! -d $roots/bare ]]; then
  debootstrap --variant=minbase bookworm "$roots/unfinished" >/dev/null
  cp /etc/hosts "$roots/unfinished/etc"
  cp /etc/ssl/certs/ca-certificates.crt "$roots/unfinished/etc/host-certificates.crt"
  mv "$roots/unfinished" "$roots/bare"
fi
if [[ ! -d $roots/builder ]]; then
  cp -a "$roots/bare" "$roots/builder"
  git clone --quiet "file://$root" "$roots/builder/hyperclr"
fi
git -C "$roots/builder/hyperclr" pull --quiet --ff-only
for stage in "${stages[@]}"; do
  "$stage"
  echo "=== $stage passed"
done
