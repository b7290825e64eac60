"""The libclang front end."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor

from ...model import ir
from ...model.request import Request
from ...model.targets import Target
from ..collector import Collector
from ..macros import Screen
from ..scope import Scope
from ..versions import pin_versions
from .constants import MacroTable, evaluate_as_c23, evaluate_macros, probe_unit
from .declarations import Reader, inline_specifiers
from .formulas import Probes, with_formulas
from .unit import Unit
from .versions import pins


def parse(request: Request, target: Target) -> ir.Api:
    unit = Unit.in_fitting_standard(request, target)
    unit.raise_first_error()
    includes, definitions, declarations = unit.contents()
    collector = Collector(Scope(request, target, includes), target)
    macros = MacroTable(unit, definitions, collector.scope)
    screen = Screen(macros.find)
    admitted = screen.admitted(macros.places)
    # C17 reads a digit separator as a quote, which would derail the probes after it.
    candidates = [name for name in admitted if unit.c23 or not macros.separates_digits(name)]
    probes = Probes(macros, unit.c23)
    further = probes.by_standard[unit.c23]
    # clang's second run needs no GIL, so it goes on while the declarations are read.
    with ThreadPoolExecutor() as pool:
        second = pool.submit(probe_unit, request, target, candidates, unit.c23, further)
        reader = Reader(collector, target, unit)
        reader.read(declarations)
    probed = second.result()
    collector.skip_inline_only(inline_specifiers(declarations), request)
    pin_versions(collector, pins(unit, target, declarations, collector.scope.files()))
    values = evaluate_macros(request, target, candidates, probed)
    if not unit.c23:
        failed = (name for name in admitted if isinstance(values.get(name, ""), str))
        values |= evaluate_as_c23(request, target, list(filter(macros.may_need_c23, failed)))
    values |= reader.layouts.macro_refusals(values, macros.find)
    collector.add_macros(macros.places, screen, values)
    return with_formulas(collector.finish(), target, probes, probed)
