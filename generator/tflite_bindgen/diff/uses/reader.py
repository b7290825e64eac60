"""Follows a file's imports, assignments and loops, in the order of the source."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Sequence

from .expressions import ANY_OBJECT, Expressions
from .meaning import PLAIN, UNKNOWN, Items, Meaning, options_of
from .own import RESULT, Defined, FunctionNode, OwnClass, decorators_of
from .scopes import Scope


class Reader(Expressions):
    def visit_Module(self, node: ast.Module) -> None:
        self.generic_visit(node)
        for name, meaning in self._scopes.current.names.items():
            self._scopes.module.store(name, meaning)
        for name in _listed(node):
            self._facts.add((self._scopes.module.place, "__all__"), name, PLAIN)

    # Imports

    def visit_Import(self, node: ast.Import) -> None:
        for alias in node.names:
            if alias.asname:
                self._scopes.bind(alias.asname, self.imports.module(alias.name, 0, self._at(node)))
            else:
                top = self.imports.top(alias.name, self._at(node))
                self._scopes.bind(alias.name.partition(".")[0], top)

    def visit_ImportFrom(self, node: ast.ImportFrom) -> None:
        module = self.imports.module(node.module or "", node.level, self._at(node))
        for alias in node.names:
            if alias.name == "*":
                self._scopes.current.names.update(module.everything())
                continue
            site = self._at(alias)
            package = None if module.package else self.imports.of_package(alias.name, site)
            found = package or module.attribute(alias.name, site)
            self._scopes.bind(alias.asname or alias.name, self._reach(found))

    # Definitions

    def visit_FunctionDef(self, node: FunctionNode) -> Meaning:
        defined = Defined(self._facts, node)
        for each in getattr(node, "decorator_list", ()):
            self.visit(each)
        self._facts.add(node, RESULT, self._annotated(getattr(node, "returns", None)))
        parameters = self._parameters(node)
        if not isinstance(node, ast.Lambda):
            self._scopes.bind(node.name, defined)
        with self._scopes.inner(Scope(defined, names=parameters)):
            if isinstance(node, ast.Lambda):
                self._returns(node.body)
            else:
                self._block(node.body)
        return defined

    visit_AsyncFunctionDef = visit_Lambda = visit_FunctionDef

    def _parameters(self, node: FunctionNode) -> dict[str, Meaning]:
        arguments, found = node.args, {}
        positional = [*arguments.posonlyargs, *arguments.args]
        for each, default in (
            *zip(reversed(positional), reversed(arguments.defaults), strict=False),
            *zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True),
        ):
            if (meaning := self._held(default)).is_followed:
                self._facts.add(node, each.arg, meaning)
        for each in (*positional, *arguments.kwonlyargs):
            meaning = self._annotated(each.annotation)
            if not meaning.is_followed:
                meaning = self._facts.get(node, each.arg) or meaning
            found[each.arg] = meaning
        scope = self._scopes.current
        if scope.is_class and positional and "staticmethod" not in decorators_of(node):
            found[positional[0].arg] = scope.owner.instance()
        if more := arguments.kwarg:
            self._annotated(more.annotation)
            found[more.arg] = UNKNOWN
        if more := arguments.vararg:
            found[more.arg] = Items(self._annotated(more.annotation))
        return found

    def _returns(self, value: ast.expr | None) -> None:
        meaning, function = self.visit(value), self._scopes.current.owner
        if meaning.is_followed and isinstance(function, Defined):
            self._facts.add(function.node, RESULT, meaning)

    def visit_Return(self, node: ast.Return) -> None:
        self._returns(node.value)

    def visit_ClassDef(self, node: ast.ClassDef) -> None:
        cls = OwnClass(self._facts, node)
        cls.derive([self.visit(each) for each in node.bases])
        self._block([*node.decorator_list, *node.keywords])
        with self._scopes.inner(scope := Scope(cls, is_class=True, names={"__class__": cls})):
            self._block(node.body)
        for name, meaning in scope.names.items():
            self._store(cls, name, meaning)
        self._scopes.bind(node.name, cls)

    # Branches

    def _block(self, nodes: Iterable[ast.AST]) -> None:
        for each in nodes:
            self.visit(each)

    def visit_If(self, node: ast.If) -> None:
        self.visit(node.test)
        scope = self._scopes.current
        before = dict(scope.names)
        self._block(node.body)
        after, scope.names = scope.names, before
        self._block(node.orelse)
        self._scopes.join(after)

    def visit_Try(self, node: ast.Try | ast.TryStar) -> None:
        self._block([*node.body, *node.orelse])
        for handler in node.handlers:
            otherwise = dict(self._scopes.current.names)
            self._scopes.bind(handler.name or "", PLAIN)
            self.generic_visit(handler)
            self._scopes.join(otherwise)
        self._block(node.finalbody)

    visit_TryStar = visit_Try

    # What binds a name

    def visit_Global(self, node: ast.Global) -> None:
        self._scopes.current.globals.update(node.names)

    def _store(self, owner: Meaning, name: str, value: Meaning) -> None:
        owner.store(name, value)
        if any(each.is_module and each.package for each in options_of(value)):
            self._facts.add(ANY_OBJECT, name, value)

    def _bind(self, target: ast.expr | None, meaning: Meaning) -> None:
        if isinstance(target, ast.Name):
            self._scopes.bind(target.id, meaning)
        elif isinstance(target, ast.Attribute):
            owner, site = self._held(target.value), self._at(target)
            if not isinstance(owner, OwnClass):
                meaning.escape(site)
            self._store(owner, target.attr, meaning)
            self._attribute(owner, target.attr, site)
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
            meaning.escape(self._at(target))
            self.visit(target)

    def visit_Assign(self, node: ast.Assign) -> None:
        meaning = self._held(node.value)
        for target in node.targets:
            self._bind(target, meaning)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> None:
        meaning, annotated = self._held(node.value), self._annotated(node.annotation)
        self._bind(node.target, meaning if annotated is UNKNOWN or meaning.is_name else annotated)

    def visit_NamedExpr(self, node: ast.NamedExpr) -> Meaning:
        self._bind(node.target, meaning := self.visit(node.value))
        return meaning

    def visit_withitem(self, node: ast.withitem) -> None:
        self._bind(node.optional_vars, self.visit(node.context_expr))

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
        outer = self._scopes.current
        with self._scopes.inner(Scope(PLAIN, names=dict(outer.names) if outer.is_class else {})):
            for loop in loops:
                self._bind(loop.target, self._item(loop.iter))
                for condition in loop.ifs:
                    self.visit(condition)
            return self.visit(element)


def _listed(module: ast.Module) -> list[str]:
    """Return the names in a module's `__all__`; none if it is not written out."""
    names: list[str] = []
    for each in module.body:
        if isinstance(each, ast.Assign | ast.AnnAssign | ast.AugAssign):
            target = each.targets[0] if isinstance(each, ast.Assign) else each.target
            if getattr(target, "id", "") == "__all__":
                parts = getattr(each.value, "elts", [None])
                if not all(isinstance(part, ast.Constant) for part in parts):
                    return []
                names += [str(getattr(part, "value", "")) for part in parts]
    return names
