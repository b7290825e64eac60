"""The raw functions as `objects` calls them: with out-parameters, counts and statuses."""

from __future__ import annotations

import array
import ctypes
import os
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, TypeVar

from ..calling.signature import Signature
from ..errors import IncompatibleLibraryError
from ..loading.functions import LibraryFunctions
from ..loading.package import Package
from ..memory.arrays import encode
from ..memory.owner import allocate
from ..memory.pointer import cast, new_array
from ..memory.sources import locate
from ..memory.view import Kind, View, unwrapped
from ..types.derived import PointerKind, String
from ..types.record_kind import RecordKind
from ..types.scalars import c_char, c_wchar
from .base import ArrayObject, StatusError
from .values import empty, memory, whole_text

_T = TypeVar("_T")
_BUFFERS = (bytes, bytearray, memoryview, array.array)


class Slot:
    """Room for one number or pointer from C.

    It is used again once it has been read, which makes a property up to five times as quick.
    """

    __slots__ = ("_idle", "_kind", "_owner", "_stored", "pointer")

    def __init__(self, kind: Kind, idle: list[Slot]) -> None:
        self._kind, self._idle = kind, idle
        self._owner = allocate(kind.size, kind.alignment)
        self._stored = kind.storage.from_address(self._owner.address)
        self.pointer = kind.pointer(View(self._owner.address, kind, 1, self._owner))

    def read(self) -> Any:
        owner = self._owner
        if isinstance(self._kind, PointerKind):
            value = self._kind.load(owner.address, owner)
        else:
            value = self._kind.from_c(self._stored.value)
        self._stored.value, owner.given = 0, None
        self._idle.append(self)
        return value


class Function:
    """One function of the library that is in use. A `place` counts the newest release's parameters.

    `dispensable` names the parameters whose arguments are dropped for a release that lacks them.
    """

    def __init__(
        self, library: LibraryFunctions, shown: Signature, dispensable: Collection[str]
    ) -> None:
        self._name, self._names = shown.name, shown.names
        self._signature = signature = library.signature(shown.name)
        self.call: Callable[..., Any] = library.checked(shown.name)
        places = range(len(shown.names))
        kept = [
            e
            for e in places
            if shown.names[e] in signature.names or shown.names[e] not in dispensable
        ]
        if not _takes_alike(signature, shown, [shown.names[each] for each in kept]):
            raise IncompatibleLibraryError(
                f"{shown.name} has other parameters in {library.library.description}; "
                f"call the raw {shown.name}({', '.join(signature.names)})"
            )
        if len(kept) < len(places):
            call = self.call
            self.call = lambda *arguments: call(*(arguments[each] for each in kept))
        self._targets: dict[int, Any] = {
            place: getattr(kind, "target", None)
            for place, kind in zip(kept, signature.parameters, strict=True)
        }
        self._own_names = dict(zip(kept, signature.names, strict=True))
        self._idle: list[list[Slot]] = [[] for _ in places]

    def out(self, place: int, count: int = 1) -> Any:
        """Return zeroed room for a record or an array that C stores through a parameter."""
        target = self._targets[place]
        if isinstance(target, RecordKind):
            return new_array(target.storage, count)
        if count < 0:
            raise ValueError(f"{self._name}(): {self._names[place]} cannot have {count} elements")
        owner = allocate(count * target.size, target.alignment)
        return target.pointer(View(owner.address, target, count, owner))

    def slot(self, place: int) -> Slot:
        idle = self._idle[place]
        try:
            return idle.pop()
        except IndexError:
            kind, said = (
                self._targets[place],
                self._signature.contract[f"*{self._own_names[place]}"],
            )
            # A `String` reads as bytes up to a NUL, whatever its contract says.
            if kind is String and said.extent not in (None, "text"):
                kind = PointerKind(c_char, const=True)
            return Slot(kind, idle)

    def holding(self, place: int, value: Any) -> Any:
        """Return room with a value in it, for C to read through a pointer. None stays NULL."""
        if value is None:
            return None
        room = self.out(place)
        room[0] = value
        return room

    @staticmethod
    def twin(handle: object) -> Any:
        """Return a second pointer to an object, which C may move on to another."""
        return cast(type(raw := unwrapped(handle)), raw)

    def counted(self, place: int, values: Any, count: int | None = None) -> tuple[Any, int]:
        """Return an array as C takes it, and its count, which must be `count` if that is given."""
        where, target = f"{self._name}(): {self._names[place]}", self._targets[place]
        extent = self._signature.contract[self._own_names[place]].extent
        unit = 1 if getattr(extent, "in_bytes", False) else target.size
        if isinstance(values, str) and target is c_wchar:
            return values, (len(ctypes.create_unicode_buffer(values)) - 1) * target.size // unit
        if isinstance(values, str | os.PathLike):
            values = encode(values) if isinstance(values, str) else os.fsencode(values)
        size: int | None
        if isinstance(values, Sequence | ArrayObject) and not isinstance(values, _BUFFERS):
            values = list(map(whole_text, values) if target is String else values)
            size = len(values) * target.size
        else:
            try:
                size = 0 if values is None else locate(values).size
            except TypeError as error:
                raise TypeError(f"{where}: {error}") from None
        if size is None:
            raise TypeError(f"{where} needs a list or an array; this one's length is unknown")
        if count is not None and count != size // unit:
            raise ValueError(f"{where} has {size // unit} elements, and the one before it {count}")
        return values, size // unit

    def memory(self, place: int | None, given: Any) -> memoryview:
        """View the counted memory that C stored through a parameter, or for None returned."""
        if given is not None:
            return memory(given)
        kind: Any = self._signature.result if place is None else self._targets[place]
        return empty(kind.target, kind.const)

    def check(self, status: _T, *success: object) -> _T:
        if status not in success:
            raise StatusError(status, self._name)
        return status

    def present(self, given: _T | None) -> _T:
        """Return a pointer that must not be NULL."""
        if given is None:
            raise StatusError(None, self._name)
        return given


def _takes_alike(loaded: Signature, shown: Signature, names: Sequence[str]) -> bool:
    """Whether a release's parameters are these, in this order, though perhaps renamed."""
    if len(loaded.names) != len(names):
        return False
    return all(
        (own == name or own not in names)
        and (loaded.contract[own].direction == "out") == (shown.contract[name].direction == "out")
        for own, name in zip(loaded.names, names, strict=True)
    )


class Functions(dict[str, Function]):
    """A package's functions by name. Each is made at its first use with a library."""

    def __init__(self, package: Package, dispensable: Mapping[str, Collection[str]] = {}) -> None:
        self._in_use, self._dispensable = package.in_use, dispensable
        self._in_use.on_switch.append(self.clear)

    def __missing__(self, name: str) -> Function:
        with self._in_use.lock:
            library = self._in_use.use(callers=2)
            library.signature(name)  # raises if this target lacks the function
            shown: Any = self._in_use.declarations.function(None, name)
            made = self[name] = Function(library, shown.signature, self._dispensable.get(name, ()))
        return made
