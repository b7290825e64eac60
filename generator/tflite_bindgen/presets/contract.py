"""What a header cannot say about a function, callback or field. Names are C's."""

import operator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

RESULT = "return"
WHOLE = ""
"""Stands where a pointer's name does, for what is said of a whole function."""
C_FREE = "free"
"""The value of `frees_with` that means the C library's own `free`."""


# A name in a contract has a class that says what it names, since Python may spell it differently.


class Parameter(str):
    """A parameter `p`, the pointer `*p` behind it, or `return`."""


class Declared(str):
    """A function or a record."""


class Member(str):
    """A field."""


class Count(NamedTuple):
    """A number that is known at the call.

    `of` is a constant, a parameter (followed through `fields`), or the arguments of `function`.
    `record` is the class to cast that parameter to. As a condition, a count holds if it is not 0,
    is `among` some values or `equals` another count; `negated`, if it does not; or else if
    `otherwise` holds.
    """

    of: int | Parameter | tuple[int | Parameter, ...]
    fields: tuple[Member, ...] = ()
    function: Declared | None = None
    record: Declared | None = None
    in_bytes: bool = False
    among: tuple[int, ...] = ()
    among_names: tuple[str, ...] = ()
    equals: "Count | None" = None
    negated: bool = False
    otherwise: "Count | None" = None

    def __str__(self) -> str:
        if isinstance(self.of, tuple):
            return f"{self.function}({', '.join(map(str, self.of))})"
        return ".".join([str(self.of), *self.fields])

    @property
    def as_condition(self) -> str:
        wanted = " or ".join(self.among_names) or self.equals
        verb = "not to be" if self.negated or not wanted else "to be"
        text = f"{self} {verb} {wanted or '0 or NULL'}"
        return f"{text}, or {self.otherwise.as_condition}" if self.otherwise else text


class Move(NamedTuple):
    """Memory that a call moves: what a function gave, or what `Record.field` points to."""

    what: str
    when: Count | None = None
    """A condition on another field of that record."""

    def __str__(self) -> str:
        return f"`{self.what}`" + (f" (that needs `{self.when.as_condition}`)" if self.when else "")


class Terms(dict[str, Any]):
    """What is said of one name, by key. A key also reads as an attribute, None if it is unsaid."""

    def __getattr__(self, key: str) -> Any:
        if key.startswith("_"):
            raise AttributeError(key)
        # A lookup that first fails is slow, so the key is a property from now on.
        setattr(Terms, key, property(operator.methodcaller("get", key)))
        return self.get(key)

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(tuple(self.items()))

    @property
    def has_owner(self) -> bool:
        return bool(self.frees_with or self.view_of or self.static)


UNSAID = Terms()
"""Shared, and never to be changed."""


@dataclass(frozen=True)
class Contract:
    """All that a preset says of one function, callback or record."""

    terms: dict[str, Terms] = field(default_factory=dict)
    """By parameter or field `p`, pointer `*p` behind one, `RESULT` or `WHOLE`."""
    gaps: tuple[tuple[str, str], ...] = field(default=(), compare=False)
    """Each pointer with a question that the preset leaves open, and those questions."""

    def __getitem__(self, name: str) -> Terms:
        return self.terms.get(name, UNSAID)
