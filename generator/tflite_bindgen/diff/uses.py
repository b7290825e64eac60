"""Finds the lines of a user's Python code that a set of changes breaks."""

from __future__ import annotations

import ast
import os
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ..emit.lowering.module_names import module_names
from ..model import ir
from ..support.errors import BindgenError
from ..surface.surface import Surface
from .change import Change
from .rules import BREAK

_REORDERING = ("field-inserted", "field-moved", "field-removed")


class Use(NamedTuple):
    file: str
    line: int
    name: str
    kind: str
    detail: str
    certain: bool = True
    """False for a field that is read from an object whose class is not evident."""


class _Meaning(NamedTuple):
    """A dotted name in the package ("" for the package), or an instance of the class so named."""

    path: str
    instance: bool = False


class Breakage:
    """The changes, by the Python names that they break."""

    def __init__(self, changes: Sequence[Change], old: Surface, new: Surface) -> None:
        self.old, self.paths = old, _paths(old)
        self.modules, self.records = _modules(old), old.records
        self.fields: dict[tuple[str, str], Change] = {}
        self.reordered = {each.symbol: each for each in changes if each.kind in _REORDERING}
        self.opaque = {each.symbol: each for each in changes if each.kind == "record-made-opaque"}
        gone = (self.paths.keys() - _paths(new).keys()) | (self.modules - _modules(new))
        self.names = dict.fromkeys(gone, ("name-gone", "the new package has no such name"))
        # Taking reserved room is safe, except for code that names that room.
        for change in (e for e in changes if e.python == BREAK or e.kind == "reserved-room-used"):
            if change.symbol in self.records and (change.members or change.symbol in self.opaque):
                fields = old.names.fields(self.records[change.symbol])
                self.fields |= {
                    (change.symbol, fields[each]): change
                    for each in change.members or fields
                    if each in fields
                }
                continue
            cause = change.kind, change.detail
            self.names[old.names.of.get(change.symbol, change.symbol)] = cause
            is_typedef = isinstance(old.index.declared.get(change.symbol), ir.Typedef)
            if is_typedef and "changed" in change.kind:
                cause = change.kind, f"{change.symbol}: {change.detail}"
                self.names |= dict.fromkeys(change.reaches, cause)

    def instance_of(self, type_: ir.Type) -> _Meaning | None:
        type_ = self.old.index.resolve(type_)
        found = self.old.index.held_by_value(type_.to if isinstance(type_, ir.Pointer) else type_)
        return (
            _Meaning(self.old.names.of[found.name], True) if isinstance(found, ir.Record) else None
        )


def _modules(surface: Surface) -> set[str]:
    return set(module_names(surface.api.headers, surface.names.top.taken, surface.preset).values())


def _paths(surface: Surface) -> dict[str, ir.Declaration | None]:
    """Return every dotted name of a package, with the declaration behind it if it has one."""
    names, declared = surface.names, surface.index.declared
    found: dict[str, ir.Declaration | None] = {
        alias: declared[name] for name, alias in names.tag_aliases.items()
    }
    for name, spelled in names.of.items():
        each = declared.get(name)
        if each is None or not surface.refusal(each):
            found[spelled] = each
        if isinstance(each, ir.Enum):
            found |= dict.fromkeys(f"{spelled}.{member.name}" for member in each.members)
    for callback in surface.callbacks.all:
        scope = callback.path.removesuffix(callback.name)
        found |= {
            scope + name: found.get(scope + name) for name in (callback.name, *callback.aliases)
        }
    return found


