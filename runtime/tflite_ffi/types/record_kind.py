"""A record as a C type: its views, copies and passage through calls."""

from __future__ import annotations

import ctypes
import functools
from collections.abc import Callable, Iterator
from typing import Any

from ..memory.kind import Item, Kind, reaches_callback
from ..memory.owner import Owner, allocate, copy_memory
from ..memory.view import View, view_of
from . import by_value
from .fields import Field
from .layout import Layout


class RecordKind(Kind):
    def __init__(self, cls: Any, members: tuple[Field, ...], layout: Layout | None) -> None:
        self.name, self.storage, self.item = cls.__name__, cls, cls
        self.size, self.alignment = layout[:2] if layout else (0, 1)
        self.members, self.is_opaque = members, layout is None
        self.realigned = bool(layout and layout.realigned)
        self.fields = {member.name: member for member in members if member.name}
        self.descriptors: dict[str, Any] = {}
        """ctypes' own descriptor of each field that has a shortcut."""
        self.at_address = functools.partial(type(cls).from_address, cls)

    @functools.cached_property
    def wire(self) -> Any:
        return by_value.carrier(self)

    @functools.cached_property
    def holds_callbacks(self) -> bool:
        return reaches_callback(self)

    def accepts(self, item: Item) -> bool:
        if not isinstance(item, type):
            return False
        return issubclass(item, self.storage) or item.__name__ in self.storage._accepts_

    def pointer(self, view: View) -> Any:
        return self.attach(self.at_address(view.address), view)

    def attach(self, record: Any, view: View) -> Any:
        """Give an instance its view."""
        record._view_ = view
        if view.owner is not None and self.members:
            view.owner.watch(record)
        record._moved_()
        return record

    @functools.cached_property
    def memory_at(self) -> Callable[[int], Any]:
        """Makes a plain ctypes object with this record's numbers and addresses as fields."""
        cls: Any = type("Memory", (ctypes.Structure,), self.descriptors)
        return type(cls).from_address.__get__(cls)  # type: ignore[no-any-return]  # a field may hide it

    def load(self, address: int, owner: Owner | None, readonly: bool = False) -> Any:
        return self.pointer(View(address, self, 1, owner, readonly))

    def _source(self, value: Any) -> tuple[int, Owner | None]:
        if not isinstance(value, self.storage):
            raise TypeError(f"expected {self.name}, not {type(value).__name__}")
        view = view_of(value)
        return view.at(0), view.owner

    def store(self, address: int, value: Any, owner: Owner | None) -> None:
        if isinstance(value, tuple):
            value = self.storage(*value)
        copy_memory(address, owner, *self._source(value), self.size)

    def to_c(self, value: Any) -> Any:
        carried = self.wire()
        address, carried.owner = self._source(value)
        ctypes.memmove(ctypes.byref(carried), address, self.size)
        return carried

    def from_c(self, raw: Any) -> Any:
        owner = allocate(self.size, self.alignment)
        ctypes.memmove(owner.address, ctypes.byref(raw), self.size)
        view = View(owner.address, self, 1, owner)
        view.owns = True
        return self.pointer(view)

    def leaves(self, offset: int) -> Iterator[tuple[int, Any]]:
        if not self.size:
            raise TypeError("it holds an empty record")
        for member in self.members:
            yield from member.leaves(offset)

    def parts(self) -> list[Kind]:
        return [member.kind for member in self.members if member.spelling is not None]
