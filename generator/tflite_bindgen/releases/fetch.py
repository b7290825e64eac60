"""Brings a release's pinned files to this machine, and verifies them."""

from __future__ import annotations

import hashlib
import tempfile
from pathlib import Path

from ..emit import output
from ..model.targets import host_name
from ..support.errors import BindgenError, UnreachableError
from .catalog import Release
from .sources import Archive, open_pinned


def sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _hashes(release: Release) -> dict[Path, str]:
    hashes = {release.include_dir / name: digest for name, digest in release.pin.files.items()}
    if library := release.library_path(host_name()):
        hashes[library] = release.pin.libraries[host_name()]["sha256"]
    return hashes


def _lacking(release: Release) -> list[Path]:
    return [
        path
        for path, digest in _hashes(release).items()
        if not path.is_file() or sha256(path.read_bytes()) != digest
    ]


def is_fetched(release: Release) -> bool:
    return not _lacking(release)


def fetch(release: Release) -> None:
    """Write nothing unless every file has its pinned hash."""
    lacking, pin, pin_file = _lacking(release), release.pin, release.folder / "source.toml"
    if not lacking:
        return
    with tempfile.TemporaryDirectory() as scratch:
        try:
            source = open_pinned(pin, Path(scratch))
            if absent := [name for name in pin.files if not source.has(name)]:
                raise BindgenError(f"{pin_file}: {pin.describe()} has no {absent[0]}")
            contents = source.read(pin.files)
        except UnreachableError as error:
            cause = f"cannot reach {pin.describe()}: {error}"
            if altered := [path for path in lacking if path.exists()]:
                raise BindgenError(
                    f"{altered[0]}: its SHA-256 hash is not the one in {pin_file}; {cause}"
                ) from None
            raise UnreachableError(f"{release.name}: {cause}") from None
    files = {release.include_dir / name: content for name, content in contents.items()}
    if library := release.library_path(host_name()):
        if not isinstance(source, Archive):
            raise BindgenError(f"{pin_file}: only a package can bring a library")
        files[library] = source.member(pin.libraries[host_name()]["path"])
    for path, digest in _hashes(release).items():
        if (found := sha256(files[path])) != digest:
            name = path.relative_to(release.include_dir.parent).as_posix().partition("/")[2]
            raise BindgenError(
                f"{pin_file}: wrong hash for {name}: pinned SHA-256 {digest}, fetched {found}"
            )
    output.apply({path: files[path] for path in lacking})
