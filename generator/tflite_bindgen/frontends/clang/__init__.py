"""The libclang front end."""

from __future__ import annotations

from ... import ir
from ...targets import Target
from ..collector import Collector
from ..request import Request
from ..scope import Scope
from .constants import MacroTable, evaluate_macros
from .declarations import Reader
from .unit import Unit


def parse(request: Request, target: Target) -> ir.Api:
    unit = Unit(request, target)
    unit.raise_first_error()
    includes, definitions, declarations = unit.contents()
    collector = Collector(Scope(request, target, includes), target)
    Reader(collector, target, unit.ignored_attributes()).read(declarations)
    macros = MacroTable(definitions, collector.scope)
    collector.add_macros(
        macros.places, macros.find, lambda names: evaluate_macros(request, target, names)
    )
    return collector.finish()
