"""What a class that is written in Python shows: its bases, its members, and the types they use."""

from __future__ import annotations

import ast
import functools
import re
from collections.abc import Callable, Iterator, Sequence

from .python_source import Definition, Sources, definitions, names_in_types

CONSTRUCTORS = ("__init__", "__new__")
_INTERNAL = "Internal."
"""How the docstring of a member that is not for users starts."""
_SHOWN_DUNDERS = (
    "__getitem__",
    "__setitem__",
    "__iter__",
    "__len__",
    "__enter__",
    "__call__",
    "__array__",
    "__await__",
)


class Classes:
    """`has_page` says whether a class has a page of its own among those of a module."""

    def __init__(self, sources: Sources, has_page: Callable[[Definition, str], bool]) -> None:
        self._sources, self._has_page = sources, has_page
        self.members = functools.cache(self._find_members)

    def bases(self, cls: Definition) -> Iterator[Definition | str]:
        """Yield each base; just its name if it is of the standard library."""
        for base in getattr(cls.nodes[0], "bases", ()):
            name = ast.unparse(base.value if isinstance(base, ast.Subscript) else base)
            if name != "Generic":
                yield self._sources.find(cls.module, name) or name

    def _find_members(self, cls: Definition, module: str) -> dict[str, Definition]:
        """Return a class's public members, with those of its bases that have no page."""
        if not isinstance(node := cls.nodes[0], ast.ClassDef):
            return {}
        members = {k: self._behind(v) for k, v in definitions(node.body, cls.module).items()}
        if init := members.get("__init__"):
            for name, each in definitions(getattr(init.nodes[0], "body", ()), cls.module).items():
                if match := re.fullmatch(r"self\.(\w+)", name):
                    members.setdefault(match[1], each)
        for base in self.bases(cls):
            if not isinstance(base, str) and not self._has_page(base, module):
                members |= {k: v for k, v in self.members(base, module).items() if k not in members}
        shown = (*_SHOWN_DUNDERS, *CONSTRUCTORS)
        return {
            name: each
            for name, each in members.items()
            if (name[0] != "_" or name in shown) and not each.doc.startswith(_INTERNAL)
        }

    def _behind(self, member: Definition) -> Definition:
        """See through `name = staticmethod(module.function)`, and `name = Descriptor()`."""
        call = getattr(member.nodes[0], "value", None)
        if not isinstance(call, ast.Call) or member.doc:
            return member
        if ast.unparse(call.func) == "staticmethod":
            return self._sources.find(member.module, ast.unparse(call.args[0])) or member
        found = self._sources.find(member.module, ast.unparse(call.func))
        is_descriptor = found and "__get__" in definitions(getattr(found.nodes[0], "body", ()))
        return member._replace(doc=found.doc) if found and is_descriptor else member

    def member_names(self, cls: Definition, module: str) -> list[str]:
        return sorted(self.members(cls, module).keys() - set(CONSTRUCTORS))

    def parts(self, definition: Definition, module: str) -> list[Definition]:
        """Return what has signatures: a class's members, or else the definition itself."""
        return list(self.members(definition, module).values()) or [definition]

    def types_in(self, shown: Sequence[Definition]) -> Iterator[tuple[str, str, Definition]]:
        """Yield each other class and alias that some signatures use, or that those use in turn.

        Before it come the module that uses it, and its name there.
        """
        homes = {each.module.partition(".")[0] for each in shown}  # and not NumPy's, say
        known, waiting = {each.nodes[0] for each in shown}, list(shown)
        seen = set(known)
        while waiting:
            user = waiting.pop()
            for part in self.parts(user, ""):
                for name in names_in_types(part):
                    used = self._sources.find(part.module, name)
                    is_ours = used and used.module.partition(".")[0] in homes
                    if used and is_ours and used.nodes[0] not in known and _is_type(used):
                        yield part.module, name, used
                        if used.nodes[0] not in seen:
                            seen.add(used.nodes[0])
                            waiting.append(used)


def _is_type(definition: Definition) -> bool:
    """Whether it is a class or an alias, and not a function or a `TypeVar`."""
    value = getattr(definition.nodes[0], "value", None)
    is_alias = value is not None and not isinstance(value, ast.Call)
    return is_alias or isinstance(definition.nodes[0], ast.ClassDef)
