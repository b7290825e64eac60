"""Tells whether a call of a raw function is evidently written for the new release."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from dataclasses import dataclass

from ...model import ir
from ...model.type_index import Spellings
from ...presets.contract import RESULT
from ...surface.javacpp import parameter_names
from ...surface.surface import Surface
from ..types import parameters_differ
from .meaning import NONE, UNKNOWN, Call, Meaning, Site
from .own import Defined


@dataclass
class Instance(Meaning):
    """An instance of a record's class."""

    is_followed = True
    name: str

    def attribute(self, name: str, site: Site) -> Meaning:
        return UNKNOWN


def _takes(signature: ir.Signature, count: int) -> bool:
    fixed = len(signature.parameters)
    return count >= fixed if signature.variadic else count == fixed


def _word(node: ast.expr) -> str:
    """Return the name that an argument is written with."""
    return getattr(node, "attr", None) or getattr(node, "id", "")


class Calls:
    def __init__(self, old: Surface, new: Surface) -> None:
        self._old, self._new = old, new
        self._before, self._after = (Spellings(e.index, lambda leaf: leaf.name) for e in (old, new))

    def fits(self, old: ir.Signature, new: ir.Signature, call: Call, only: Sequence[str]) -> bool:
        """`only` has the parameters that a finding concerns, if it names any."""
        count = len(call.positional)
        if call.is_open or not _takes(new, count):
            return False
        if not _takes(old, count):
            return True
        if parameters_differ(old, new):
            places = zip(old.parameters, new.parameters, call.nodes, strict=False)
            return all(was == now or _word(node) == now.name for was, now, node in places)
        fitting = {}
        if RESULT in only or self._before(old.result) != self._after(new.result):
            fitting[RESULT] = call.is_discarded
        for place, label in enumerate(parameter_names(old)):
            was = self._old.index.decay(old.parameters[place].type)
            now = self._new.index.decay(new.parameters[place].type)
            if label in only or self._before(was) != self._after(now):
                declared = new.parameters[place].type
                fitting[label] = self._suits(
                    was, declared, call.positional[place], call.nodes[place]
                )
        return bool(fitting) and all(fitting.get(each) for each in only or fitting)

    def _suits(self, old: ir.Type, new: ir.Type, argument: Meaning, node: ast.expr) -> bool:
        """Whether an argument is evidently one that the new parameter takes."""
        index = self._new.index
        stated, new = index.resolve(new), index.resolve(index.decay(new))
        to = index.resolve(new.to) if isinstance(new, ir.Pointer) else None
        if isinstance(argument, Instance):
            record = index.declaration(to or new)
            is_that = record and self._new.names.of.get(record.name) == argument.name
            return bool(is_that) and not isinstance(stated, ir.Array)
        if isinstance(argument, Defined):
            old = self._old.index.resolve(old)
            was = self._old.index.resolve(old.to) if isinstance(old, ir.Pointer) else None
            took = isinstance(was, ir.Signature) and argument.takes(len(was.parameters))
            return isinstance(to, ir.Signature) and argument.takes(len(to.parameters)) and not took
        if isinstance(stated, ir.Array) and stated.length:
            return _length(node) >= stated.length
        if to is None:
            number = index.numbers.get(index.primitive(new))
            kinds = (int, float) if number and number.family == "float" else int
            return number is not None and isinstance(_literal(node), kinds)
        if isinstance(_literal(node), str | bytes):
            return index.primitive(to) == "char" and index.is_const(to)
        is_buffer = isinstance(node, ast.Call) and _word(node.func) == "bytearray"
        return argument is NONE or (is_buffer and index.primitive(to).endswith("char"))


def _literal(node: ast.expr) -> object:
    node = node.operand if isinstance(node, ast.UnaryOp) else node
    return node.value if isinstance(node, ast.Constant) else None


def _length(node: ast.expr) -> int:
    """Return how many elements an argument evidently has, or 0."""
    if isinstance(node, ast.List | ast.Tuple):
        return len(node.elts)
    is_made = isinstance(node, ast.Call) and _word(node.func) in ("array", "bytearray", "bytes")
    if isinstance(node, ast.Call) and is_made and len(node.args) == 1:
        return count if isinstance(count := _literal(node.args[0]), int) else _length(node.args[0])
    return len(text) if isinstance(text := _literal(node), bytes) else 0
