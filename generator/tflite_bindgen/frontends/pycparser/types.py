"""pycparser's type nodes as IR types; records and enums are declared as they are met."""

from __future__ import annotations

from typing import Any

from pycparser import c_ast

from ...model import ir
from ...model.targets import Target
from ...model.type_index import TypeIndex, natural_layout, qualified
from ..collector import Collector
from ..diagnosis import header_error
from ..tokens import builtin_name
from .chunks import UNKNOWN_TYPE, Chunk
from .evaluator import INT, Evaluator, NoValue, Typed, converted

_LACKING = [
    "__int128_t",
    "__uint128_t",
    "__float80",
    "__float128",
    "__bf16",
    "__fp16",
    UNKNOWN_TYPE,
]
_LACKING += [f"_Float{bits}" for bits in ("16", "32", "64", "128", "32x", "64x")]
_LACKING += [f"_Decimal{bits}" for bits in (32, 64, 128)]
_LAYOUT = (
    "packed",
    "aligned",
    "align",
    "#pragma pack",
    "scalar_storage_order",
    "ms_struct",
    "gcc_struct",
    "transparent_union",
    "copy",
)
CHANGES_A_TYPE = (
    "mode",
    "vector_size",
    "ext_vector_type",
    "ms_abi",
    "sysv_abi",
    "regparm",
    "pcs",
    "vectorcall",
)


def _builtin(words: list[str]) -> ir.Type:
    if {"_Complex", "__int128"} & {*words}:
        return ir.Unsupported(" ".join(words))
    return ir.Primitive(builtin_name(words))


