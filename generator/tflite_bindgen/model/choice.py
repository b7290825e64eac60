"""Keeps the declarations that a user chose, by header and by name, and what those need."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase

from ..support.graphs import reachable
from . import ir

KEYS = ("only", "omit", "only_headers", "omit_headers")
Choice = Mapping[str, Sequence[str]]
"""Globs by key, as in a preset's table `bind`."""


def joined(first: Choice, second: Choice) -> dict[str, list[str]]:
    return {key: [*first.get(key, ()), *second.get(key, ())] for key in {**first, **second}}


def _matches(names: Iterable[str], patterns: Sequence[str]) -> bool:
    return any(fnmatchcase(name, pattern) for name in names for pattern in patterns)


def _own_name(declaration: ir.Declaration) -> list[str]:
    """A type without a name goes by that of its place."""
    return list(filter(None, [ir.bare_name(declaration.name).partition(".")[0]]))


def _names(declaration: ir.Declaration) -> list[str]:
    return [*_own_name(declaration), *ir.enumerators([declaration])]


def _is_omitted(declaration: ir.Declaration, choice: Choice) -> bool:
    patterns, members = choice.get("omit", ()), ir.enumerators([declaration])
    return (
        _matches([declaration.header], choice.get("omit_headers", ()))
        or _matches(_own_name(declaration), patterns)
        or (bool(members) and all(_matches([each], patterns) for each in members))
    )


def _needs(declaration: ir.Declaration) -> Iterator[str]:
    yield from ir.names_needed(declaration)
    if isinstance(declaration, ir.Skipped) and isinstance(declaration.formula, ir.Formula):
        for node, _ in ir.nodes_of(declaration.formula.value):
            if node.operator in ("call", "global"):
                yield str(node.operands[0])
            if node.type:
                yield from ir.names_used(ir.Typedef(name="", header="", type=node.type))


def _without_target(declaration: ir.Declaration) -> ir.Declaration:
    reason = "it uses a function or variable that is omitted"
    if isinstance(declaration, ir.Skipped):
        return replace(declaration, formula=reason)
    place = {key: getattr(declaration, key) for key in ("name", "header", "line")}
    return ir.Skipped(**place, what="macro", reason=reason)


def _chosen(api: ir.Api, choice: Choice) -> ir.Api:
    declared = {each.name: each for each in api.declarations}
    users: dict[str, list[str]] = {}
    for each in api.declarations:
        for name in _needs(each):
            users.setdefault(name, []).append(each.name)
    symbols = (each for each in api.declarations if isinstance(each, ir.Function | ir.Variable))
    barred = {each.name for each in symbols if _is_omitted(each, choice)}
    for name in set(reachable(barred, lambda name: users.get(name, ()))) - barred:
        declared[name] = _without_target(declared[name])

    paths = {
        header.path
        for header in api.headers
        if _matches([header.path], choice.get("only_headers") or ["*"])
        and not _matches([header.path], choice.get("omit_headers", ()))
    }
    wanted = [
        each.name
        for each in api.declarations
        if each.header in paths
        and (not choice.get("only") or _matches(_names(each), choice["only"]))
        and not _is_omitted(each, choice)
    ]
    kept = set(reachable(wanted, lambda name: (e for e in _needs(declared[name]) if e in declared)))
    includers: dict[str, list[str]] = {}
    for path, includes in api.headers:
        for included in includes:
            includers.setdefault(included, []).append(path)
    # A header that has nothing left, and includes none that has, would be an empty module.
    holders = (declared[name].header for name in kept)
    paths.intersection_update(reachable(holders, lambda path: includers.get(path, ())))
    headers = tuple(
        ir.Header(path, tuple(each for each in includes if each in paths))
        for path, includes in api.headers
        if path in paths
    )
    declarations = tuple(each for name, each in declared.items() if name in kept)
    return replace(api, headers=headers, declarations=declarations)


def chosen(recording: ir.Recording, choice: Choice) -> ir.Recording:
    if not any(choice.values()):
        return recording
    return {target: _chosen(api, choice) for target, api in recording.items()}


def unmatched(recording: ir.Recording, choice: Choice) -> Iterator[str]:
    """Yield a remark for each pattern that matches nothing on any target."""
    for key, patterns in choice.items():
        what = "header" if key.endswith("headers") else "name"
        known: set[str] = set()
        for api in recording.values() if patterns else ():
            paths = {header.path for header in api.headers}
            own = (each for each in api.declarations if each.header in paths)
            known |= paths if what == "header" else {name for e in own for name in _names(e)}
        for pattern in patterns:
            if not _matches(known, [pattern]):
                option = key.replace("_headers", "-header")
                yield f"warning: {pattern!r} (--{option}, bind.{key}) matches no bound {what}"
