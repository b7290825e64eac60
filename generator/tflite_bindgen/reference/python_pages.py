"""The pages of what is written in Python: `tflite_ffi`, and the layers on top of a package."""

from __future__ import annotations

import ast
import functools
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from ..emit.lowering import RUNTIME
from ..emit.lowering.view import Package
from ..support.errors import BindgenError
from ..surface.objects.layer import ERROR
from .comments import described, inline
from .directory import Directory
from .python_source import Definition, Sources, decorators, definitions, signature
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
_CONSTRUCTORS = ("__init__", "__new__")
_SHOWN_DUNDERS = (
    "__getitem__",
    "__setitem__",
    "__iter__",
    "__len__",
    "__enter__",
    "__call__",
    "__array__",
    "__await__",
)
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
        self._type_aliases: dict[str, dict[str, Definition]] = {}
        self._exported = {original: name for name, original in package.runtime_exports}
        self._members = functools.cache(self._find_members)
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
        shown = [each for name, each in self._shown.items() if name == f"{layer}.{each.name}"]
        self._type_aliases[layer] = self._aliases_in(shown) | others
        for name in self._type_aliases[layer]:
            directory.add(f"{layer}.{name}", "value or type alias", f"{file}#{name}")

    def _list(self, module: str, definition: Definition, file: str) -> str:
        full = f"{module}.{definition.name}"
        self._shown[full] = definition
        self._full_names[definition.nodes[0], module] = full
        self._directory.alias(full, file)
        return file

    def _list_members(self) -> None:
        for full, definition in self._shown.items():
            file, module = self._directory.href(full), full.rpartition(".")[0]
            for member in sorted(self._members(definition, module).keys() - set(_CONSTRUCTORS)):
                href = self._directory.add(f"{full}.{member}", "member", f"{file}#{member}")
                if module == RUNTIME:
                    self._directory.alias(f"{definition.name}.{member}", href)

    def _aliases_in(self, shown: Sequence[Definition]) -> dict[str, Definition]:
        """Return the type aliases that some signatures use, directly or through one another."""
        found: dict[str, Definition] = {}
        homes = {each.module.partition(".")[0] for each in shown}  # and not NumPy's, say
        waiting = [
            (member.module, hint)
            for each in shown
            for member in self._members(each, "").values() or [each]
            for node in member.nodes
            for hint in _annotations(node)
        ]
        while waiting:
            module, hint = waiting.pop()
            for name in {each.id for each in ast.walk(hint) if isinstance(each, ast.Name)}:
                alias = None if name in found else self._sources.find(module, name)
                value = alias and getattr(alias.nodes[0], "value", None)
                is_ours = alias and alias.module.partition(".")[0] in homes
                if alias and value and is_ours and not isinstance(value, ast.Call):
                    found[name] = alias
                    waiting.append((alias.module, value))
        return dict(sorted(found.items()))

    def _hints(self) -> dict[str, Definition]:
        module, wrapper = self._sources.module(_HINTS), self._sources.find(_HINTS, _WRAPPER)
        assert module
        assert wrapper
        return {_WRAPPER: wrapper} | {k: v for k, v in module.defined.items() if k[0] != "_"}

    def _bases(self, cls: Definition) -> Iterator[Definition | str]:
        """Yield each base; just its name if it is of the standard library."""
        for base in getattr(cls.nodes[0], "bases", ()):
            name = ast.unparse(base.value if isinstance(base, ast.Subscript) else base)
            if name != "Generic":
                yield self._sources.find(cls.module, name) or name

    def _ancestors(self, cls: Definition, module: str) -> Iterator[str]:
        """Yield the bases that have a page or are of the standard library, the nearest first."""
        for base in self._bases(cls):
            if isinstance(base, str):
                yield base
            else:
                yield from filter(None, [self._full_names.get((base.nodes[0], module))])
                yield from self._ancestors(base, module)

    def _find_members(self, cls: Definition, module: str) -> dict[str, Definition]:
        """Return a class's public members, with those of its bases that have no page."""
        if not isinstance(node := cls.nodes[0], ast.ClassDef):
            return {}
        members = {k: self._behind(v) for k, v in definitions(node.body, cls.module).items()}
        if init := members.get("__init__"):
            for name, each in definitions(getattr(init.nodes[0], "body", ()), cls.module).items():
                if match := re.fullmatch(r"self\.(\w+)", name):
                    members.setdefault(match[1], each)
        for base in self._bases(cls):
            if not isinstance(base, str) and (base.nodes[0], module) not in self._full_names:
                members |= {
                    k: v for k, v in self._members(base, module).items() if k not in members
                }
        shown = (*_SHOWN_DUNDERS, *_CONSTRUCTORS)
        return {name: each for name, each in members.items() if name[0] != "_" or name in shown}

    def _behind(self, member: Definition) -> Definition:
        """See through `name = staticmethod(module.function)`, and `name = Descriptor()`."""
        call = getattr(member.nodes[0], "value", None)
        if not isinstance(call, ast.Call) or member.doc:
            return member
        if ast.unparse(call.func) == "staticmethod":
            return self._sources.find(member.module, ast.unparse(call.args[0])) or member
        found = self._sources.find(member.module, ast.unparse(call.func))
        is_descriptor = found and "__get__" in definitions(getattr(found.nodes[0], "body", ()))
        return member._replace(doc=found.doc) if found and is_descriptor else member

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
                members = sorted(self._members(cls, module).keys() - set(_CONSTRUCTORS))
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
        yield self._load_page()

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
                else scope.linked(part)
            )
        ]

    def _signatures(self, function: Definition, scope: Directory) -> Iterator[Block]:
        for node in function.nodes:
            assert isinstance(node, _Function)
            kinds = [f"@{e}\n" for e in decorators(node) if e in ("classmethod", "staticmethod")]
            yield Code(self._linked("".join(kinds) + signature(node), function, scope), "signature")

    def _page(self, full: str) -> Page:
        definition, module = self._shown[full], full.rpartition(".")[0]
        file, scope = self._directory.href(full), self._directory.within(module)
        facts = [("Module", [self._directory.link(module)])]
        if isinstance(node := definition.nodes[0], _Function):
            doc = described(definition.doc, scope.within(hidden=_parameter_names(definition)))
            blocks = [*self._signatures(definition, scope), *doc]
            return Page(file, "function", full, facts, section("", *blocks))
        if module == RUNTIME and definition.name in self._exported:
            facts.append(("Also named", [Span(f"{self._name}.{self._exported[definition.name]}")]))
        members = self._members(definition, module)
        rows = {name: self._row(name, each, scope, full) for name, each in members.items()}
        made = [rows.pop(name) for name in _CONSTRUCTORS if name in rows][:1]
        constructor = made[0].below if made else []
        is_generated = "dataclass" in decorators(node) or "NamedTuple" in self._bases(definition)
        if is_generated and not made:
            constructor = [Paragraph([prose("It takes the attributes below as arguments.")])]
        methods = [rows.pop(name) for name in sorted(rows) if _is_method(members[name])]
        sections = [
            *section("", *described(definition.doc, scope.within(full))),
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

    def _row(self, name: str, member: Definition, scope: Directory, owner: str) -> Row:
        doc = described(member.doc, scope.within(owner, hidden=_parameter_names(member)))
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
        scope, found = self._directory.within(layer), self._sources.module(layer)
        assert found
        classes, functions = list[Row](), list[Row]()
        for name in sorted(set(self._sources.public(layer)) - self._type_aliases[layer].keys()):
            shown = self._shown.get(f"{layer}.{name}") or self._shown.get(f"{RUNTIME}.{name}")
            summary = (
                inline(" ".join(shown.doc.partition("\n\n")[0].split()), scope) if shown else []
            )
            is_function = shown and isinstance(shown.nodes[0], _Function)
            (functions if is_function else classes).append(Row([[scope.link(name)], summary]))
        aliases = [self._row(*each, scope, layer) for each in self._type_aliases[layer].items()]
        sections = [
            *section("", *described(found.doc, scope), Code([Span(f"import {layer}")])),
            *section("Classes", Table(["Class", "Purpose"], classes, "pairs")),
            *section("Functions", Table(["Function", "Purpose"], functions, "pairs")),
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

    def _load_page(self) -> Page:
        name, package = self._package.load, self._sources.find(_EXPORTS, "Package")
        assert package
        load, scope = self._members(package, "")["load"], self._directory.within(RUNTIME)
        assert isinstance(load.nodes[0], ast.FunctionDef)
        code = Code(scope.linked(signature(load.nodes[0], name)), "signature")
        doc = described(load.doc, scope.within(f"{RUNTIME}.Loaded", hidden=_parameter_names(load)))
        sections = [*section("", code, *doc), *section("The default library", *self._search())]
        return Page(self._directory.href(name), "function", name, [], sections)

    def _search(self) -> Iterator[Block]:
        """Say where `Library` looks, from the arguments that the package gives it."""
        call = ast.parse(f"Library({', '.join(self._package.library)})", mode="eval").body
        assert isinstance(call, ast.Call)
        given = {each.arg: ast.literal_eval(each.value) for each in call.keywords}
        places = {
            "What this environment variable names": map(ast.literal_eval, call.args),
            "These files of installed packages": given.get("in_packages", ()),
            "What the system finds by these names": given.get("names", ()),
            "Each of these is loaded with that": given.get("together", ()),
        }
        rows = [
            Row([[prose(place)], spans])
            for place, names in places.items()
            if (spans := joined(list(map(Span, names)), ", "))
        ]
        yield Table(["In this order", ""], rows, "pairs")
        yield Paragraph(inline(given.get("hint", ""), self._directory))


def _is_method(member: Definition) -> bool:
    node = member.nodes[0]
    return isinstance(node, _Function) and not any("property" in e for e in decorators(node))


def _is_plumbing(value: ast.expr) -> bool:
    return isinstance(value, ast.Call) and ast.unparse(value).startswith("_")


def _annotations(node: ast.stmt) -> list[ast.expr]:
    parts = [node, *ast.walk(node.args)] if isinstance(node, _Function) else [node]
    found = (getattr(each, "annotation", None) or getattr(each, "returns", None) for each in parts)
    return list(filter(None, found))


def _parameter_names(function: Definition) -> set[str]:
    nodes = (each for node in function.nodes for each in ast.walk(node))
    return {each.arg for each in nodes if isinstance(each, ast.arg)}
