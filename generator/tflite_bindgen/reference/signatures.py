"""Python's view of C types and signatures, and the preset's ownership rules, in words."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from ..emit.lowering.context import Context
from ..emit.lowering.ctypes_spelling import as_parameter
from ..emit.lowering.view import Helpers
from ..model import ir
from ..presets.preset import Preset
from ..surface.callback_classes import RESULT, parts_of
from ..surface.surface import Surface

_HELPERS = Helpers("ffi", "api", "package", "LAYOUTS", "hints")
_STUB_DETAIL = re.compile(r" \| hints\.MaybeNone|\b(ffi|hints)\.")


class Wording:
    def __init__(self, surface: Surface, preset: Preset) -> None:
        self._context = Context(surface, preset, _HELPERS)

    def type(self, type_: ir.Type, site: str, *, binary: bool = False) -> str:
        return _STUB_DETAIL.sub("", self._context.hints.read(type_, site, binary=binary))

    def field(self, owner: str, field: ir.Field) -> str:
        binary = field.name in self._context.rules.records.get(owner, {}).get("binary", ())
        return self.type(field.type, f"{owner}.{field.name}", binary=binary)

    def signature(self, name: str, signature: ir.Signature, sites: Sequence[str]) -> str:
        rules, parameters = self._context.rules.for_signature(sites, signature), []
        for part, declared in list(parts_of(signature))[1:]:
            type_, site = as_parameter(self._context.surface, declared, f"{sites[0]}.{part}")
            binary = part in rules.get("sized", ())
            parameters.append(f"{part}: {self.type(type_, site, binary=binary)}")
        parameters += ["*arguments"] * signature.variadic
        result = self.type(signature.result, f"{sites[0]}.{RESULT}", binary="frees_with" in rules)
        lines = "".join(f"\n    {each}," for each in parameters) + "\n"
        return f"{name}({lines if len(parameters) > 1 else ''.join(parameters)}) -> {result}"

    def ownership(self, signature: ir.Signature, sites: Sequence[str]) -> Iterator[str]:
        rules = self._context.rules.for_signature(sites, signature)
        if deleter := rules.get("frees_with"):
            yield f"You own the result: close() it, leave its with block, or call {deleter}."
        if freed := rules.get("frees"):
            yield f"Frees {freed}, once nothing borrows it."
        if parent := rules.get("view_of"):
            yield f"The result is a view into {parent}, and is closed with it."
        for key, wording in (("keeps", "{} stays"), ("copies", "What {} borrows stays")):
            for holder, names in rules.get(key, {}).items():
                for name in names:
                    holder = "the result" if holder == RESULT else holder
                    yield f"{wording.format(name)} alive as long as {holder}."
        for name in rules.get("takes", ()):
            yield f"C takes {name} over; it cannot be used afterwards."
