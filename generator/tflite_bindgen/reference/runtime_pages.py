"""The classes of tflite_ffi, read from its source: the generator never imports it."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from ..support import paths
from ..surface.naming import RUNTIME_CLASSES
from .directory import Directory
from .view import Names, Page, Paragraph, Row, Section, Span, Table, comment, joined, prose, section

KIND = "runtime class"
_BASES = ("Struct", "Union", "Opaque")
_SHOWN_DUNDERS = ("__getitem__", "__setitem__", "__iter__", "__len__", "__enter__", "__call__")


def _base_name(base: ast.expr) -> str:
    return ast.unparse(base.value if isinstance(base, ast.Subscript) else base)


class RuntimeClasses:
    def __init__(self, directory: Directory) -> None:
        self._directory = directory
        # Where a class is defined twice, the second is the one that runs.
        self._classes = {
            node.name: node
            for source in sorted(paths.RUNTIME.rglob("*.py"))
            for node in ast.walk(ast.parse(source.read_bytes()))
            if isinstance(node, ast.ClassDef)
        }
        shown = {each for name in (*RUNTIME_CLASSES, *_BASES) for each in self._lineage(name)}
        self._shown = sorted(shown & self._classes.keys())
        for name in self._shown:
            file = directory.add_page(name, KIND)
            for member in self._members(name):
                directory.add(f"{name}.{member}", "runtime member", f"{file}#{member}")

    def _lineage(self, name: str) -> list[str]:
        """Return a class's ancestors that have something to show, and then itself."""
        bases = map(_base_name, self._classes[name].bases) if name in self._classes else ()
        found = [each for base in list(bases)[::-1] for each in self._lineage(base)]
        is_empty = name in self._classes and not self._members(name)
        is_plumbing = name == "Generic" or (name == "Viewed" and is_empty)
        return list(dict.fromkeys(found + [name] * (not is_plumbing)))

    def _members(self, name: str) -> dict[str, ast.stmt]:
        members: dict[str, ast.stmt] = {}
        for node in self._classes[name].body:
            if isinstance(node, ast.FunctionDef):
                members[node.name] = node
            elif isinstance(node, ast.Assign):
                members |= {ast.unparse(target): node for target in node.targets}
        return {
            name: node
            for name, node in sorted(members.items())
            if not name.startswith("_") or name in _SHOWN_DUNDERS
        }

    def hierarchy(self, base: str, *descendants: str) -> tuple[str, list[Span]]:
        names = [*self._lineage(base), *descendants]
        mixed_in = [name for name in names if name.startswith("ctypes.")]
        line = [self._directory.link(name) for name in names if name not in mixed_in]
        also = [span for name in mixed_in for span in (prose(", and also "), Span(name))]
        return "Hierarchy", joined(line, " › ") + also

    def inherited(self, base: str, skip: str = "") -> list[Section]:
        return [
            each
            for name in reversed(self._lineage(base))
            if name in self._classes and name != skip
            for each in section(
                f"Inherited from {name}",
                Names([self._directory.link(f"{name}.{one}", one) for one in self._members(name)]),
            )
        ]

    def pages(self) -> Iterator[Page]:
        for name in self._shown:
            rows = [_row(member, node) for member, node in self._members(name).items()]
            sections = [
                *section("", Paragraph(comment(ast.get_docstring(self._classes[name]) or ""))),
                *section("Members", Table(["Member"], rows)),
                *self.inherited(name, skip=name),
            ]
            yield Page(self._directory.href(name), KIND, name, [self.hierarchy(name)], sections)


def _row(name: str, node: ast.stmt) -> Row:
    if not isinstance(node, ast.FunctionDef):
        return Row([[Span(name)]], name)
    is_property = any(ast.unparse(each) == "property" for each in node.decorator_list)
    text = name if is_property else f"{name}({ast.unparse(node.args)})"
    result = f" -> {ast.unparse(node.returns)}" if node.returns else ""
    return Row([[Span(text + result), *comment(ast.get_docstring(node) or "")]], name)
