"""The facts of a C API, as one compiler target sees them. No parser objects, no Python names."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple, TypeVar

# Types are tuples, since every later step hashes and compares them all the time. Tuples ignore
# their class when compared, so `kind` keeps a Primitive from equalling a Named, and an Array a
# Pointer.

_T = TypeVar("_T")


class Primitive(NamedTuple):
    """A built-in type, `va_list`, or a standard typedef such as `size_t` or `int32_t`."""

    name: str
    const: bool = False
    kind: str = "primitive"


class Named(NamedTuple):
    """A use of the record, enum or typedef that is declared under this name."""

    name: str
    const: bool = False


class Pointer(NamedTuple):
    """`const` qualifies the pointer itself."""

    to: Type
    const: bool = False


class Array(NamedTuple):
    """A length of None is unknown or flexible."""

    of: Type
    length: int | None
    kind: str = "array"


class Parameter(NamedTuple):
    """With no name, it is unnamed in C."""

    name: str | None
    type: Type


class Signature(NamedTuple):
    """A function type."""

    result: Type
    parameters: tuple[Parameter, ...]
    variadic: bool = False
    unprototyped: bool = False
    """Whether a callback has empty brackets, which leave its parameters unsaid."""


class Unsupported(NamedTuple):
    """A type that ctypes has no counterpart for."""

    spelling: str


Type = Primitive | Named | Pointer | Array | Signature | Unsupported


@dataclass(frozen=True, kw_only=True)
class Declaration:
    """`name` is the C spelling: `f`, `struct Tag`, or the typedef that names a tagless type.

    A type with neither tag nor typedef is named by its place, as in `union Outer.member`.
    """

    name: str
    header: str
    line: int = 0
    comment: str = ""


class Field(NamedTuple):
    """With no name, an anonymous struct or union, or an unnamed bit-field."""

    name: str | None
    type: Type
    bits: int | None = None
    comment: str = ""


class Layout(NamedTuple):
    """Size and alignment in bytes, and an offset for each field."""

    size: int
    alignment: int
    bit_offsets: tuple[int, ...]
    realigned: bool = False
    """Whether the record itself has an `aligned` attribute, which calls may disregard."""
    transparent: bool = False
    """Whether a parameter of this union is passed as its first member."""


@dataclass(frozen=True, kw_only=True)
class Record(Declaration):
    """A struct or union."""

    union: bool = False
    fields: tuple[Field, ...] = ()
    layout: Layout | None = None
    """None for an opaque record."""


class Enumerator(NamedTuple):
    """A member of an enum."""

    name: str
    value: int
    comment: str = ""


@dataclass(frozen=True, kw_only=True)
class Enum(Declaration):
    """`base` is the integer type that it is stored as."""

    base: str
    members: tuple[Enumerator, ...]


@dataclass(frozen=True, kw_only=True)
class Typedef(Declaration):
    """A further name for a type."""

    type: Type


@dataclass(frozen=True, kw_only=True)
class Function(Declaration):
    """A function that the library exports."""

    type: Signature
    symbol: str | None = None
    """The name in the library, if it differs: an `asm` label, or a version as in `foo@V_1`."""
    deprecated: bool = False


@dataclass(frozen=True, kw_only=True)
class Variable(Declaration):
    """A variable that the library exports."""

    type: Type
    symbol: str | None = None
    deprecated: bool = False


@dataclass(frozen=True, kw_only=True)
class Constant(Declaration):
    """An evaluated macro or `static const`."""

    value: int | float | bytes | str
    address: bool = False
    """Whether the value is an integer cast to a pointer."""
    type: Type | None = None
    """None for the type of its literal. A number's goes by size and sign, as `uint32_t` does."""


def literal_type(value: float) -> Primitive:
    """Return the type of a decimal literal, which is the first that holds it."""
    if isinstance(value, float):
        return Primitive("double")
    if -(2**31) <= value < 2**31:
        return Primitive("int32_t")
    return Primitive("int64_t" if value < 2**63 else "uint64_t")


@dataclass(frozen=True, kw_only=True)
class Alias(Declaration):
    """A macro that expands to the name of a function or variable."""

    target: str


@dataclass(frozen=True)
class Expression:
    """One of C's operators with its operands, or another node that `validation` lists.

    `type` is None for a number whose type follows from the operands, or from a macro's arguments.
    """

    operator: str
    operands: tuple[Operand, ...]
    type: Type | None = None


Operand = Expression | int | float | str


@dataclass(frozen=True)
class Formula:
    """A function that returns `value` or, with None for parameters, a constant record or array."""

    parameters: tuple[str, ...] | None
    value: Expression


