"""The adapter to libclang's C interface. No other module knows where it is, or how it is called.

The Python bindings that come with it are not used: to import them, and to have them check each
answer, takes longer than clang needs to parse.
"""

from __future__ import annotations

import ctypes
import functools
import os
import sys
from collections.abc import Callable
from ctypes import POINTER, c_char_p, c_int, c_longlong, c_uint, c_void_p
from typing import Any, NamedTuple, TypeVar

import clang.native

from ...support.errors import BindgenError

# libclang's CXCursorKind.
UNEXPOSED, STRUCT, UNION, ENUM, ENUMERATOR = 1, 2, 3, 5, 7
FUNCTION, VARIABLE, PARAMETER, TYPEDEF = 8, 9, 10, 20
IMPLICIT_CAST, STRING_LITERAL, PARENTHESES, CAST = 100, 109, 111, 117
ALIGNED, MACRO_DEFINITION, INCLUSION = 441, 501, 503
C_DECLARATIONS, EXPRESSIONS = range(1, TYPEDEF + 1), range(100, 200)
_NO_CURSOR = 70
# Members of its other enums.
_ERROR, _FATAL = 3, 4
_RECORD_MACROS, _SKIP_BODIES = 0x01, 0x40
_INTERNAL_LINKAGE, _HIDDEN_VISIBILITY, _DEPRECATED, _C_CALLING_CONVENTION = 2, 1, 1, 1
_INTEGER_RESULT, _FLOAT_RESULT = 1, 2
_GO_ON = 1
_T = TypeVar("_T")


class TypeKind:
    """libclang's CXTypeKind."""

    NULLPTR, POINTER, RECORD, ENUM, TYPEDEF = 24, 101, 105, 106, 107
    NO_PROTOTYPE, PROTOTYPE = 110, 111
    ARRAY, INCOMPLETE_ARRAY, VARIABLE_ARRAY = 112, 114, 115
    ELABORATED, ATOMIC = 119, 177


PRIMITIVES = {
    2: "void",
    3: "bool",
    4: "char",
    5: "unsigned char",
    8: "unsigned short",
    9: "unsigned int",
    10: "unsigned long",
    11: "unsigned long long",
    13: "char",
    14: "signed char",
    16: "short",
    17: "int",
    18: "long",
    19: "long long",
    21: "float",
    22: "double",
    23: "long double",
}
"""The C name of each built-in CXTypeKind. Plain `char` is one kind if signed, another if not."""


class _String(ctypes.Structure):
    _fields_ = (("data", c_void_p), ("flags", c_uint))


class _Location(ctypes.Structure):
    _fields_ = (("pointers", c_void_p * 2), ("offset", c_uint))


class _Range(ctypes.Structure):
    _fields_ = (("pointers", c_void_p * 2), ("start", c_uint), ("end", c_uint))


class _Token(ctypes.Structure):
    _fields_ = (("numbers", c_uint * 4), ("pointer", c_void_p))


class _UnsavedFile(ctypes.Structure):
    _fields_ = (("name", c_char_p), ("text", c_char_p), ("length", ctypes.c_ulong))


class Cursor(ctypes.Structure):
    """A declaration, an expression or a directive. Two declarations differ in their `identity`."""

    _fields_ = (("kind", c_int), ("_extra", c_int), ("identity", c_void_p), ("_rest", c_void_p * 2))
    kind: int
    identity: int


class Type(ctypes.Structure):
    """Two types of one unit that have the same `identity` are written alike."""

    _fields_ = (("kind", c_int), ("identity", c_void_p), ("_unit", c_void_p))
    kind: int
    identity: int


def _load() -> ctypes.CDLL:
    name = "libclang." + {"darwin": "dylib", "win32": "dll"}.get(sys.platform, "so")
    path = os.path.join(os.environ.get("LIBCLANG_LIBRARY_PATH", clang.native.__path__[0]), name)
    try:
        return ctypes.CDLL(path if os.path.isfile(path) else name)
    except OSError as error:
        raise BindgenError(f"libclang cannot be loaded: {error}") from None


_LIBRARY = _load()


