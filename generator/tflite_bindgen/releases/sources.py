"""The places that headers come from. Each hands over file contents and unpacks nothing."""

from __future__ import annotations

import contextlib
import io
import os
import re
import shutil
import tarfile
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Protocol
from urllib.parse import unquote

from ..frontends.scope import is_libc_name
from ..model.request import Request
from ..model.targets import TARGETS, host_name
from ..support.errors import BindgenError, UnreachableError
from ..support.paths import SYSROOT
from .commands import ANSWER_SECONDS, run
from .pin import Pin

_SHA256 = re.compile(r"[0-9a-f]{64}\b")
_WHOLE_HASH = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}", re.IGNORECASE)
_SHORT_HASH = re.compile(r"[0-9a-f]{4,}", re.IGNORECASE)
_FETCH = ("fetch", "--quiet", "--no-tags", "--filter=blob:none")


def matches(path: str, pattern: str) -> bool:
    """Match as a shell does, where `*` stays inside one folder."""
    parts, wanted = path.split("/"), pattern.split("/")
    return len(parts) == len(wanted) and all(map(fnmatchcase, parts, wanted))


class Source(Protocol):
    def glob(self, pattern: str) -> list[str]: ...
    def has(self, path: str) -> bool: ...
    def read(self, paths: Iterable[str]) -> dict[str, bytes]: ...


def system_folders() -> list[Path]:
    """Return the folders that this machine's C library shares with other libraries."""
    target = TARGETS.get(host_name())
    folders = map(Path, Request(()).system_dirs(target) if target else ())
    return [each for each in folders if not each.is_relative_to(SYSROOT)]


class Folder:
    def __init__(self, root: Path) -> None:
        self.root = root
        self._has_libc = root.resolve() in [each.resolve() for each in system_folders()]

    def glob(self, pattern: str) -> list[str]:
        files = filter(Path.is_file, self.root.glob(pattern))
        return [file.relative_to(self.root).as_posix() for file in files]

    def has(self, path: str) -> bool:
        """The C library is no part of the tree of a library that is installed beside it."""
        return (self.root / path).is_file() and not (self._has_libc and is_libc_name(path))

    def read(self, paths: Iterable[str]) -> dict[str, bytes]:
        return {path: (self.root / path).read_bytes() for path in paths}


class Git:
    """One commit, fetched without its files; each is fetched when it is read."""

    def __init__(self, url: str, ref: str, scratch: Path) -> None:
        # A repository fetches only from one with the same hash, whatever git's default is here.
        self._git = _bare_clone(url, scratch / "git", "sha1")
        refs = run([*self._git, "ls-remote", "--", "origin", "HEAD", ref], seconds=ANSWER_SECONDS)
        algorithm = "sha256" if _SHA256.match(refs.decode(errors="replace") or ref) else "sha1"
        if algorithm != "sha1":
            self._git = _bare_clone(url, scratch / algorithm, algorithm)
        is_named = re.search(rb"[\t/]%b$" % re.escape(os.fsencode(ref)), refs, re.MULTILINE)
        if not (is_named or _WHOLE_HASH.fullmatch(ref)):
            ref = _resolve(ref, _bare_clone(url, scratch / "history", algorithm))
        run([*self._git, *_FETCH, "--depth=1", "--", "origin", ref])
        self.commit = run([*self._git, "rev-parse", "FETCH_HEAD^{commit}"]).decode().strip()
        listing = os.fsdecode(run([*self._git, "ls-tree", "-r", "-z", self.commit]))
        files = re.findall(r"100\d{3} blob (\w+)\t([^\0]+)\0", listing)
        self._blobs = {path: blob for blob, path in files}
        objects = run([*self._git, "rev-list", "--objects", "--missing=print", self.commit])
        self._absent = {blob.decode() for blob in re.findall(rb"^\?(\w+)", objects, re.MULTILINE)}

    def paths(self) -> list[str]:
        return list(self._blobs)

    def glob(self, pattern: str) -> list[str]:
        return [path for path in self._blobs if matches(path, pattern)]

    def has(self, path: str) -> bool:
        return path in self._blobs

    def read(self, paths: Iterable[str]) -> dict[str, bytes]:
        blobs = {path: self._blobs[path] for path in paths}
        if wanted := self._absent & set(blobs.values()):
            # Told that we have the commit, the server would take it that we have its files too.
            fetch = [*self._git, "-c", "fetch.negotiationAlgorithm=noop", *_FETCH]
            run([*fetch, "--stdin", "origin"], given="\n".join([*wanted, ""]).encode())
            self._absent -= wanted
        asked = "\n".join([*blobs.values(), ""]).encode()
        stream = io.BytesIO(run([*self._git, "cat-file", "--batch"], given=asked))
        return {path: stream.read(int(stream.readline().split()[2]) + 1)[:-1] for path in blobs}


def _bare_clone(url: str, folder: Path, algorithm: str) -> list[str]:
    """Make an empty repository with this origin, and return the command that works in it."""
    git = ["git", f"--git-dir={folder}", "-c", "http.lowSpeedLimit=1"]
    git += ["-c", f"http.lowSpeedTime={4 * ANSWER_SECONDS}", "-c", "gc.auto=0"]
    # Unlike --object-format, the variable means no error to a git that knows only SHA-1.
    init = [*git, "init", "--quiet", "--bare", "--template="]
    run(init, variables={"GIT_DEFAULT_HASH": algorithm})
    run([*git, "remote", "add", "--", "origin", url])
    return git


