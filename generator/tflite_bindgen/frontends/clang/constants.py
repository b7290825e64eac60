"""Has clang evaluate constants: each macro initializes a variable in a second parse."""

from __future__ import annotations

import functools
import math
import re
from pathlib import Path

from ...model.request import Request
from ...model.targets import Target
from ..collector import Value, number_value, text_value
from ..macros import NOT_A_CONSTANT, UNDEFINED_BEHAVIOUR, Macro
from ..scope import Scope
from ..tokens import string_value, tokenize
from . import native
from .native import Cursor, TypeKind
from .types import primitive_name
from .unit import MAIN, Unit

_PROBE = """\
#ifdef {name}
extern int _bindgen_defined_{index};
static const __auto_type _bindgen_value_{index} = {name};
static const __UINTPTR_TYPE__ _bindgen_address_{index} = (__UINTPTR_TYPE__)({name});
#endif
"""
_PROBE_LINES, _VALUE_LINE = _PROBE.count("\n"), 2
# glibc adds gcc's literal suffixes with these macros, as in M_PIf32. Each gets one that clang has.
_FLOATS = {"__f32": "##f", "__f64": "", "__f32x": "", "__f64x": "##L"}
_SUFFIXES = "".join(
    f'#pragma push_macro("{name}")\n'
    f"#ifdef {name}\n#undef {name}\n#define {name}(x) x{suffix}\n#endif\n"
    for name, suffix in _FLOATS.items()
)
_RESTORED = "".join(f'#pragma pop_macro("{name}")\n' for name in _FLOATS)
_UNDEFINED = ("-Wshift-count-overflow", "-Wshift-count-negative", "-Winteger-overflow")
_SEPARATED_DIGITS = re.compile(r"\.?\d.*'")
_C23_TOKEN = re.compile(rf"{_SEPARATED_DIGITS.pattern}|u8'|(true|false|bool|nullptr|alignof)$")
_WRAPPERS = (native.IMPLICIT_CAST, native.PARENTHESES, native.CAST)


class MacroTable:
    """The last definition of each macro, and the places of those in bound headers."""

    def __init__(self, unit: Unit, definitions: list[Cursor], scope: Scope) -> None:
        self._unit = unit
        self._cursors = {native.spelling(cursor): cursor for cursor in definitions}
        places = {name: unit.place(cursor) for name, cursor in self._cursors.items()}
        self.places = {name: place for name, place in places.items() if place[0] in scope.own}
        self._read = functools.cache(lambda path: Path(path).read_bytes())
        self.find = functools.cache(self._find)
        self._matches: dict[tuple[str, re.Pattern[str]], bool] = {}

    def separates_digits(self, name: str) -> bool:
        return self._expands_to(name, _SEPARATED_DIGITS)

    def may_need_c23(self, name: str) -> bool:
        return self._expands_to(name, _C23_TOKEN)

    def _expands_to(self, token: str, pattern: re.Pattern[str]) -> bool:
        macro, key = self.find(token), (token, pattern)
        if macro is None:
            return bool(pattern.match(token))
        if key not in self._matches:
            self._matches[key] = False  # a macro is not expanded inside itself
            for each in macro.tokens:
                self._matches[key] |= self._expands_to(each, pattern)
        return self._matches[key]

    def _find(self, name: str) -> Macro | None:
        if name not in self._cursors:
            return None
        start, end = self._unit.extent(self._cursors[name])
        if not start.path:
            return Macro(False, self._unit.tokens(self._cursors[name])[1:])
        text = self._read(start.path)[start.offset : end.offset]
        return Macro.parse(text.decode("utf-8", "surrogateescape"))


def value_of(variable: Cursor, target: Target, *, is_probe: bool = False) -> Value | None:
    """Return the number or string that initializes a variable, or the probe of a macro."""
    type_ = native.canonical(native.type_of(variable))
    if name := primitive_name(type_):
        value = native.evaluate(variable)
        out_of_range = name == "long double" and value is not None and math.isinf(value)
        return None if value is None or out_of_range else number_value(value, target.numbers[name])
    # A probe makes a pointer of any string, so there only a cast counts.
    expression, is_pointer = variable, type_.kind == TypeKind.POINTER and not is_probe
    while children := native.children(expression):
        expression = children[-1]
        if expression.kind == native.STRING_LITERAL:
            text = string_value(tokenize(native.spelling(expression)))
            if not isinstance(text, bytes):
                return None if text is None else Value(text)
            is_array = type_.kind in (TypeKind.ARRAY, TypeKind.INCOMPLETE_ARRAY)
            element = native.element(type_) if is_array else native.pointee(type_)
            length = native.length(type_) if type_.kind == TypeKind.ARRAY else None
            return text_value(text, primitive_name(element), length, is_pointer)
        is_pointer |= expression.kind == native.CAST
        if expression.kind not in _WRAPPERS:
            break
    return None


def probe_unit(
    request: Request, target: Target, names: list[str], c23: bool, further: str = ""
) -> Unit:
    """Parse a variable for each macro. `further` is other C to parse in the same run."""
    probes = "".join(_PROBE.format(name=name, index=index) for index, name in enumerate(names))
    return Unit(request, target, _SUFFIXES + probes + _RESTORED + further, c23)


def evaluate_as_c23(request: Request, target: Target, names: list[str]) -> dict[str, Value | str]:
    """Evaluate macros that are written in C23, in headers whose declarations are not."""
    if not names:
        return {}
    unit = probe_unit(request, target, names, c23=True)
    if any(error.path != MAIN for error in unit.errors()):
        return dict.fromkeys(names, NOT_A_CONSTANT)
    return evaluate_macros(request, target, names, unit)


def evaluate_macros(
    request: Request, target: Target, names: list[str], unit: Unit
) -> dict[str, Value | str]:
    """Read the macros' values from `unit`, which `probe_unit` made for the same names."""
    first_line = (request.main_file() + _SUFFIXES).count("\n") + 1
    outcomes: dict[str, Value | str] = {}
    for complaint in unit.complaints:
        index, line = divmod(complaint.line - first_line, _PROBE_LINES)
        if complaint.path != MAIN or not 0 <= index < len(names):
            continue
        if complaint.is_fatal:
            # clang reports nothing after this, so the others need a run without the culprit.
            rest = names[:index] + names[index + 1 :]
            others = evaluate_macros(
                request, target, rest, probe_unit(request, target, rest, unit.c23)
            )
            return others | {names[index]: complaint.message}
        if line == _VALUE_LINE and complaint.is_error:
            outcomes[names[index]] = NOT_A_CONSTANT
        elif line == _VALUE_LINE and complaint.option in _UNDEFINED:
            outcomes.setdefault(names[index], UNDEFINED_BEHAVIOUR)
    variables = {
        native.spelling(cursor): cursor for cursor in unit.cursors if cursor.kind == native.VARIABLE
    }
    for index, name in enumerate(names):
        if name in outcomes or f"_bindgen_defined_{index}" not in variables:
            continue
        probe = variables.get(f"_bindgen_value_{index}")
        value = value_of(probe, target, is_probe=True) if probe else None
        kind = native.canonical(native.type_of(probe)).kind if probe else None
        if value is None and kind == TypeKind.POINTER:
            address = native.evaluate(variables[f"_bindgen_address_{index}"])
            value = None if address is None else Value(address, True)
        elif kind == TypeKind.NULLPTR:
            value = Value(0, True)
        outcomes[name] = value or NOT_A_CONSTANT
    return outcomes
