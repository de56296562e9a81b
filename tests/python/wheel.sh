#!/usr/bin/env bash
# Builds the wheel on an installed library, and tests it in a fresh virtual environment.
#
#   tests/python/wheel.sh PREFIX BIN
set -euo pipefail
prefix=$(realpath "$1")
HYPERCLR_PROGRAMS=$(realpath "$2")
root=$(realpath "$(dirname "$0")/../..")
export HYPERCLR_PROGRAMS PIP_QUIET=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PYTHONDONTWRITEBYTECODE=1

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
python3 -m venv venv
PATH=$work/venv/bin:$PATH
pip install --no-compile "$root" --config-settings "cmake.define.hyperclr_DIR=$(
  dirname "$(find "$prefix" -name hyperclrConfig.cmake)"
)"

# So far there is neither pandas nor Polars.
"$HYPERCLR_PROGRAMS/hyperclr_data" synth --users 50 --items 30 --events 500 --out log.csv
python -c 'import hyperclr; print(hyperclr.train("log.csv", model="popular").recommend(1, k=3))'

pip install --no-compile mypy==2.5.0 pandas==3.1.2 polars==2.2.0 pytest==9.2.0 safetensors==0.8.0
pytest --quiet -p no:cacheprovider "$root/tests/python"
