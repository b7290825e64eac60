"""Tells whether two packages' records are one type, as C does for two translation units."""

from __future__ import annotations

import functools
import itertools
from typing import Any

from ..memory.view import Kind
from .derived import ArrayKind, PointerKind


@functools.cache
def difference(own: Any, other: Any) -> str | None:
    """Return how two records of one tag differ, or what they lead to; None if they do not."""
    seen, waiting = set(), [(own, other, own.tag)]
    while waiting:
        one, two, place = waiting.pop()
        if one is two or (one, two) in seen:
            continue
        seen.add((one, two))
        if _outline(one) != _outline(two):
            return f"{place} is {one.name} here and {two.name} there"
        if not hasattr(one, "tag"):
            if len(one.parts()) != len(two.parts()):
                return f"{place} has other parameters"
            waiting += zip(one.parts(), two.parts(), itertools.repeat(place))
        elif not (one.is_opaque or two.is_opaque):
            if found := _in_layout(one, two):
                return found
            waiting += [
                (first.kind, second.kind, f"{one.tag}.{first.name}")
                for first, second in zip(one.members, two.members, strict=True)
                if first.spelling is not None
            ]
    return None


def _outline(kind: Kind) -> object:
    """Return what two types must have alike, apart from their parts."""
    if hasattr(kind, "tag"):
        return kind.tag
    if isinstance(kind, ArrayKind):
        return ArrayKind, kind.length
    return PointerKind if isinstance(kind, PointerKind) else kind.item


def _in_layout(one: Any, two: Any) -> str | None:
    if one.is_union != two.is_union:
        return f"{one.tag} is a struct in one and a union in the other"
    if one.size != two.size:
        return f"{one.tag} has {one.size} bytes here and {two.size} there"
    if one.alignment != two.alignment:
        return f"{one.tag} is aligned to {one.alignment} here and to {two.alignment} there"
    for first, second in itertools.zip_longest(one.members, two.members):
        if not (first and second and _place(first) == _place(second)):
            return f"{one.tag}.{(first or second).name} is not in the same place in both"
    return None


def _place(field: Any) -> object:
    return field.name, field.offset, field.shift, field.bits, field.spelling is None
