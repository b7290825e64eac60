"""The functions and classes that a user's program defines."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from .facts import Facts
from .meaning import NONE, UNKNOWN, Call, Meaning, Site, merged, options_of

FunctionNode = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
RESULT = "return"


def decorators_of(node: ast.AST) -> set[str]:
    found = getattr(node, "decorator_list", ())
    return {getattr(each, "attr", None) or getattr(each, "id", "") for each in found}


@dataclass
class Defined(Meaning):
    """A function. Its facts are its parameters and its `RESULT`."""

    is_followed = is_name = True
    facts: Facts = field(compare=False)
    node: FunctionNode
    is_bound: bool = False

    @property
    def positional(self) -> list[str]:
        arguments = self.node.args
        return [each.arg for each in (*arguments.posonlyargs, *arguments.args)][self.is_bound :]

    def takes(self, count: int) -> bool:
        most, arguments = len(self.positional), self.node.args
        return most - len(arguments.defaults) <= count and (count <= most or bool(arguments.vararg))

    def give(self, arguments: Iterable[Meaning]) -> None:
        """Say what it is called with as a callback."""
        for name, argument in zip(self.positional, arguments, strict=False):
            self.facts.add(self.node, name, argument)

    def attribute(self, name: str, site: Site) -> Meaning:
        return UNKNOWN

    def call(self, call: Call, site: Site) -> Meaning:
        passed = dict(zip(self.positional, call.positional, strict=False))
        passed |= {name: value for name, (value, _) in call.keywords.items() if name}
        # Only modules are followed inside, since a general function gets objects of any class.
        for name, argument in passed.items():
            if argument.is_module:
                self.facts.add(self.node, name, argument)
        return self.facts.get(self.node, RESULT) or UNKNOWN


@dataclass
class OwnClass(Meaning):
    """A class, or an instance of it. Its facts are the attributes of both."""

    is_followed = True
    facts: Facts = field(compare=False)
    node: ast.ClassDef
    is_instance: bool = False

    def __post_init__(self) -> None:
        self.is_name = not self.is_instance

    def derive(self, bases: Sequence[Meaning]) -> None:
        self.facts.add(self.node, "(bases)", merged(bases))

    def bases(self) -> Meaning:
        return self.facts.get(self.node, "(bases)") or UNKNOWN

    def _lineage(self) -> Iterator[Meaning]:
        found: list[Meaning] = [OwnClass(self.facts, self.node)]
        for each in found:
            yield each
            if isinstance(each, OwnClass):
                found += [base for base in options_of(each.bases()) if base not in found]

    def attribute(self, name: str, site: Site) -> Meaning:
        for cls in self._lineage():
            if not isinstance(cls, OwnClass):
                if (inherited := cls.instance()).is_followed:
                    return inherited.attribute(name, site)
            elif found := self.facts.get(cls.node, name):
                found.mention(site)
                return merged([self._bound(each) for each in options_of(found)])
        return site.of_unknown(name, site)

    def _bound(self, found: Meaning) -> Meaning:
        if not isinstance(found, Defined) or found.is_bound:
            return found
        marks = decorators_of(found.node)
        if marks & {"property", "cached_property"}:
            return self.facts.get(found.node, RESULT) or UNKNOWN
        is_bound = "classmethod" in marks or (self.is_instance and "staticmethod" not in marks)
        return Defined(self.facts, found.node, is_bound)

    def store(self, name: str, value: Meaning) -> None:
        # A base's methods may use a module that only its subclass names.
        for cls in list(self._lineage()) if value.is_module else [self]:
            if isinstance(cls, OwnClass) and value is not NONE:
                self.facts.add(cls.node, name, value)

    def call(self, call: Call, site: Site) -> Meaning:
        if self.is_instance:
            return self.attribute("__call__", site).call(call, site)
        self.instance().attribute("__init__", site).call(call, site)
        # A class without `__init__`, such as a dataclass, keeps its keywords.
        for name, (value, _) in call.keywords.items():
            if name and value.is_module:
                self.store(name, value)
        return self.instance()

    def instance(self) -> Meaning:
        return OwnClass(self.facts, self.node, is_instance=True)
