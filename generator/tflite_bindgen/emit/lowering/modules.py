"""Merges the targets' items into modules, with a branch wherever they differ."""

from __future__ import annotations

import graphlib
from collections.abc import Callable, Iterable, Mapping, Sequence

from ...model.api_json import interleave
from . import view
from .declarations import SECTIONS, Entry, Lowered
from .python_text import docstring, literal

_ONE_LINERS = (view.Assignment, view.Variable)


class Merged:
    """One name, with the targets on which each variant of it holds."""

    def __init__(self, first: Entry) -> None:
        self.first = first
        self.variants: dict[view.Item, list[str]] = {}
        self.needs: set[str] = set()
        self.helpers: set[str] = set()


def merge(lowered: Mapping[str, Lowered]) -> list[Merged]:
    merged: dict[str, Merged] = {}
    for target, each in lowered.items():
        for entry in each.entries:
            found = merged.setdefault(entry.item.name, Merged(entry))
            found.variants.setdefault(entry.item, []).append(target)
            found.needs.update(entry.needs)
            found.helpers.update(entry.helpers)
    order = interleave([entry.item.name for entry in each.entries] for each in lowered.values())
    return sorted(
        (merged[name] for name in order), key=lambda each: SECTIONS.index(each.first.section)
    )


def homes(merged: Sequence[Merged], module_of: Callable[[str], str]) -> dict[str, str]:
    """Return each item's module. Modules whose records hold each other's by value become one."""
    home = {each.first.item.name: module_of(each.first.header) for each in merged}
    while True:
        graph: dict[str, list[str]] = {}
        for each in merged:
            module = home[each.first.item.name]
            graph.setdefault(module, []).extend(
                sorted({home[name] for name in each.needs} - {module})
            )
        try:
            graphlib.TopologicalSorter(graph).prepare()
        except graphlib.CycleError as error:
            cycle = error.args[1]
            home = {
                name: min(cycle) if module in cycle else module for name, module in home.items()
            }
        else:
            return home


def openings(groups: Iterable[Sequence[str]], everywhere: int, ffi: str) -> list[str]:
    """Return the `if` lines that choose between groups of targets."""
    lines, covered = list[str](), 0
    for targets in groups:
        covered += len(targets)
        test = f"== {literal(targets[0])}" if len(targets) == 1 else f"in {literal(targets)}"
        if covered == everywhere:
            lines.append("else:" if lines else "")
        else:
            lines.append(f"{'elif' if lines else 'if'} {ffi}.TARGET {test}:")
    return lines


def build_module(
    name: str,
    headers: Sequence[str],
    contents: Sequence[Merged],
    targets: int,
    helpers: view.Helpers,
    runtime: str,
) -> view.Module:
    blocks, previous = [], None
    for each in contents:
        lines = openings(each.variants.values(), targets, helpers.ffi)
        short = isinstance(each.first.item, _ONE_LINERS)
        joined = short and not lines[0] and previous == each.first.section
        is_def = isinstance(each.first.item, view.Function) and previous == each.first.section
        branches = tuple(map(view.Branch, lines, each.variants))
        blocks.append(
            view.Block("" if joined else "\n\n", "" if joined or is_def else "\n", branches)
        )
        previous = each.first.section if not lines[0] else None
    subject = " and ".join(headers) or "the types that the bound headers take from other headers"
    used = {helpers.package}.union(*(each.helpers for each in contents))
    if any(branch.opening for block in blocks for branch in block.branches):
        used.add(helpers.ffi)
    return view.Module(
        name,
        docstring(f"Bindings for {subject}."),
        tuple(sorted(used - {helpers.layouts})),
        helpers.layouts in used,
        _stub_imports(contents, helpers, runtime),
        tuple(blocks),
    )


def _stub_imports(
    contents: Sequence[Merged], helpers: view.Helpers, runtime: str
) -> tuple[tuple[str, ...], ...]:
    used = set[str]().union(*(each.first.stub_helpers for each in contents))
    module = runtime.lstrip(".")
    lines = []
    if helpers.ffi in used:
        lines.append(f"{'from . ' if runtime[0] == '.' else ''}import {module} as {helpers.ffi}")
    if helpers.hints in used:
        lines.append(_import(runtime, "hints", helpers.hints))
    local = {each.first.item.name for each in contents}
    classes = sorted({pair for each in contents for pair in each.first.classes})
    foreign = [
        _import(".", name, alias) for name, alias in classes if alias != name or name not in local
    ]
    has_enums = any(isinstance(each.first.item, view.Enum) for each in contents)
    standard = ["import enum"] if has_enums else []
    return tuple(tuple(group) for group in (standard, lines, foreign) if group)


def _import(module: str, name: str, alias: str) -> str:
    return f"from {module} import {name if alias == name else f'{name} as {alias}'}"
