"""Lowers a formula to a function, or to a constant that is made when it is first used."""

from __future__ import annotations

import functools
from typing import NamedTuple

from ...model import ir
from ...surface.identifiers import Namespace, identifier
from ...surface.surface import Surface
from . import view
from .context import Context
from .python_text import call, docstring, literal

_TYPED = {"number", "string", "null", "parameter", "cast", "pointer", "swap"}
_TYPED |= {"call", "apply", "global", "object", "copy"}


def formula_refusal(surface: Surface, formula: ir.Formula) -> str | None:
    for node, _ in ir.nodes_of(formula.value):
        if node.operator in ("call", "global"):
            used = surface.index.declared[str(node.operands[0])]
            is_formula = isinstance(getattr(used, "formula", None), ir.Formula)
            if not is_formula and surface.refusal(used):
                verb = "calls" if node.operator == "call" else "uses"
                return f"it {verb} {used.name}, which is skipped"
        elif node.operator == "field":
            fields = _fields_named(surface, str(node.operands[1]))
            if len(fields.names) != 1:
                return f"it reads {node.operands[1]}, which has no one name in Python"
            if fields.are_skipped:
                return f"it reads {node.operands[1]}, which is skipped"
        elif node.operator == "object" and node.type and (why := surface.value_refusal(node.type)):
            return why
    return None


class _Fields(NamedTuple):
    """All that records have under one name in C."""

    names: set[str]
    """Python's."""
    types: set[tuple[ir.Type, int | None]]
    """Each with its width, for a bit-field."""
    are_skipped: bool


@functools.lru_cache(maxsize=1024)  # many records and macros may share a field's name
def _fields_named(surface: Surface, name: str) -> _Fields:
    found = surface.index.members_named(name, None)
    return _Fields(
        {surface.names.fields(record)[name] for record, _ in found},
        {(surface.index.resolve(each.field.type), each.field.bits) for _, each in found},
        all(surface.value_refusal(each.field.type) for _, each in found),
    )


def _holds_functions(surface: Surface, table: ir.Formula) -> bool:
    """Whether a table, or one that it points to, has a function's address."""
    seen, waiting = set[str](), [table]
    while waiting:
        nodes = ir.nodes_of(waiting.pop().value)
        names = {str(node.operands[0]) for node, _ in nodes if node.operator == "global"} - seen
        seen |= names
        inner = (getattr(surface.index.declared[name], "formula", None) for name in names)
        waiting += [each for each in inner if isinstance(each, ir.Formula)]
    return any(isinstance(surface.index.declared[name], ir.Function) for name in seen)


def lower_formula(context: Context, declaration: ir.Skipped, formula: ir.Formula) -> view.Item:
    name, ffi = context.names.of[declaration.name], context.code.ffi
    space = Namespace(context.helpers)
    parameters = [space.claim(identifier(e)) for e in formula.parameters or () if e != "..."]
    rest = [f"*{space.claim('rest')}"] if "..." in (formula.parameters or ()) else []
    parts = _Spelling(context, name, parameters + rest).parts(formula.value)
    if formula.parameters is None:
        assert formula.value.type
        made = f"lambda: {ffi}.constant({call('', parts, 40)})"
        made += ", linked=True" if _holds_functions(context.surface, formula) else ""
        statement = f"{context.helpers.package}.constant({literal(name)}, {made})"
        return view.Variable(
            name, statement, f"{name}: {context.hints.read(formula.value.type, name)}"
        )
    anything = f"{context.stub.hints}.Anything"
    slash = ["/"] if parameters else []
    hinted = ", ".join(e if e == "/" else f"{e}: {anything}" for e in parameters + slash + rest)
    return view.Formula(
        name,
        ", ".join(parameters + slash + rest),
        docstring(f"The {declaration.what} of {declaration.header}, with C's arithmetic."),
        f"return {ffi}.macro({call('', parts, 26)})",
        f"def {name}({hinted}) -> {anything}: ...",
    )


