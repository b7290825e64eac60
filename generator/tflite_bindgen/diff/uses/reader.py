"""Follows a file's imports, assignments and loops, in the order of the source."""

from __future__ import annotations

import ast
import contextlib
import itertools
from collections.abc import Iterator, Sequence

from ..change import Change
from .meaning import (
    MODULE,
    NONE,
    PLAIN,
    UNKNOWN,
    Call,
    Defined,
    Items,
    Meaning,
    Row,
    Site,
    Use,
    either,
)
from .objects import Object
from .package import Package

_KEEP_ITEMS = ("frozenset", "iter", "list", "reversed", "set", "sorted", "tuple")
_PICK_AN_ITEM = ("max", "min", "next")
_COLLECTIONS = ("collection", "iterable", "iterator", "list", "sequence", "set")
_Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda


def read(file: str, tree: ast.AST, package: Package) -> _Reader:
    """A callback is defined before it is passed, so the file is read again once one is found."""
    functions: dict[ast.AST, Defined] = {}
    while True:
        known, reader = (
            sum(bool(e.given) for e in functions.values()),
            _Reader(file, package, functions),
        )
        reader.visit(tree)
        if known == sum(bool(each.given) for each in functions.values()):
            return reader


class _Reader(ast.NodeVisitor):
    def __init__(self, file: str, package: Package, functions: dict[ast.AST, Defined]) -> None:
        self._file, self._package, self._functions = file, package, functions
        self._scope: dict[str, Meaning] = {}
        self.imports_package = False
        self.uses: dict[tuple[str, Use], Change | None] = {}

    def _at(self, node: ast.AST) -> Site:
        line = getattr(node, "end_lineno" if isinstance(node, ast.Attribute) else "lineno", 0)
        return Site(self._file, line, self.uses)

    def _value(self, node: ast.AST | None) -> Meaning:
        return (self.visit(node) if node else None) or UNKNOWN

    @contextlib.contextmanager
    def _inner_scope(self) -> Iterator[None]:
        outer, self._scope = self._scope, dict(self._scope)
        yield
        self._scope = outer

    # Imports

    def _imported(self, module: str | None, node: ast.AST) -> Meaning | None:
        found = self._package.imported(module, self._at(node))
        self.imports_package |= found is not None
        return found

    def visit_Import(self, node: ast.Import) -> None:
        for alias in node.names:
            found = self._imported(alias.name, node)
            if found and not alias.asname:
                self._scope[self._package.name] = self._package
            else:
                self._scope[alias.asname or alias.name.partition(".")[0]] = found or MODULE

    def visit_ImportFrom(self, node: ast.ImportFrom) -> None:
        module = self._imported(node.module, node)
        for alias in node.names:
            name = alias.asname or alias.name
            if module is None:
                self._scope[name] = self._imported(alias.name, node) or UNKNOWN
            elif name == "*":
                self._scope.update(self._package.everything(module))
            else:
                self._scope[name] = module.attribute(alias.name, self._at(alias))

    # Definitions

    def visit_FunctionDef(self, node: _Function) -> Meaning:
        arguments, defined = node.args, self._functions.setdefault(node, Defined(node))
        defaults = [*arguments.defaults, *arguments.kw_defaults]
        for each in [*getattr(node, "decorator_list", ()), *defaults]:
            self._value(each)
        defined.result = self._annotated(getattr(node, "returns", None))
        positional = [*arguments.posonlyargs, *arguments.args]
        given = dict(zip(positional, defined.given, strict=False))
        parameters = {}
        for each in filter(None, [*positional, *arguments.kwonlyargs, arguments.kwarg]):
            annotated = self._annotated(each.annotation)
            is_known = annotated is not UNKNOWN and each is not arguments.kwarg
            parameters[each.arg] = annotated if is_known else given.get(each, UNKNOWN)
        if more := arguments.vararg:
            parameters[more.arg] = Items(self._annotated(more.annotation))
        self._scope[getattr(node, "name", "")] = defined
        with self._inner_scope():
            self._scope |= parameters
            for statement in node.body if isinstance(node.body, list) else [node.body]:
                self.visit(statement)
        return defined

    visit_AsyncFunctionDef = visit_Lambda = visit_FunctionDef

    def visit_ClassDef(self, node: ast.ClassDef) -> None:
        with self._inner_scope():
            self.generic_visit(node)
        self._scope[node.name] = UNKNOWN

    def _annotated(self, node: ast.expr | None) -> Meaning:
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            return self._quoted(node.value)
        if isinstance(node, ast.BinOp):
            return either([self._annotated(node.left), self._annotated(node.right)])
        if isinstance(node, ast.Subscript):
            self.visit(node.value)
            generic = ast.unparse(node.value).rpartition(".")[2].lower()
            inner = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
            parts = [self._annotated(each) for each in inner]
            if generic in _COLLECTIONS or (generic == "tuple" and _is_open(inner)):
                return Items(either(parts[:1]))
            if generic == "tuple":
                return Row(parts)
            return either(parts) if generic in ("optional", "union") else UNKNOWN
        found = self._value(node)
        return found if found is NONE else found.instance()

    def _quoted(self, annotation: str) -> Meaning:
        """Python does not evaluate an annotation in quotes, so nothing in it is broken."""
        uses, self.uses = self.uses, {}
        try:
            return self._annotated(ast.parse(annotation, mode="eval").body)
        except (SyntaxError, ValueError):
            return UNKNOWN
        finally:
            self.uses = uses

    # What binds a name

    def _bind(self, target: ast.expr | None, meaning: Meaning) -> None:
        if isinstance(target, ast.Name):
            self._scope[target.id] = UNKNOWN if meaning is NONE else meaning
        elif isinstance(target, ast.Tuple | ast.List):
            site, targets = self._at(target), target.elts
            star = next((n for n, e in enumerate(targets) if isinstance(e, ast.Starred)), None)
            if star is None:
                parts = meaning.unpack(len(targets), site)
            else:
                places = [*range(star), None, *range(star + 1 - len(targets), 0)]
                parts = [
                    meaning.slice(site) if e is None else meaning.item(site, e) for e in places
                ]
            for each, part in zip(targets, parts, strict=True):
                self._bind(each.value if isinstance(each, ast.Starred) else each, part)
        elif target is not None:
            self.visit(target)

    def visit_Assign(self, node: ast.Assign) -> None:
        meaning = self._value(node.value)
        for target in node.targets:
            self._bind(target, meaning)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> None:
        meaning, annotated = self._value(node.value), self._annotated(node.annotation)
        self._bind(node.target, meaning if annotated is UNKNOWN else annotated)

    def visit_NamedExpr(self, node: ast.NamedExpr) -> Meaning:
        self._bind(node.target, meaning := self._value(node.value))
        return meaning

    def visit_withitem(self, node: ast.withitem) -> None:
        self._bind(node.optional_vars, self._value(node.context_expr))

    def visit_ExceptHandler(self, node: ast.ExceptHandler) -> None:
        self._scope[node.name or ""] = PLAIN
        self.generic_visit(node)

    def _item(self, node: ast.expr) -> Meaning:
        return self._value(node).item(self._at(node))

    def visit_For(self, node: ast.For | ast.AsyncFor) -> None:
        self._bind(node.target, self._item(node.iter))
        for statement in (*node.body, *node.orelse):
            self.visit(statement)

    visit_AsyncFor = visit_For

    def visit_ListComp(self, node: ast.ListComp | ast.SetComp | ast.GeneratorExp) -> Meaning:
        return Items(self._comprehension(node.generators, node.elt))

    visit_SetComp = visit_GeneratorExp = visit_ListComp

    def visit_DictComp(self, node: ast.DictComp) -> None:
        self._comprehension(node.generators, ast.Tuple([node.key, node.value], ast.Load()))

    def _comprehension(self, loops: Sequence[ast.comprehension], element: ast.expr) -> Meaning:
        with self._inner_scope():
            for loop in loops:
                self._bind(loop.target, self._item(loop.iter))
                for condition in loop.ifs:
                    self.visit(condition)
            return self._value(element)

    # Expressions

    def visit_Constant(self, node: ast.Constant) -> Meaning:
        return NONE if node.value is None else PLAIN

    def visit_Name(self, node: ast.Name) -> Meaning:
        if isinstance(node.ctx, ast.Store):
            self._scope[node.id] = UNKNOWN
        meaning = self._scope.get(node.id, UNKNOWN)
        meaning.mention(self._at(node))
        return meaning

    def visit_Tuple(self, node: ast.Tuple | ast.List) -> Meaning:
        if isinstance(node.ctx, ast.Store):
            self.generic_visit(node)
            return UNKNOWN
        parts = [self._value(each) for each in node.elts]
        is_row = isinstance(node, ast.Tuple) and not any(type(e) is ast.Starred for e in node.elts)
        return Row(parts) if is_row else Items(either(parts))

    visit_List = visit_Tuple

    def visit_Starred(self, node: ast.Starred) -> Meaning:
        return self._item(node.value)

    def visit_BoolOp(self, node: ast.BoolOp) -> Meaning:
        values = [self._value(each) for each in node.values]
        return either(values) if isinstance(node.op, ast.Or) else UNKNOWN

    def visit_IfExp(self, node: ast.IfExp) -> Meaning:
        self.visit(node.test)
        return either([self._value(node.body), self._value(node.orelse)])

    def visit_Subscript(self, node: ast.Subscript) -> Meaning:
        owner, index = self._value(node.value), ast.unparse(node.slice)
        self.visit(node.slice)
        if isinstance(node.slice, ast.Slice):
            return owner.slice(self._at(node))
        is_number = index.isascii() and index.removeprefix("-").isdigit()
        return owner.item(self._at(node), int(index) if is_number else None)

    def visit_Attribute(self, node: ast.Attribute) -> Meaning:
        return self._attribute(self._value(node.value), node.attr, self._at(node))

    def _attribute(self, owner: Meaning, name: str, site: Site) -> Meaning:
        if owner.is_evident:
            return owner.attribute(name, site)
        return self._package.of_unknown(name, site) if self.imports_package else UNKNOWN

    def visit_Expr(self, node: ast.Expr) -> None:
        if isinstance(node.value, ast.Call):
            self.visit_Call(node.value, is_discarded=True)
        else:
            self.visit(node.value)

    def visit_Call(self, node: ast.Call, is_discarded: bool = False) -> Meaning:
        called, values = self._value(node.func), [self._value(each) for each in node.args]
        keywords = {each.arg: (self._value(each.value), self._at(each)) for each in node.keywords}
        plain = list(itertools.takewhile(lambda each: type(each) is not ast.Starred, node.args))
        is_open = len(plain) < len(values) or None in keywords
        name = getattr(node.func, "id", "")
        if name and name not in self._scope and values and not is_open:
            return self._built_in(name, node, values, keywords.get("key", (UNKNOWN,))[0])
        call = Call(values[: len(plain)], keywords, is_open, is_discarded)
        return called.call(call, self._at(node))

    def _built_in(self, name: str, node: ast.Call, values: list[Meaning], key: Meaning) -> Meaning:
        site, first = self._at(node), values[0]
        if name == "getattr" and len(values) == 2:
            attribute = getattr(node.args[1], "value", None)
            return self._attribute(first, attribute, site) if type(attribute) is str else UNKNOWN
        if name == "enumerate":
            return Items(Row([PLAIN, first.item(site)]))
        if name == "zip":
            return Items(Row([each.item(site) for each in values]))
        if name == "len" and isinstance(first, Object):
            first.item(site)
        if name in ("filter", "map") and len(values) == 2:
            key, first = values
        elif name not in _KEEP_ITEMS + _PICK_AN_ITEM or (len(values) > 1 and name != "next"):
            return UNKNOWN
        item = first.item(site)
        if isinstance(key, Defined) and isinstance(key.node, ast.Lambda) and item is not UNKNOWN:
            key.given = [item]
        return item if name in _PICK_AN_ITEM else Items(UNKNOWN if name == "map" else item)


def _is_open(parts: Sequence[ast.expr]) -> bool:
    """Whether a tuple's annotation ends in `...`."""
    return any(getattr(each, "value", None) is ... for each in parts)
