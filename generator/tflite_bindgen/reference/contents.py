"""Sorts the declarations of all targets by where they are shown, and gives each name its place."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..model import ir
from ..presets.preset import Preset
from ..surface.callback_classes import CallbackClass
from ..surface.objects.layer import ObjectLayer
from ..surface.surface import Surface, surfaces_of
from .directory import Directory
from .stubs import Stubs


class Declared(NamedTuple):
    name: str
    """The Python name."""
    kind: str
    declaration: ir.Declaration
    surface: Surface
    """The surface of the first target that has the declaration."""


class Contents:
    """`formula_remark` is said of each macro or table that Python calculates.

    `earlier` has the releases that the package knows, whose order settles the names of `objects`.
    """

    def __init__(
        self,
        recording: ir.Recording,
        preset: Preset,
        package: str,
        formula_remark: str,
        earlier: Sequence[Surface],
    ) -> None:
        self.surfaces = surfaces_of(recording, preset)
        surfaces = list(self.surfaces.values())
        self.layer = None if preset.objects is None else ObjectLayer(surfaces, earlier)
        self.stubs = Stubs(surfaces, self.layer, package)
        self.directory, self.formula_remark = Directory(), formula_remark
        self.with_pages: list[Declared] = []
        self.small: list[Declared] = []
        """The declarations that get only a row on their header's page."""
        self.callbacks: list[tuple[CallbackClass, Surface]] = []
        for surface in self.surfaces.values():
            self._list_pages(surface)
        headers = {each.header for api in recording.values() for each in api.declarations}
        self.headers = sorted(headers)
        for header in self.headers:
            self.directory.add_page(header, "header")
        for surface in self.surfaces.values():
            self._list_small(surface)

    def _list_pages(self, surface: Surface) -> None:
        directory, names = self.directory, surface.names
        for each in surface.api.declarations:
            name = names.of.get(each.name, "")
            kind = self._kind_of_page(name, each, surface)
            if not kind or each.name in names.inline or directory.href(name):
                continue
            self.with_pages.append(Declared(name, kind, each, surface))
            file = directory.add_page(name, kind)
            directory.alias(each.name, file)
            if tag := names.tag_aliases.get(each.name):
                directory.add(tag, "alias", file)
            for _, field in self.fields(each.name):
                directory.add(f"{name}.{field}", "field", f"{file}#{field}")
            for member in each.members if isinstance(each, ir.Enum) else ():
                if member.name in names.enumerators:
                    directory.add(names.of[member.name], "enumerator", f"{file}#{member.name}")
        for callback in surface.callbacks.all:
            if f"{callback.path}.call" in self.stubs and not directory.href(callback.path):
                self.callbacks.append((callback, surface))
                file = directory.add_page(callback.path, "callback")
                for alias in callback.aliases:
                    directory.add(".".join(filter(None, [callback.scope, alias])), "alias", file)

    def _kind_of_page(self, name: str, declaration: ir.Declaration, surface: Surface) -> str:
        if isinstance(declaration, ir.Skipped):
            return declaration.what if declaration.formula and self.stubs.is_function(name) else ""
        if isinstance(declaration, ir.Record):
            has_body = bool(declaration.layout)
            return "opaque type" if not has_body else "union" if declaration.union else "struct"
        if isinstance(declaration, ir.Enum | ir.Function) and not surface.refusal(declaration):
            return type(declaration).__name__.lower()
        return ""

    def _list_small(self, surface: Surface) -> None:
        for each in _with_loose_enumerators(surface):
            name = surface.names.of.get(each.name, "")
            if name in self.stubs and not self.directory.href(name):
                kind = "constant table" if isinstance(each, ir.Skipped) else type(each).__name__
                self.small.append(Declared(name, kind.lower(), each, surface))
                href = f"{self.directory.href(each.header)}#{name}"
                self.directory.alias(each.name, self.directory.add(name, kind.lower(), href))

    def fields(self, record: str) -> list[tuple[ir.Field, str]]:
        """Return the fields that a record has on any target, with their names in Python."""
        found: dict[str, tuple[ir.Field, str]] = {}
        for surface in self.surfaces.values():
            if isinstance(declared := surface.index.declared.get(record), ir.Record):
                attributes = surface.names.fields(declared)
                for field, _ in surface.index.members(declared):
                    if field.name:
                        found.setdefault(field.name, (field, attributes[field.name]))
        return list(found.values())

    def only_on(self, name: str) -> str:
        """Return the targets that declare a C name, unless all do."""
        having = self.variants(name)
        return ", ".join(having) if len(having) < len(self.surfaces) else ""

    def variants(self, name: str) -> dict[str, ir.Declaration]:
        """Return what each target that has a C name declares."""
        declared = {target: each.index.declared for target, each in self.surfaces.items()}
        return {target: each[name] for target, each in declared.items() if name in each}


def _with_loose_enumerators(surface: Surface) -> Iterator[ir.Declaration]:
    """The members of an enum without a name are plain constants."""
    for each in surface.api.declarations:
        if isinstance(each, ir.Enum) and each.name in surface.names.inline:
            for one in each.members:
                if one.name in surface.names.enumerators:
                    text = one.comment or each.comment
                    yield ir.Constant(
                        name=one.name, header=each.header, comment=text, value=one.value
                    )
        else:
            yield each
