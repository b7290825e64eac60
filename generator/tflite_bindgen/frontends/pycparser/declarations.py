"""Parses one chunk at a time, and turns its declarators into IR declarations."""

from __future__ import annotations

from typing import Any

from pycparser import c_ast, c_parser

from ...model import ir
from ...model.targets import Target
from .. import collector as reasons
from ..collector import Collector, Value, number_value, standard_type, text_value
from ..diagnosis import header_error
from ..macros import NOT_A_CONSTANT
from ..versions import pinned_by
from .chunks import Chunk, split
from .evaluator import ADDRESS, NoValue, converted
from .preprocessor import Token
from .types import CHANGES_A_TYPE, TypeReader

_DEFINES_A_TYPE = {"typedef", "{"}


class Reader:
    def __init__(self, collector: Collector, target: Target) -> None:
        self._collector, self._target = collector, target
        self._types, self._parser = TypeReader(collector, target), c_parser.CParser()
        self._specifiers: dict[str, list[set[str]]] = {}
        self._passed_over: list[Chunk] = []
        self.pins: list[tuple[str, str]] = []
        """Each plain symbol with a versioned one."""

    def _parse(self, chunk: Chunk) -> list[Any]:
        """C cannot be parsed without knowing which names are types, so those are declared first."""
        words = [token.text for token in chunk.tokens]
        known = [
            f"typedef int {word};" for word in dict.fromkeys(words) if word in self._types.typedefs
        ]
        self._types.begin(chunk)
        return list(self._parser.parse("\n".join(["".join(known), *words])).ext[len(known) :])

    def read(self, chunk: Chunk) -> None:
        if not chunk.tokens:
            self.pins += pinned_by(chunk.assembly)
            return
        first = chunk.tokens[0]
        own = first.path in self._collector.scope.own
        if not own and not _DEFINES_A_TYPE & {token.text for token in chunk.tokens}:
            self._passed_over.append(chunk)
            return
        self._read(chunk, own)

    def inline_specifiers(self) -> dict[str, list[set[str]]]:
        """For each function that is `inline` somewhere, return the words of each declaration."""
        names = {name for name, each in self._specifiers.items() if "inline" in set().union(*each)}
        for chunk in self._passed_over:
            if any(token.text in names for token in chunk.tokens):
                self._read(chunk, own=False)
        return {name: self._specifiers[name] for name in names}

    def _read(self, chunk: Chunk, own: bool) -> None:
        try:
            nodes = self._parse(chunk)
        except (c_parser.ParseError, AssertionError, AttributeError) as error:
            if not own:
                return
            numbers = [int(part) for part in str(error).split(":")[1:2] if part.isdigit()]
            at = min(max(numbers[0] - 2, 0), len(chunk.tokens) - 1) if numbers else 0
            near = " ".join(token.text for token in chunk.tokens[max(at - 4, 0) : at + 4])
            cause = f"syntax error or unknown type near: {near}"
            raise header_error(chunk.tokens[at].path, chunk.tokens[at].line, cause) from None
        starts = [self._types.token_index(_name_node(node)) for node in nodes]
        for position, node in enumerate(nodes):
            # An attribute ahead of the first name is for all; after a name, for that one.
            ends = [*starts[1:], len(chunk.tokens)]
            pairs = [
                (name, text)
                for at, name, text in chunk.attributes
                if at <= starts[0] or starts[position] < at <= ends[position]
            ]
            attributes = dict(pairs)
            if isinstance(node, c_ast.Typedef):
                self._typedef(node, own)
            elif not getattr(node, "name", None):
                self._types.read(node.type, "unused")
            else:
                words = {*node.storage, *node.funcspec, *attributes}
                self._specifiers.setdefault(node.name, []).append(words)
                symbol = attributes.get("asm", node.name)
                self.pins += [(symbol, text) for name, text in pairs if name == "symver"]
                if own:
                    self._symbol(node, attributes)

    def _typedef(self, node: Any, own: bool) -> None:
        name, types = node.name, self._types
        if not own and name not in self._collector.declared:
            if name == "FILE":
                self._collector.add_file_type()
                types.typedefs[name] = ir.Named(name)
                return
            if standard := standard_type(name, self._target):
                types.typedefs[name] = standard
                return
        type_ = types.read(node.type, f"{name}.type", name)
        common = types.common(_name_node(node), name)
        if name in types.typedefs and not own:
            return
        types.typedefs[name] = ir.Named(name)
        if objection := types.objection((*CHANGES_A_TYPE, "aligned")):
            self._collector.add(ir.Skipped(**common, what="type", reason=objection))
        elif type_ != ir.Named(name):
            self._collector.add(ir.Typedef(**common, type=type_))

    def _symbol(self, node: Any, attributes: dict[str, str]) -> None:
        name, types, add = node.name, self._types, self._collector.add
        common, static = types.common(_name_node(node), name), "static" in node.storage
        types.function = name if isinstance(node.type, c_ast.FuncDecl) else ""
        type_ = types.read(node.type, types.function or f"{name}.type")
        resolved, types.function = types.index.resolve(type_), ""
        is_function = isinstance(resolved, ir.Signature)
        symbol = attributes.get("asm", name)
        if "asm" in attributes:
            symbol = symbol.removeprefix(self._target.os.symbol_prefix)
        facts: dict[str, Any] = {
            "symbol": None if symbol == name else symbol,
            "deprecated": "deprecated" in attributes,
        }

        def skip(what: str, reason: str) -> None:
            add(ir.Skipped(**common, what=what, reason=reason))

        if objection := types.objection((*CHANGES_A_TYPE, "redefine_extname")):
            skip("function" if is_function else "variable", objection)
        elif not is_function and (value := self._constant(node, type_, static)) is not None:
            add(ir.Constant(**common, **value._asdict()))
        elif static and is_function:
            skip("inline function", reasons.INLINE)
        elif static:
            skip("static variable", reasons.NO_VALUE)
        elif "_Thread_local" in node.storage:
            skip("variable", reasons.THREAD_LOCAL)
        elif attributes.get("visibility") == "hidden":
            skip("hidden symbol", reasons.HIDDEN)
        elif isinstance(resolved, ir.Signature):
            add(ir.Function(**common, **facts, type=resolved))
        else:
            add(ir.Variable(**common, **facts, type=type_))

    def _constant(self, node: Any, type_: ir.Type, static: bool) -> Value | None:
        index, evaluate = self._types.index, self._types.evaluate
        resolved = index.resolve(type_)
        fixed = index.is_const(type_) or (
            static and isinstance(resolved, ir.Pointer) and index.is_const(resolved.to)
        )
        if not (fixed and node.init):
            return None
        try:
            typed = converted(evaluate(node.init).value, evaluate.number(type_))
        except NoValue:
            return None
        if typed.type.family == ADDRESS:
            return None
        if not isinstance(typed.value, bytes):
            evaluate.known[node.name] = typed
            return number_value(*typed)
        return self._text(typed.value, type_)

    def _text(self, text: bytes, type_: ir.Type) -> Value:
        resolve = self._types.index.resolve
        type_ = resolve(type_)
        element = getattr(resolve(ir.inner_types(type_)[0]), "name", None)
        length = type_.length if isinstance(type_, ir.Array) else None
        return text_value(text, element, length, isinstance(type_, ir.Pointer))

    def value_of(self, tokens: list[str]) -> Value | str:
        """Return the value of a macro's expansion, or the reason that it has none."""
        chunks = list(split([Token(text, "", 0) for text in ["int", "_value", "=", *tokens, ";"]]))
        try:
            (node,) = self._parse(chunks[0])
            if chunks[0].attributes or len(chunks) > 1:
                return NOT_A_CONSTANT
            typed = self._types.evaluate(node.init)
        except (c_parser.ParseError, ValueError, AssertionError, AttributeError):
            return NOT_A_CONSTANT
        except RecursionError:
            return "nests too deeply"
        except NoValue as reason:
            return str(reason)
        if isinstance(typed.value, bytes) and isinstance(node.init, c_ast.Cast):
            return self._text(typed.value, self._types.read(node.init.to_type.type, "unused"))
        if isinstance(typed.value, bytes):
            return Value(typed.value)
        return Value(typed.value, True) if typed.type.family == ADDRESS else number_value(*typed)


def _name_node(node: Any) -> Any:
    """Return the node that stands where a declarator's name does."""
    while not isinstance(node, c_ast.TypeDecl) and hasattr(node, "type"):
        node = node.type
    return node
