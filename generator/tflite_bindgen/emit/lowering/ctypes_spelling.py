"""Spells C types as the runtime's type expressions."""

from __future__ import annotations

from ...model import ir
from ...model.type_index import qualified
from ...presets.contract import Count, Terms
from ...surface.surface import Surface
from .mentions import Mentions
from .python_text import literal

_SCALARS = {
    "signed char": "byte",
    "unsigned char": "ubyte",
    "wchar_t": "wchar",
    "size_t": "size_t",
    "uintptr_t": "size_t",
    **dict.fromkeys(("ssize_t", "ptrdiff_t", "intptr_t"), "ssize_t"),
}


def as_parameter(surface: Surface, type_: ir.Type, site: str) -> tuple[ir.Type, str]:
    type_, site = surface.follow(type_, site)
    return surface.index.decay(type_), site


def as_used(
    surface: Surface, type_: ir.Type, site: str, use: Terms, behind: Terms
) -> tuple[ir.Type, str, bool]:
    """Return a type as its contract refines it, its site, and whether `char*` is not text.

    `use` is what is said of it, and `behind` of the pointer that it points to.
    """
    type_, site = as_parameter(surface, type_, site)
    if isinstance(type_, ir.Pointer):
        target, site = surface.follow(type_.to, site)
        if isinstance(target, ir.Pointer) and use.direction == "in":
            target, site, _ = as_used(surface, target, site, behind, Terms())
        is_written = use.direction in ("out", "in_out")
        if use.text and not (is_written or use.frees_with):
            target = ir.Primitive("char", True)
        type_ = ir.Pointer(qualified(target, use.direction == "in"))
    is_counted = isinstance(use.extent, Count) and not use.text
    return type_, site, bool(use.text is False or is_counted or use.frees_with)


def pointee(surface: Surface, type_: ir.Type, site: str) -> tuple[ir.Type, str]:
    """Return what a pointer is bound as pointing to: void, if the real type cannot be bound."""
    type_, site = surface.follow(type_, site)
    if isinstance(type_, ir.Array) and type_.length is None:
        return pointee(surface, type_.of, site)
    if isinstance(type_, ir.Signature):
        refused = surface.signature_refusal(type_)
    else:
        refused = surface.value_refusal(type_, may_be_opaque=not isinstance(type_, ir.Array))
    return ir.Primitive("void", surface.index.is_const(type_)) if refused else type_, site


def is_text(type_: ir.Type) -> bool:
    return isinstance(type_, ir.Primitive) and type_.name == "char" and type_.const


class CtypesSpelling:
    def __init__(self, surface: Surface, code: Mentions) -> None:
        self._surface, self._code = surface, code

    def __call__(self, type_: ir.Type, site: str, *, binary: bool = False) -> str:
        """With `binary`, a `const char*` stays a pointer instead of reading as bytes."""
        surface, code = self._surface, self._code
        type_, site = surface.follow(type_, site)
        if isinstance(type_, ir.Pointer):
            target, site = pointee(surface, type_.to, site)
            if is_text(target) and not binary:
                return f"{code.ffi}.String"
            pointer = "ConstPtr" if surface.index.is_const(target) else "Ptr"
            return f"{code.ffi}.{pointer}[{self(target, site)}]"
        if isinstance(type_, ir.Array):
            return f"{code.ffi}.Array[{self(type_.of, site)}, {type_.length}]"
        if isinstance(type_, ir.Signature):
            return self._reference(surface.callbacks.at[site].path)
        assert not isinstance(type_, ir.Unsupported)
        if isinstance(type_, ir.Primitive):
            return self.primitive(type_.name)
        declaration = surface.index.declared[type_.name]
        if isinstance(declaration, ir.Enum) and type_.name in surface.names.inline:
            return self.enum_base(declaration)
        return self._reference(surface.names.of[type_.name])

    def primitive(self, name: str) -> str:
        if name in ("void", "va_list"):
            return f"{self._code.ffi}.{name}"
        short = _SCALARS.get(name) or name.replace("unsigned ", "u").replace(" ", "").removesuffix(
            "_t"
        )
        return f"{self._code.ffi}.c_{short}"

    def enum_base(self, enum: ir.Enum) -> str:
        target = self._surface.index.target
        if enum.base == target.enum:
            return f"{self._code.ffi}.c_enum"
        family, size = target.numbers[enum.base]
        return self.primitive(f"{'uint' if family == 'unsigned' else 'int'}{size * 8}_t")

    def _reference(self, path: str) -> str:
        parts = (f"({literal(part)})" if part[0] == "_" else f".{part}" for part in path.split("."))
        return self._code.api + "".join(parts)
