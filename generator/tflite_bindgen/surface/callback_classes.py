"""Finds every function pointer type in an API, and gives it a class with a stable name."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from ..model import ir
from ..model.type_index import Spellings, TypeIndex
from ..presets.contract import RESULT
from ..support.graphs import reachable
from .identifiers import Namespace, class_body_identifier, identifier
from .javacpp import Speller, capitalize, parameter_names
from .naming import Names

_SAME = {
    "int32_t": "int",
    "uint32_t": "unsigned int",
    "int16_t": "short",
    "uint16_t": "unsigned short",
}


@dataclass
class CallbackClass:
    name: str
    scope: str | None
    """The class that it is nested in."""
    signature: ir.Signature
    stem: str
    header: str
    comment: str
    sites: list[str]
    """Where it occurs: `typedef`, `Record.field`, `function.parameter`, and so on down."""
    aliases: list[str] = field(default_factory=list)

    @property
    def path(self) -> str:
        return f"{self.scope}.{self.name}" if self.scope else self.name


class _Context(NamedTuple):
    scope: str | None
    header: str
    comment: str
    variants: bool = False


def parts_of(signature: ir.Signature) -> list[tuple[str, ir.Type]]:
    """Return the result and the parameters, each with the name that it has in a site."""
    names = parameter_names(signature)
    if len(set(names)) < len(names):
        names = list(map(Namespace().claim, names))
    return list(zip([RESULT, *names], ir.inner_types(signature), strict=True))


class CallbackClasses:
    def __init__(self, index: TypeIndex, names: Names, renames: Mapping[str, str]) -> None:
        self._index, self._names, self._renames = index, names, renames
        self._speller = Speller(index, lambda name: names.of.get(name, "Pointer"))
        self._identity = Spellings(index, self._leaf)
        self._groups: dict[tuple[str | None, str], list[CallbackClass]] = {}
        self._spaces: dict[str | None, Namespace] = {None: names.top}
        self.at: dict[str, CallbackClass] = {}
        """The class at each site."""
        self.all: list[CallbackClass] = []
        for declaration in index.declared.values():
            self._find_in(declaration)
        self._settle()
        self._nested: dict[str | None, list[CallbackClass]] = {}
        for each in self.all:
            self._nested.setdefault(each.scope, []).append(each)

    def in_unnamed_members(self, record: ir.Record) -> Iterator[CallbackClass]:
        """Yield the classes in a record's members of unnamed type, the nearest first."""

        def unnamed_in(name: str) -> Iterator[str]:
            outer = self._index.declared[name]
            for member, _ in self._index.members(outer) if isinstance(outer, ir.Record) else ():
                inner = self._index.held_by_value(member.type)
                if isinstance(inner, ir.Record) and ir.is_unnamed(inner.name):
                    yield inner.name

        for name in reachable([record.name], unnamed_in)[1:]:
            yield from self._nested.get(self._names.of[name], ())

    def _leaf(self, type_: ir.Primitive | ir.Named) -> str:
        names = self._names.of if isinstance(type_, ir.Named) else _SAME
        return names.get(type_.name, type_.name)

    def _find_in(self, declaration: ir.Declaration) -> None:
        name = self._names.of.get(declaration.name)
        context = _Context(None, declaration.header, declaration.comment)
        if isinstance(declaration, ir.Record) and name:
            if all(each.name and not ir.inline_signature(each.type) for each in declaration.fields):
                return
            attributes = self._names.fields(declaration)
            self._spaces[name] = Namespace(attributes.values())
            for member, _ in self._index.members(declaration):
                if member.name:
                    inside = _Context(name, declaration.header, member.comment)
                    self._visit(member.type, f"{name}.{member.name}", member.name, inside)
        elif isinstance(declaration, ir.Function) and name:
            self._visit_parts(
                declaration.type, name, declaration.name, context._replace(variants=True)
            )
        elif isinstance(declaration, ir.Typedef | ir.Variable) and name:
            type_ = declaration.type
            direct = type_.to if isinstance(type_, ir.Pointer) else type_
            if isinstance(declaration, ir.Typedef) and isinstance(direct, ir.Signature):
                self._visit_parts(direct, name, declaration.name, context)
                found = CallbackClass(name, None, direct, name, *context[1:3], [name])
                self.all.append(found)
                self.at[name] = found
            else:
                self._visit(type_, name, declaration.name, context)

    def _visit_parts(
        self, signature: ir.Signature, site: str, stem: str, context: _Context
    ) -> list[str | None]:
        if not any(map(ir.inline_signature, ir.inner_types(signature))):
            return [None] * (1 + len(signature.parameters))
        context = context._replace(comment="")  # it describes the function, not its parameters
        return [
            self._visit(
                type_, f"{site}.{part}", f"{stem}_result" if part == RESULT else part, context
            )
            for part, type_ in parts_of(signature)
        ]

    def _visit(self, type_: ir.Type, site: str, stem: str, context: _Context) -> str | None:
        """Note the callback in a type, if there is one; return JavaCPP's name for it."""
        signature = ir.inline_signature(type_)
        if signature is None:
            return None
        inner = self._visit_parts(signature, site, stem, context)
        name, *variants = self._speller.class_names(stem, signature, inner, context.variants)
        if site in self._renames:
            name, variants = self._renames[site], []
        group = self._groups.setdefault((context.scope, name), [])
        same = (each for each in group if self._is_same_type(each.signature, signature))
        if (found := next(same, None)) is None:
            found = CallbackClass(name, context.scope, signature, stem, *context[1:3], [])
            group.append(found)
            self.all.append(found)
        self.at[site] = found
        found.sites.append(site)
        found.aliases += [each for each in variants if each not in found.aliases]
        return name

    def _is_same_type(self, one: ir.Signature, other: ir.Signature) -> bool:
        if one.unprototyped != other.unprototyped:
            return False
        return one == other or self._identity(one) == self._identity(other)

    def _settle(self) -> None:
        """Claim the classes' names first, then the aliases that are still free."""
        for (scope, name), group in self._groups.items():
            spell = class_body_identifier if scope else identifier
            first, *others = group
            suffixes = self._suffixes(group) if others else [""]
            for found, suffix in zip(group, suffixes, strict=True):
                found.name = self._spaces[scope].claim(spell(name + suffix))
                found.aliases += [each + suffix for each in found.aliases if suffix]
            if others:
                # The name without a suffix goes to the first class, as in JavaCPP.
                first.aliases.insert(0, name)
        for found in self.all:
            spell = class_body_identifier if found.scope else identifier
            space = self._spaces[found.scope]
            free = [spell(each) for each in found.aliases if spell(each) not in space.taken]
            found.aliases = [space.claim(each) for each in dict.fromkeys(free)]

    def _suffixes(self, group: list[CallbackClass]) -> list[str]:
        """Tell apart signatures that share a name, by what they are rather than by their order."""
        results = [capitalize(self._speller.spell(each.signature.result)[0]) for each in group]
        return [
            f"_returning_{result}"
            if results.count(result) == 1
            else "_" + hashlib.sha256(self._identity(each.signature).encode()).hexdigest()[:6]
            for result, each in zip(results, group, strict=True)
        ]
