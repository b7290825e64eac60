"""Finds a formula for the macros, inline functions and tables that have no symbol.

clang expands the macros along with the constants. Only inline functions need a further parse.
"""

from __future__ import annotations

import functools
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ...model import ir, validation
from ...model.targets import Target
from ...model.type_index import TypeIndex, qualified
from ..collector import INLINE, NO_VALUE
from ..expressions.initializers import Initializer
from ..expressions.literals import UntranslatableError, number
from ..expressions.operations import NO_NUMBER
from ..expressions.parser import REST, Parser
from ..macros import Expansions
from ..tokens import literal_bytes, tokenize
from . import native
from .constants import MacroTable
from .native import Cursor, TypeKind
from .types import primitive_name
from .unit import MAIN, Unit

_QUOTING = """\
#define _bindgen_quote(...) #__VA_ARGS__
#define _bindgen_expand(...) _bindgen_quote(__VA_ARGS__)
"""
_PROBE = "#ifdef {name}\nconst char *_bindgen_text_{name} = _bindgen_expand({use});\n#endif\n"


class Probes:
    """C that has clang expand each macro which takes arguments or has braces, if that is safe."""

    def __init__(self, macros: MacroTable, c23: bool) -> None:
        self.macros, self.objections = macros, dict[str, str | None]()
        self.by_standard = {c23: _QUOTING}
        """The text to parse, by whether it needs C23."""
        expansions = Expansions(macros.find)
        for name in macros.places:
            macro = macros.find(name)
            if not macro or not (macro.function_like or expansions.has_braces(name)):
                continue
            self.objections[name] = expansions.objection(name)
            if not self.objections[name]:
                arguments = ", ".join(_placeholders(macro.parameters))
                use = f"{name}({arguments})" if macro.function_like else name
                # C17 reads a digit separator as a quote, which would derail the probes after it.
                needs_c23 = c23 or macros.separates_digits(name)
                probe = _PROBE.format(name=name, use=use)
                self.by_standard[needs_c23] = self.by_standard.get(needs_c23, _QUOTING) + probe


def with_formulas(api: ir.Api, target: Target, probes: Probes, probed: Unit) -> ir.Api:
    """Add the formulas. `probed` is a parse that has the probes for its own C standard already."""
    outcomes: dict[str, ir.Formula | str] = {}
    wanted: list[ir.Skipped] = []
    for each in api.declarations:
        if not isinstance(each, ir.Skipped):
            continue
        is_macro = each.what in ("macro", "function macro") and each.name in probes.objections
        if is_macro and (objection := probes.objections[each.name]):
            outcomes[each.name] = objection
        elif is_macro or each.reason in (INLINE, NO_VALUE):
            wanted.append(each)
    if wanted:
        needs_bodies = any(each.reason == INLINE for each in wanted)
        # After a fatal error, clang reports no other.
        serves = not (needs_bodies or any(each.is_fatal for each in probed.complaints))
        units = [
            probed
            if serves and c23 == probed.c23
            else Unit(probed.request, target, text, c23, with_bodies=True)
            for c23, text in probes.by_standard.items()
        ]
        translator = _Translator(api, units, probes.macros)
        # A macro may use what is declared after it.
        for each in sorted(wanted, key=lambda each: "macro" in each.what):
            outcomes[each.name] = translator.translate(each)
    declarations = (
        replace(each, formula=outcomes[each.name])
        if isinstance(each, ir.Skipped) and each.name in outcomes
        else each
        for each in api.declarations
    )
    return replace(api, declarations=tuple(declarations))


def _placeholders(parameters: tuple[str, ...]) -> list[str]:
    return [REST if e == "..." else f"_bindgen_{place}_" for place, e in enumerate(parameters)]


def _error_lines(unit: Unit) -> set[tuple[str, int]]:
    return {(each.path, each.line) for each in unit.complaints if each.is_error}


