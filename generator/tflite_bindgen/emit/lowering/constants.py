"""Spells a constant so that it keeps its C type."""

from __future__ import annotations

from ...model import ir
from ...model.type_index import TypeIndex
from ...surface.surface import Surface
from .python_text import literal

_ELEMENTS = {"signed char": "c_byte", "unsigned char": "c_ubyte"}
_FLOATS = {4: "c_float", 16: "c_longdouble"}


def constant_of(member: ir.Enumerator, enum: ir.Enum) -> ir.Constant:
    """An enumerator is an int if its value fits one, and else has its enum's type."""
    type_ = None if -(2**31) <= member.value < 2**31 else ir.Primitive(enum.base)
    return ir.Constant(name=member.name, header=enum.header, value=member.value, type=type_)


def constants_of(surface: Surface) -> dict[str, ir.Constant]:
    """Return the constants and enumerators, by their names in Python."""
    found = []
    for each in surface.api.declarations:
        if isinstance(each, ir.Constant):
            found.append(each)
        elif isinstance(each, ir.Enum):
            visible = (one for one in each.members if one.name in surface.names.enumerators)
            found += [constant_of(one, each) for one in visible]
    return {surface.names.of[each.name]: each for each in found}


def typed_literal(constant: ir.Constant, index: TypeIndex, ffi: str) -> str:
    value, text = constant.value, literal(constant.value)
    if isinstance(value, bytes) and constant.type and (shape := index.shape(constant.type)):
        element = _ELEMENTS.get(getattr(ir.inner_types(constant.type)[0], "name", ""), "c_char")
        return f"{ffi}.text_constant({text}, {shape[0]}, {ffi}.{element})"
    if isinstance(value, bytes | str):
        # A macro reads plain bytes as unsigned, and may take a single one for a character.
        is_plain = isinstance(value, bytes) and len(value) != 1 and value.isascii()
        return text if is_plain else f"{ffi}.text_constant({text})"
    type_ = constant.type or ir.literal_type(value)
    assert isinstance(type_, ir.Primitive)
    family, size = index.numbers[type_.name]
    if family == "float":
        return text if size == 8 else f"{ffi}.{_FLOATS[size]}.constant({text})"
    kind = {"bool": "bool", "signed": f"int{size * 8}", "unsigned": f"uint{size * 8}"}[family]
    return f"{ffi}.c_{kind}.constant({text})"
