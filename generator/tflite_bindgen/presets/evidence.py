"""Makes the API of a library that has no recorded headers, from what the preset knows of it."""

from __future__ import annotations

import fnmatch
import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from ..model import ir
from ..model.type_index import TypeIndex, natural_layout
from ..support.errors import BindgenError


def releases_needed(name: str, evidence: Mapping[str, Any]) -> list[str]:
    return [evidence.get("base", name), *evidence.get("like", {})]


def recording_from(
    name: str,
    evidence: Mapping[str, Any],
    recorded: Callable[[str], ir.Recording],
    amended_base: ir.Recording | None = None,
) -> ir.Recording:
    """Start from the release `base`, and follow `like`, `without` and `symbols` in turn."""
    try:
        base = amended_base or recorded(evidence.get("base", name))
        if evidence.keys().isdisjoint(("like", "without", "symbols")):
            return base
        sources = [recorded(each) for each in evidence.get("like", {})]
        shared = [target for target in base if all(target in each for each in sources)]
        if not shared:
            raise BindgenError("its releases share no target")
        return {target: _api(base[target], evidence, recorded) for target in shared}
    except BindgenError as error:
        raise BindgenError(f'the preset\'s [evidence."{name}"]: {error}') from None


def _api(
    base: ir.Api, evidence: Mapping[str, Any], recorded: Callable[[str], ir.Recording]
) -> ir.Api:
    declared = {each.name: each for each in base.declarations}
    for release, patterns in evidence.get("like", {}).items():
        source = {each.name: each for each in recorded(release)[base.target].declarations}
        for pattern in patterns:
            for name in _matching(source, pattern, release):
                _borrow(source, name, declared)
    before = set(declared)
    for wanted, parts in evidence.get("without", {}).items():
        for name in _matching(declared, wanted, "the library"):
            if not isinstance(declared[name], ir.Typedef) or not parts:
                _remove(declared, name, parts, base.target)
    removed = before - set(declared)
    for each in declared.values() if removed else ():
        if missing := [name for name in ir.names_used(each) if name in removed]:
            raise BindgenError(f"{missing[0]} cannot be removed, since {each.name} uses it")
    for name, symbol in evidence.get("symbols", {}).items():
        if not isinstance(function := declared.get(name), ir.Function):
            raise BindgenError(f"the library has no function {name}")
        declared[name] = replace(function, symbol=symbol)
    return replace(base, declarations=tuple(declared.values()))


def _matching(declared: Mapping[str, ir.Declaration], pattern: str, where: str) -> list[str]:
    """A pattern that ends in .h stands for all that those headers declare."""
    matches = re.compile(fnmatch.translate(pattern)).match
    if pattern.endswith(".h"):
        headers = set(filter(matches, {each.header for each in declared.values()}))
        found = [name for name, each in declared.items() if each.header in headers]
    else:
        start = re.split(r"[*?\[]", pattern)[0]  # a quick test that rules out nearly all names
        found = [name for name in declared if start in name and matches(ir.bare_name(name))]
    if not found:
        raise BindgenError(f"{where} has no {pattern}")
    return found


def _borrow(
    source: Mapping[str, ir.Declaration], name: str, declared: dict[str, ir.Declaration]
) -> None:
    """Take over a declaration, with the types that it needs and that are not declared yet."""
    waiting = [name]
    while waiting:
        declaration = source[waiting.pop()]
        declared[declaration.name] = declaration
        waiting += [each for each in ir.names_needed(declaration) if each not in declared]


def _remove(declared: dict[str, ir.Declaration], name: str, parts: list[str], target: str) -> None:
    """Remove some parameters, fields or enumerators; with none named, the whole declaration."""

    def kept(members: tuple[Any, ...]) -> tuple[Any, ...]:
        if unknown := [e for e in parts if not fnmatch.filter([m.name or "" for m in members], e)]:
            raise BindgenError(f"{name} has no {unknown[0]}")
        return tuple(
            m for m in members if not any(fnmatch.fnmatchcase(m.name or "", e) for e in parts)
        )

    if not parts:
        del declared[name]
        return
    found, index = declared[name], TypeIndex(target, declared.values())
    if isinstance(found, ir.Function):
        declared[name] = replace(
            found, type=found.type._replace(parameters=kept(found.type.parameters))
        )
    elif isinstance(found, ir.Enum):
        declared[name] = replace(found, members=kept(found.members))
    elif isinstance(found, ir.Record) and index.is_natural(found):
        for each in declared.values():
            held = map(index.held_by_value, ir.types_of(each))
            if isinstance(each, ir.Record) and found in held:
                raise BindgenError(f"{name} cannot be changed, since {each.name} holds one")
        fields = kept(found.fields)
        shapes = [shape for each in fields if (shape := index.shape(each.type))]
        declared[name] = replace(found, fields=fields, layout=natural_layout(shapes, found.union))
    else:
        raise BindgenError(f"`without` cannot change {name} like that")
