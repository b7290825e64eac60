"""Reports a handle type that came or went once, and not for each of its names."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from ..model import ir
from ..model.c_text import heading
from ..surface.surface import Surface
from .change import Change

_Spelled = tuple[str, ir.Declaration]
"""A type, and its Python name."""


def handle_record(surface: Surface, declaration: ir.Declaration) -> str | None:
    """Return the C name of the opaque record that a declaration is, names or points to."""
    if not isinstance(declaration, ir.Record | ir.Typedef):
        return None
    type_ = surface.index.resolve(ir.Named(declaration.name))
    found = surface.index.declaration(type_.to if isinstance(type_, ir.Pointer) else type_)
    return found.name if isinstance(found, ir.Record) and found.layout is None else None


def came_or_went(surface: Surface, verb: str, types: Iterable[_Spelled]) -> Iterator[Change]:
    """Yield a finding for each type. The plainest pointer stands for all names of a handle."""
    index = surface.index

    def rank(each: _Spelled) -> tuple[bool, bool, int, str]:
        type_ = index.resolve(named := ir.Named(each[1].name))
        is_const = isinstance(type_, ir.Pointer) and index.is_const(type_.to)
        return not isinstance(type_, ir.Pointer), is_const, len(index.typedefs(named)), each[0]

    groups: dict[str | None, list[_Spelled]] = {}
    for each in types:
        groups.setdefault(handle_record(surface, each[1]), []).append(each)
    for record, group in groups.items():
        # The typedefs of a record that both sides have are findings of their own.
        is_whole = any(declaration.name == record for _, declaration in group)
        for (name, declaration), *others in [sorted(group, key=rank)] if is_whole else zip(group):
            more = f"; with {', '.join(sorted(each for each, _ in others))}" if others else ""
            yield Change(f"type-{verb}", name, f"{verb}: {heading(declaration)}{more}")
