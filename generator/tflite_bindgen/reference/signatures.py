"""Python's view of C types and signatures, and their contracts, in words."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from ..emit.lowering.context import Context
from ..emit.lowering.contract_text import sentences
from ..emit.lowering.ctypes_spelling import as_used
from ..emit.lowering.view import Helpers
from ..model import ir
from ..presets.contract import RESULT, Contract
from ..surface.callback_classes import parts_of
from ..surface.surface import Surface

_HELPERS = Helpers("ffi", "api", "package", "LAYOUTS", "hints", "calls")
_STUB_DETAIL = re.compile(r" \| hints\.MaybeNone|\b(ffi|hints)\.")


class Wording:
    def __init__(self, surface: Surface) -> None:
        self._surface, self._hints = surface, Context(surface, _HELPERS).hints

    def type(self, type_: ir.Type, site: str, *, binary: bool = False) -> str:
        return _STUB_DETAIL.sub("", self._hints.read(type_, site, binary=binary))

    def field(self, owner: str, field: ir.Field) -> str:
        use = self._surface.contracts.of_record[owner][field.name or ""]
        return self.type(field.type, f"{owner}.{field.name}", binary=use.is_text is False)

    def signature(self, name: str, signature: ir.Signature, sites: Sequence[str]) -> str:
        contract, hints = self._contract(sites), {}
        for part, declared in parts_of(signature):
            type_, at, binary = as_used(
                self._surface, declared, f"{sites[0]}.{part}", contract, part
            )
            hints[part] = self.type(type_, at, binary=binary)
        result = hints.pop(RESULT)
        parameters = [f"{part}: {hint}" for part, hint in hints.items()]
        parameters += ["*arguments"] * signature.variadic
        lines = "".join(f"\n    {each}," for each in parameters) + "\n"
        return f"{name}({lines if len(parameters) > 1 else ''.join(parameters)}) -> {result}"

    def ownership(self, sites: Sequence[str]) -> Iterator[str]:
        return (each.replace("`", "") for each in sentences(self._contract(sites)))

    def _contract(self, sites: Sequence[str]) -> Contract:
        return self._surface.contracts.at.get(sites[0], Contract())
