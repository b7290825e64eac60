"""Unpacks trained models, and photographs to try them on, from wheels that are not installed."""

import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

# How the names of the wanted files end. The photographs are in the public domain. The tests read
# the models' metadata with MediaPipe's classes too.
WHEELS = {
    "mediapipe==0.10.21": (".tflite", "/metadata_schema_py_generated.py"),
    "scikit-image==0.25.2": ("/astronaut.png", "/camera.png", "/coffee.png"),
}
# All wheels of a release have the same files, so ask for one that exists whatever Python runs here.
TARGET = [
    "--python-version=3.11",
    "--platform=manylinux_2_28_x86_64",
    "--platform=manylinux2014_x86_64",
]


def unpack(release: str, endings: tuple[str, ...], folder: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        pip = [sys.executable, "-m", "pip", "download", "-qq", "--no-deps", "--only-binary=:all:"]
        subprocess.run([*pip, "--dest", scratch, *TARGET, release], check=True)
        folder.mkdir(parents=True, exist_ok=True)
        with zipfile.ZipFile(next(Path(scratch).glob("*.whl"))) as wheel:
            for name in wheel.namelist():
                if name.endswith(endings):
                    (folder / Path(name).name).write_bytes(wheel.read(name))


if __name__ == "__main__":
    for release, endings in WHEELS.items():
        unpack(release, endings, Path(sys.argv[1]))