def _expansions(unit: Unit) -> Iterator[tuple[str, str | None]]:
    """Yield each probed macro with its expansion as a literal, or None if clang refuses it."""
    errors = _error_lines(unit)
    for cursor in unit.cursors:
        is_variable = cursor.kind == native.VARIABLE
        if is_variable and (name := native.spelling(cursor)).startswith("_bindgen_text_"):
            is_valid = (MAIN, unit.place(cursor)[1]) not in errors
            text = tokenize(native.printed(cursor))[-1] if is_valid else None
            yield name.removeprefix("_bindgen_text_"), text


class _Translator:
    """The first unit has the declarations; any other only expands macros."""

    def __init__(self, api: ir.Api, units: Sequence[Unit], macros: MacroTable) -> None:
        unit = self._unit = units[0]
        self._macros = macros
        self._index = TypeIndex(api.target, api.declarations)
        self._errors = _error_lines(unit)
        self._expansions = {name: text for each in units for name, text in _expansions(each)}
        self._formulas: dict[str, ir.Formula] = {}
        self._cursors: dict[str, Cursor] = {}
        for cursor in unit.cursors:
            kind = cursor.kind
            if kind == native.ENUM:
                self._cursors |= {native.spelling(each): each for each in native.children(cursor)}
            elif kind in (native.FUNCTION, native.VARIABLE, native.TYPEDEF):
                self._cursors[native.spelling(cursor)] = native.definition(cursor) or cursor
        self._parser = functools.partial(Parser, index=self._index, names=self)

    def translate(self, skipped: ir.Skipped) -> ir.Formula | str:
        """Return the formula, or why there is none."""
        read = {INLINE: self._function, NO_VALUE: self._table}.get(skipped.reason, self._macro)
        try:
            formula = read(skipped.name)
            validation.check_formula(formula, self._index.declared, self._index.numbers)
        except (UntranslatableError, ValueError) as error:
            return str(error)
        except RecursionError:
            return validation.EXPRESSION_TOO_DEEP
        return self._formulas.setdefault(skipped.name, formula)

    def _macro(self, name: str) -> ir.Formula:
        macro = self._macros.find(name)
        if not macro or name not in self._expansions:
            raise UntranslatableError("it is undefined again")
        if (expansion := self._expansions[name]) is None:
            raise UntranslatableError("its expansion is not valid C")
        text = literal_bytes(expansion)
        tokens = tokenize(text.decode("utf-8", "surrogateescape"))
        parser = self._parser(tokens, parameters=dict.fromkeys(_placeholders(macro.parameters)))
        value = parser.expression()
        parser.expect("")
        return ir.Formula(macro.parameters if macro.function_like else None, value)

    def _function(self, name: str) -> ir.Formula:
        signature, cursor = self._signature(name), self._cursors[name]
        tokens = tokenize(native.printed(cursor))
        body = tokens[tokens.index("{") + 1 :] if "{" in tokens else []
        if any(self._unit.spans(cursor, *place) for place in self._errors):
            raise UntranslatableError("clang finds an error in it")
        if body[:1] != ["return"] or body.count(";") != 1 or signature.variadic:
            raise UntranslatableError("it does more than return an expression")
        parameters = {
            each.name or f"argument{position}": each.type
            for position, each in enumerate(signature.parameters)
        }
        parser = self._parser(body[1:], parameters=parameters)
        value = parser.returned(parser.expression(), signature.result)
        parser.expect(";")
        return ir.Formula(tuple(parameters), value)

    def _table(self, name: str) -> ir.Formula:
        cursor = self._cursors[name]
        type_, tokens = native.canonical(native.type_of(cursor)), tokenize(native.printed(cursor))
        is_const = native.is_const(type_)
        while type_.kind == TypeKind.ARRAY:
            type_ = native.element(type_)
            is_const |= native.is_const(type_) or native.is_const(native.pointee(type_))
        if not is_const or "=" not in tokens:
            raise UntranslatableError("it is not const, or has no initializer")
        parser = self._parser(tokens[tokens.index("=") + 1 :], parameters={})
        declared = self._type(native.type_of(cursor), name)
        if parser.peek() == "{":
            return ir.Formula(None, Initializer(parser, declared).read())
        value = parser.expression()
        parser.expect("")
        if value.operator == "global" and str(value.operands[0]) in self._formulas:
            value = self._formulas[str(value.operands[0])].value
        record = self._index.declaration(declared)
        if not record or not value.type or self._index.declaration(value.type) is not record:
            raise UntranslatableError("it is no record or array")
        return ir.Formula(None, value)

    def _type(self, type_: native.Type, variable: str = "") -> ir.Type:
        """Convert a type without declaring anything, so that a formula adds no declaration."""
        canonical, declared = native.canonical(type_), self._index.declared
        if name := primitive_name(canonical):
            return ir.Primitive(name)
        if type_.kind in (TypeKind.TYPEDEF, TypeKind.ELABORATED):
            name = native.type_spelling(native.type_of(native.declaration_of(type_)))
            is_typedef = isinstance(declared.get(name), ir.Typedef)
            if is_typedef and isinstance(
                self._index.resolve(ir.Named(name)), ir.Pointer | ir.Signature
            ):
                return ir.Named(name)  # the class of a callback or unnamed record hangs on it
        if type_.kind not in (TypeKind.POINTER, TypeKind.ARRAY):
            type_ = canonical
        if type_.kind == TypeKind.POINTER:
            if f"{variable}.type" in declared:
                return ir.Named(f"{variable}.type")
            try:
                target = self._type(native.pointee(type_))
            except UntranslatableError:
                target = NO_NUMBER
            return ir.Pointer(qualified(target, native.is_const(native.pointee(canonical))))
        if type_.kind == TypeKind.ARRAY:
            element = self._type(native.element(type_), variable)
            return ir.Array(element, native.length(type_))
        if type_.kind == TypeKind.RECORD:
            record = native.declaration_of(type_)
            keyword = "union" if record.kind == native.UNION else "struct"
            name = (
                f"{keyword} {variable}.type"
                if native.is_anonymous(record)
                else native.type_spelling(native.type_of(record))
            )
            if name in declared:
                return ir.Named(name)
        raise UntranslatableError("it uses a type that is not bound")

    def _signature(self, name: str) -> ir.Signature:
        cursor = self._cursors[name]
        parameters = tuple(
            ir.Parameter(native.spelling(each), self._parameter_type(native.type_of(each)))
            for each in native.parameters(cursor)
        )
        variadic = native.type_spelling(native.type_of(cursor)).endswith("...)")
        return ir.Signature(self._type(native.declared_result(cursor)), parameters, variadic)

    def _parameter_type(self, type_: native.Type) -> ir.Type:
        if type_.kind not in (TypeKind.ARRAY, TypeKind.INCOMPLETE_ARRAY):
            return self._index.decay(self._type(type_))
        element = native.element(type_)
        return ir.Pointer(qualified(self._type(element), native.is_const(element)))

    def _find(self, name: str, kind: int) -> Cursor | None:
        cursor = self._cursors.get(name)
        return cursor if cursor is not None and cursor.kind == kind else None

    def typedef(self, name: str) -> ir.Type | None:
        cursor = self._find(name, native.TYPEDEF)
        return None if cursor is None else self._type(native.type_of(cursor))

    def constant(self, name: str) -> ir.Expression | None:
        if (formula := self._formulas.get(name)) and formula.parameters is None:
            return ir.Expression("global", (name,), formula.value.type)
        value: float | None = None
        if (cursor := self._find(name, native.ENUMERATOR)) is not None:
            value = native.enumerator_value(cursor)
        elif (cursor := self._find(name, native.VARIABLE)) is not None:
            if isinstance(getattr(self._index.declared.get(name), "value", None), bytes):
                return ir.Expression("global", (name,), self._type(native.type_of(cursor)))
            is_const = native.is_const(native.canonical(native.type_of(cursor)))
            value = native.evaluate(cursor) if is_const else None
        if cursor is None or value is None:
            return None
        type_name = primitive_name(native.canonical(native.type_of(cursor)))
        return number(value, type_name) if type_name else None

    def function(self, name: str) -> ir.Signature | None:
        if isinstance(declared := self._index.declared.get(name), ir.Function):
            return declared.type
        is_inline = name in self._formulas and getattr(declared, "reason", "") == INLINE
        return self._signature(name) if is_inline else None
