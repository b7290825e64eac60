"""A transparent union as a parameter, which C passes as the union's first member."""

import ctypes
from typing import Any

from ..memory.view import Kind, view_of
from .derived import ArrayKind
from .record_kind import RecordKind


def as_parameter(kind: Kind) -> Kind:
    return Transparent(kind) if isinstance(kind, RecordKind) and kind.transparent else kind


class Transparent(Kind):
    """Takes the union or, as C does, a value for one of its members."""

    def __init__(self, union: RecordKind) -> None:
        self._union, self.name, self.storage = union, union.name, union.storage

    @property
    def wire(self) -> Any:
        first = self._union.members[0]
        if first.spelling is None or first.bits is not None or isinstance(first.kind, ArrayKind):
            raise TypeError(f"{self.name} is passed as its first member, which ctypes cannot pass")
        if first.kind.size != self._union.size:
            raise TypeError(f"{self.name} is larger than its first member, so compilers disagree")
        return first.kind.wire

    def to_c(self, value: Any) -> Any:
        carried = self.wire()
        carried.union = value if self._union.is_type(type(value)) else self._holding(value)
        ctypes.memmove(ctypes.byref(carried), view_of(carried.union).at(0), self._union.size)
        return carried

    def _holding(self, value: Any) -> Any:
        for name in self._union.fields:
            try:
                return self.storage(**{name: value})
            except (TypeError, OverflowError):
                continue
        raise TypeError(
            f"expected {self.name} or what fits one of its members, not this {type(value).__name__}"
        )

    def from_c(self, raw: Any) -> Any:
        return self._union.from_c(raw if isinstance(raw, ctypes.Structure) else self.wire(raw))

    def parts(self) -> list[Kind]:
        return [self._union]
