"""Reads Python modules and stubs as text: the generator never imports the runtime."""

from __future__ import annotations

import ast
import functools
import importlib.util
import inspect
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ..support import paths
from ..support.errors import BindgenError

ONE_LINE = 64


class Definition(NamedTuple):
    name: str
    nodes: tuple[ast.stmt, ...]
    """More than one for a function with overloads."""
    doc: str
    module: str = ""


class Module(NamedTuple):
    doc: str
    defined: dict[str, Definition]
    imported: dict[str, tuple[str, str]]
    """The module and the name that each name comes from. The latter is empty for a module."""


def _flat(body: Sequence[ast.stmt]) -> Iterator[ast.stmt]:
    for node in body:
        yield from _flat([*node.body, *node.orelse]) if isinstance(node, ast.If) else [node]


def decorators(node: ast.AST) -> list[str]:
    """Return the last part of each decorator's name."""
    called = [getattr(each, "func", each) for each in getattr(node, "decorator_list", ())]
    return [ast.unparse(each).rpartition(".")[2] for each in called]


def definitions(body: Sequence[ast.stmt], module: str = "") -> dict[str, Definition]:
    """Return what a module or a class defines. Of two definitions, the later one runs."""
    found: dict[str, Definition] = {}
    nodes = list(_flat(body))
    for node, after in zip(nodes, [*nodes[1:], None], strict=False):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            forms: tuple[ast.stmt, ...] = (node,)
            doc, earlier = ast.get_docstring(node) or "", found.get(node.name)
            if earlier and "overload" in decorators(earlier.nodes[0]):
                forms = earlier.nodes + (forms if "overload" in decorators(node) else ())
                doc = doc or earlier.doc
            if {"setter", "deleter"}.isdisjoint(decorators(node)):
                found[node.name] = Definition(node.name, forms, doc, module)
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            text = after.value if isinstance(after, ast.Expr) else None
            doc = inspect.cleandoc(str(text.value)) if isinstance(text, ast.Constant) else ""
            for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                for name in map(ast.unparse, getattr(target, "elts", [target])):
                    found[name] = Definition(name, (node,), doc, module)
    return found


def parameters(arguments: ast.arguments) -> list[str]:
    """Return each parameter as it is written, and the markers `/` and `*`."""

    def one(argument: ast.arg, default: ast.expr | None = None) -> str:
        equals = " = " if argument.annotation else "="
        return ast.unparse(argument) + (equals + ast.unparse(default) if default else "")

    positional = [*arguments.posonlyargs, *arguments.args]
    defaults = [None] * (len(positional) - len(arguments.defaults)) + list(arguments.defaults)
    parts = list(map(one, positional, defaults))
    if arguments.posonlyargs:
        parts.insert(len(arguments.posonlyargs), "/")
    if arguments.vararg or arguments.kwonlyargs:
        parts.append("*" + (one(arguments.vararg) if arguments.vararg else ""))
    parts += map(one, arguments.kwonlyargs, arguments.kw_defaults)
    return parts + ([f"**{one(arguments.kwarg)}"] if arguments.kwarg else [])


def parameter_names(function: Definition) -> set[str]:
    nodes = (each for node in function.nodes for each in ast.walk(node))
    return {each.arg for each in nodes if isinstance(each, ast.arg)}


def names_in_types(definition: Definition) -> list[str]:
    """Return the names in the annotations of a function or an attribute, or in an alias."""
    hints: list[ast.expr | None] = []
    for node in definition.nodes:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            hints += [node.returns, *(getattr(e, "annotation", None) for e in ast.walk(node.args))]
        elif isinstance(node, ast.AnnAssign) and ast.unparse(node.annotation) != "TypeAlias":
            hints.append(node.annotation)
        elif "." not in definition.name:  # not what `__init__` assigns to `self.name`
            hints.append(getattr(node, "value", None))
    nodes = (each for hint in hints if hint for each in ast.walk(hint))
    return [each.id for each in nodes if isinstance(each, ast.Name)]


def signature(function: ast.FunctionDef | ast.AsyncFunctionDef, bound_as: str = "") -> str:
    """Return a function's `def` line. `bound_as` shows a method as a function of that name."""
    parts = parameters(function.args)[1 if bound_as else 0 :]
    keyword = "def" if isinstance(function, ast.FunctionDef) else "async def"
    head = f"{keyword} {bound_as or function.name}("
    tail = f") -> {ast.unparse(function.returns)}" if function.returns else ")"
    if len(line := head + ", ".join(parts) + tail) <= ONE_LINE or not parts:
        return line
    return "\n".join([head, *(f"    {each}," for each in parts), tail])


class Sources:
    """The modules beside `tflite_ffi`, and after them those that Python would find."""

    def __init__(self) -> None:
        self.module = functools.cache(self._read)

    def _read(self, name: str) -> Module | None:
        files = (
            Path(root, name.replace(".", "/") + ending)
            for root in (str(paths.RUNTIME.parent), *sys.path)
            for ending in ("/__init__.py", ".py")
        )
        if not (file := next(filter(Path.is_file, files), None)):
            return None
        try:
            tree = ast.parse(file.read_bytes())
        except (SyntaxError, ValueError) as error:
            raise BindgenError(f"{file}: not valid Python: {error}") from None
        package = name if file.name == "__init__.py" else name.rpartition(".")[0]
        imported: dict[str, tuple[str, str]] = {}
        for node in _flat(tree.body):
            if isinstance(node, ast.Import):
                imported |= {each.asname or each.name: (each.name, "") for each in node.names}
            elif isinstance(node, ast.ImportFrom):
                origin = importlib.util.resolve_name(
                    "." * node.level + (node.module or ""), package
                )
                imported |= {each.asname or each.name: (origin, each.name) for each in node.names}
        return Module(ast.get_docstring(tree) or "", definitions(tree.body, name), imported)

    def find(self, module: str, name: str) -> Definition | None:
        """Follow imports to where a module's name is defined, outside the standard library."""
        seen = set()
        while (module, name) not in seen and module.split(".")[0] not in sys.stdlib_module_names:
            seen.add((module, name))
            if not (found := self.module(module)):
                break
            if name in found.defined:
                return found.defined[name]
            first, dot, rest = name.partition(".")
            if first in found.imported:
                origin, original = found.imported[first]
                module, name = (
                    (f"{origin}.{original}".rstrip("."), rest) if dot else (origin, original)
                )
        return None

    def public(self, module: str) -> list[str]:
        """Return a module's `__all__`, or else its names that start with no underscore."""
        found = self.module(module)
        assert found
        listed = found.defined.get("__all__")
        if listed and (items := getattr(getattr(listed.nodes[0], "value", None), "elts", None)):
            return [str(each.value) for each in items if isinstance(each, ast.Constant)]
        names = [*found.defined, *found.imported]
        return [each for each in names if each[0] != "_" and self.find(module, each)]
