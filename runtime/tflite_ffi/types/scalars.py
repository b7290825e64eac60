"""C's numbers and enums."""

from __future__ import annotations

import ctypes
import enum
import functools
import operator
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

from ..errors import IncompatibleLibraryError
from ..memory import arrays
from ..memory.owner import Owner
from ..memory.pointer import Pointer
from ..memory.view import Item, Kind, View
from ..target import ABI
from .arithmetic import convert, wrapped
from .constants import Typed, c_value, number_class

_N = TypeVar("_N", int, float)
_E = TypeVar("_E", bound=type["IntEnum"])


class Scalar(Kind):
    """A number type. A pointer class allocates the first of these that names it."""

    item: tuple[str, int]

    def __init__(self, name: str, storage: Any, family: str, pointer_class: Any) -> None:
        self.name, self.storage, self.pointer_class = name, storage, pointer_class
        self.item = (family, ctypes.sizeof(storage))
        self.c_type = name if name in ("bool", "long double") else f"float{self.item[1] * 8}"
        """Its name in `arithmetic`."""
        if "_element_" not in vars(pointer_class):
            pointer_class._element_ = self

    def constant(self, value: _N) -> _N:
        """Return a header's constant of this type."""
        return number_class(self.c_type)(value)  # type: ignore[no-any-return]

    def check(self, value: Any, bits: int | None = None) -> Any:
        """Return a plain Python number of this type, or of a bit-field of it, or raise."""
        if isinstance(value, Typed):
            return convert(c_value(value), "float32" if self.item[1] == 4 else "float64")
        value = value.value if isinstance(value, ctypes._SimpleCData) else value
        if not hasattr(value, "__float__"):
            raise TypeError(f"expected a number, not {type(value).__name__}")
        return float(value)

    def load(self, address: int, owner: Owner | None, readonly: bool = False) -> Any:
        return self.from_c(self.storage.from_address(address).value)

    def store(self, address: int, value: Any, owner: Owner | None) -> None:
        self.storage.from_address(address).value = self.check(value)

    def to_c(self, value: Any) -> Any:
        return self.storage(self.check(value))

    def pointer(self, view: View) -> Any:
        return self.pointer_class._over_(view)


def _integer(value: Any) -> tuple[int, bool]:
    """Return an integer, and whether it came with a C type."""
    if isinstance(value, Typed):
        return c_value(value), True
    if is_typed := isinstance(value, ctypes._SimpleCData):
        if isinstance(value, ctypes.c_char):
            return c_char.check(value.value), True
        value = ord(value.value) if isinstance(value, ctypes.c_wchar) else value.value
    if isinstance(value, Pointer) or not hasattr(value, "__index__"):
        raise TypeError(f"expected an integer, not {type(value).__name__}")
    return int(operator.index(value)), is_typed


class _Bool(Scalar):
    def check(self, value: Any, bits: int | None = None) -> bool:
        if type(value) is bool or getattr(value, "dtype", None) == "bool":
            return bool(value)
        number, is_typed = _integer(value)
        if number not in (0, 1) and not is_typed:
            raise OverflowError(
                f"{number} does not fit in bool; to convert it as C does, pass bool({number})"
            )
        return bool(number)


class Integer(Scalar):
    """An integer. A plain int must be from `lowest` to `highest`.

    A header's constant and a ctypes value convert as in C.
    """

    def __init__(self, name: str, storage: Any, pointer_class: Any, family: str = "") -> None:
        self.signed = storage(-1).value < 0
        family = family or ("signed" if self.signed else "unsigned")
        super().__init__(name, storage, family, pointer_class)
        self.c_type = f"{'int' if self.signed else 'uint'}{self.size * 8}"
        self.lowest, self.highest = self._range(self.size * 8)
        if name == "char":  # its sign depends on the target
            self.lowest, self.highest = -128, 255

    def _range(self, bits: int) -> tuple[int, int]:
        lowest = -(1 << bits - 1) if self.signed else 0
        return lowest, lowest + (1 << bits) - 1

    def accepts(self, item: Item) -> bool:
        if isinstance(item, type) or item[1] != self.item[1]:
            return False
        families = {item[0], self.item[0]}
        return len(families) == 1 or families in ({"integer", "signed"}, {"integer", "unsigned"})

    def check(self, value: Any, bits: int | None = None) -> int:
        is_typed, size = False, self.item[1]
        if type(value) is not int:
            if size == 1 and isinstance(value, bytes | str) and len(arrays.encode(value)) == 1:
                value, is_typed = arrays.encode(value)[0], bits is None
            elif isinstance(value, Typed) and 0 <= (number := int(value)) <= self.highest:  # type: ignore[call-overload]
                value, is_typed = number, True
            else:
                value, is_typed = _integer(value)
        if bits is None and 0 <= value <= self.highest and size > 1:
            return value  # type: ignore[no-any-return]
        width = bits or size * 8
        lowest, highest = (self.lowest, self.highest) if width == size * 8 else self._range(width)
        if not is_typed and not lowest <= value <= highest:
            name = self.name if bits is None else f"{self.name}:{bits}"
            raise OverflowError(
                f"{value} does not fit in {name} ({lowest} to {highest}); "
                f"to convert it as C does, pass ctypes.c_{self.c_type}({value})"
            )
        return wrapped(value, f"{'int' if self.signed else 'uint'}{width}")


