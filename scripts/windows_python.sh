#!/usr/bin/env bash
# Runs the Python of scripts/fetch_windows_python.sh under Wine, on this checkout.
# Usage: windows_python.sh FOLDER ARGUMENT...
set -euo pipefail
# Wine needs no network. Where the kernel allows it, it gets none.
if [[ -z ${WINE_IS_OFFLINE-} ]] && unshare --net true 2>/dev/null; then
    WINE_IS_OFFLINE=1 exec unshare --net "$0" "$@"
fi
top=$(realpath "$(dirname "$0")/..") folder=$(realpath "$1")
shift

export WINEPREFIX=$folder/prefix WINEDEBUG=-all
# NumPy needs conda-forge's C runtime. Without the others, Wine offers no downloads and no debugger.
export WINEDLLOVERRIDES="ucrtbase=n,b;mscoree,mshtml,winemenubuilder.exe,winedbg.exe="
export WINEPATH="Z:$folder/python;Z:$folder/python/Library/bin"
export PYTHONPATH="Z:$top/generator;Z:$top/generated;Z:$top/runtime;Z:$top/examples"
export PYTHONPYCACHEPREFIX="Z:$folder/bytecode"
export LC_ALL=C.UTF-8 # for the names of files; the ANSI code page is then 1252
unset DISPLAY PYTHONDONTWRITEBYTECODE TENSORFLOWLITE_LIBRARY LITERT_C_LIBRARY

# The server and the services start first, or they would hold Python's pipes open.
mkdir -p "$WINEPREFIX"
trap 'wineserver --kill; wineserver --wait' EXIT
{ wineserver --persistent && wine winecfg -v win10; } </dev/null &>"$folder/wine.log" ||
    { cat "$folder/wine.log" >&2 && exit 1; }
: | wine "$folder/python/python.exe" "$@" 2>&1 | cat
