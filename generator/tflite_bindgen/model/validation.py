"""The limits on input, and the checks that an IR passes before anything else reads it."""

from __future__ import annotations

import graphlib
import re
from collections.abc import Container, Iterator, Mapping

from ..support.errors import BindgenError
from . import ir
from .targets import TARGETS

MAX_FILE_BYTES = 32 * 2**20
MAX_NESTING = 128
MAX_MACRO_TOKENS = 100_000
MAX_PARSE_SECONDS = 30
MAX_PARSE_BYTES = 4 * 2**30
TOO_DEEP = f"types nest more than {MAX_NESTING} levels deep, which is the limit"
EXPRESSION_TOO_DEEP = f"it nests more than {MAX_NESTING} levels deep, which is the limit"
_OPERAND_LETTERS = {ir.Expression: "e", int: "i", float: "f", str: "s"}
# For each operator, a pattern that the letters of its operands must match.
_OPERANDS = {
    "number": "[if]",
    "string": "s",
    "null": "",
    "parameter": "i",  # a parameter, by position
    "cast": "ei?",  # the number is the width of a bit-field
    "rest": "",  # a macro's `...`, as the last argument of a call
    "global": "s",  # a variable, table or function
    "pointer": "e",  # a cast to a pointer
    "field": "es",  # both `.` and `->`
    "[]": "ee",
    "address": "e",
    "apply": "e+",  # a call through a pointer
    "sizeof": "e",  # of a value whose type depends on a macro's arguments
    "swap": "e",  # reverses the order of bytes
    "copy": "e",  # a record that is returned by value
    "call": "se*",
    "object": "e*",  # a record or array, and its members
    "member": "[si]+e",  # the fields and indices that lead to it, and its value
    "?:": "eee",
    **dict.fromkeys("+-", "ee?"),
    **dict.fromkeys("~!", "e"),
    **dict.fromkeys([*"*/%&|^<>", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||"], "ee"),
}
_TYPES = (ir.Record, ir.Enum, ir.Typedef, ir.Skipped)


def check_all(recording: ir.Recording) -> None:
    checked: list[ir.Api] = []
    for api in recording.values():
        if not any(ir.differ_only_in_numbers(each, api) for each in checked):
            check(api)
            checked.append(api)


def check(api: ir.Api) -> None:
    """Refuse unknown names, types that contain themselves, and nesting past the limit."""
    declared = {declaration.name: declaration for declaration in api.declarations}
    if len(declared) != len(api.declarations):
        raise BindgenError("a name is declared twice")
    primitives = {*TARGETS[api.target].numbers, "void", "va_list"}
    inner: dict[str, list[tuple[str, int]]] = {}
    for declaration in api.declarations:
        try:
            inner[declaration.name] = list(_nested(declaration, declared, primitives))
        except ValueError as error:
            raise _refused(declaration, error) from None
    depths = {"": 0}
    types = [name for name, each in declared.items() if type(each) in _TYPES]
    graph = {name: [each for each, _ in inner[name] if each] for name in types}
    try:
        others = [name for name in declared if name not in graph]
        for name in [*graphlib.TopologicalSorter(graph).static_order(), *others]:
            depths[name] = max([depths[each] + depth for each, depth in inner[name]])
            if depths[name] > MAX_NESTING:
                raise _refused(declared[name], TOO_DEEP)
    except graphlib.CycleError as error:
        raise BindgenError(f"{error.args[1][0]} contains itself") from None


def _refused(declaration: ir.Declaration, cause: object) -> BindgenError:
    return BindgenError(f"{place(declaration)}: {declaration.name}: {cause}", declaration.header)


def check_formula(
    formula: ir.Formula, declared: Mapping[str, ir.Declaration], numbers: Container[str]
) -> None:
    """Raise a ValueError unless a formula is well formed, and within the limits."""
    if formula.parameters is None and formula.value.operator != "object":
        raise ValueError("it is no record or array")
    passed_on = 0
    for count, (node, depth) in enumerate(ir.nodes_of(formula.value)):
        letters = "".join(_OPERAND_LETTERS.get(type(each), "?") for each in node.operands)
        if depth > MAX_NESTING:
            raise ValueError(EXPRESSION_TOO_DEEP)
        if count > MAX_MACRO_TOKENS:
            raise ValueError(f"it has more than the limit of {MAX_MACRO_TOKENS} parts")
        if not re.fullmatch(_OPERANDS.get(node.operator, "unknown"), letters):
            raise ValueError(f"it has a malformed {node.operator}")
        positions = range(len(formula.parameters or ()))
        if node.operator == "parameter" and node.operands[0] not in positions:
            raise ValueError("it uses an unknown parameter")
        if node.operator == "apply" and formula.parameters is None:
            raise ValueError("it calls a function")
        if node.operator == "call":
            if formula.parameters is None or node.operands[0] not in declared:
                raise ValueError(f"it calls {node.operands[0]}")
            is_rest = getattr(node.operands[-1], "operator", "") == "rest"
            passed_on += is_rest and "..." in formula.parameters
        passed_on -= node.operator == "rest"
        if passed_on < 0:
            raise ValueError("it does more with its `...` than pass it on")
        if node.operator == "global":
            found = declared.get(str(node.operands[0]))
            if not found or (formula.parameters is None and isinstance(found, ir.Variable)):
                raise ValueError(f"it uses {node.operands[0]}")
        type_ = node.type
        while isinstance(type_, ir.Array | ir.Pointer):
            type_ = ir.inner_types(type_)[0]
        name = getattr(type_, "name", "")
        is_known = name in (declared if isinstance(type_, ir.Named) else numbers) or name == "void"
        if not is_known and (type_ or node.operator in ("object", "copy")):
            raise ValueError("it uses a type that is not bound")


def place(declaration: ir.Declaration) -> str:
    return f"{declaration.header}:{declaration.line}" if declaration.line else declaration.header


def _nested(
    declaration: ir.Declaration, declared: dict[str, ir.Declaration], primitives: set[str]
) -> Iterator[tuple[str, int]]:
    """Yield each type that must be expanded to understand a declaration, and at what depth.

    The last has the name "", and the depth of the declaration's own nesting.
    """
    if isinstance(declaration, ir.Enum) and declaration.base not in primitives:
        raise ValueError(f"unknown type {declaration.base}")
    if isinstance(declaration, ir.Alias) and declaration.target not in declared:
        raise ValueError(f"unknown name {declaration.target}")
    if isinstance(declaration, ir.Skipped) and isinstance(declaration.formula, ir.Formula):
        check_formula(declaration.formula, declared, primitives)
    deepest = 0
    waiting = [(ir.types_of(declaration), 1, isinstance(declaration, ir.Record))]
    for types, start, are_held in waiting:
        for type_ in types:
            depth, by_value = start, are_held
            while type(type_) is ir.Pointer:
                type_, depth, by_value = type_.to, depth + 1, False
            deepest = max(deepest, depth)
            if type(type_) is ir.Primitive:
                if type_.name not in primitives:
                    raise ValueError(f"unknown type {type_.name}")
            elif type(type_) is ir.Named:
                found = declared.get(type_.name)
                if type(found) not in _TYPES:
                    raise ValueError(f"unknown type {type_.name}")
                if by_value or type(found) is ir.Typedef:
                    yield type_.name, depth
                if by_value and type(found) is ir.Typedef:
                    yield _record_behind(found, declared) or "", depth
            else:
                by_value = by_value and type(type_) is ir.Array
                waiting.append((ir.inner_types(type_), depth + 1, by_value))
    yield "", deepest


def _record_behind(typedef: ir.Typedef, declared: dict[str, ir.Declaration]) -> str | None:
    type_ = typedef.type
    for _ in range(MAX_NESTING):
        if isinstance(type_, ir.Array):
            type_ = type_.of
        elif isinstance(type_, ir.Named) and type_.name in declared:
            found = declared[type_.name]
            if not isinstance(found, ir.Typedef):
                return found.name
            type_ = found.type
        else:
            break
    return None
