"""Writes IR back as C, for docstrings, reports and the reference."""

from __future__ import annotations

from . import ir
from .type_index import TypeIndex


def declare(type_: ir.Type, name: str = "") -> str:
    """Return the declaration of `name` with this type; with no name, the type alone."""
    declarator = name
    while True:
        if isinstance(type_, ir.Pointer):
            declarator = "*" + (f" const {declarator}".rstrip() if type_.const else declarator)
            type_ = type_.to
            if type(type_) in (ir.Array, ir.Signature):
                declarator = f"({declarator})"
        elif isinstance(type_, ir.Array):
            declarator += f"[{'' if type_.length is None else type_.length}]"
            type_ = type_.of
        elif isinstance(type_, ir.Signature):
            parts = [declare(each.type, each.name or "") for each in type_.parameters]
            parts += ["..."] if type_.variadic else []
            declarator += f"({', '.join(parts) or ('' if type_.unprototyped else 'void')})"
            type_ = type_.result
        else:
            rest = declarator.lstrip("*")
            stars = "*" * (len(declarator) - len(rest))
            gap = "" if not rest or rest[0] in "[ " else " "
            return f"{_base(type_)}{stars}{gap}{rest}"


def _base(type_: ir.Primitive | ir.Named | ir.Unsupported) -> str:
    if isinstance(type_, ir.Unsupported):
        return type_.spelling
    name = f"{type_.name.split()[0]} {{...}}" if ir.is_unnamed(type_.name) else type_.name
    return f"const {name}" if type_.const else name


def field_text(field: ir.Field) -> str:
    text = declare(field.type, field.name or "")
    return text if field.bits is None else f"{text} : {field.bits}"


def literal(value: float | bytes | str) -> str:
    if isinstance(value, str):
        parts = (
            literal(each.encode())[1:-1] if each.isascii() else f"\\U{ord(each):08x}"
            for each in value
        )
        return f'L"{"".join(parts)}"'
    if not isinstance(value, bytes):
        return repr(value)
    parts = (chr(e) if 32 <= e < 127 and e not in b'"\\' else f"\\{e:03o}" for e in value)
    return f'"{"".join(parts)}"'


def heading(declaration: ir.Declaration) -> str:
    """Return a declaration on one line, without the body of a record or enum."""
    name = declaration.name
    if isinstance(declaration, ir.Record | ir.Enum):
        if " " in name:
            return _base(ir.Named(name))
        return f"typedef {_keyword(declaration)} {{...}} {name}"
    if isinstance(declaration, ir.Typedef):
        return f"typedef {declare(declaration.type, name)}"
    if isinstance(declaration, ir.Function):
        return declare(declaration.type, name)
    if isinstance(declaration, ir.Variable):
        return f"extern {declare(declaration.type, name)}"
    if isinstance(declaration, ir.Constant):
        return f"{name} = {'(void*)' if declaration.address else ''}{literal(declaration.value)}"
    return f"#define {name} {declaration.target}" if isinstance(declaration, ir.Alias) else name


def definition(declaration: ir.Declaration, index: TypeIndex) -> str:
    """Return a whole declaration, bodies included."""
    if isinstance(declaration, ir.Enum):
        lines = [f"{member.name} = {member.value}," for member in declaration.members]
    elif isinstance(declaration, ir.Record) and declaration.layout:
        lines = []
        for field in declaration.fields:
            text, inner = field_text(field) + ";", index.held_by_value(field.type)
            if inner and ir.is_unnamed(inner.name):
                text = text.replace(heading(inner), definition(inner, index)[:-1], 1)
            lines += text.splitlines()
    else:
        return heading(declaration) + (
            "" if isinstance(declaration, ir.Constant | ir.Alias) else ";"
        )
    body = "{\n" + "".join(f"  {line}\n" for line in lines) + "}"
    text = heading(declaration)
    return (text.replace("{...}", body) if "{...}" in text else f"{text} {body}") + ";"


def _keyword(declaration: ir.Record | ir.Enum) -> str:
    if isinstance(declaration, ir.Enum):
        return "enum"
    return "union" if declaration.union else "struct"