def elements(element: Kind, values: Any) -> Iterable[Any]:
    """Return what to store in an array. Bytes have no sign, so they fit any one-byte integer."""
    is_bytes = isinstance(values, bytes | bytearray)
    if is_bytes and isinstance(element, Integer) and element.c_type == "int8":
        return memoryview(values).cast("b")
    return values  # type: ignore[no-any-return]


class EnumKind(Integer):
    """An enum: a value that has no member stays an int."""

    def __init__(self, cls: type[IntEnum], base: Integer) -> None:
        super().__init__(cls.__name__, base.storage, base.pointer_class, "integer")
        self.cls = cls
        self.members: dict[int, int] = {int(member): member for member in cls.__members__.values()}
        self.changed: dict[str, int | str] = {}
        """The loaded library's value for each member that differs, or why it has none."""

    def adopt(self, values: Mapping[str, int | str]) -> None:
        members = self.cls.__members__
        self.changed = {name: each for name, each in values.items() if members[name] != each}
        self.members.clear()  # in place, since field accessors hold this dict
        self.members |= {
            int(each): each for each in members.values() if each.name not in self.changed
        }

    def check(self, value: Any, bits: int | None = None) -> int:
        if self.changed and isinstance(value, self.cls):
            loaded = self.changed.get(value.name, value)
            if isinstance(loaded, str):
                raise IncompatibleLibraryError(loaded)
            value = c_int64.constant(loaded)
        return super().check(value, bits)

    def from_c(self, raw: int) -> int:
        return self.members.get(raw, raw)


class _EnumKindOf:
    """Gives each enum class its `_kind_`, when that is first asked for."""

    def __get__(self, member: object, cls: type[IntEnum]) -> EnumKind:
        return _enum_kind(cls)


_STORED_AS: dict[type, Integer] = {}


@functools.cache
def _enum_kind(cls: type[IntEnum]) -> EnumKind:
    return EnumKind(cls, _STORED_AS.get(cls, c_enum))


class IntEnum(Typed, enum.IntEnum):
    """The base of generated enums."""


def _enumerator_type(member: Any) -> str:
    """An enumerator is an int if its value fits one, and else has its enum's type."""
    return "int32" if -(2**31) <= member < 2**31 else member._kind_.c_type


# Set afterwards, because an enum's body may not define such names.
IntEnum._c_type_ = property(_enumerator_type)  # type: ignore[assignment]
IntEnum._kind_ = _EnumKindOf()  # type: ignore[attr-defined]


def stored_as(base: Integer) -> Callable[[_E], _E]:
    """Declare the integer type of an enum that is not a `c_enum`."""

    def declare(cls: _E) -> _E:
        _STORED_AS[cls] = base
        return cls

    return declare


c_char = Integer("char", ABI.char, arrays.BytePointer, "integer")
c_byte = Integer("signed char", ctypes.c_byte, arrays.SBytePointer)
c_ubyte = Integer("unsigned char", ctypes.c_ubyte, arrays.UBytePointer)
c_short = Integer("short", ctypes.c_short, arrays.ShortPointer)
c_ushort = Integer("unsigned short", ctypes.c_ushort, arrays.UShortPointer)
c_int = Integer("int", ctypes.c_int, arrays.IntPointer)
c_uint = Integer("unsigned int", ctypes.c_uint, arrays.UIntPointer)
c_long = Integer("long", ctypes.c_long, arrays.CLongPointer)
c_ulong = Integer("unsigned long", ctypes.c_ulong, arrays.CLongPointer)
c_longlong = c_int64 = Integer("int64_t", ctypes.c_int64, arrays.LongPointer)
c_ulonglong = c_uint64 = Integer("uint64_t", ctypes.c_uint64, arrays.ULongPointer)
c_size_t = Integer("size_t", ctypes.c_size_t, arrays.SizeTPointer)
c_ssize_t = Integer("ssize_t", ctypes.c_ssize_t, arrays.SizeTPointer)
c_wchar = Integer("wchar_t", ABI.wchar, arrays.CharPointer, "integer")
c_bool = _Bool("bool", ctypes.c_bool, "bool", arrays.BoolPointer)
c_float = Scalar("float", ctypes.c_float, "float", arrays.FloatPointer)
c_double = Scalar("double", ctypes.c_double, "float", arrays.DoublePointer)
c_longdouble = Scalar("long double", ctypes.c_longdouble, "float", arrays.ArrayPointer)
c_int8, c_uint8, c_int16, c_uint16 = c_byte, c_ubyte, c_short, c_ushort
c_int32, c_uint32 = c_int, c_uint
NAMED = {
    each.c_type: each
    for each in (
        *(c_int8, c_int16, c_int32, c_int64, c_uint8, c_uint16, c_uint32, c_uint64),
        *(c_bool, c_float, c_double),
    )
}
"""The type of each name that `arithmetic` has."""
c_enum = c_int if ABI.enum is ctypes.c_int32 else c_uint
"""What the target's compiler makes of an enum whose values are small and not negative."""
