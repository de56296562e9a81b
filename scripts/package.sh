#!/usr/bin/env bash
# Installs what is missing, builds, and writes the .deb files and a .tar.gz into build/packages/.
set -euo pipefail
source "$(dirname "$0")/common.sh"

install_build_packages "${mpi_packages[@]}" "${cpack_packages[@]}"
cmake -S "$root" -B "$build" >&2
build_targets package
ls "$build"/packages/*.{deb,tar.gz}
