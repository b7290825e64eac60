"""Unpacks older releases of LiteRT's library, with their accelerators, without installing them."""

import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

VERSIONS = ("2.1.6", "2.2.0")
# The library is the same for every Python, so ask for a wheel that exists whichever runs here.
WHEEL = ["--python-version=3.11", "--no-deps", "--only-binary=:all:"]


def fetch(version: str, folder: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        pip = [sys.executable, "-m", "pip", "download", "-qq", "--dest", scratch]
        subprocess.run([*pip, *WHEEL, f"ai-edge-litert=={version}"], check=True)
        folder.mkdir(parents=True, exist_ok=True)
        with zipfile.ZipFile(next(Path(scratch).glob("*.whl"))) as wheel:
            for name in wheel.namelist():
                if Path(name).match("ai_edge_litert/libLiteRt*"):
                    (folder / Path(name).name).write_bytes(wheel.read(name))


if __name__ == "__main__":
    for each in VERSIONS:
        fetch(each, Path(sys.argv[1]) / f"ai-edge-litert-{each}")
