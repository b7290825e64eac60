"""Makes each side read the files of its own tree, and checks that it did."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from ...frontends.parsed import files_of
from ...frontends.scope import is_libc_name
from ...model import ir
from ...model.request import Request
from ...model.targets import host
from ...support.errors import BindgenError
from .sides import Side, includes_in

_IF_MEANT = "if that is meant, name its folder with -I"


def _normal(path: Path | str) -> Path:
    return Path(os.path.abspath(path))


def tops_of(sides: Sequence[Side], repository: Path | None) -> list[Path | None]:
    """Return the top of each side's tree: of a/include/x.h and b/include/x.h, a and b."""
    tops = [side.path and (side.path if side.is_tree else side.path.parent) for side in sides]
    old, new = tops
    while old and new and old != new and old.name == new.name:
        tops = [old := old.parent, new := new.parent]
    if repository and any(side.export for side in sides):
        tops = [repository if top and top.is_relative_to(repository) else top for top in tops]
    return [side.export or top for side, top in zip(sides, tops, strict=True)]


class OwnTree:
    """`others` has the tops of the trees that an -I folder may have been given for."""

    def __init__(
        self, side: Side, home: Path, top: Path, others: Sequence[Path], given: Sequence[Path]
    ) -> None:
        self.side, self.home, self.top = side, home, top
        self._system = [Path(each) for each in Request(()).system_dirs(host())]
        self.is_installed = any(home.is_relative_to(each) for each in self._system)
        self._tops = sorted([top, *others], key=lambda each: -len(each.parts))
        self._first: list[Path] = []
        self._found: list[Path] = []
        self._last: list[Path] = []
        for folder in map(_normal, given):
            holder = self._holder(folder)
            own = holder and top / folder.relative_to(holder)
            if own and own.is_dir() and own not in self._system:
                self._first.append(own)
            elif not (holder and self.is_installed and folder.is_dir()):
                self._last.append(folder)
        listed = side.export or (home if side.is_tree else None)
        self._by_name: dict[str, list[Path]] = {}
        for file in listed.rglob("*.[hH]") if listed else ():
            self._by_name.setdefault(file.name, []).append(file)
        self.read: dict[Path, str] = {}
        """The name of each file that the parser read."""

    def _holder(self, path: Path) -> Path | None:
        return next((top for top in self._tops if path.is_relative_to(top)), None)

    def owns(self, path: Path) -> bool:
        return self._holder(path) == self.top

    @property
    def search(self) -> list[Path]:
        return list(dict.fromkeys([*self._first, *self._found, *self._last]))

    def follow(self, headers: Sequence[Path]) -> set[Path]:
        """Search the folders of the tree that these headers need; return what they may include."""
        waiting, included = list(headers), set()
        for file in waiting:
            for is_quoted, name in includes_in(file.read_bytes()):
                places = [*([file.parent] if is_quoted else []), *self._first, *self._found]
                root = next((each for each in places if os.path.isfile(each / name)), None)
                # A header beside ours may be called time.h, and <time.h> is still the system's.
                if not root and not is_libc_name(name) and (root := self._root_of(name, file)):
                    self._found += [root] if root not in self._system else []
                if root and (path := _normal(root / name)) not in included:
                    included.add(path)
                    waiting += [path] if path.is_file() else []
        # A folder is an include folder itself, unless it is the `lib` of `<lib/x.h>`.
        is_inner = any(each in self.home.parents for each in self._found)
        if self.side.is_tree and not is_inner and self.home not in self._system:
            self._found.insert(0, self.home)
        return included

    def _root_of(self, name: str, includer: Path) -> Path | None:
        roots = self._possible_roots(name, includer) if not os.path.isabs(name) else ()
        return next((e for e in roots if os.path.isfile(e / name) and e / name != includer), None)

    def _possible_roots(self, name: str, includer: Path) -> Iterator[Path]:
        above, parts = includer.parents, Path(name).parts
        yield from (e for e in above if e.is_relative_to(self.top) or e / parts[0] in above)
        yield self.top / "include"
        alike = [e for e in self._by_name.get(parts[-1], ()) if e.parts[-len(parts) :] == parts]
        if len(alike) == 1:
            yield alike[0].parents[len(parts) - 1]

    def copy_of(self, name: str) -> Path | None:
        roots = [*self._found, self._root_of(name, self.home / "*")]
        return next((e / name for e in roots if e and os.path.isfile(e / name)), None)

    def note(self, recording: ir.Recording) -> None:
        for path, name in (each for api in recording.values() for each in files_of(api).items()):
            file = _normal(path)
            names = [file.relative_to(e).as_posix() for e in self.search if e in file.parents]
            self.read[file] = min(names, key=len, default=name)


def check_apart(old: OwnTree, new: OwnTree) -> Iterator[str]:
    """Refuse sides that read one copy of a file in place of their own. Yield the doubtful cases."""
    if old.side.path == new.side.path:
        return
    trees = old, new
    for file, name in (old.read | new.read).items():
        readers = [each for each in trees if file in each.read]
        copies = {each: copy for each in trees if (copy := each.copy_of(name))}
        is_standard = is_libc_name(name) and not any(
            each.owns(file) and not each.is_installed for each in trees
        )
        if len(readers) == 1:
            (reader,) = readers
            if copies and reader not in copies and not reader.owns(file) and not is_standard:
                message = f"{reader.side.name} has no {name}, and read {file}"
                if not any(each in file.parents for each in reader.search):
                    raise BindgenError(f"{message}; {_IF_MEANT}")
                yield message
            continue
        unread = [each for each, copy in copies.items() if copy not in each.read]
        holders = [each for each, copy in copies.items() if copy == file]
        if is_standard:
            unread, holders = [each for each in unread if not each.is_installed], []
        both = f"both sides read {file}"
        if unread:
            owner, copy = unread[0].side.name, copies[unread[0]]
            message = f"{both}, though {owner} has {copy}; {_IF_MEANT}"
            if not is_standard:
                raise BindgenError(message)
            yield message
        elif len(holders) == 1 and not holders[0].is_installed:
            lacking = new if holders[0] is old else old
            raise BindgenError(f"{both}, since {lacking.side.name} has no {name} of its own")
        elif holders or any(each.owns(file) and not each.is_installed for each in trees):
            yield f"{both}, so no change in it can show"
