"""Compares what Python calculates by itself: macros, inline functions and constant tables."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from ..model import ir
from ..model.type_index import Spellings
from ..surface.surface import Surface
from .change import Change
from .matching import Matching
from .values import is_version


def compare_formulas(old: Surface, new: Surface, matching: Matching) -> Iterator[Change]:
    before, after = _outcomes(old), _outcomes(new)
    spell_old, spell_new = _spellings(old, matching.types), _spellings(new, {})
    for name, was in before.items():
        if isinstance(was, str):
            continue
        now, declared = after.get(name), new.index.declared.get(name)
        if isinstance(declared, ir.Alias):
            declared = new.index.declared[declared.target]
            now = after.get(declared.name)
        if declared is None:
            yield Change("constant-removed", name, f"removed: {_heading(name, was)}")
        elif isinstance(declared, ir.Skipped) and not isinstance(now, ir.Formula):
            # A release's record has no formulas at all, so there their absence is no change.
            if after:
                yield Change("became-unsupported", name, now or declared.reason)
        elif (counts := (_count(was), _count(now or declared)))[0] != counts[1]:
            kind = "type-changed" if None in counts else "parameters-changed"
            takes = ["a constant" if each is None else f"{each} parameters" for each in counts]
            yield Change(kind, name, " -> ".join(takes))
        elif isinstance(now, ir.Formula) and _nodes(was, spell_old) != _nodes(now, spell_new):
            kind = "version-changed" if is_version(name) else "value-changed"
            what = "holds other values" if was.parameters is None else "has another body"
            yield Change(kind, name, f"{_heading(name, now)} {what}")
    for name, now in after.items():
        is_new = name not in old.index.declared or isinstance(before.get(name), str)
        if is_new and isinstance(now, ir.Formula):
            kind = "constant-added" if now.parameters is None else "function-added"
            yield Change(kind, name, f"added: {_heading(name, now)}")


def _outcomes(surface: Surface) -> dict[str, ir.Formula | str]:
    """Return each formula that is bound, or why it is not."""
    found: dict[str, ir.Formula | str] = {}
    for each in surface.api.declarations:
        if isinstance(each, ir.Skipped) and isinstance(each.formula, ir.Formula):
            # Imported late, so that a diff of two records starts sooner.
            from ..emit.lowering.formulas import formula_refusal

            found[each.name] = formula_refusal(surface, each.formula) or each.formula
        elif isinstance(each, ir.Skipped) and each.formula:
            found[each.name] = each.formula
    return found


def _count(bound: object) -> int | None:
    """Return how many arguments something takes, or None if it is not called."""
    if isinstance(bound, ir.Function):
        return len(bound.type.parameters)
    if isinstance(bound, ir.Formula) and bound.parameters is not None:
        return len(bound.parameters)
    return None


def _heading(name: str, formula: ir.Formula) -> str:
    return name if formula.parameters is None else f"{name}({', '.join(formula.parameters)})"


def _spellings(surface: Surface, renamed: Mapping[str, str]) -> Spellings:
    """Spell a number by its size and sign, and a record by its new name."""
    numbers = surface.index.numbers
    return Spellings(
        surface.index, lambda leaf: str(numbers.get(leaf.name) or renamed.get(leaf.name, leaf.name))
    )


def _nodes(formula: ir.Formula, spell: Spellings) -> list[object]:
    """Flatten a tree. As text, a NaN equals itself, and -0.0 differs from 0.0."""
    return [
        (
            node.operator,
            node.type and spell(node.type),
            [None if isinstance(each, ir.Expression) else repr(each) for each in node.operands],
        )
        for node, _ in ir.nodes_of(formula.value)
    ]