def _resolve(revision: str, git: list[str]) -> str:
    """Return the commit for what a server does not take by name: a short hash, or `main~2`."""
    unknown = f"it has no tag, branch or commit {revision}"
    url = os.fsdecode(run([*git, "ls-remote", "--get-url", "origin"])).rstrip("\n")
    is_short_hash = bool(_SHORT_HASH.fullmatch(revision))
    if os.path.isdir(folder := unquote(url[7:]) if url.startswith("file://") else url):
        git = ["git", "-C", folder]
    elif is_short_hash or re.search(r"[~^]", revision):
        everything = ("+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")
        run([*git, "fetch", "--quiet", "--filter=tree:0", "origin", *everything])
    else:
        raise UnreachableError(unknown)
    try:
        verify = ["rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}"]
        return run([*git, *verify]).decode().strip()
    except UnreachableError as error:
        if "ambiguous" in str(error):
            unknown = f"the short hash {revision} is ambiguous there; give more of it"
        elif is_short_hash:
            unknown += "; if git cannot resolve this short hash there, give the whole hash"
        raise UnreachableError(unknown) from None


def public(url: str) -> str:
    """Return a URL without its credentials."""
    return re.sub(r"^(https?://)[^/]*@", r"\1", url)


@contextlib.contextmanager
def reaching(location: str) -> Iterator[None]:
    """Name the place in the error of a source that cannot be read."""
    try:
        yield
    except UnreachableError as error:
        raise UnreachableError(f"cannot fetch from {public(location)}: {error}") from None


class Archive:
    """A tar file. Paths are relative to `folder` inside it; links are not followed."""

    def __init__(self, content: bytes, folder: str = "") -> None:
        try:
            self._tar = tarfile.open(fileobj=io.BytesIO(content))  # noqa: SIM115
            members = self._tar.getmembers()
        except (tarfile.TarError, EOFError, OSError) as error:
            raise BindgenError(f"the downloaded archive is damaged: {error}") from None
        self.members = {each.name.removeprefix("./"): each for each in members if each.isfile()}
        self.folder = folder

    def glob(self, pattern: str) -> list[str]:
        top = f"{self.folder}/"
        inside = (name.removeprefix(top) for name in self.members if name.startswith(top))
        return [path for path in inside if matches(path, pattern)]

    def has(self, path: str) -> bool:
        return f"{self.folder}/{path}" in self.members

    def read(self, paths: Iterable[str]) -> dict[str, bytes]:
        return {path: self.member(f"{self.folder}/{path}") for path in paths}

    def member(self, name: str) -> bytes:
        file = self._tar.extractfile(self.members[name]) if name in self.members else None
        if file is None:
            raise BindgenError(f"the package has no {name}")
        return file.read()


def npm_package(package: str, scratch: Path) -> Archive:
    npm = [
        shutil.which("npm") or "npm",
        "--fetch-retries=0",
        "--ignore-scripts",
        "--no-update-notifier",
    ]
    run([*npm, "view", "--", package, "version"], seconds=ANSWER_SECONDS, cwd=scratch)
    run([*npm, "pack", "--", package], cwd=scratch)
    return Archive(next(scratch.glob("*.tgz")).read_bytes())


def debian_package(package: str, suite: str, scratch: Path) -> tuple[Archive, str]:
    """Download, without installing, from the Debian mirror that this machine uses."""
    known = run(
        ["apt-get", "indextargets", "--no-release-info", "--format", "$(REPO_URI)"]
    ).decode()
    mirrors = [uri for uri in known.split() if uri.endswith("/debian/")]
    if not mirrors:
        raise UnreachableError("apt has no Debian mirror on this machine")
    (scratch / "lists" / "partial").mkdir(parents=True)
    keyring = "/usr/share/keyrings/debian-archive-keyring.gpg"
    (scratch / "sources.list").write_text(f"deb [signed-by={keyring}] {mirrors[0]} {suite} main\n")
    options = {
        "Dir::Etc::sourcelist": scratch / "sources.list",
        "Dir::Etc::sourceparts": "-",
        "Dir::State::lists": scratch / "lists",
        "Dir::Cache": scratch,
        "Acquire::Retries": 0,
        "Acquire::Languages": "none",
        "Acquire::http::Timeout": ANSWER_SECONDS // 2,
        "APT::Update::Error-Mode": "any",
    }
    apt = ["apt-get", "-qq", *(f"-o{key}={value}" for key, value in options.items())]
    run([*apt, "update"])
    run([*apt, "download", "--", package], cwd=scratch)
    deb = next(scratch.glob("*.deb"))
    version = re.split(r"[+~-]", deb.name.split("_")[1])[0]
    return Archive(run(["dpkg-deb", "--fsys-tarfile", str(deb)])), version


def open_pinned(pin: Pin, scratch: Path) -> Source:
    source = pin.source
    if pin.kind == "git":
        return Git(source["url"], source["commit"], scratch)
    if pin.kind == "npm":
        archive = npm_package(source["package"], scratch)
    elif pin.kind == "apt":
        archive, version = debian_package(source["package"], source["suite"], scratch)
        if version != source["version"]:
            raise UnreachableError(f"it now has version {version}, not {source['version']}")
    else:
        raise UnreachableError("run upgrade --from again to bring its headers back")
    archive.folder = source["folder"]
    return archive
