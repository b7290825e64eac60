#!/usr/bin/env bash
# Unpacks Debian's Python and C++ library for Arm into a folder. Nothing is installed.
# Usage: fetch_arm_pythons.sh FOLDER [ARCHITECTURES]
set -euo pipefail
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

for arch in ${2:-arm64 armhf}; do
    mkdir -p "$scratch/$arch"/{lists,archives}/partial "$scratch/roots/$arch"
    apt=(apt-get -qq -o APT::Architecture=$arch -o APT::Architectures=$arch
        -o Dir::State::lists="$scratch/$arch/lists" -o Dir::State::status=/dev/null
        -o Dir::Cache="$scratch/$arch" -o Debug::NoLocking=1 -o APT::Sandbox::User="$(id -un)")
    "${apt[@]}" update
    "${apt[@]}" install --download-only --no-install-recommends python3 libstdc++6
    for package in "$scratch/$arch"/archives/*.deb; do
        dpkg -x "$package" "$scratch/roots/$arch"
    done
done
mkdir -p "$(dirname "$1")"
mv "$scratch/roots" "$1"