class _Spelling:
    """Spells expressions as the tuples that the runtime evaluates."""

    def __init__(self, context: Context, site: str, parameters: list[str]) -> None:
        self._context, self._site, self._parameters = context, site, parameters

    def _text(self, operand: ir.Operand) -> str:
        if isinstance(operand, ir.Expression) and operand.operator == "rest":
            return f'*[("argument", each) for each in {self._parameters[-1][1:]}]'
        is_node = isinstance(operand, ir.Expression)
        return f"({', '.join(self.parts(operand))})" if is_node else literal(operand)  # type: ignore[arg-type]

    def _type(self, type_: ir.Type | None, bits: ir.Operand = 0) -> str:
        number = isinstance(type_, ir.Primitive) and self._context.index.numbers.get(type_.name)
        if not number:
            is_bound = type_ and not self._context.surface.value_refusal(type_)
            return self._context.ctypes(type_, self._site) if type_ and is_bound else '"void"'
        family = {"signed": "int", "unsigned": "uint"}.get(number.family, number.family)
        return literal(family if family == "bool" else f"{family}{bits or number.size * 8}")

    def parts(self, node: ir.Expression) -> list[str]:
        context, operands = self._context, node.operands
        if node.operator == "field":
            return ['"field"', self._text(operands[0]), *self._field(node)]
        if node.operator not in _TYPED:
            return [literal(node.operator), *map(self._text, operands)]
        type_ = self._type(node.type)
        first = operands[0] if operands else None
        if node.operator == "pointer" and isinstance(first, ir.Expression) and type_ == '"void"':
            return self.parts(first)
        if node.operator in ("number", "string", "null"):
            value = first.encode("utf-8", "surrogateescape") if isinstance(first, str) else first
            return ['"value"', type_, literal(value)]
        if node.operator == "parameter" and isinstance(first, int):
            if node.type == ir.Primitive("char"):  # which takes a byte of either sign
                type_ = context.ctypes(node.type, self._site)
            kind = ['"argument"'] if type_ == '"void"' else ['"parameter"', type_]
            return [*kind, self._parameters[first]]
        if node.operator == "cast":
            return ['"cast"', self._type(node.type, *operands[1:]), self._text(operands[0])]
        if node.operator in ("call", "global"):
            found = f"{context.helpers.package}.resolve({literal(context.names.of[str(first)])})"
            used = context.index.declared[str(first)]
            if node.operator == "global" and isinstance(used, ir.Function):
                found = f"{context.helpers.package}.address({literal(used.symbol or used.name)})"
            function = found if node.operator == "call" else f"lambda: {found}"
            return ['"call"', type_, function, *map(self._text, operands[1:])]
        if node.operator == "object" and node.type:
            members = [self._member(node.type, e) for e in operands if isinstance(e, ir.Expression)]
            return ['"object"', context.ctypes(node.type, self._site), *members]
        return [literal(node.operator), type_, *map(self._text, operands)]

    def _field(self, node: ir.Expression) -> list[str]:
        """Spell a field's name. Add its type if all fields of that name have one number type.

        The runtime needs the type when the record is None, in a branch that is not taken.
        """
        surface = self._context.surface
        fields = _fields_named(surface, str(node.operands[1]))
        (name,), (type_, bits) = fields.names, next(iter(fields.types))
        is_enum = isinstance(surface.index.declaration(type_), ir.Enum)
        is_number = isinstance(type_, ir.Primitive) or is_enum
        if len(fields.types) > 1 or not is_number or surface.value_refusal(type_):
            return [literal(name)]
        return [literal(name), self._context.ctypes(type_, self._site), literal(bits)]

    def _member(self, type_: ir.Type, member: ir.Expression) -> str:
        index, steps = self._context.index, list[ir.Operand]()
        for step in member.operands[:-1]:
            type_, record = index.resolve(type_), index.declaration(type_)
            if isinstance(type_, ir.Array):
                type_ = type_.of
            elif isinstance(record, ir.Record):
                fields = {each.field.name: each.field for each in index.members(record)}
                if str(step) in fields:
                    type_ = fields[str(step)].type
                    step = self._context.names.fields(record)[str(step)]
            steps.append(step)
        return f"({', '.join(map(self._text, [*steps, member.operands[-1]]))})"