def _function(name: str, result: Any, *parameters: Any) -> Any:
    function = _LIBRARY[f"clang_{name}"]
    function.restype, function.argtypes = result, parameters
    return function


def _node(name: str, result: type[_T], of: type[Cursor | Type]) -> Callable[[Any], _T]:
    function: Callable[[Any], _T] = _function(name, result, of)
    return function


def _number(name: str, of: Any, result: Any = c_int) -> Callable[[Any], int]:
    function: Callable[[Any], int] = _function(name, result, of)
    return function


def _text(
    name: str, *parameters: Any, encoding: str = sys.getfilesystemencoding()
) -> Callable[..., str]:
    ask = _function(name, _String, *parameters)

    def answer(*arguments: Any) -> str:
        string = ask(*arguments)
        raw = _characters(string) or b""
        _dispose_string(string)
        return raw.decode(encoding, "surrogateescape")

    return answer


_characters = _function("getCString", c_char_p, _String)
_dispose_string = _function("disposeString", None, _String)

# Questions to a cursor.
spelling = _text("getCursorSpelling", Cursor)
symbol_of = _text("Cursor_getMangling", Cursor, encoding="utf-8")
type_of = _node("getCursorType", Type, Cursor)
first_declaration = _node("getCanonicalCursor", Cursor, Cursor)
underlying_type = _node("getTypedefDeclUnderlyingType", Type, Cursor)
enum_base = _node("getEnumDeclIntegerType", Type, Cursor)
declared_result = _node("getCursorResultType", Type, Cursor)
is_definition = _node("isCursorDefinition", bool, Cursor)
is_anonymous = _node("Cursor_isAnonymous", bool, Cursor)
is_bit_field = _node("Cursor_isBitField", bool, Cursor)
bit_width = _number("getFieldDeclBitWidth", Cursor)
bit_offset = _number("Cursor_getOffsetOfField", Cursor, c_longlong)
is_thread_local = _node("getCursorTLSKind", bool, Cursor)
has_attributes = _node("Cursor_hasAttrs", bool, Cursor)
"""Whether a declaration has any, be it only the one that `#pragma pack` implies."""
is_inline = _node("Cursor_isFunctionInlined", bool, Cursor)
"""Whether this declaration of a function, or an earlier one, says `inline`."""
_definition = _node("getCursorDefinition", Cursor, Cursor)
_linkage = _number("getCursorLinkage", Cursor)
_visibility = _number("getCursorVisibility", Cursor)
_availability = _number("getCursorAvailability", Cursor)
_printed = _text("getCursorPrettyPrinted", Cursor, c_void_p)
_parameter_count = _number("Cursor_getNumArguments", Cursor)
_parameter = _function("Cursor_getArgument", Cursor, Cursor, c_uint)
_signed_value = _number("getEnumConstantDeclValue", Cursor, c_longlong)
_unsigned_value = _number("getEnumConstantDeclUnsignedValue", Cursor, ctypes.c_ulonglong)

# Questions to a type.
type_spelling = _text("getTypeSpelling", Type, encoding="utf-8")
canonical = _node("getCanonicalType", Type, Type)
declaration_of = _node("getTypeDeclaration", Cursor, Type)
pointee = _node("getPointeeType", Type, Type)
element = _node("getArrayElementType", Type, Type)
named_type = _node("Type_getNamedType", Type, Type)
result_type = _node("getResultType", Type, Type)
value_type = _node("Type_getValueType", Type, Type)
"""The `T` of `_Atomic(T)`."""
is_const = _node("isConstQualifiedType", bool, Type)
is_variadic = _node("isFunctionTypeVariadic", bool, Type)
length = _number("getArraySize", Type, c_longlong)
size = _number("Type_getSizeOf", Type, c_longlong)
alignment = _number("Type_getAlignOf", Type, c_longlong)
_convention = _number("getFunctionTypeCallingConv", Type)
_argument_count = _number("getNumArgTypes", Type)
_argument_type = _function("getArgType", Type, Type, c_uint)


def field_name(field: Cursor) -> str | None:
    """Return None for an anonymous member, which clang spells as `(anonymous struct at ...)`."""
    name = spelling(field)
    return name if name and "(" not in name else None