class _Reader(ast.NodeVisitor):
    """Follows imports and plain assignments, in the order of the source."""

    def __init__(self, file: str, package: str, breakage: Breakage) -> None:
        self._file, self._package, self._breakage = file, package, breakage
        self._scope: dict[str, _Meaning | None] = {}
        self._imports_package = False
        self.uses: set[Use] = set()

    def _inside(self, module: str | None) -> str | None:
        """Return a module's path inside the package, wherever the package itself is nested."""
        parts = (module or "").split(".")
        if self._package not in parts:
            return None
        self._imports_package = True
        return ".".join(parts[parts.index(self._package) + 1 :])

    def _note(self, node: ast.AST, name: str, kind: str, detail: str, certain: bool = True) -> None:
        line = getattr(node, "end_lineno" if isinstance(node, ast.Attribute) else "lineno", 0)
        self.uses.add(Use(self._file, line, name, kind, detail, certain))

    def _name(self, node: ast.AST, path: str) -> _Meaning:
        if cause := self._breakage.names.get(path):
            self._note(node, path, *cause)
        return _Meaning("" if path in self._breakage.modules else path)

    def visit_Import(self, node: ast.Import) -> None:
        for alias in node.names:
            if (path := self._inside(alias.name)) is not None:
                self._name(node, path)
                self._scope[alias.asname or self._package] = _Meaning("")

    def visit_ImportFrom(self, node: ast.ImportFrom) -> None:
        path = self._inside(node.module)
        for alias in node.names:
            if path is None:
                self._scope[alias.asname or alias.name] = (
                    None if self._inside(alias.name) is None else _Meaning("")
                )
            elif alias.name == "*":
                self._scope |= {name: _Meaning(name) for name in self._breakage.paths}
            else:
                self._name(node, path)
                self._scope[alias.asname or alias.name] = self._name(alias, alias.name)

    def visit_FunctionDef(self, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda) -> None:
        outer, self._scope = self._scope, dict(self._scope)
        for argument in (each for each in ast.walk(node.args) if isinstance(each, ast.arg)):
            self._scope[argument.arg] = self._annotated(argument.annotation)
        self.generic_visit(node)
        self._scope = outer
        self._scope[getattr(node, "name", "")] = None

    visit_AsyncFunctionDef = visit_Lambda = visit_FunctionDef

    def _annotated(self, annotation: ast.expr | None) -> _Meaning | None:
        return self._constructed(self.visit(annotation)) if annotation else None

    def _bind(self, target: ast.expr | None, meaning: _Meaning | None) -> None:
        if isinstance(target, ast.Name):
            self._scope[target.id] = meaning
        elif target is not None:
            self.visit(target)

    def visit_Assign(self, node: ast.Assign) -> None:
        meaning = self.visit(node.value)
        for target in node.targets:
            self._bind(target, meaning)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> None:
        meaning = self.visit(node.value) if node.value else None
        self._bind(node.target, self._annotated(node.annotation) or meaning)

    def visit_withitem(self, node: ast.withitem) -> None:
        self._bind(node.optional_vars, self.visit(node.context_expr))

    def visit_Name(self, node: ast.Name) -> _Meaning | None:
        if isinstance(node.ctx, ast.Store):
            self._scope[node.id] = None
        meaning = self._scope.get(node.id)
        return self._name(node, meaning.path) if meaning and not meaning.instance else meaning

    def visit_Subscript(self, node: ast.Subscript) -> _Meaning | None:
        self.visit(node.slice)
        meaning: _Meaning | None = self.visit(node.value)
        return meaning if meaning and meaning.instance else None

    def visit_Attribute(self, node: ast.Attribute) -> _Meaning | None:
        return self._attribute(node, self.visit(node.value), node.attr)

    def _attribute(self, node: ast.expr, owner: _Meaning | None, name: str) -> _Meaning | None:
        breakage = self._breakage
        if owner is None:
            for record, field in breakage.fields if self._imports_package else ():
                if field == name:
                    self._field(node, record, name, certain=False)
            return None
        if not owner.path:
            return self._name(node, name)
        cls = owner if owner.instance else self._constructed(owner) or owner
        self._field(node, cls.path, name)
        if not owner.instance:
            return self._name(node, f"{cls.path}.{name}")
        members = breakage.old.index.members(breakage.records[cls.path])
        return next(
            (breakage.instance_of(each.field.type) for each in members if each.field.name == name),
            None,
        )

    def _field(self, node: ast.AST, record: str, name: str | None, certain: bool = True) -> None:
        if change := self._breakage.fields.get((record, name or "")):
            self._note(node, f"{record}.{name}", change.kind, change.detail, certain)

    def _constructed(self, meaning: _Meaning | None) -> _Meaning | None:
        declaration = self._breakage.paths.get(meaning.path) if meaning else None
        if isinstance(declaration, ir.Record | ir.Typedef):
            return self._breakage.instance_of(ir.Named(declaration.name))
        return None

    def visit_Call(self, node: ast.Call) -> _Meaning | None:
        called = self.visit(node.func)
        arguments = [
            self.visit(each) for each in [*node.args, *(each.value for each in node.keywords)]
        ]
        if getattr(node.func, "id", "") == "getattr" and len(node.args) == 2:
            name = getattr(node.args[1], "value", None)
            return self._attribute(node, arguments[0], name) if isinstance(name, str) else None
        if called is None or called.instance:
            return None
        if made := self._constructed(called):
            for keyword in node.keywords:
                self._field(keyword, made.path, keyword.arg)
            if node.args and (change := self._breakage.reordered.get(made.path)):
                detail = f"built with positional arguments, and {change.detail}"
                self._note(node, made.path, change.kind, detail)
            elif change := self._breakage.opaque.get(made.path):
                self._note(node, made.path, change.kind, change.detail)
            return made
        cls, _, method = called.path.rpartition(".")
        if method in ("cast", "array"):
            return self._constructed(_Meaning(cls))
        function = self._breakage.paths.get(called.path)
        if isinstance(function, ir.Function):
            return self._breakage.instance_of(function.type.result)
        return None


def _python_files(path: Path) -> Iterator[Path]:
    if not path.is_dir():
        yield path
    for folder, folders, files in os.walk(path):
        visible = sorted(each for each in folders if not each.startswith("."))
        folders[:] = [] if "pyvenv.cfg" in files else visible
        yield from (Path(folder, name) for name in sorted(files) if name.endswith(".py"))


def find_uses(paths: Sequence[Path], package: str, breakage: Breakage) -> list[Use]:
    uses: set[Use] = set()
    for file in (each for path in paths for each in _python_files(path)):
        source, reader = file.read_bytes(), _Reader(str(file), package, breakage)
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                reader.visit(ast.parse(source))
        except (SyntaxError, ValueError, RecursionError) as error:
            line = f":{error.lineno}" if getattr(error, "lineno", None) else ""  # type: ignore[union-attr]
            raise BindgenError(
                f"{file}{line}: cannot be read as Python: {getattr(error, 'msg', error)}"
            ) from None
        uses |= reader.uses
    return sorted(uses)
