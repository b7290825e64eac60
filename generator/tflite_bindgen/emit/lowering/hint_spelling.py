"""Spells C types as the type hints of the stubs."""

from __future__ import annotations

from collections.abc import Iterable

from ...model import ir
from ...presets.contract import WHOLE
from ...surface.objects.handles import handles_of
from ...surface.surface import Surface
from .ctypes_spelling import is_text, pointee
from .mentions import Mentions

_POINTERS = {
    "BytePointer": ("char", "signed char", "unsigned char", "int8_t", "uint8_t"),
    "ShortPointer": ("short", "unsigned short", "int16_t", "uint16_t"),
    "IntPointer": ("int", "unsigned int", "int32_t", "uint32_t"),
    "LongPointer": ("long long", "unsigned long long", "int64_t", "uint64_t"),
    "CLongPointer": ("long", "unsigned long"),
    "SizeTPointer": ("size_t", "ssize_t", "ptrdiff_t", "intptr_t", "uintptr_t"),
    "CharPointer": ("wchar_t",),
    "BoolPointer": ("bool",),
    "FloatPointer": ("float",),
    "DoublePointer": ("double",),
    "ArrayPointer[float]": ("long double",),
    "VoidPointer": ("void",),
}
POINTER_TO = {name: cls for cls, names in _POINTERS.items() for name in names}
_BUILT_IN = ("bool", "bytes", "float", "int", "str")


def pointer_class(surface: Surface, target: ir.Type) -> str:
    """Return the runtime's class for a pointer to a resolved type that has no class of its own."""
    if isinstance(target, ir.Pointer | ir.Array):
        return "PointerPointer" if isinstance(target, ir.Pointer) else "ArrayPointer"
    if isinstance(declaration := surface.index.declaration(target), ir.Enum):
        target = ir.Primitive(f"int{surface.index.numbers[declaration.base].size * 8}_t")
    assert isinstance(target, ir.Primitive)
    return POINTER_TO[target.name]


class HintSpelling:
    def __init__(self, surface: Surface, stub: Mentions) -> None:
        self._surface, self._stub = surface, stub
        self._handles = handles_of(surface) if surface.preset.objects is not None else frozenset()
        self.hidden = frozenset[str]()
        self.used: set[tuple[str, str]] = set()
        """Each class that was mentioned, with the name that it must be imported as."""

    def inside(self, attributes: Iterable[str]) -> None:
        """Spell later hints for a class body with these attributes, which may hide type names."""
        taken = self._surface.names.top.taken
        self.hidden = frozenset(each for each in attributes if each in taken or each in _BUILT_IN)

    def cls(self, path: str) -> str:
        name, dot, nested = path.partition(".")
        local = f"_{name.lstrip('_')}_" if name in self.hidden or name.startswith("__") else name
        self.used.add((name, local))
        return local + dot + nested

    def builtin(self, name: str) -> str:
        shadowed = name in self.hidden or name in self._surface.names.top.taken
        return f"{self._stub.hints}.{name.title()}" if shadowed else name

    def read(
        self, type_: ir.Type, site: str, *, binary: bool = False, nullable: bool = True
    ) -> str:
        """The hint for a value that comes from C."""
        type_, site = self._surface.follow(type_, site)
        if isinstance(type_, ir.Pointer):
            target, site = pointee(self._surface, type_.to, site)
            text = is_text(target) and not binary
            read = self.builtin("bytes") if text else self.pointer(target, site)
            return f"{read} | {self._stub.hints}.MaybeNone" if nullable else read
        if isinstance(type_, ir.Array):
            return self.pointer(*self._surface.follow(type_.of, site))
        assert isinstance(type_, ir.Primitive | ir.Named)
        if isinstance(type_, ir.Named):
            inline = type_.name in self._surface.names.inline
            return "int" if inline else self.cls(self._surface.names.of[type_.name])
        if type_.name in ("void", "va_list"):
            return "None" if type_.name == "void" else f"{self._stub.ffi}.VaList"
        family = self._surface.index.numbers[type_.name].family
        return self.builtin(family) if family in ("bool", "float") else "int"

    def pointer(self, target: ir.Type, site: str) -> str:
        """The class of a pointer to a resolved type."""
        declaration = self._surface.index.declaration(target)
        if isinstance(target, ir.Signature):
            return self.cls(self._surface.callbacks.at[site].path)
        if isinstance(declaration, ir.Record):
            return self.cls(self._surface.names.of[declaration.name])
        items = f"[{self._stub.hints}.Any]" if isinstance(target, ir.Array) else ""
        return f"{self._stub.ffi}.{pointer_class(self._surface, target)}{items}"

    def argument(self, type_: ir.Type, site: str, *, nullable: bool = True) -> str:
        """The hint for a function's parameter. A transparent union also takes its members."""
        index, hints = self._surface.index, [self.written(type_, site, nullable=nullable)]
        if index.transparent_members(type_):
            union = index.declaration(type_)
            assert isinstance(union, ir.Record)
            hints += [
                self.written(field.type, f"{self._surface.names.of[union.name]}.{field.name}")
                for field, _ in index.members(union)
                if field.name and not self._surface.value_refusal(field.type)
            ]
        return " | ".join(dict.fromkeys(" | ".join(hints).split(" | ")))

    def written(self, type_: ir.Type, site: str, *, nullable: bool = True) -> str:
        """The hint for a value that goes to C."""
        surface, stub, none = self._surface, self._stub, " | None" if nullable else ""
        type_, site = surface.follow(type_, site)
        if isinstance(type_, ir.Array):
            return f"{stub.hints}.Elements"
        if isinstance(surface.index.declaration(type_), ir.Enum):
            return "int"
        if not isinstance(type_, ir.Pointer):
            return self.read(type_, site)
        target, site = pointee(surface, type_.to, site)
        if getattr(target, "name", "") == "void":
            return f"{stub.hints}.AnyPointer{none}"
        if is_text(target):
            return f"{stub.hints}.Text{none}"
        options, declaration = [self.pointer(target, site)], surface.index.declaration(target)
        if isinstance(target, ir.Signature):
            options += [f"{stub.hints}.Callable[..., {stub.hints}.Any]", f"{stub.hints}.Address"]
        elif isinstance(declaration, ir.Record):
            others = surface.contracts.of_record[surface.names.of[declaration.name]][WHOLE].accepts
            options += map(self.cls, others)
            is_wrapped = surface.names.of[declaration.name] in self._handles
            options += [f"{stub.hints}.Wrapper[{e}]" for e in options] if is_wrapped else []
            options.append(f"{stub.hints}.Address")
        else:
            options.append(f"{stub.hints}.Memory")
            handle = (
                surface.index.declaration(target.to) if isinstance(target, ir.Pointer) else None
            )
            if isinstance(handle, ir.Record) and not handle.layout:
                options.append(cls := self.cls(surface.names.of[handle.name]))
                options += [f"{stub.hints}.Wrapper[{cls}]"] if self._handles else []
            inner = surface.index.resolve(target.to) if isinstance(target, ir.Pointer) else None
            if surface.index.is_const(target) or getattr(inner, "name", "") in ("char", "wchar_t"):
                options.append(f"{stub.hints}.Sequence[{stub.hints}.Any]")
        return " | ".join(options) + none
