"""One API together with the Python names of everything in it."""

from __future__ import annotations

from . import ir
from .c_text import declare
from .callback_classes import CallbackClasses
from .naming import Names
from .preset import Preset
from .type_index import TypeIndex


class Surface:
    def __init__(self, api: ir.Api, preset: Preset) -> None:
        self.api = api
        self.index = TypeIndex(api.target, api.declarations)
        self.names = Names(self.index)
        self.callbacks = CallbackClasses(self.index, self.names, preset.rename)

    def follow(self, type_: ir.Type, site: str) -> tuple[ir.Type, str]:
        """Resolve typedefs. A callback behind one has its class at the typedef's site."""
        for typedef in self.index.typedefs(type_):
            site = self.names.of[typedef.name]
        return self.index.resolve(type_), site

    def refusal(self, declaration: ir.Declaration) -> str | None:
        """Return why a declaration cannot be bound, if it cannot."""
        if isinstance(declaration, ir.Skipped):
            return declaration.reason
        if isinstance(declaration, ir.Alias):
            return self.refusal(self.index.declared[declaration.target])
        if isinstance(declaration, ir.Function):
            return self.signature_refusal(declaration.type)
        if isinstance(declaration, ir.Variable):
            return self.value_refusal(declaration.type, may_be_opaque=True)
        if isinstance(declaration, ir.Typedef):
            type_ = self.index.resolve(declaration.type)
            direct = self.index.resolve(type_.to) if isinstance(type_, ir.Pointer) else type_
            if isinstance(direct, ir.Signature):
                return self.signature_refusal(direct)
            if getattr(type_, "name", "") not in ("void", "va_list"):
                return self.value_refusal(type_, may_be_opaque=True)
        return None

    def value_refusal(self, type_: ir.Type, *, may_be_opaque: bool = False) -> str | None:
        """Return why a value of a type cannot be held in memory. Any pointer can."""
        while isinstance(type_ := self.index.resolve(type_), ir.Array):
            type_ = type_.of
        declaration = self.index.declaration(type_)
        if isinstance(declaration, ir.Skipped):
            return f"{declaration.name} is skipped ({declaration.reason})"
        if isinstance(declaration, ir.Record) and not declaration.layout and not may_be_opaque:
            return f"{declaration.name} has no body"
        if isinstance(type_, ir.Pointer) or declaration or self.index.shape(type_):
            return None
        return f"ctypes has no {declare(type_).removeprefix('const ')}"

    def signature_refusal(self, signature: ir.Signature) -> str | None:
        parameters = [self.index.decay(each.type) for each in signature.parameters]
        for type_, allowed in [
            (signature.result, "void"),
            *((each, "va_list") for each in parameters),
        ]:
            resolved = self.index.resolve(type_)
            if isinstance(resolved, ir.Primitive) and resolved.name == allowed:
                continue
            if reason := self.value_refusal(type_):
                return f"{reason}, so it cannot be passed by value"
        return None
