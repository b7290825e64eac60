"""The pages of what is written in Python: `tflite_ffi`, and the layers on top of a package."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from ..emit.lowering import RUNTIME
from ..emit.lowering.view import Package
from ..support.errors import BindgenError
from ..surface.objects.layer import ERROR
from .comments import inline
from .directory import Directory
from .docstrings import documented
from .load_page import load_page
from .python_classes import CONSTRUCTORS, Classes
from .python_source import (
    Definition,
    Sources,
    decorators,
    parameter_names,
    signature,
)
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
    joined,
    prose,
    section,
)

_EXPORTS, _HINTS = f"{RUNTIME}.exports", f"{RUNTIME}.hints"
OBJECTS_RUNTIME = f"{RUNTIME}.objects"
_WRAPPER = "Wrapper"
_NOT_IN_PACKAGES = ("ArrayPointer", "Loaded", "Opaque", "Record", "Struct", "Union")
"""The classes that a user meets, but that only `tflite_ffi` has a name for."""
_Function = ast.FunctionDef | ast.AsyncFunctionDef


class PythonPages:
    """Make this once the C names are in the directory, since they win over the runtime's.

    `wrappers` has the class of `objects` for each raw class that has one.
    """

    def __init__(
        self,
        directory: Directory,
        name: str,
        package: Package,
        layers: Sequence[str],
        wrappers: Mapping[str, str],
    ) -> None:
        self._directory, self._sources = directory, Sources()
        self._name, self._package, self._layers = name, package, layers
        self._wrappers = wrappers
        self._shown: dict[str, Definition] = {}
        """By full name, the classes and functions that have a page."""
        self._full_names: dict[tuple[ast.stmt, str], str] = {}
        self._unexported: dict[str, str] = {}
        """Each class that a layer's signatures use and it does not export, with that layer."""
        self._type_aliases: dict[str, dict[str, Definition]] = {}
        self._exported = {original: name for name, original in package.runtime_exports}
        self._classes = Classes(
            self._sources, lambda cls, at: (cls.nodes[0], at) in self._full_names
        )
        self._list_runtime()
        if package.objects:
            self._list_objects_runtime(package.objects.name)
        for layer in layers:
            self._list_layer(layer)
        self._list_members()

    def _list_runtime(self) -> None:
        directory, helpers = self._directory, self._package.helpers
        directory.add_page(self._package.load, "package function")
        file = directory.add_page(RUNTIME, "module")
        for name in sorted([*self._exported, *_NOT_IN_PACKAGES]):
            found = self._sources.find(_EXPORTS, name)
            assert found
            href = self._list(RUNTIME, found, directory.new_file(name))
            directory.alias(f"{helpers.ffi}.{name}", href)
            if name in self._exported:
                directory.add(self._exported[name], "runtime class", href)
            else:
                directory.add(f"{RUNTIME}.{name}", f"class of {RUNTIME}", href)
                directory.alias(name, href)
        for name in self._hints():
            href = directory.add(f"{helpers.hints}.{name}", "type hint", f"{file}#{name}")
            directory.alias(f"{_HINTS}.{name}", href)

    def _list_objects_runtime(self, objects: str) -> None:
        homes = {ERROR: objects, "Object": OBJECTS_RUNTIME, "ArrayObject": OBJECTS_RUNTIME}
        for name, home in homes.items():
            found = self._sources.find(OBJECTS_RUNTIME, name)
            assert found
            self._list(home, found, self._directory.add_page(f"{home}.{name}", "class"))
        self._directory.alias(ERROR, self._directory.href(f"{objects}.{ERROR}"))

    def _list_layer(self, layer: str) -> None:
        directory = self._directory
        if not self._sources.module(layer):
            raise BindgenError(f"the preset's source.layers: there is no Python module {layer}")
        file, others = directory.add_page(layer, "module"), {}
        for name in self._sources.public(layer):
            found, full = self._sources.find(layer, name), f"{layer}.{name}"
            if found and isinstance(found.nodes[0], ast.ClassDef | _Function):
                kind = "class" if isinstance(found.nodes[0], ast.ClassDef) else "Python function"
                self._list(layer, found._replace(name=name), directory.add_page(full, kind))
            elif found:
                others[name] = found
            elif href := directory.href(name):  # it comes from the package
                directory.add(full, "alias", href)
        aliases = {}
        for user, name, used in self._classes.types_in(self._shown_in(layer)):
            if not isinstance(used.nodes[0], ast.ClassDef):
                aliases[name] = used
                continue
            full = f"{used.module}.{used.name}"
            if name[0] == "_":  # a private class is shown as its public base
                full = next(self._ancestors(used, layer), "")
            elif full not in self._shown:
                self._list(used.module, used, directory.add_page(full, "type"))
                self._unexported[full] = layer
            for module in (user, layer):
                directory.alias(f"{module}.{name}", directory.href(full))
        self._type_aliases[layer] = dict(sorted(aliases.items())) | others
        for name in self._type_aliases[layer]:
            directory.add(f"{layer}.{name}", "value or type alias", f"{file}#{name}")

    def _shown_in(self, module: str) -> list[Definition]:
        return [each for full, each in self._shown.items() if full == f"{module}.{each.name}"]

    def _list(self, module: str, definition: Definition, file: str) -> str:
        full = f"{module}.{definition.name}"
        self._shown[full] = definition
        self._full_names[definition.nodes[0], module] = full
        self._directory.alias(full, file)
        return file

    def _list_members(self) -> None:
        for full, definition in self._shown.items():
            file, module = self._directory.href(full), full.rpartition(".")[0]
            for member in self._classes.member_names(definition, module):
                href = self._directory.add(f"{full}.{member}", "member", f"{file}#{member}")
                if module == RUNTIME:
                    self._directory.alias(f"{definition.name}.{member}", href)

    def _hints(self) -> dict[str, Definition]:
        module, wrapper = self._sources.module(_HINTS), self._sources.find(_HINTS, _WRAPPER)
        assert module
        assert wrapper
        return {_WRAPPER: wrapper} | {k: v for k, v in module.defined.items() if k[0] != "_"}

    def _ancestors(self, cls: Definition, module: str) -> Iterator[str]:
        """Yield the bases that have a page or are of the standard library, the nearest first."""
        for base in self._classes.bases(cls):
            if isinstance(base, str):
                yield base
            else:
                yield from filter(None, [self._full_names.get((base.nodes[0], module))])
                yield from self._ancestors(base, module)

    def hierarchy(self, full: str, *descendants: str) -> tuple[str, list[Span]]:
        module = full.rpartition(".")[0]
        ancestors = list(dict.fromkeys(self._ancestors(self._shown[full], module)))
        ours = [each for each in reversed(ancestors) if each in self._shown]
        line = [self._directory.link(each, self._shown[each].name) for each in (*ours, full)]
        others = joined([Span(each) for each in ancestors if each not in ours], " and ")
        also = [prose(", which is also a kind of "), *others] if others else []
        return "Hierarchy", joined([*line, *map(Span, descendants)], " › ") + also

    def inherited(self, full: str, *, with_own: bool = True) -> Iterator[Section]:
        module = full.rpartition(".")[0]
        ancestors = self._ancestors(self._shown[full], module)
        for name in dict.fromkeys([full, *ancestors] if with_own else ancestors):
            if cls := self._shown.get(name):
                members = self._classes.member_names(cls, module)
                links = [self._directory.link(f"{name}.{each}", each) for each in members]
                yield from section(f"Inherited from {cls.name}", Names(links))

    def legend(self, *code: str) -> list[Section]:
        """Explain the hints that some lines of a stub use."""
        prefix = self._package.helpers.hints
        used = set(re.findall(rf"\b{prefix}\.(\w+)", " ".join(code)))
        wrapped = dict.fromkeys(re.findall(rf"\b{prefix}\.{_WRAPPER}\[(\w+)\]", " ".join(code)))
        rows = [
            Row([[Span(f"{prefix}.{_WRAPPER}[{each}]")], [self._directory.link(cls)]])
            for each in wrapped
            if (cls := self._wrappers.get(each))
        ]
        if len(rows) == len(wrapped):
            used.discard(_WRAPPER)
        rows += [self._hint(each, "") for name, each in self._hints().items() if name in used]
        return section("What the hints stand for", Table(["Hint", "Meaning"], rows, "pairs"))

    def _hint(self, hint: Definition, anchor: str) -> Row:
        directory = self._directory.within(_HINTS, RUNTIME)
        value = getattr(hint.nodes[0], "value", None)
        code = directory.linked(ast.unparse(value)) if isinstance(value, ast.BinOp) else []
        meaning = inline(hint.doc, directory)
        if not (code or meaning) and value:
            code = directory.linked(ast.unparse(value))
        name = Span(f"{self._package.helpers.hints}.{hint.name}")
        gap = [prose("\n")] if meaning and code else []
        return Row([[name], [*meaning, *gap, *code]], anchor)

    def summary(self, module: str) -> str:
        found = self._sources.module(module)
        return found.doc.partition("\n\n")[0] if found else ""

    def pages(self) -> Iterator[Page]:
        yield from map(self._page, self._shown)
        yield from map(self._layer_page, self._layers)
        yield self._runtime_page()
        package = self._sources.find(_EXPORTS, "Package")
        assert package
        yield load_page(self._package, self._classes.members(package, "")["load"], self._directory)

    def _linked(self, code: str, definition: Definition, scope: Directory) -> list[Span]:
        """Link the package's names too, under whatever name the source imports it."""
        module = self._sources.module(definition.module)
        short = [k for k, v in (module.imported if module else {}).items() if v == (self._name, "")]
        parts = re.split(rf"\b((?:{'|'.join(short)})\.\w+)", code) if short else [code]
        return [
            span
            for place, part in enumerate(parts)
            for span in (
                [self._directory.link(part.partition(".")[2], part)]
                if place % 2
                else scope.within(definition.module).linked(part)
            )
        ]

    def _signatures(self, function: Definition, scope: Directory) -> Iterator[Block]:
        for node in function.nodes:
            assert isinstance(node, _Function)
            kinds = [f"@{e}\n" for e in decorators(node) if e in ("classmethod", "staticmethod")]
            yield Code(self._linked("".join(kinds) + signature(node), function, scope), "signature")

    def _page(self, full: str) -> Page:
        definition, module = self._shown[full], full.rpartition(".")[0]
        home = self._unexported.get(full, module)
        file, scope = self._directory.href(full), self._directory.within(module, home)
        facts = [("Module" if home == module else "Used by", [self._directory.link(home)])]
        if isinstance(node := definition.nodes[0], _Function):
            doc = documented(definition.doc, scope, parameters=parameter_names(definition))
            blocks = [*self._signatures(definition, scope), *doc]
            return Page(file, "function", full, facts, section("", *blocks))
        if module == RUNTIME and definition.name in self._exported:
            facts.append(("Also named", [Span(f"{self._name}.{self._exported[definition.name]}")]))
        members = self._classes.members(definition, module)
        rows = {name: self._row(name, each, scope, full) for name, each in members.items()}
        made = [rows.pop(name) for name in CONSTRUCTORS if name in rows][:1]
        constructor = made[0].below if made else []
        is_generated = "dataclass" in decorators(node) or "NamedTuple" in self._classes.bases(
            definition
        )
        if is_generated and not made and self._is_an_argument(definition.name, module):
            constructor = [Paragraph([prose("It takes the attributes below as arguments.")])]
        in_order = sorted(
            rows, key=lambda e: ("classmethod" not in decorators(members[e].nodes[0]), e)
        )
        methods = [rows.pop(name) for name in in_order if _is_method(members[name])]
        sections = [
            *section("", *documented(definition.doc, scope, full)),
            *section("Constructor", *constructor),
            *section("Attributes", Table(["Attribute"], list(rows.values()))),
            *section(
                "Methods",
                Names([self._directory.link(f"{full}.{e.anchor}", e.anchor) for e in methods]),
                Table(["Method"], methods),
            ),
            *self.inherited(full, with_own=False),
        ]
        if any(self._ancestors(definition, module)):
            facts.append(self.hierarchy(full))
        return Page(file, "class", full, facts, sections)

    def _is_an_argument(self, name: str, module: str) -> bool:
        """Whether a class is one that users make: one that a member of its module takes."""
        members = (e for each in self._shown_in(module) for e in self._classes.parts(each, module))
        arguments = (getattr(node, "args", None) for each in members for node in each.nodes)
        return any(re.search(rf"\b{name}\b", ast.unparse(each)) for each in arguments if each)

    def _row(self, name: str, member: Definition, scope: Directory, owner: str) -> Row:
        doc = list(documented(member.doc, scope, owner, parameter_names(member)))
        if _is_method(member):
            return Row([[Span(name)]], name, [*self._signatures(member, scope), *doc])
        node = member.nodes[0]
        hint = getattr(node, "returns", None) or getattr(node, "annotation", None)
        text = f": {ast.unparse(hint)}" if hint else ""
        # A value that `__init__` assigns to `self.name` is not shown as a default.
        if (value := getattr(node, "value", None)) and member.name == name:
            text += "" if _is_plumbing(value) else f" = {ast.unparse(value)}"
        return Row([[Span(name), *self._linked(text, member, scope)]], name, doc)

    def _layer_page(self, layer: str) -> Page:
        def listed(name: str, shown: Definition | None) -> Row:
            summary = " ".join(shown.doc.partition("\n\n")[0].split()) if shown else ""
            return Row([[scope.link(name)], inline(summary, scope)])

        scope, found = self._directory.within(layer), self._sources.module(layer)
        assert found
        classes, functions = list[Row](), list[Row]()
        for name in sorted(set(self._sources.public(layer)) - self._type_aliases[layer].keys()):
            shown = self._shown.get(f"{layer}.{name}") or self._shown.get(f"{RUNTIME}.{name}")
            is_function = shown and isinstance(shown.nodes[0], _Function)
            (functions if is_function else classes).append(listed(name, shown))
        used = sorted(full for full, user in self._unexported.items() if user == layer)
        types = [listed(each, self._shown[each]) for each in used]
        aliases = [self._row(*each, scope, layer) for each in self._type_aliases[layer].items()]
        sections = [
            *section("", *documented(found.doc, scope), Code([Span(f"import {layer}")])),
            *section("Classes", Table(["Class", "Purpose"], classes, "pairs")),
            *section("Functions", Table(["Function", "Purpose"], functions, "pairs")),
            *section("Other types that these use", Table(["Type", "Purpose"], types, "pairs")),
            *section("Values and type aliases", Table(["Name"], aliases)),
        ]
        facts = [("On top of", [self._directory.link(self._name)])]
        return Page(self._directory.href(layer), "module", layer, facts, sections)

    def _runtime_page(self) -> Page:
        def classes(names: Iterable[str]) -> Names:
            return Names([self._directory.link(f"{RUNTIME}.{each}", each) for each in names])

        intro = (
            f"The runtime of every generated package. The stubs import it as "
            f"`{self._package.helpers.ffi}`, and its type hints as `{self._package.helpers.hints}`."
        )
        hints = [self._hint(each, name) for name, each in sorted(self._hints().items())]
        sections = [
            *section("", Paragraph(inline(intro, self._directory))),
            *section(f"Classes that {self._name} offers too", classes(self._exported)),
            *section(f"Classes of {RUNTIME} alone", classes(_NOT_IN_PACKAGES)),
            *section("Type hints", Table(["Hint", "Meaning"], hints, "pairs")),
        ]
        return Page(self._directory.href(RUNTIME), "module", RUNTIME, [], sections)


def _is_method(member: Definition) -> bool:
    node = member.nodes[0]
    return isinstance(node, _Function) and not any("property" in e for e in decorators(node))


def _is_plumbing(value: ast.expr) -> bool:
    return isinstance(value, ast.Call) and ast.unparse(value).startswith("_")
