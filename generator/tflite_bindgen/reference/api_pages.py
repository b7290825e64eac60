"""The page of each class and function of an API."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..emit.lowering import RUNTIME
from ..emit.lowering.contract_code import renamed
from ..emit.lowering.contract_text import of_field, sentences
from ..model import ir
from ..model.c_text import declare, definition
from ..presets.contract import RESULT
from ..surface.callback_classes import CallbackClass, parts_of
from ..surface.surface import Surface
from .comments import described, inline
from .contents import Contents, Declared
from .history import History
from .layout_picture import layouts
from .object_pages import ObjectPages
from .python_pages import PythonPages
from .python_source import ONE_LINE
from .view import (
    Block,
    Code,
    Names,
    Page,
    Paragraph,
    Row,
    Section,
    Span,
    Table,
    Text,
    bullets,
    joined,
    prose,
    section,
)

_FROM_THE_HEADER = (
    "This text is the C header's. Where it and the contract differ, the contract holds."
)
_QUESTIONS = {
    "extent": "how many elements it has",
    "lifetime": "how long C uses it",
    "owner": "who frees it",
    "direction": "whether C reads or writes it",
    "NULL": "whether it may be None",
}
_CAST = ".cast(pointer_or_address)"
_CONSTRUCTORS = {
    "Record": {
        "(field=value, ...)": "Allocates one, zeroed but for the given fields.",
        ".array(n)": "Allocates n, zeroed.",
        _CAST: "Views other memory, and keeps its source alive.",
    },
    "Opaque": {
        "()": "NULL, for C to fill in. Only the library can allocate one.",
        _CAST: "Views other memory, and keeps its source alive.",
    },
    "FunctionPointer": {
        "(function)": "Wraps a Python function; also a decorator. Or subclass it with call.",
        _CAST: "Wraps a C function.",
    },
}


class ApiPages:
    """`notice` says why there are no descriptions, if there are none."""

    def __init__(
        self,
        contents: Contents,
        history: History,
        python: PythonPages,
        objects: ObjectPages | None,
        notice: Sequence[Block],
    ) -> None:
        self._contents, self._directory, self._stubs = contents, contents.directory, contents.stubs
        self._history, self._python, self._notice = history, python, notice
        self._objects = objects
        self._indexes = {target: each.index for target, each in contents.surfaces.items()}
        self._users = self._find_users()

    def _find_users(self) -> dict[str, dict[str, str]]:
        """Return, for each class, the names of the functions, records and callbacks that use it."""
        users: dict[str, dict[str, str]] = {}

        def note(user: str, kind: str, declaration: ir.Declaration, surface: Surface) -> None:
            waiting, seen = list(ir.names_used(declaration)), set()
            while waiting:
                used = surface.index.declared[waiting.pop()]
                if used.name not in seen:
                    seen.add(used.name)
                    users.setdefault(surface.names.of.get(used.name, ""), {})[user] = kind
                    if isinstance(used, ir.Typedef) or used.name in surface.names.inline:
                        waiting += ir.names_used(used)

        kinds = {}
        for each in self._contents.with_pages:
            kinds[each.name] = "Functions" if each.kind == "function" else "Records"
            note(each.name, kinds[each.name], each.declaration, each.surface)
        for callback, surface in self._contents.callbacks:
            typedef = ir.Typedef(name="", header="", type=callback.signature)
            note(callback.path, "Callbacks", typedef, surface)
            for owner in {site.partition(".")[0] for site in callback.sites} & kinds.keys():
                users.setdefault(callback.path, {})[owner] = kinds[owner]
        return users

    def pages(self) -> Iterator[Page]:
        for each in self._contents.with_pages:
            if isinstance(each.declaration, ir.Record):
                yield self._record(each, each.declaration)
            elif isinstance(each.declaration, ir.Enum):
                yield self._enum(each, each.declaration)
            elif isinstance(each.declaration, ir.Function):
                yield self._function(each, each.declaration)
            elif isinstance(each.declaration, ir.Skipped):
                yield self._formula(each, each.declaration)
        yield from (self._callback(*each) for each in self._contents.callbacks)

    def _page(
        self,
        declared: Declared,
        facts: Sequence[tuple[str, Text]],
        sections: Sequence[Section],
        parameters: Sequence[str] = (),
        signature_of: str = "",
    ) -> Page:
        name, declaration = declared.name, declared.declaration
        if self._objects:
            facts = [*facts, *self._objects.facts(name)]
            sections = [*self._objects.sections(name), *sections]
        facts = [*facts, ("Header", [self._directory.link(declaration.header)])]
        if only := self._contents.only_on(declaration.name):
            facts.append(("Only on", [prose(only)]))
        facts += self._history.facts(name)
        text = described(declaration.comment, self._directory.within(name, hidden=parameters))
        if text:
            text = [Paragraph([prose(_FROM_THE_HEADER)], "aside"), *text]
        intro = section("", self._signature(signature_of), *self._notice, *text)
        kind = ("deprecated " if getattr(declaration, "deprecated", False) else "") + declared.kind
        return Page(self._directory.href(name), kind, name, facts, [*intro, *sections])

    def _in_c(self, text: str, parameters: Sequence[str] = ()) -> list[Section]:
        directory = self._directory.within(hidden=parameters)
        return section("C declaration", Code(directory.linked(text)))

    def _used_by(self, name: str) -> Iterator[Section]:
        users = sorted(self._users.get(name, {}).items())
        for kind in ("Functions", "Records", "Callbacks"):
            links = [self._directory.link(user) for user, sort in users if sort == kind]
            yield from section(f"{kind} that use it", Names(links))

    def _signature(self, path: str) -> Code:
        return Code(self._directory.linked(self._stubs.text(path)), "signature")

    def _constructors(self, path: str, base: str) -> list[Section]:
        ways = _CONSTRUCTORS.get(base, _CONSTRUCTORS["Record"])
        rows = [Row([[Span(path + call)], [prose(meaning)]]) for call, meaning in ways.items()]
        table = Table(["Constructor", "Meaning"], rows, "pairs")
        return section("Constructors", table, self._signature(f"{path}.__init__"))

    def _call(
        self, path: str, signature: ir.Signature, site: str, surface: Surface
    ) -> tuple[list[Section], list[str]]:
        """Return the sections on a call's contract, and its parameters' names in C and Python."""
        parts = [part for part, _ in parts_of(signature)][1:]
        given = self._stubs.parameters(path)
        names = {RESULT: RESULT} | dict(zip(parts, given[len(given) - len(parts) :], strict=True))
        contract, hidden = surface.contracts.at[site], [*parts, *given]
        directory = self._directory.within(hidden=hidden)
        terms = list(sentences(renamed(contract, names, surface.names.of)))
        for pointer, questions in contract.gaps:
            own = pointer.lstrip("*")
            it = "the result" if own == RESULT else f"`{pointer.replace(own, names[own])}`"
            unsaid = "; ".join(_QUESTIONS[each] for each in questions.split(", "))
            terms.append(f"Not stated for {it}: {unsaid}.")
        stated: Block = bullets([inline(each, directory) for each in terms])
        if not terms:
            stated = Paragraph([prose("Nothing is stated beyond the types.")])
        return [*section("Contract", stated), *self._python.legend(self._stubs.text(path))], hidden

    def _record(self, declared: Declared, record: ir.Record) -> Page:
        name, surface = declared.name, declared.surface
        base = "Opaque" if record.layout is None else "Union" if record.union else "Struct"
        contract, found = surface.contracts.of_record[name], layouts(record.name, self._indexes)
        scope, rows, lines = self._directory.within(name), [], []
        for field, attribute in self._contents.fields(record.name):
            assert field.name
            path = f"{name}.{attribute}"
            lines.append(self._stubs.text(path) or attribute)
            refusal = surface.value_refusal(field.type)
            terms = (
                f"Not bound: {refusal}." if refusal else " ".join(of_field(contract[field.name]))
            )
            offsets = [[prose(each.offsets.get(field.name, "absent"))] for each in found]
            line = self._directory.linked(lines[-1])
            below = described(f"{field.comment}\n\n{terms}", scope)
            if len(lines[-1]) > ONE_LINE:  # too long for its column
                line, below = [Span(attribute)], [Code(line), *below]
            rows.append(Row([line, *offsets, *self._history.cells(path)], attribute, below))
        nested = [
            self._directory.link(each.path, each.name)
            for each, _ in self._contents.callbacks
            if each.scope == name
        ]
        columns = ["Field", *(each.title for each in found), *self._history.columns]
        sections = [
            *section("Fields", Table(columns, rows)),
            *self._python.legend(*lines),
            *self._constructors(name, base),
            *section("Nested classes", Names(nested)),
            *section("Memory layout", *(each.picture for each in found)),
            *self._in_c(definition(record, surface.index), [f.name or "" for f in record.fields]),
            *self._used_by(name),
            *self._python.inherited(f"{RUNTIME}.{base}"),
        ]
        return self._page(declared, [self._python.hierarchy(f"{RUNTIME}.{base}", name)], sections)

    def _enum(self, declared: Declared, enum: ir.Enum) -> Page:
        names = declared.surface.names.of
        rows = []
        for name, value, comment in enum.members:
            cells = [[Span(name)], [prose(str(value))], *self._history.cells(names[name])]
            rows.append(Row(cells, name, described(comment, self._directory)))
        sections = [
            *section("Members", Table(["Member", "Value", *self._history.columns], rows)),
            *self._in_c(definition(enum, declared.surface.index)),
            *self._used_by(declared.name),
        ]
        lineage = joined([Span("int"), Span("enum.IntEnum"), Span(declared.name)], " › ")
        return self._page(declared, [("Hierarchy", lineage)], sections)

    def _function(self, declared: Declared, function: ir.Function) -> Page:
        name, symbol = declared.name, function.symbol or function.name
        sections, parameters = self._call(name, function.type, name, declared.surface)
        text = definition(function, declared.surface.index)
        if len(text) > ONE_LINE:
            text = text.replace(f"{function.name}(", f"{function.name}(\n    ", 1)
        sections += self._in_c(text, parameters)
        having = self._history.availability(name, symbol, self._directory)
        sections += section("Libraries that have it", *having)
        return self._page(declared, [], sections, parameters, name)

    def _formula(self, declared: Declared, skipped: ir.Skipped) -> Page:
        remark = (
            f"No library exports this {skipped.what}. Python calculates it, with C's arithmetic. "
            + self._contents.formula_remark
        )
        name = declared.name
        sections = [
            *section("", *described(remark, self._directory)),
            *self._python.legend(self._stubs.text(name)),
        ]
        return self._page(declared, [], sections, self._stubs.parameters(name), name)

    def _callback(self, callback: CallbackClass, surface: Surface) -> Page:
        base, path = f"{RUNTIME}.FunctionPointer", callback.path
        facts: list[tuple[str, Text]] = [self._python.hierarchy(base, path)]
        if callback.scope:
            facts.append(("Enclosing class", [self._directory.link(callback.scope)]))
        if callback.aliases:
            facts.append(("Also named", joined([Span(each) for each in callback.aliases], ", ")))
        call, parameters = self._call(
            f"{path}.call", callback.signature, callback.sites[0], surface
        )
        sections = [
            *call,
            *self._constructors(path, "FunctionPointer"),
            *self._in_c(declare(ir.Pointer(callback.signature), callback.stem) + ";", parameters),
            *self._used_by(path),
            *self._python.inherited(base),
        ]
        declaration = ir.Declaration(name=path, header=callback.header, comment=callback.comment)
        declared = Declared(path, "callback", declaration, surface)
        return self._page(declared, facts, sections, parameters, f"{path}.call")
