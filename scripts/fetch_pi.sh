#!/usr/bin/env bash
# Unpacks what a Raspberry Pi would have: Python in FOLDER/arm64, and each wheel in FOLDER/wheels.
# Usage: fetch_pi.sh FOLDER PYTHON. The libraries have the versions that PYTHON has installed.
set -euo pipefail
python=$2
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

"$(dirname "$0")/fetch_arm_pythons.sh" "$scratch/pi" arm64
version=$(readlink "$scratch/pi/arm64/usr/bin/python3")

# Each in a folder of its own, so that a test chooses what is installed.
unpack() {
    "$python" -m pip install -qq --no-deps --only-binary=:all: --root-user-action=ignore \
        --python-version "${version#python}" --target "$scratch/pi/wheels/${1%%==*}" \
        --platform=manylinux_2_{17,27,28,35}_aarch64 "$@"
}
as_installed() {
    "$python" -c "import importlib.metadata as m; print('$1==' + m.version('$1'))"
}

unpack numpy flatbuffers
unpack "$(as_installed litert-lm-api)"
unpack "$(as_installed ai-edge-litert)"
unpack pyopen-wakeword==1.1.0 # for its libtensorflowlite_c, which runs on a Pi 3 or 4
mkdir -p "$(dirname "$1")"
rm -rf "$1"
mv "$scratch/pi" "$1"
