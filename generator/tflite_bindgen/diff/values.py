"""Compares constants and enumerators by name, wherever they are declared."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from ..model import ir
from ..model.c_text import declare, literal
from ..surface.surface import Surface
from .change import Change
from .matching import Matching

_VERSION = re.compile(r"(^|_)(VERSION|VER|VERNUM)(_|$)|(?<![A-Z])Version(?![a-z])")
_COUNT = re.compile(r"(?:^|_)(?:count|max|num|last|end|size|sentinel|total)(?:_|$)")


class _Value(NamedTuple):
    text: str
    enum: ir.Enum | None
    type: ir.Type | None = None
    """A number's, where that is known."""


def _values(surface: Surface, unchanged: set[str]) -> dict[str, _Value]:
    values: dict[str, _Value] = {}
    for each in surface.api.declarations:
        if isinstance(each, ir.Enum) and each.name not in unchanged:
            values |= {member.name: _Value(literal(member.value), each) for member in each.members}
    for each in surface.api.declarations:
        if isinstance(each, ir.Constant):
            hidden = values.get(each.name)
            type_ = None
            is_known = surface.api.has_constant_types and not each.address
            if is_known and isinstance(each.value, int | float):
                type_ = each.type or ir.literal_type(each.value)
            values[each.name] = _Value(literal(each.value), hidden.enum if hidden else None, type_)
    return values


def is_version(name: str) -> bool:
    return bool(_VERSION.search(name))


def _is_sentinel(name: str, before: ir.Enum | None, after: ir.Enum | None) -> bool:
    if before is None or after is None or len(before.members) == len(after.members):
        return False
    words = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", name).lower()
    return before.members[-1].name == after.members[-1].name == name and bool(_COUNT.search(words))


def compare_values(
    old: Surface, new: Surface, matching: Matching, unchanged: set[str]
) -> Iterator[Change]:
    # An unchanged enum is passed over, unless a macro that hides one of its members came or went.
    constants = [
        {each.name for each in side.api.declarations if isinstance(each, ir.Constant)}
        for side in (old, new)
    ]
    hidden = constants[0] ^ constants[1]
    left_out = {
        each.name
        for each in old.api.declarations
        if isinstance(each, ir.Enum) and each.name in unchanged
        if hidden.isdisjoint(member.name for member in each.members)
    }
    before, after = _values(old, left_out), _values(new, left_out)
    successors = set(matching.types.values())
    fresh = {name: value for name, value in after.items() if name not in before}

    def class_of(value: _Value, surface: Surface) -> str | None:
        return value.enum.name if value.enum and value.enum.name in surface.names.of else None

    renamable = {
        (class_of(value, new), value.text): name for name, value in fresh.items() if value.enum
    }
    for name, was in before.items():
        enum, now = class_of(was, old), after.get(name)
        successor = matching.types.get(enum) if enum else None
        if now is None:
            may_be_renamed = was.enum and bool(enum) == bool(successor)
            other = renamable.pop((successor, was.text), None) if may_be_renamed else None
            if isinstance(skipped := new.index.declared.get(name), ir.Skipped):
                yield Change("became-unsupported", name, skipped.reason)
            elif other:
                del fresh[other]
                yield Change("enumerator-renamed", name, f"renamed to {other}", renamed_to=other)
            else:
                yield Change("constant-removed", name, f"removed; it was {was.text}")
        elif was.text != now.text:
            if _is_sentinel(name, was.enum, now.enum):
                kind = "sentinel-moved"
            else:
                kind = "version-changed" if not was.enum and is_version(name) else "value-changed"
            yield Change(kind, name, f"{was.text} -> {now.text}")
        elif was.type and now.type and was.type != now.type:
            types = f"{declare(was.type, '')} -> {declare(now.type, '')}"
            yield Change("constant-retyped", name, types)
        elif enum and successor and successor != class_of(now, new):
            yield Change("enumerator-moved", name, f"is no longer a member of {old.names.of[enum]}")
    for name, value in fresh.items():
        enum = class_of(value, new)
        if value.enum is None:
            yield Change("constant-added", name, f"added with the value {value.text}")
        elif enum is None or enum in successors:
            owner = f" to {new.names.of[enum]}" if enum else ""
            yield Change("enumerator-added", name, f"added{owner} with the value {value.text}")