@dataclass(frozen=True, kw_only=True)
class Skipped(Declaration):
    """What cannot be bound to the library, and why."""

    what: str
    """function, inline function, macro, function macro, variable, static variable,
    hidden symbol or type."""
    reason: str
    formula: Formula | str | None = None
    """What Python can calculate in its place, or why it cannot. A record of facts has None."""


class Header(NamedTuple):
    """A bound header, and the bound headers that it includes."""

    path: str
    includes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Api:
    """A declaration whose header is not listed is only here because another needs it."""

    target: str
    headers: tuple[Header, ...]
    declarations: tuple[Declaration, ...]
    has_constant_types: bool = field(default=True, compare=False)
    """False for a stored form that cannot say whether a constant has its literal's type."""


Recording = dict[str, Api]
"""The same headers on several targets. The first one is the primary."""


def primary(recording: Recording) -> Api:
    return next(iter(recording.values()))


def mapped(recording: Recording, change: Callable[[Declaration], _T]) -> dict[str, list[_T]]:
    """Return the change of each declaration, made once for the targets that have it alike."""
    made: dict[str, list[tuple[Declaration, _T]]] = {}

    def once(declaration: Declaration) -> _T:
        # What holds a number is passed over, since 1 equals 1.0 and 0.0 equals -0.0.
        if not isinstance(declaration, Constant | Skipped):
            for earlier, result in made.get(declaration.name, ()):
                if earlier is declaration or earlier == declaration:
                    return result
        result = change(declaration)
        made.setdefault(declaration.name, []).append((declaration, result))
        return result

    return {target: list(map(once, api.declarations)) for target, api in recording.items()}


def without_constant_types(api: Api) -> Api:
    declarations = (
        replace(each, type=None) if isinstance(each, Constant) else each
        for each in api.declarations
    )
    return replace(api, declarations=tuple(declarations), has_constant_types=False)


def bare_name(name: str) -> str:
    """Return a declaration's name without its `struct`, `union` or `enum`."""
    return name.rpartition(" ")[2]


def is_unnamed(name: str) -> bool:
    return "." in name


def inner_types(type_: Type) -> list[Type]:
    if type(type_) is Pointer:
        return [type_.to]
    if type(type_) is Signature:
        return [type_.result] + [parameter.type for parameter in type_.parameters]
    return [type_.of] if type(type_) is Array else []


def inline_signature(type_: Type) -> Signature | None:
    """Return the function type that is written out in a type, behind pointers and arrays."""
    while type(type_) is Pointer or type(type_) is Array:
        type_ = type_.to if isinstance(type_, Pointer) else type_.of
    return type_ if type(type_) is Signature else None


def types_of(declaration: Declaration) -> list[Type]:
    if isinstance(declaration, Record):
        return [each.type for each in declaration.fields]
    return [declaration.type] if isinstance(declaration, (Typedef, Function, Variable)) else []


def nodes_of(expression: Expression) -> Iterator[tuple[Expression, int]]:
    """Yield each node of an expression, with its depth."""
    waiting = [(expression, 1)]
    while waiting:
        node, depth = waiting.pop()
        yield node, depth
        waiting += [(each, depth + 1) for each in node.operands if isinstance(each, Expression)]


def differ_only_in_numbers(first: Api, second: Api) -> bool:
    """Whether two targets declare the same, apart from layouts and the values of constants."""

    def alike(one: Declaration, other: Declaration) -> bool:
        if isinstance(one, Record) and isinstance(other, Record) and one.layout and other.layout:
            return vars(one) | {"layout": None} == vars(other) | {"layout": None}
        if isinstance(one, Constant) and isinstance(other, Constant):
            return one.name == other.name
        return one == other

    pairs = zip(first.declarations, second.declarations, strict=False)
    same_count = len(first.declarations) == len(second.declarations)
    return same_count and all(one is other or alike(one, other) for one, other in pairs)


def enumerators(declarations: Iterable[Declaration]) -> dict[str, int]:
    enums = (each for each in declarations if isinstance(each, Enum))
    return {member.name: member.value for enum in enums for member in enum.members}


def names_needed(declaration: Declaration) -> Iterable[str]:
    """Return the names that must be declared along with a declaration."""
    return [declaration.target] if isinstance(declaration, Alias) else names_used(declaration)


def names_used(declaration: Declaration) -> Iterator[str]:
    """Yield the name of each declared type that a declaration mentions."""
    waiting = types_of(declaration)
    while waiting:
        type_ = waiting.pop()
        while type(type_) is Pointer:
            type_ = type_.to
        if type(type_) is Named:
            yield type_.name
        elif type(type_) is not Primitive:
            waiting += inner_types(type_)