def definition(cursor: Cursor) -> Cursor | None:
    found = _definition(cursor)
    return None if found.kind == _NO_CURSOR else found


def entity(declaration: Cursor) -> int:
    """Return a number that only the declarations of the same thing share."""
    return first_declaration(declaration).identity


def size_of(declaration: Cursor) -> int:
    return size(type_of(declaration))


def shape(type_: Type) -> tuple[int, int]:
    return size(type_), alignment(type_)


def printed(declaration: Cursor) -> str:
    """Return a declaration as clang would write it, with its macros expanded."""
    return _printed(declaration, None)


def is_static(cursor: Cursor) -> bool:
    return _linkage(cursor) == _INTERNAL_LINKAGE


def is_hidden(cursor: Cursor) -> bool:
    return _visibility(cursor) == _HIDDEN_VISIBILITY


def is_deprecated(cursor: Cursor) -> bool:
    return _availability(cursor) == _DEPRECATED


def has_c_calling_convention(function_type: Type) -> bool:
    return _convention(function_type) == _C_CALLING_CONVENTION


def parameters(function: Cursor) -> list[Cursor]:
    return [_parameter(function, index) for index in range(_parameter_count(function))]


def argument_types(function_type: Type) -> list[Type]:
    return [_argument_type(function_type, each) for each in range(_argument_count(function_type))]


def enumerator_value(cursor: Cursor) -> int:
    """Return an enumerator's value. Only as many low bits as its enum has are reliable."""
    is_unsigned = type_spelling(canonical(type_of(cursor))).startswith("unsigned")
    return _unsigned_value(cursor) if is_unsigned else _signed_value(cursor)


_ChildVisitor = ctypes.CFUNCTYPE(c_int, Cursor, Cursor, ctypes.py_object)
_FieldVisitor = ctypes.CFUNCTYPE(c_int, Cursor, ctypes.py_object)
_visit_children = _function("visitChildren", c_uint, Cursor, _ChildVisitor, ctypes.py_object)
_visit_fields = _function("Type_visitFields", c_uint, Type, _FieldVisitor, ctypes.py_object)
_collect_child = _ChildVisitor(lambda child, parent, found: found.append(child) or _GO_ON)
_collect_field = _FieldVisitor(lambda field, found: found.append(field) or _GO_ON)


def children(cursor: Cursor) -> list[Cursor]:
    found: list[Cursor] = []
    _visit_children(cursor, _collect_child, found)
    return found


def fields(record: Type) -> list[Cursor]:
    found: list[Cursor] = []
    _visit_fields(record, _collect_field, found)
    return found


_evaluate = _function("Cursor_Evaluate", c_void_p, Cursor)
_result_kind = _number("EvalResult_getKind", c_void_p)
_is_unsigned = _number("EvalResult_isUnsignedInt", c_void_p)
_as_unsigned = _number("EvalResult_getAsUnsigned", c_void_p, ctypes.c_ulonglong)
_as_signed = _number("EvalResult_getAsLongLong", c_void_p, c_longlong)
_as_double = _function("EvalResult_getAsDouble", ctypes.c_double, c_void_p)
_dispose_result = _function("EvalResult_dispose", None, c_void_p)


def evaluate(cursor: Cursor) -> int | float | None:
    """Return the number that initializes a variable."""
    if not (result := _evaluate(cursor)):
        return None
    kind, value = _result_kind(result), None
    if kind == _INTEGER_RESULT:
        value = _as_unsigned(result) if _is_unsigned(result) else _as_signed(result)
    elif kind == _FLOAT_RESULT:
        value = _as_double(result)
    _dispose_result(result)
    return value


