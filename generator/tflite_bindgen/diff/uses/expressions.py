"""Works out what the expressions and annotations of a file stand for."""

from __future__ import annotations

import ast
import itertools
from collections.abc import Sequence

from ..change import Change
from .imports import Importer, Imports
from .meaning import (
    NONE,
    PLAIN,
    UNKNOWN,
    Call,
    Items,
    Meaning,
    Row,
    Site,
    Use,
    doubted,
    either,
    options_of,
)
from .objects import Object
from .own import Defined, OwnClass
from .program import Program
from .scopes import Scopes

_KEEP_ITEMS = ("frozenset", "iter", "list", "reversed", "set", "sorted", "tuple")
_PICK_AN_ITEM = ("max", "min", "next")
_COLLECTIONS = ("collection", "iterable", "iterator", "list", "sequence", "set")
ANY_OBJECT = "any object"
"""Its facts are the attributes that hold a module somewhere."""


class Expressions(ast.NodeVisitor):
    def __init__(self, file: str, program: Program) -> None:
        self._file, self._program, self._facts = file, program, program.facts
        self._scopes = Scopes(program.module_of(file))
        self.imports = Imports(program, file)
        self.uses: dict[tuple[str, Use], Change | None] = {}
        self._reached: set[str] = set()
        """The packages that the file has used so far, however it came by them."""

    def _at(self, node: ast.AST) -> Site:
        line = getattr(node, "end_lineno" if isinstance(node, ast.Attribute) else "lineno", 0)
        return Site(self._file, line, self.uses, self._of_unknown)

    def _reach(self, meaning: Meaning) -> Meaning:
        if meaning.is_name:
            self._reached.update(each.package for each in options_of(meaning))
        return meaning

    def _held(self, node: ast.AST | None) -> Meaning:
        """Return the meaning of an expression that is followed further."""
        return self._reach((super().visit(node) if node else None) or UNKNOWN)

    def visit(self, node: ast.AST | None) -> Meaning:
        if node is None or not node._fields:
            return UNKNOWN
        meaning: Meaning = super().visit(node) or UNKNOWN
        if meaning.is_name:
            self._reach(meaning).escape(self._at(node))
        return meaning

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
        found = self.visit(node)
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

    def _item(self, node: ast.expr) -> Meaning:
        return self.visit(node).item(self._at(node))

    def visit_Constant(self, node: ast.Constant) -> Meaning:
        if isinstance(node.value, str):
            return self.imports.text(node.value)
        return NONE if node.value is None else PLAIN

    def visit_Name(self, node: ast.Name) -> Meaning:
        if isinstance(node.ctx, ast.Store):
            self._scopes.bind(node.id, UNKNOWN)
        if node.id == "__import__":
            return Importer(self.imports, node.id)
        meaning = self._scopes.get(node.id) or UNKNOWN
        if meaning.is_followed:
            meaning.mention(self._at(node))
        return meaning

    def visit_Tuple(self, node: ast.Tuple | ast.List) -> Meaning:
        if isinstance(node.ctx, ast.Store):
            self.generic_visit(node)
            return UNKNOWN
        parts = [self.visit(each) for each in node.elts]
        is_row = isinstance(node, ast.Tuple) and not any(type(e) is ast.Starred for e in node.elts)
        return Row(parts) if is_row else Items(either(parts))

    visit_List = visit_Tuple

    def visit_Starred(self, node: ast.Starred) -> Meaning:
        return self._item(node.value)

    def visit_BoolOp(self, node: ast.BoolOp) -> Meaning:
        values = [self.visit(each) for each in node.values]
        return either(values) if isinstance(node.op, ast.Or) else UNKNOWN

    def visit_IfExp(self, node: ast.IfExp) -> Meaning:
        self.visit(node.test)
        return either([self.visit(node.body), self.visit(node.orelse)])

    def visit_Subscript(self, node: ast.Subscript) -> Meaning:
        owner, index = self.visit(node.value), node.slice
        self.visit(node.slice)
        if isinstance(node.slice, ast.Slice):
            return owner.slice(self._at(node))
        sign = 1
        if isinstance(index, ast.UnaryOp) and isinstance(index.op, ast.USub):
            sign, index = -1, index.operand
        number = index.value if isinstance(index, ast.Constant) else None
        return owner.item(self._at(node), sign * number if isinstance(number, int) else None)

    def visit_Attribute(self, node: ast.Attribute) -> Meaning:
        return self._attribute(self._held(node.value), node.attr, self._at(node))

    def _attribute(self, owner: Meaning, name: str, site: Site) -> Meaning:
        if owner.is_evident:
            return owner.attribute(name, site)
        return self._of_unknown(name, site)

    def _of_unknown(self, name: str, site: Site) -> Meaning:
        if module := self._facts.get(ANY_OBJECT, name):
            return doubted(module)
        reached = self._reached | self.imports.packages
        found = [e.of_unknown(name, site) for e in self._program.packages if e.package in reached]
        return next((each for each in found if each is not UNKNOWN), UNKNOWN)

    def visit_Expr(self, node: ast.Expr) -> None:
        if isinstance(node.value, ast.Call):
            self.visit_Call(node.value, is_discarded=True)
        else:
            self.visit(node.value)

    def visit_Call(self, node: ast.Call, is_discarded: bool = False) -> Meaning:
        called, values = self._held(node.func), [self.visit(each) for each in node.args]
        keywords = {each.arg: (self.visit(each.value), self._at(each)) for each in node.keywords}
        plain = list(itertools.takewhile(lambda each: type(each) is not ast.Starred, node.args))
        is_open = len(plain) < len(values) or None in keywords
        name = getattr(node.func, "id", "")
        if name == "super" and isinstance(cls := self._scopes.get("__class__"), OwnClass):
            return cls.bases().instance()
        if name and called is UNKNOWN and not self._scopes.get(name) and values and not is_open:
            return self._built_in(name, node, values, keywords.get("key", (UNKNOWN,))[0])
        call = Call(values[: len(plain)], keywords, is_open, is_discarded, plain)
        return called.call(call, self._at(node))

    def _built_in(self, name: str, node: ast.Call, values: list[Meaning], key: Meaning) -> Meaning:
        site, first = self._at(node), values[0]
        if name == "getattr" and len(values) == 2:
            attribute = getattr(node.args[1], "value", None)
            return self._attribute(first, attribute, site) if type(attribute) is str else UNKNOWN
        if name == "type":
            return first if isinstance(first, OwnClass) else UNKNOWN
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
            key.give([item])
        return item if name in _PICK_AN_ITEM else Items(UNKNOWN if name == "map" else item)


def _is_open(parts: Sequence[ast.expr]) -> bool:
    """Whether a tuple's annotation ends in `...`."""
    return any(getattr(each, "value", None) is ... for each in parts)
