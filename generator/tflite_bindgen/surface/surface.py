"""One API together with the Python names of everything in it."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

from ..model import ir
from ..model.c_text import declare
from ..model.type_index import TypeIndex
from ..presets.contracts import Contracts
from ..presets.draft import Subject
from ..presets.preset import Preset
from .callback_classes import CallbackClass, CallbackClasses, parts_of
from .naming import Names


def surfaces_of(recording: ir.Recording, preset: Preset) -> dict[str, Surface]:
    """Return each target's surface. Most targets name everything alike, and share that work."""
    surfaces: dict[str, Surface] = {}
    for target, api in recording.items():
        alike = (each for each in surfaces.values() if ir.differ_only_in_numbers(each.api, api))
        surfaces[target] = Surface(api, preset, next(alike, None))
    return surfaces


def _differing_constants(first: ir.Api, second: ir.Api) -> list[str]:
    pairs = zip(first.declarations, second.declarations, strict=True)
    return [one.name for one, other in pairs if isinstance(one, ir.Constant) and one != other]


class Surface:
    """`named_like` is another target's surface with the same names, which then are shared."""

    def __init__(self, api: ir.Api, preset: Preset, named_like: Surface | None = None) -> None:
        self.api, self.preset, self._like = api, preset, named_like
        self.index = TypeIndex(api.target, api.declarations)
        self.value_refusal = functools.cache(self._value_refusal)
        self.signature_refusal = functools.cache(self._signature_refusal)
        self.names: Names = named_like.names if named_like else Names(self.index)
        self.callbacks: CallbackClasses = (
            named_like.callbacks
            if named_like
            else CallbackClasses(self.index, self.names, preset.rename)
        )

    @functools.cached_property
    def contracts(self) -> Contracts:
        if self._like:  # a constant bears on the contracts only if the preset names it
            differing = _differing_constants(self._like.api, self.api)
            if not (differing and any(map(repr(self.preset).__contains__, differing))):
                return self._like.contracts

        def subject(sites: Sequence[str], type_: ir.Signature, **more: Any) -> Subject:
            parameters = dict(parts_of(type_)[1:])
            return Subject(
                tuple(sites), parameters, type_.result, bool(more), type_.variadic, **more
            )

        callbacks = [e for e in self.callbacks.all if not self.signature_refusal(e.signature)]
        subjects = [subject([name], each.type) for name, each in self.functions.items()]
        subjects += [subject(each.sites, each.signature, table=each.scope) for each in callbacks]
        subjects += [
            subject([site], each.signature, table=site.partition(".")[0], typedef=each.sites[0])
            for site, each in self.members.items()
        ]
        return Contracts(self.preset, self.index, subjects, self.records)

    @functools.cached_property
    def functions(self) -> dict[str, ir.Function]:
        """The functions that are bound, by their Python names."""
        found = (each for each in self.api.declarations if isinstance(each, ir.Function))
        return {self.names.of[each.name]: each for each in found if not self.refusal(each)}

    @functools.cached_property
    def members(self) -> dict[str, CallbackClass]:
        """The class of each `Record.field` that is a function pointer by a typedef."""
        found = {}
        for name, record in self.records.items():
            for field, _ in self.index.members(record):
                type_, site = self.follow(field.type, "")
                target, site = self.follow(type_.to, site) if type(type_) is ir.Pointer else (0, "")
                if site and isinstance(target, ir.Signature) and not self.signature_refusal(target):
                    found[f"{name}.{field.name}"] = self.callbacks.at[site]
        return found

    @functools.cached_property
    def records(self) -> dict[str, ir.Record]:
        """The records that have a class, by its name."""
        found = (each for each in self.api.declarations if isinstance(each, ir.Record))
        return {self.names.of[each.name]: each for each in found if each.name in self.names.of}

    @functools.cached_property
    def users(self) -> dict[str, set[str]]:
        """For each type, the declarations that mention it."""
        if self._like:
            return self._like.users
        users: dict[str, set[str]] = {}
        for declaration in self.api.declarations:
            for name in ir.names_used(declaration):
                users.setdefault(name, set()).add(declaration.name)
        return users

    def follow(self, type_: ir.Type, site: str) -> tuple[ir.Type, str]:
        """Resolve typedefs. A callback behind one has its class at the typedef's site."""
        if type(type_) is not ir.Named:
            return type_, site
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

    def _value_refusal(self, type_: ir.Type, *, may_be_opaque: bool = False) -> str | None:
        """Return why a value of a type cannot be held in memory. Any pointer can."""
        type_ = self.index.element(type_)
        declaration = self.index.declaration(type_)
        if isinstance(declaration, ir.Skipped):
            return f"{declaration.name} is skipped ({declaration.reason})"
        if isinstance(declaration, ir.Record) and not declaration.layout and not may_be_opaque:
            return f"{declaration.name} has no body"
        if declaration or self.index.shape(type_):
            return None
        return f"ctypes has no {declare(type_).removeprefix('const ')}"

    def _signature_refusal(self, signature: ir.Signature) -> str | None:
        parameters = [(self.index.decay(each.type), "va_list") for each in signature.parameters]
        for type_, allowed in [(signature.result, "void"), *parameters]:
            resolved = self.index.resolve(type_)
            if isinstance(resolved, ir.Primitive) and resolved.name == allowed:
                continue
            if reason := self.value_refusal(type_):
                return f"{reason}, so it cannot be passed by value"
        return None