_create_index = _function("createIndex", c_void_p, c_int, c_int)
_parse = _function(
    "parseTranslationUnit",
    c_void_p,
    *(c_void_p, c_char_p, POINTER(c_char_p), c_int, POINTER(_UnsavedFile), c_uint, c_uint),
)
_root = _function("getTranslationUnitCursor", Cursor, c_void_p)
_location = _function("getCursorLocation", _Location, Cursor)
_extent = _function("getCursorExtent", _Range, Cursor)
_start = _function("getRangeStart", _Location, _Range)
_end = _function("getRangeEnd", _Location, _Range)
_locate = _function(
    "getExpansionLocation", None, _Location, POINTER(c_void_p), *[POINTER(c_uint)] * 3
)
_included_file = _function("getIncludedFile", c_void_p, Cursor)
_name_of_file = _text("getFileName", c_void_p)
_tokenize = _function("tokenize", None, c_void_p, _Range, POINTER(POINTER(_Token)), POINTER(c_uint))
_token_spelling = _text("getTokenSpelling", c_void_p, _Token, encoding="utf-8")
_diagnostic_count = _number("getNumDiagnostics", c_void_p)
_diagnostic = _function("getDiagnostic", c_void_p, c_void_p, c_uint)
_diagnostic_location = _function("getDiagnosticLocation", _Location, c_void_p)
_severity = _number("getDiagnosticSeverity", c_void_p)
_message = _text("getDiagnosticSpelling", c_void_p)
_option = _text("getDiagnosticOption", c_void_p, c_void_p)


class Complaint(NamedTuple):
    path: str
    line: int
    message: str
    option: str
    is_error: bool
    is_fatal: bool


class Position(NamedTuple):
    path: str
    line: int
    offset: int


class TranslationUnit:
    """A parsed source.

    It is never freed, so its cursors stay valid: the process that parses ends soon after.
    """

    def __init__(
        self,
        name: str,
        sources: dict[str, str],
        flags: list[str],
        with_macros: bool,
        with_bodies: bool,
    ) -> None:
        """`sources` has the text of `name`, and of any other file that is not on disk."""
        texts = {os.fsencode(path): os.fsencode(text) for path, text in sources.items()}
        unsaved = [_UnsavedFile(path, text, len(text)) for path, text in texts.items()]
        self._unit = _parse(
            _create_index(0, 0),
            os.fsencode(name),
            (c_char_p * len(flags))(*map(os.fsencode, flags)),
            len(flags),
            (_UnsavedFile * len(unsaved))(*unsaved),
            len(unsaved),
            (_RECORD_MACROS if with_macros else 0) | (0 if with_bodies else _SKIP_BODIES),
        )
        if not self._unit:
            raise MemoryError
        self._file, self._line, self._offset = c_void_p(), c_uint(), c_uint()

    @functools.cached_property
    def cursors(self) -> list[Cursor]:
        return children(_root(self._unit))

    @functools.cached_property
    def complaints(self) -> list[Complaint]:
        found = []
        for index in range(_diagnostic_count(self._unit)):
            each = _diagnostic(self._unit, index)
            path, line, _ = self._position(_diagnostic_location(each))
            message, severity = os.fsencode(_message(each)), _severity(each)
            said = message.decode(errors="replace"), _option(each, None)
            found.append(Complaint(path, line, *said, severity >= _ERROR, severity == _FATAL))
        return found

    def place(self, cursor: Cursor) -> tuple[str, int]:
        """Return the path and line of a cursor, or of the macro use that made it."""
        _locate(_location(cursor), self._file, self._line, None, None)
        return _file_name(self._file.value), self._line.value

    def extent(self, cursor: Cursor) -> tuple[Position, Position]:
        extent = _extent(cursor)
        return self._position(_start(extent)), self._position(_end(extent))

    def _position(self, location: _Location) -> Position:
        _locate(location, self._file, self._line, None, self._offset)
        return Position(_file_name(self._file.value), self._line.value, self._offset.value)

    def included_file(self, cursor: Cursor) -> str:
        return _file_name(_included_file(cursor))

    def tokens(self, cursor: Cursor) -> list[str]:
        tokens, count = POINTER(_Token)(), c_uint()
        _tokenize(self._unit, _extent(cursor), tokens, count)
        return [_token_spelling(self._unit, tokens[index]) for index in range(count.value)]


@functools.cache  # no unit is freed, so no other file ever gets the same address
def _file_name(file: int | None) -> str:
    name = _name_of_file(file) if file else ""
    return os.path.normpath(name) if name else ""
