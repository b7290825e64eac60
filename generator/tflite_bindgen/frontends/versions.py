"""Gives a function or variable the version of its symbol that a header pins, as `foo@VERS_1`."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import replace

from ..model import ir
from .collector import Collector

_DIRECTIVE = re.compile(r'\.symver\s+"?([^\s,"]+)"?\s*,\s*"?([^\s,;"]+)')


def pinned_by(assembly: str) -> list[tuple[str, str]]:
    """Return the plain and the versioned symbol of each `.symver` in a file's `asm`."""
    return _DIRECTIVE.findall(re.sub(r"/\*(?s:.*?)\*/|(?m:^\s*#.*)", " ", assembly))


def pin_versions(collector: Collector, pins: Iterable[tuple[str, str]]) -> None:
    if collector.target.system not in ("linux", "android"):  # only ELF has versions
        return
    pinned: dict[str, set[str]] = {}
    for plain, versioned in pins:
        pinned.setdefault(plain, set()).add(versioned)
    for name, each in collector.declared.items() if pinned else ():
        if not isinstance(each, ir.Function | ir.Variable):
            continue
        found = pinned.get(each.symbol or name, set())
        # Of several, a program is linked to the default one.
        symbols = {re.sub("@+", "@", e) for e in [e for e in found if "@@" in e] or found}
        if len(symbols) == 1 and re.fullmatch("[^@]+@[^@]+", min(symbols)):
            collector.declared[name] = replace(each, symbol=min(symbols))
        elif symbols:
            collector.declared[name] = ir.Skipped(
                name=name,
                header=each.header,
                line=each.line,
                what="function" if isinstance(each, ir.Function) else "variable",
                reason=f"it is pinned to no one version: {', '.join(sorted(symbols))}",
            )
