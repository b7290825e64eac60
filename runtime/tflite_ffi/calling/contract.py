"""What a preset says of a function or callback, as generated code spells it."""

from typing import Any, NamedTuple

RESULT = "return"


class Count(NamedTuple):
    """A number that is known at the call.

    `Count(4)`; `Count("n")`, a parameter or what it points to; `Count("p", fields=("size",))`; or
    `Count(("p",), function="f")`, which `f(p)` returns or stores in one more parameter. `record`
    is the class to see `p` as. With `among`, it is 1 if the number is one of those, and else 0.
    """

    of: int | str | tuple[str, ...]
    fields: tuple[str, ...] = ()
    function: str | None = None
    record: Any = None
    among: tuple[int, ...] = ()
    otherwise: "Count | None" = None
    """For a count that is used as a condition: another condition, which will do instead."""


class Use(NamedTuple):
    """What happens to one pointer: a parameter `p`, the pointer `*p` behind it, or `return`.

    docs/contracts.md explains each answer. The defaults mean that the preset is silent.
    """

    name: str
    direction: str | None = None
    nullable: bool | None = None
    extent: str | Count | None = None
    in_bytes: bool = False
    frees_with: str | None = None
    view_of: str | None = None
    freed: bool = False
    taken: bool = False
    retained: bool = False
    even_on_failure: bool = False
    kept_by: tuple[str, ...] = ()
    copied_by: tuple[str, ...] = ()
    during_call: bool = False
    needs: str | None = None
    needs_callbacks: bool = False
    fleeting: bool = False
    changed: bool = False
    freed_if: str | None = None
    adopted: bool = False
    freed_fields: tuple[str, ...] = ()
    only_if: Count | None = None
    static: bool = False
    is_format: bool = False

    @property
    def has_lifetime(self) -> bool:
        return bool(
            self.kept_by or self.copied_by or self.taken or self.during_call or self.adopted
        )


class Bound(NamedTuple):
    """An integer parameter must be at least 0, and below a count."""

    name: str
    below: Count


class Condition(NamedTuple):
    """A parameter is valid only if a count is not 0."""

    name: str
    holds: Count
    text: str


class Contract:
    """The terms of one function. `success` lists the results that mean success, if it can fail."""

    def __init__(
        self,
        *terms: Use | Bound | Condition,
        success: tuple[int, ...] = (),
        replaces: bool | str = False,
        null_on_error: bool = False,
    ) -> None:
        self.uses = {term.name: term for term in terms if isinstance(term, Use)}
        self.bounds = [term for term in terms if isinstance(term, Bound)]
        self.conditions = [term for term in terms if isinstance(term, Condition)]
        self.success, self.replaces, self.null_on_error = success, replaces, null_on_error

    def without_demands(self) -> "Contract":
        """Return the contract for a callee in Python, which no argument can crash."""
        uses = (each._replace(nullable=None, is_format=False) for each in self.uses.values())
        return Contract(*uses, success=self.success, replaces=self.replaces)

    def __getitem__(self, name: str) -> Use:
        return self.uses.get(name) or Use(name)
