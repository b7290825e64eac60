"""The files that make a project's package into a wheel."""

from __future__ import annotations

import importlib.metadata
import re
import unicodedata
from collections.abc import Sequence

from ..emit.render import render
from ..model.targets import host_name
from ..support import paths
from ..support.errors import BindgenError
from ..support.toml_edit import spelled

PLATFORMS = {
    "linux-x86_64": "linux_x86_64",
    "linux-arm64": "linux_aarch64",
    "linux-armv7": "linux_armv7l",
    "macos-arm64": "macosx_11_0_arm64",
    "macos-x86_64": "macosx_11_0_x86_64",
    "windows-x86_64": "win_amd64",
    "windows-arm64": "win_arm64",
    "android-arm64": "android_24_arm64_v8a",
    "android-x86_64": "android_24_x86_64",
}
"""Each target's tag for a wheel."""


def distribution_name(package: str) -> str:
    """Return the nearest name that pip takes, which has to be ASCII."""
    plain = unicodedata.normalize("NFKD", package).encode("ascii", "ignore").decode()
    return "-".join(re.findall(r"[A-Za-z0-9]+", plain)) or "bindings"


def platform_of(targets: Sequence[str]) -> str:
    """Return the tag for a library that comes with headers of these targets."""
    if host_name() not in targets and len(targets) > 1:
        raise BindgenError("a library's file serves one target: choose one, or this machine's too")
    return PLATFORMS[host_name() if host_name() in targets else targets[0]]


def packaging_files(package: str, platform: str | None) -> dict[str, bytes]:
    """Return the files by their paths in the project. Without a platform, the wheel is pure."""
    values = {
        "distribution": distribution_name(package),
        "folder": spelled(f"generated/{package}"),
        "preset_folder": spelled(f"headers/{package}"),
        "platform": platform,
    }
    names = ["pyproject.toml", *(["hatch_build.py"] if platform else [])]
    files = {name: render(f"project/{name}", **values).encode() for name in names}
    return files | {f"licenses/tflite-bindgen/{e}": _our_own(e) for e in ("LICENSE", "NOTICE")}


def _our_own(name: str) -> bytes:
    if paths.CHECKOUT:
        return (paths.CHECKOUT / name).read_bytes()
    for installed in importlib.metadata.distributions(name="tflite-bindgen"):
        if text := installed.read_text(f"licenses/{name}"):
            return text.encode()
    raise BindgenError(f"this tflite-bindgen lacks its file {name}; install it again")
