#!/usr/bin/env bash
# Makes a folder for scripts/windows_python.sh: conda-forge's Python for Windows x64, the wheels that
# the tests need, and a Wine prefix. Needs micromamba, Wine and mingw's gcc. Nothing is installed.
# Usage: fetch_windows_python.sh FOLDER PYTHON, where PYTHON has pip.
set -euo pipefail
top=$(dirname "$0")/.. folder=$(realpath -m "$1") python=$2 version=3.11
for program in micromamba wine x86_64-w64-mingw32-gcc; do
    if ! command -v $program >/dev/null; then
        echo "$program is missing. On Debian: apt-get install wine wine64 gcc-mingw-w64-x86-64-win32" >&2
        exit 1
    fi
done
rm -rf "$folder"/{python,prefix}
mkdir -p "$folder"

micromamba create --quiet --yes --platform win-64 --prefix "$folder/python" --channel conda-forge \
    python=$version
rm -rf "$folder/python/lib" # Wine would take it for Lib

# pip reads markers for the Python that runs it, so colorama and the libraries are named here.
libraries=$(grep -ohE '(litert-lm-api|ai-edge-litert)[=<>][0-9.,=<>!]+' "$top/pyproject.toml" | sort -u)
"$python" -m pip install -qq --root-user-action=ignore --no-compile \
    --target "$folder/python/Lib/site-packages" \
    --platform win_amd64 --python-version $version --only-binary=:all: \
    $libraries numpy flatbuffers jinja2 'libclang<19' pycparser pytest colorama hypothesis

"$top/scripts/windows_python.sh" "$folder" -c pass

# litert-lm.dll imports this function of Windows 10, which Wine 8 lacks.
x86_64-w64-mingw32-gcc -shared -x c - -ladvapi32 \
    -o "$folder/prefix/drive_c/windows/system32/bcryptprimitives.dll" <<'END'
unsigned char SystemFunction036(void *data, unsigned long size); /* RtlGenRandom */
__declspec(dllexport) int ProcessPrng(void *data, unsigned long long size) {
    return SystemFunction036(data, size);
}
END
