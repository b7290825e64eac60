"""The pages of a package's module `objects`, and what the page of a C name says of it."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ..emit.lowering import RUNTIME, view
from ..surface.objects.layer import ERROR, ObjectLayer
from ..surface.objects.members import Class, Kind, Member
from .comments import described, inline
from .directory import Directory
from .python_pages import OBJECTS_RUNTIME, PythonPages
from .python_source import ONE_LINE, Sources
from .view import Block, Code, Names, Page, Row, Section, Span, Table, Text, joined, prose, section

PURPOSE = "Classes, properties and exceptions over the C functions."
_TITLES = {
    "class method": "Class methods",
    "method": "Methods",
    "sequence": "Sequences",
    "property": "Properties",
}
_HINTS = ("Address", "Buffer", "Text")
_HELPER = r"\b_(raw|layer|ffi|abc|builtins)\."
# A name before `:` or `(` is being declared.
_TYPE = re.compile(rf"(?:{_HELPER})?\b(\w+(?:\.\w+)*)(?![\w.:(])")
_CLOSE = view.ObjectFunction("close", "", ("self",), "None", "", ())


class _Spelling(NamedTuple):
    """A function of the module, or a member of a class."""

    path: str
    kind: str
    function: view.ObjectFunction
    doc: str


class ObjectPages:
    """`lowered` is what the package's module is written from, so the signatures are its own."""

    def __init__(
        self, directory: Directory, package: str, layer: ObjectLayer, lowered: view.Objects
    ) -> None:
        self._directory, self._package = directory, package
        self._layer, self._lowered, self._module = layer, lowered, lowered.name
        self._of_c: dict[str, list[_Spelling]] = {}
        self._members: dict[str, list[_Spelling]] = {}
        file = directory.add_page(self._module, "module")
        self.link = Span(f"{package}.{self._module}", file)
        directory.alias(OBJECTS_RUNTIME, file)
        for name in _HINTS:
            directory.add(f"{OBJECTS_RUNTIME}.{name}", "type hint", f"{file}#hint-{name}")
        for each in lowered.results:
            directory.add(f"{self._module}.{each.name}", "result tuple", f"{file}#{each.name}")
        self._list(self._module, layer.functions, lowered.functions)
        self.classes = {k: f"{self._module}.{v.name}" for k, v in layer.classes.items()}
        """The path of each raw class's counterpart."""
        for cls, written in zip(layer.classes.values(), lowered.classes, strict=True):
            directory.add_page(path := self.classes[cls.record], "class")
            self._list(path, cls.members, written.members)
            if deleters := sorted(cls.deleters):
                names = " or ".join(f"`{each}`" for each in deleters)
                doc = f"Frees it with {names}, as leaving `with` or the last reference does."
                self._add(path, "method", _CLOSE, doc, deleters)

    def _list(
        self, owner: str, members: Sequence[Member], written: Sequence[view.ObjectFunction]
    ) -> None:
        self._members[owner] = []
        for member, function in zip(members, written, strict=True):
            doc = ast.literal_eval(function.doc).rpartition("\n\nFrom ")[0]
            if not (member.count or member.is_table):  # its first paragraph is C's declaration
                doc = f"Calls `{member.function}`.\n\n" + doc.partition("\n\n")[2]
            is_sequence = member.count and member.kind is Kind.PROPERTY
            c_names = [member.function, *([member.count.function] if member.count else [])]
            self._add(
                owner, "sequence" if is_sequence else member.kind.value, function, doc, c_names
            )

    def _add(
        self, owner: str, kind: str, function: view.ObjectFunction, doc: str, c_names: list[str]
    ) -> None:
        spelling = _Spelling(f"{owner}.{function.name}", kind, function, doc)
        self._directory.add(spelling.path, kind, f"{self._directory.href(owner)}#{function.name}")
        self._members[owner].append(spelling)
        for name in c_names:
            self._of_c.setdefault(name, []).append(spelling)

    def facts(self, name: str) -> list[tuple[str, Text]]:
        """Return the links that head the page of a raw function or record."""
        paths = [self.classes.get(name), *(each.path for each in self._of_c.get(name, ()))]
        links = [self._directory.link(each) for each in paths if each]
        return [(f"In {self._module}", joined(links, ", "))] if links else []

    def sections(self, name: str) -> list[Section]:
        """Return how the module spells a raw function or record, or why it does not."""
        rows = [
            Row([[self._directory.link(e.path), prose(f" ({e.kind})")]], below=[self._code(e)])
            for e in self._of_c.get(name, ())
        ]
        reason = self._layer.left_out.get(name)
        left_out = described(f"Left out: {reason}.", Directory()) if reason else []
        return section(f"In {self._module}", Table(["Name"], rows), *left_out)

    def _linked(self, code: str) -> list[Span]:
        """Link each type. The helper before a name says whose it is, and is not shown."""
        homes = {None: f"{self._module}.", "raw": "", "layer": f"{OBJECTS_RUNTIME}."}
        homes["ffi"] = f"{RUNTIME}."
        spans, done = list[Span](), 0
        for match in _TYPE.finditer(code):
            helper, name = match.groups()
            is_ours = helper in homes if helper else name[0].isupper()
            href = self._directory.href(homes[helper] + name) if is_ours else ""
            if helper or href:
                spans += [Span(code[done : match.start()]), Span(name, href)]
                done = match.end()
        return [each for each in (*spans, Span(code[done:])) if each.text]

    def _code(self, spelling: _Spelling) -> Code:
        name, decorator, parameters, result, *_ = spelling.function
        if decorator.endswith("property"):
            return Code(self._linked(f"{name}: {result}"))
        text = f"def {name}({', '.join(parameters)}) -> {result}"
        if parameters and len(re.sub(_HELPER, "", text)) > ONE_LINE:
            lines = "".join(f"    {each},\n" for each in parameters)
            text = f"def {name}(\n{lines}) -> {result}"
        return Code(self._linked(f"@{decorator}\n{text}" if decorator else text), "signature")

    def _listed(self, title: str, spellings: Iterable[_Spelling]) -> list[Section]:
        links, rows = [], []
        for each in sorted(spellings):
            name, code = each.function.name, self._code(each)
            parameters = [one.partition(":")[0] for one in each.function.parameters]
            doc = described(each.doc, self._directory.within(hidden=parameters))
            is_method = code.style == "signature"
            links.append(self._directory.link(each.path, name))
            rows.append(
                Row([[Span(name)]], name, [code, *doc])
                if is_method
                else Row([code.text], name, doc)
            )
        column = "Attribute" if title in ("Sequences", "Properties") else "Method"
        return section(title, Names(links if len(links) > 3 else []), Table([column], rows))

    def pages(self, python: PythonPages) -> Iterator[Page]:
        yield self._module_page()
        yield from (self._class_page(each, python) for each in self._layer.classes.values())

    def _class_page(self, cls: Class, python: PythonPages) -> Page:
        path, directory = self.classes[cls.record], self._directory
        base = f"{OBJECTS_RUNTIME}.{'ArrayObject' if cls.numbers else 'Object'}"
        facts = [
            ("Module", [self.link]),
            ("Raw class", [directory.link(cls.record)]),
            python.hierarchy(base, cls.name),
        ]
        makers = [
            directory.link(each.path)
            for owner, members in self._members.items()
            for each in members
            if owner != path and re.search(rf"(?<![\w.]){cls.name}\b", each.function.result)
        ]
        sections = [
            one
            for kind, title in _TITLES.items()
            for one in self._listed(title, (e for e in self._members[path] if e.kind == kind))
        ]
        sections += [*section("What else gives one", Names(makers)), *python.inherited(base)]
        return Page(directory.href(path), "class", path, facts, sections)

    def _module_page(self) -> Page:
        directory, scope = self._directory, self._directory.within(self._module)
        intro = (
            f"{PURPOSE} Out-parameters are results, and a call that fails raises `{ERROR}`. "
            "A count with its getter by index is a sequence, which asks C again at each use. "
            "A raw function takes an object wherever it takes its handle."
        )
        usage = Code([Span(f"from {self._package} import {self._module}")])
        classes = [
            Row([[scope.link(each.name)], [directory.link(each.record)]])
            for each in self._layer.classes.values()
        ]
        results = [
            Row(
                [[Span(name)]],
                name,
                [Code(self._linked("\n".join(fields))), *described(ast.literal_eval(doc), scope)],
            )
            for name, doc, fields in self._lowered.results
        ]
        left_out = [Row([[directory.link(k)], [prose(v)]]) for k, v in self._lowered.left_out]
        sections = [
            *section("", *described(intro, scope), usage),
            *section("Classes", Table(["Class", "Raw class"], classes, "pairs")),
            *self._listed("Functions", self._members[self._module]),
            *section("Result tuples", Table(["Tuple"], results)),
            *section("Errors", Names([scope.link(ERROR)])),
            *section("Type hints", self._hints()),
            *section("Left out", Table(["Function", "Reason"], left_out, "pairs")),
        ]
        facts = [("On top of", [directory.link(self._package)])]
        return Page(self.link.href, "module", self.link.text, facts, sections)

    def _hints(self) -> Block:
        scope = self._directory.within(OBJECTS_RUNTIME, RUNTIME, f"{RUNTIME}.hints")
        sources, rows = Sources(), []
        for name in _HINTS:
            hint = sources.find(OBJECTS_RUNTIME, name)
            assert hint
            meaning, value = inline(hint.doc, scope), ast.unparse(hint.nodes[0]).partition(" = ")[2]
            if not value.startswith("_"):  # a private name would tell the reader nothing
                meaning += [prose("\n" if meaning else ""), *scope.linked(value)]
            rows.append(Row([[Span(name)], meaning], f"hint-{name}"))
        return Table(["Hint", "Meaning"], rows, "pairs")
