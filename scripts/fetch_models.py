"""Unpacks the trained models of MediaPipe's wheel into a folder, without installing it."""

import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

# Any of its wheels has the same models, so ask for one that exists whatever Python runs here.
WHEEL = ["mediapipe==0.10.21", "--python-version=3.11", "--platform=manylinux_2_28_x86_64"]


def main(folder: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        pip = [sys.executable, "-m", "pip", "download", "-qq", "--no-deps", "--only-binary=:all:"]
        subprocess.run([*pip, "--dest", scratch, *WHEEL], check=True)
        folder.mkdir(parents=True, exist_ok=True)
        with zipfile.ZipFile(next(Path(scratch).glob("*.whl"))) as wheel:
            for name in wheel.namelist():
                if name.endswith(".tflite"):
                    (folder / Path(name).name).write_bytes(wheel.read(name))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
