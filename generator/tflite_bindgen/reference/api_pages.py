"""The page of each class and function of an API."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..model import ir
from ..model.c_text import declare, definition
from ..model.type_index import TypeIndex
from ..presets.preset import Preset
from ..surface.callback_classes import CallbackClass
from ..surface.surface import Surface
from .directory import Directory
from .history import History
from .layout_picture import pictures
from .runtime_pages import RuntimeClasses
from .signatures import Wording
from .view import (
    Code,
    Names,
    Page,
    Paragraph,
    Row,
    Section,
    Span,
    Table,
    Text,
    comment,
    joined,
    prose,
    section,
)

_CONSTRUCTORS = {
    "Record": {
        "(field=value, ...)": "Allocates one, zeroed but for the given fields.",
        ".array(n)": "Allocates n, zeroed.",
        ".cast(pointer_or_address)": "Views other memory, and keeps its source alive.",
    },
    "Opaque": {
        "()": "NULL, for C to fill in. Only the library can allocate one.",
        ".cast(pointer_or_address)": "Views other memory, and keeps its source alive.",
    },
    "FunctionPointer": {
        "(function)": "Wraps a Python function; also a decorator. Or subclass it with call.",
        ".cast(pointer_or_address)": "Wraps a C function.",
    },
}


def _kind(declaration: ir.Declaration) -> str:
    if isinstance(declaration, ir.Record):
        return "union" if declaration.union else "struct" if declaration.layout else "opaque type"
    return type(declaration).__name__.lower()


class ApiPages:
    def __init__(
        self,
        recording: ir.Recording,
        preset: Preset,
        directory: Directory,
        history: History,
        runtime: RuntimeClasses,
    ) -> None:
        self.directory, self.history, self._runtime = directory, history, runtime
        self.surface = surface = Surface(next(iter(recording.values())), preset)
        self._names, self._wording = surface.names, Wording(surface)
        self._indexes = {name: TypeIndex(name, api.declarations) for name, api in recording.items()}
        self.with_pages = [
            each
            for each in surface.api.declarations
            if isinstance(each, ir.Record | ir.Enum | ir.Function)
            and each.name not in self._names.inline
            and not surface.refusal(each)
        ]
        self.callbacks = [
            each for each in surface.callbacks.all if not surface.signature_refusal(each.signature)
        ]
        self._list_names()
        self._users = self._find_users()

    def _list_names(self) -> None:
        directory, names = self.directory, self._names
        for each in self.with_pages:
            name = names.of[each.name]
            file = directory.add_page(name, _kind(each))
            directory.alias(each.name, file)
            for field in names.fields(each).values() if isinstance(each, ir.Record) else ():
                directory.add(f"{name}.{field}", "field", f"{file}#{field}")
            for member in each.members if isinstance(each, ir.Enum) else ():
                directory.add(member.name, "enumerator", f"{file}#{member.name}")
        for callback in self.callbacks:
            file = directory.add_page(callback.path, "callback")
            for alias in callback.aliases:
                directory.add(".".join(filter(None, [callback.scope, alias])), "alias", file)

    def _find_users(self) -> dict[str, dict[str, str]]:
        """Return, for each class, the names of the functions, records and callbacks that use it."""
        users: dict[str, dict[str, str]] = {}

        def note(user: str, kind: str, declaration: ir.Declaration) -> None:
            waiting, seen = list(ir.names_used(declaration)), set()
            while waiting:
                used = self.surface.index.declared[waiting.pop()]
                if used.name not in seen:
                    seen.add(used.name)
                    users.setdefault(self._names.of.get(used.name, ""), {})[user] = kind
                    if isinstance(used, ir.Typedef) or used.name in self._names.inline:
                        waiting += ir.names_used(used)

        kinds = {
            self._names.of[each.name]: "Functions" if isinstance(each, ir.Function) else "Records"
            for each in self.with_pages
        }
        for each in self.with_pages:
            note(name := self._names.of[each.name], kinds[name], each)
        for callback in self.callbacks:
            note(
                callback.path, "Callbacks", ir.Typedef(name="", header="", type=callback.signature)
            )
            for owner in {site.partition(".")[0] for site in callback.sites} & kinds.keys():
                users.setdefault(callback.path, {})[owner] = kinds[owner]
        return users

    def pages(self) -> Iterator[Page]:
        for each in self.with_pages:
            if isinstance(each, ir.Record):
                yield self._record(each)
            elif isinstance(each, ir.Enum):
                yield self._enum(each)
            elif isinstance(each, ir.Function):
                yield self._function(each)
        yield from map(self._callback, self.callbacks)

    def _page(
        self,
        declaration: ir.Declaration,
        facts: Sequence[tuple[str, Text]],
        sections: Sequence[Section],
        kind: str = "",
    ) -> Page:
        name = self._names.of.get(declaration.name, declaration.name)
        facts = [
            *facts,
            ("Header", [self.directory.link(declaration.header)]),
            ("Since", [prose(self.history.since(name))]),
        ]
        intro = section("", Paragraph(comment(declaration.comment)))
        kind = "deprecated " * getattr(declaration, "deprecated", False) + (
            kind or _kind(declaration)
        )
        return Page(self.directory.href(name), kind, name, facts, [*intro, *sections])

    def _in_c(self, text: str) -> list[Section]:
        return section("C declaration", Code(self.directory.linked(text)))

    def _used_by(self, name: str) -> Iterator[Section]:
        users = sorted(self._users.get(name, {}).items())
        for kind in ("Functions", "Records", "Callbacks"):
            links = [self.directory.link(user) for user, sort in users if sort == kind]
            yield from section(f"{kind} that use it", Names(links))

    def _constructors(self, name: str, base: str) -> list[Section]:
        ways = _CONSTRUCTORS.get(base, _CONSTRUCTORS["Record"])
        rows = [Row([[Span(name + call)], [prose(meaning)]]) for call, meaning in ways.items()]
        return section("Constructors", Table(["Constructor", "Meaning"], rows))

    def _call(self, name: str, signature: ir.Signature, sites: Sequence[str]) -> list[Section]:
        linked = self.directory.linked
        notes = [
            Paragraph([part._replace(style="code" if part.href else "prose") for part in parts])
            for sentence in self._wording.ownership(sites)
            for parts in [[*linked(sentence[:-1]), prose(".")]]
        ]
        text = self._wording.signature(name, signature, sites)
        return [*section("Signature", Code(linked(text))), *section("Ownership", *notes)]

    def _record(self, record: ir.Record) -> Page:
        name, attributes = self._names.of[record.name], self._names.fields(record)
        base = "Opaque" if record.layout is None else "Union" if record.union else "Struct"
        rows = []
        for field, offset in self.surface.index.members(record):
            if attribute := attributes.get(field.name or ""):
                refusal = self.surface.value_refusal(field.type)
                type_ = (
                    [prose(refusal)]
                    if refusal
                    else self.directory.linked(self._wording.field(name, field))
                )
                since = self.history.since(f"{name}.{attribute}")
                cells = [Span(attribute)], [*type_, *comment(field.comment)]
                rows.append(Row([*cells, [prose(str(offset // 8))], [prose(since)]], attribute))
        nested = [self.directory.link(c.path, c.name) for c in self.callbacks if c.scope == name]
        sections = [
            *self._constructors(name, base),
            *section("Fields", Table(["Field", "Type", "Offset", "Since"], rows)),
            *section("Nested classes", Names(nested)),
            *section("Memory layout", *pictures(record.name, self._indexes)),
            *self._in_c(definition(record, self.surface.index)),
            *self._used_by(name),
            *self._runtime.inherited(base),
        ]
        return self._page(record, [self._runtime.hierarchy(base, name)], sections)

    def _enum(self, enum: ir.Enum) -> Page:
        name = self._names.of[enum.name]
        rows = [
            Row(
                [
                    [Span(each.name), *comment(each.comment)],
                    [prose(str(each.value))],
                    [prose(self.history.since(each.name))],
                ],
                each.name,
            )
            for each in enum.members
        ]
        sections = [
            *section("Members", Table(["Member", "Value", "Since"], rows)),
            *self._in_c(definition(enum, self.surface.index)),
            *self._used_by(name),
        ]
        lineage = joined([Span("int"), Span("enum.IntEnum"), Span(name)], " › ")
        return self._page(enum, [("Hierarchy", lineage)], sections)

    def _function(self, function: ir.Function) -> Page:
        name = self._names.of[function.name]
        sections = [
            *self._call(name, function.type, [name]),
            *self._in_c(definition(function, self.surface.index)),
        ]
        return self._page(function, [], sections)

    def _callback(self, callback: CallbackClass) -> Page:
        base, path = "FunctionPointer", callback.path
        facts: list[tuple[str, Text]] = [self._runtime.hierarchy(base, path)]
        if callback.scope:
            facts.append(("Enclosing class", [self.directory.link(callback.scope)]))
        if callback.aliases:
            facts.append(("Also named", joined([Span(each) for each in callback.aliases], ", ")))
        sections = [
            *self._constructors(callback.name, base),
            *self._call("call", callback.signature, callback.sites),
            *self._in_c(declare(ir.Pointer(callback.signature), callback.stem) + ";"),
            *self._used_by(path),
            *self._runtime.inherited(base),
        ]
        declaration = ir.Declaration(name=path, header=callback.header, comment=callback.comment)
        return self._page(declaration, facts, sections, "callback")
