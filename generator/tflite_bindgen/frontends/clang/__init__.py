"""The libclang front end."""

from __future__ import annotations

import threading

from ...model import ir
from ...model.targets import Target
from ..collector import Collector
from ..macros import Screen
from ..request import Request
from ..scope import Scope
from .constants import MacroTable, evaluate_macros, probe_unit
from .declarations import Reader
from .unit import Unit


def parse(request: Request, target: Target) -> ir.Api:
    unit = Unit(request, target)
    unit.raise_first_error()
    includes, definitions, declarations = unit.contents()
    collector = Collector(Scope(request, target, includes), target)
    macros = MacroTable(definitions, collector.scope)
    screen = Screen(macros.find)
    candidates = screen.admitted(macros.places)
    # clang's second run needs no GIL, so it goes on while the declarations are read.
    probing = threading.Thread(target=probe_unit, args=(request, target, tuple(candidates)))
    probing.start()
    Reader(collector, target, unit.ignored_attributes()).read(declarations)
    probing.join()
    collector.add_macros(macros.places, screen, evaluate_macros(request, target, candidates))
    return collector.finish()