class TypeReader:
    def __init__(self, collector: Collector, target: Target) -> None:
        self._collector, self._target = collector, target
        self.index = TypeIndex(target.name, ())
        self.index.declared = collector.declared
        self.evaluate = Evaluator(self.index, lambda node: self.read(node, "cast"))
        self.typedefs: dict[str, ir.Type] = {name: ir.Unsupported(name) for name in _LACKING}
        self.typedefs["__builtin_va_list"] = ir.Primitive("va_list")
        self.function = ""
        """The function being read, whose parameters may be arrays of variable length."""
        self.begin(Chunk())

    def begin(self, chunk: Chunk) -> None:
        """Start on a chunk. The parser got one token to a line, so a line number finds a token."""
        self._chunk = chunk
        self._bodies: dict[int, str] = {}
        """The name of each record or enum node so far, which several declarators may share."""

    def token_index(self, node: Any) -> int:
        return min(max(int(node.coord.line) - 2, 0), len(self._chunk.tokens) - 1)

    def common(self, node: Any, name: str) -> dict[str, Any]:
        token = self._chunk.tokens[self.token_index(node)]
        return {"name": name, "header": token.path, "line": token.line}

    def objection(self, attributes: tuple[str, ...] = _LAYOUT + CHANGES_A_TYPE) -> str | None:
        found = [name for _, name, _ in self._chunk.attributes if name in attributes]
        return f"pycparser cannot know the effect of {found[0]}" if found else None

    def read(self, node: Any, place: str, typedef: str | None = None) -> ir.Type:
        """`place` names any unnamed record in the type, unless `typedef` does."""
        qualifiers = getattr(node, "quals", None) or ()
        if "_Atomic" in qualifiers:
            return ir.Unsupported("_Atomic")
        if isinstance(node, c_ast.TypeDecl | c_ast.Typename):
            inner = self.read(node.type, place, None if qualifiers else typedef)
            return qualified(inner, "const" in qualifiers and isinstance(node, c_ast.TypeDecl))
        if isinstance(node, c_ast.PtrDecl):
            return ir.Pointer(self.read(node.type, place), "const" in qualifiers)
        if isinstance(node, c_ast.ArrayDecl):
            return self._array(node, place)
        if isinstance(node, c_ast.FuncDecl):
            return self._signature(node, place)
        if isinstance(node, c_ast.IdentifierType):
            named = [self.typedefs[word] for word in node.names if word in self.typedefs]
            return named[0] if named else _builtin(node.names)
        return ir.Named(self._tagged(node, place, typedef))

    def _array(self, node: Any, place: str) -> ir.Type:
        element = self.read(node.type, place)
        try:
            length = None if node.dim is None else int(self.evaluate(node.dim).value)
        except NoValue:
            if place.partition(".")[0] != self.function:
                return ir.Unsupported("array of unknown length")
            length = None
        return ir.Array(element, length)

    def _signature(self, node: Any, place: str) -> ir.Signature:
        result, parameters, variadic = self.read(node.type, f"{place}.return"), [], False
        for index, each in enumerate(node.args.params if node.args else ()):
            if isinstance(each, c_ast.EllipsisParam):
                variadic = True
            elif isinstance(each, c_ast.ID):
                where = self.common(each, each.name)
                raise header_error(
                    where["header"], where["line"], f"unknown type name '{each.name}'"
                )
            else:
                parameters.append(
                    ir.Parameter(each.name, self.read(each.type, f"{place}.{each.name or index}"))
                )
        if [self.index.resolve(each.type) for each in parameters] == [ir.Primitive("void")]:
            parameters = []
        return ir.Signature(result, tuple(parameters), variadic, unprototyped=node.args is None)

    def _tagged(self, node: Any, place: str, typedef: str | None) -> str:
        if id(node) in self._bodies:
            return self._bodies[id(node)]
        keyword = type(node).__name__.lower()
        is_enum = keyword == "enum"
        if is_enum and not node.name:
            place = f".{node.values.enumerators[0].name}"
        name = self._bodies[id(node)] = (
            f"{keyword} {node.name}" if node.name else typedef or f"{keyword} {place}"
        )
        common = self.common(node, name)
        has_body = (node.values if is_enum else node.decls) is not None
        try:
            if has_body and is_enum:
                self._enum(node, common)
            elif has_body:
                self._record(node, common, keyword == "union")
            elif name not in self.index.declared and is_enum:
                raise NoValue("an enum that is incomplete or wider than 64 bits")
            elif not is_enum:
                self._collector.add(ir.Record(**common, union=keyword == "union"))
        except NoValue as reason:
            self._collector.add(ir.Skipped(**common, what="type", reason=str(reason)))
        return name

    def _comment(self, node: Any) -> str:
        where = self.common(node, "")
        return self._collector.comment(where["header"], where["line"], member=True)

    def _record(self, node: Any, common: dict[str, Any], union: bool) -> None:
        fields: list[ir.Field] = []
        for each in node.decls:
            place = f"{ir.bare_name(common['name'])}.{each.name or len(fields)}"
            type_ = self.read(each.type, place)
            name = type_.name if isinstance(type_, ir.Named) else ""
            if each.name:
                fields.append(ir.Field(each.name, type_, None, self._comment(each)))
            elif ir.is_unnamed(name) and not name.startswith("enum"):
                fields.append(ir.Field(None, type_))
        if any(each.bitsize for each in node.decls):
            raise NoValue("pycparser cannot know where the compiler puts bit-fields")
        if objection := self.objection():
            raise NoValue(objection)
        shapes = [self.index.shape(field.type) for field in fields]
        if None in shapes:
            member = fields[shapes.index(None)].name or "without a name"
            raise NoValue(f"pycparser does not know the size of its member {member}")
        layout = natural_layout([shape for shape in shapes if shape], union)
        self._collector.add(ir.Record(**common, union=union, fields=tuple(fields), layout=layout))

    def _enum(self, node: Any, common: dict[str, Any]) -> None:
        known, numbers, values = self.evaluate.known, self._target.numbers, dict[str, int]()
        last = Typed(-1, INT)
        for each in node.values.enumerators:
            following = Typed(last.value + 1, last.type)
            last = following if each.value is None else self.evaluate(each.value)
            if not isinstance(last.value, int):
                raise NoValue(f"{each.name} is not an integer")
            if self._target.enum == "int" or INT.holds(last.value):
                last = converted(last.value, INT)
            known[each.name], values[each.name] = last, last.value
        sign = "" if self._target.enum == "int" or min(values.values()) < 0 else "unsigned "
        fitting = [
            sign + name
            for name in ("int", "long", "long long")
            if all(map(numbers[sign + name].holds, values.values()))
        ]
        if (objection := self.objection(("packed", "mode", "aligned"))) or not fitting:
            raise NoValue(objection or "wider than 64 bits")
        known |= {
            name: Typed(value, numbers[fitting[0]])
            for name, value in values.items()
            if known[name].type != INT or value >= 2**31
        }
        members = tuple(
            ir.Enumerator(each.name, values[each.name], self._comment(each))
            for each in node.values.enumerators
        )
        self._collector.add(ir.Enum(**common, base=fitting[0], members=members))
