"""Lowers all the declarations of one target."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from typing import NamedTuple

from ...model import ir
from ...model.validation import place
from ...surface.callback_classes import CallbackClass
from ...surface.identifiers import Namespace, class_body_identifier
from . import view
from .constants import constant_of, typed_literal
from .context import Context
from .ctypes_spelling import is_text, pointee
from .formulas import formula_refusal, lower_formula
from .hint_spelling import pointer_class
from .python_text import call, docstring, keywords, literal
from .records import layout_of, lower_record
from .signatures import lower_callback, lower_function

SECTIONS = (
    "constants",
    "enums",
    "opaque types",
    "records",
    "callbacks",
    "typedefs",
    "variables",
    "functions",
    "function aliases",
)


class Entry(NamedTuple):
    """An item with what is needed to place it in a module."""

    section: str
    header: str
    item: view.Item
    classes: frozenset[tuple[str, str]]
    """The classes that its hints mention."""
    helpers: frozenset[str]
    stub_helpers: frozenset[str]
    needs: tuple[str, ...] = ()
    """The classes that must exist before it can be defined."""


class Lowered:
    """One target's items. It leaves out the records, functions and callbacks not `is_wanted`.

    Targets that share their contracts also share their functions, through `functions`.
    """

    def __init__(
        self,
        context: Context,
        is_wanted: Callable[[str], bool] = bool,
        functions: dict[Hashable, Entry] | None = None,
    ) -> None:
        self._functions = {} if functions is None else functions
        self._is_wanted = is_wanted
        self._context, self._surface, self._names = context, context.surface, context.names
        self.entries: list[Entry] = []
        self.layouts: dict[str, str] = {}
        self.skips: list[view.Skip] = []
        self.skipped_names: dict[str, tuple[bool, str]] = {}
        """For each skipped Python name: whether it is a function, and why it was skipped."""
        self.has_writable_variables = False
        self._aliases = self._class_aliases()
        self._nested: dict[str | None, list[CallbackClass]] = {}
        for callback in self._surface.callbacks.all:
            if not self._surface.signature_refusal(callback.signature):
                self._nested.setdefault(callback.scope, []).append(callback)
        self._done: set[str] = set()
        for declaration in self._surface.api.declarations:
            self._lower(declaration)
        for callback in self._nested.get(None, ()):
            if not is_wanted(callback.name):
                continue
            aliases = tuple(
                context.alias(each, callback.name) for each in self._aliases.get(callback.name, ())
            )
            item = lower_callback(context, callback)
            self._add("callbacks", callback.header, item._replace(aliases=item.aliases + aliases))

    def _add(self, section: str, header: str, item: view.Item, needs: tuple[str, ...] = ()) -> None:
        self.entries.append(Entry(section, header, item, *self._context.take_mentioned(), needs))

    def _class_of(self, typedef: ir.Typedef) -> str | None:
        """Return the class that a typedef stands for. A pointer to a record reads as the record."""
        type_, site = self._surface.follow(typedef.type, self._names.of[typedef.name])
        found = self._context.index.declaration(type_)
        if isinstance(type_, ir.Pointer):
            type_, site = pointee(self._surface, type_.to, site)
            found = self._context.index.declaration(type_)
            found = found if isinstance(found, ir.Record) else None
        if isinstance(type_, ir.Signature):
            return self._surface.callbacks.at[site].name
        return self._names.of.get(found.name) if found else None

    def _class_aliases(self) -> dict[str, list[str]]:
        aliases = {self._names.of[name]: [tag] for name, tag in self._names.tag_aliases.items()}
        for each in self._surface.api.declarations:
            if isinstance(each, ir.Typedef) and not self._surface.refusal(each):
                cls, name = self._class_of(each), self._names.of[each.name]
                if cls and cls != name:
                    aliases.setdefault(cls, []).append(name)
        return aliases

    def _aliases_of(self, name: str) -> tuple[view.Assignment, ...]:
        return tuple(self._context.alias(alias, name) for alias in self._aliases.get(name, ()))

    def _lower(self, declaration: ir.Declaration) -> None:
        is_costly = isinstance(declaration, ir.Function | ir.Record)
        name = self._names.of.get(declaration.name, declaration.name)
        if declaration.name in self._done or (is_costly and not self._is_wanted(name)):
            return
        self._done.add(declaration.name)
        context = self._context
        if isinstance(declaration, ir.Skipped) and declaration.formula:
            self._formula(declaration, declaration.formula)
        elif reason := self._surface.refusal(declaration):
            self._skip(declaration, reason)
        elif isinstance(declaration, ir.Function):
            self._function(declaration)
        elif isinstance(declaration, ir.Record) and declaration.name not in self._names.inline:
            self._record(declaration)
        elif isinstance(declaration, ir.Enum):
            self._enum(declaration)
        elif isinstance(declaration, ir.Constant):
            self._constant(declaration)
        elif isinstance(declaration, ir.Typedef) and not self._class_of(declaration):
            self._typedef(declaration)
        elif isinstance(declaration, ir.Variable):
            self._variable(self._names.of[declaration.name], declaration)
        elif isinstance(declaration, ir.Alias):
            target = context.index.declared[declaration.target]
            if isinstance(target, ir.Variable):
                self._variable(name, target)
            else:
                # Beside its function, so that no module has to import another.
                self._add(
                    "function aliases",
                    target.header,
                    context.alias(name, self._names.of[target.name]),
                )

    def _function(self, function: ir.Function) -> None:
        context = self._context
        name = context.newest_name(self._names.of[function.name])
        varies = context.lineage and name in context.lineage.other_arity
        key = context.contracts, context.index.target.enum, function.name, varies
        if key in self._functions:
            self.entries.append(self._functions[key])
        else:
            self._add("functions", function.header, lower_function(context, function))
            self._functions[key] = self.entries[-1]

    def _formula(self, declaration: ir.Skipped, formula: ir.Formula | str) -> None:
        why = formula if isinstance(formula, str) else formula_refusal(self._surface, formula)
        if isinstance(formula, str) or why:
            self._skip(declaration, f"{declaration.reason}; not translated, as {why}")
        else:
            section = "constants" if formula.parameters is None else "functions"
            item = lower_formula(self._context, declaration, formula)
            self._add(section, declaration.header, item)

    def _skip(self, declaration: ir.Declaration, reason: str) -> None:
        self.skips.append(view.Skip(declaration.name, place(declaration), reason))
        what = declaration.what if isinstance(declaration, ir.Skipped) else ""
        is_function = what in ("function", "inline function") or isinstance(
            declaration, ir.Function
        )
        for name in (
            self._names.of.get(declaration.name),
            self._names.tag_aliases.get(declaration.name),
        ):
            if name:
                self.skipped_names.setdefault(
                    name, (is_function, f"{place(declaration)}: {reason}")
                )

    def _record(self, record: ir.Record) -> None:
        name, needs = self._names.of[record.name], []
        for field, _ in self._context.index.members(record):
            if reason := self._surface.value_refusal(field.type):
                self.skips.append(
                    view.Skip(f"{name}.{field.name or '(anonymous)'}", place(record), reason)
                )
            elif (
                inner := self._context.index.held_by_value(field.type)
            ) and inner.name in self._names.of:
                self._lower(inner)
                needs.append(self._names.of[inner.name])
        item = lower_record(
            self._context, record, self._nested.get(name, ()), self._aliases_of(name)
        )
        self._add("records" if record.layout else "opaque types", record.header, item, tuple(needs))
        if record.layout:
            self.layouts[self._context.layout_key(name)] = layout_of(self._context, record)

    def _enum(self, enum: ir.Enum) -> None:
        visible = [member for member in enum.members if member.name in self._names.enumerators]
        if enum.name in self._names.inline:
            for member in visible:
                self._constant(constant_of(member, enum))
            return
        context, name = self._context, self._names.of[enum.name]
        inside = Namespace().claim_all(
            {each.name: class_body_identifier(each.name) for each in enum.members}
        )
        members = tuple(
            view.Enumerator(inside[each.name], each.value, each.comment and docstring(each.comment))
            for each in enum.members
        )
        exported = tuple(
            context.alias(self._names.of[each.name], f"{name}.{inside[each.name]}")
            for each in visible
        )
        ffi, is_usual = context.code.ffi, enum.base == context.index.target.enum
        decorator = "" if is_usual else f"{ffi}.stored_as({context.ctypes.enum_base(enum)})"
        item = view.Enum(
            name,
            f"{ffi}.IntEnum",
            context.docstring(enum),
            decorator,
            members,
            exported + self._aliases_of(name),
        )
        self._add("enums", enum.header, item)

    def _constant(self, constant: ir.Constant) -> None:
        context, name, value = self._context, self._names.of[constant.name], constant.value
        if constant.address:
            hint = context.runtime_class("VoidPointer")
            text = f"{hint}({value:#x})"  # type: ignore[str-bytes-safe]
        else:
            text = typed_literal(constant, context.index, context.code.ffi)
            hint = context.hints.builtin(type(value).__name__)
        self._add("constants", constant.header, view.Assignment(name, text, f"{name}: {hint}"))

    def _typedef(self, typedef: ir.Typedef) -> None:
        context, name = self._context, self._names.of[typedef.name]
        type_, site = self._surface.follow(typedef.type, name)
        needs: tuple[str, ...] = ()
        if isinstance(type_, ir.Primitive) and type_.name in ("void", "va_list"):
            cls = "VoidPointer" if type_.name == "void" else "VaList"
            item = context.alias(name, context.runtime_class(cls))
        elif isinstance(type_, ir.Pointer):
            target = pointee(self._surface, type_.to, site)[0]
            cls = pointer_class(self._surface, target).partition("[")[0]
            item = context.alias(name, context.runtime_class(cls))
        else:
            inner = context.index.held_by_value(type_)
            needs = (self._names.of[inner.name],) if inner and inner.name in self._names.of else ()
            value = f"{context.code.ffi}.storage_of({context.ctypes(type_, site)})"
            item = view.Assignment(name, value, f"{name}: {context.stub.hints}.CtypesClass")
        self._add("typedefs", typedef.header, item, needs)

    def _variable(self, name: str, variable: ir.Variable) -> None:
        context, site = self._context, self._names.of[variable.name]
        symbol, const = variable.symbol or variable.name, context.index.is_const(variable.type)
        options = ({"symbol": symbol} if symbol != name else {}) | (
            {"const": True} if const else {}
        )
        arguments = [literal(name), context.ctypes(variable.type, site), *keywords(options)]
        statement = call(f"{context.helpers.package}.variable", arguments)
        type_ = context.index.resolve(variable.type)
        element = type_.of if isinstance(type_, ir.Array) and type_.length is None else None
        if element and is_text(context.index.resolve(element)):
            hint = context.hints.builtin("bytes")
        else:
            hint = context.hints.read(variable.type, site)
        self.has_writable_variables |= not const
        self._add("variables", variable.header, view.Variable(name, statement, f"{name}: {hint}"))


def names_in(item: view.Item) -> Iterator[str]:
    yield item.name
    for alias in getattr(item, "aliases", ()):
        yield alias.name
