"""Lowers a formula to a function, or to a constant that is made when it is first used."""

from __future__ import annotations

from ...model import ir
from ...surface.identifiers import Namespace, identifier
from ...surface.surface import Surface
from . import view
from .context import Context
from .python_text import call, docstring, literal


def formula_refusal(surface: Surface, formula: ir.Formula) -> str | None:
    for node, _ in ir.nodes_of(formula.value):
        if node.operator == "call":
            callee = surface.index.declared[str(node.operands[0])]
            if isinstance(callee, ir.Function) and surface.refusal(callee):
                return f"it calls {callee.name}, which is skipped"
        elif node.operator == "object" and node.type and (why := surface.value_refusal(node.type)):
            return why
    return None


def lower_formula(context: Context, declaration: ir.Skipped, formula: ir.Formula) -> view.Item:
    name, ffi = context.names.of[declaration.name], context.code.ffi
    space = Namespace(context.helpers)
    parameters = [space.claim(identifier(each)) for each in formula.parameters or ()]
    parts = _Spelling(context, name, parameters).parts(formula.value)
    if formula.parameters is None:
        assert formula.value.type
        made = f"lambda: {ffi}.constant({call('', parts, 40)})"
        statement = f"{context.helpers.package}.constant({literal(name)}, {made})"
        return view.Variable(
            name, statement, f"{name}: {context.hints.read(formula.value.type, name)}"
        )
    anything = f"{context.stub.hints}.Anything"
    hinted = "".join(f"{each}: {anything}, " for each in parameters) + "/" * bool(parameters)
    return view.Formula(
        name,
        ", ".join([*parameters, "/"] if parameters else []),
        docstring(f"The {declaration.what} of {declaration.header}, with C's arithmetic."),
        f"return {ffi}.evaluate({call('', parts, 26)})",
        f"def {name}({hinted}) -> {anything}: ...",
    )


class _Spelling:
    """Spells expressions as the tuples that the runtime evaluates."""

    def __init__(self, context: Context, site: str, parameters: list[str]) -> None:
        self._context, self._site, self._parameters = context, site, parameters

    def _text(self, operand: ir.Operand) -> str:
        is_node = isinstance(operand, ir.Expression)
        return f"({', '.join(self.parts(operand))})" if is_node else literal(operand)  # type: ignore[arg-type]

    def _type(self, type_: ir.Type | None, bits: ir.Operand = 0) -> str:
        number = isinstance(type_, ir.Primitive) and self._context.index.numbers.get(type_.name)
        if not number:
            return '"void"'
        family = {"signed": "int", "unsigned": "uint"}.get(number.family, number.family)
        return literal(family if family == "bool" else f"{family}{bits or number.size * 8}")

    def parts(self, node: ir.Expression) -> list[str]:
        context, operands, type_ = self._context, node.operands, self._type(node.type)
        first = operands[0] if operands else None
        if node.operator == "pointer" and isinstance(first, ir.Expression):
            return self.parts(first)
        if node.operator in ("number", "string", "null"):
            value = first.encode("utf-8", "surrogateescape") if isinstance(first, str) else first
            return ['"value"', type_, literal(value)]
        if node.operator == "parameter" and isinstance(first, int):
            kind = ['"argument"'] if type_ == '"void"' else ['"parameter"', type_]
            return [*kind, self._parameters[first]]
        if node.operator == "cast":
            return ['"cast"', self._type(node.type, *operands[1:]), self._text(operands[0])]
        if node.operator == "call":
            function = f"{context.helpers.package}.resolve({literal(context.names.of[str(first)])})"
            return ['"call"', type_, function, *map(self._text, operands[1:])]
        if node.operator == "object" and node.type:
            members = [self._member(node.type, e) for e in operands if isinstance(e, ir.Expression)]
            return ['"object"', context.ctypes(node.type, self._site), *members]
        return [literal(node.operator), *map(self._text, operands)]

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
