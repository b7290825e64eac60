"""What a preset says of a function or callback, as generated code spells it."""

from typing import Any, NamedTuple

RESULT = "return"
OBJECT = "*"
"""Among a deleter's arguments, the object that it frees."""


class Count(NamedTuple):
    """A number that is known at the call.

    `Count(4)`; `Count("n")`, a parameter or what it points to; `Count("p", fields=("size",))`; or
    `Count(("p", 0), function="f")`, which `f(p, 0)` returns or stores in one more parameter.
    `record` is the class to see `p` as.

    As a condition, it holds if it is not 0, is `among` some values or `equals` another count;
    `negated`, if it does not; or else if `otherwise` holds. `text` says that in words.
    """

    of: int | str | tuple[int | str, ...]
    fields: tuple[str, ...] = ()
    function: str | None = None
    record: Any = None
    in_bytes: bool = False
    among: tuple[int, ...] = ()
    equals: "Count | None" = None
    negated: bool = False
    otherwise: "Count | None" = None
    text: str = ""


class Move(NamedTuple):
    """What a function gave or, `when` another field allows, what a `Record.field` points to."""

    what: str
    when: Count | None = None


class Use(NamedTuple):
    """What is said of a parameter `p`, of the pointer `*p` behind it, or of `return`.

    docs/contracts.md explains the keys. The defaults mean that the preset is silent.
    """

    name: str
    direction: str | None = None
    nullable: bool | None = None
    extent: str | Count | None = None
    path: bool = False
    frees_with: str | None = None
    view_of: str | None = None
    static: bool = False
    fleeting: bool = False
    changes: bool = False
    moves: tuple[Move, ...] = ()
    may_move: tuple[Move, ...] = ()
    frees_if: str | None = None
    takes: bool = False
    adopts: bool = False
    frees_fields: tuple[str, ...] = ()
    only_if: Count | None = None
    retains: bool = False
    once: str | None = None
    keeps: tuple[str, ...] = ()
    copies: tuple[str, ...] = ()
    during_call: bool = False
    brief: bool = False
    even_on_failure: bool = False
    index_below: Count | None = None
    valid_if: tuple[Count, ...] = ()
    printf: bool = False
    needs: str | None = None
    needs_callbacks: bool = False

    # The generator works these out.
    frees_arguments: tuple[int | str, ...] = (OBJECT,)
    """What `frees_with` is called with: numbers, and this function's parameters."""
    in_field: Count | None = None
    """The field of `view_of` that points to the memory."""
    named_by: str | None = None
    """`moves` if some function's has this view, or else `may_move` if one's has."""
    deletes: bool = False
    """Whether the function is this pointer's deleter."""
    disposes: bool = False
    """Whether it frees only what this record, which the caller allocated, holds."""


class Contract:
    """The terms of one function. `success` lists the results that mean success, if it can fail."""

    def __init__(
        self,
        *uses: Use,
        success: tuple[int | None, ...] = (),
        replaces: bool | str = False,
        null_on_error: bool = False,
        always: int | None = None,
    ) -> None:
        self.uses, self.always = {use.name: use for use in uses}, always
        self.success, self.replaces, self.null_on_error = success, replaces, null_on_error

    def is_lent(self, name: str) -> bool:
        return any(name in use.keeps + use.copies for use in self.uses.values())

    def has_lifetime(self, name: str) -> bool:
        use = self[name]
        return use.takes or use.during_call or use.adopts or self.is_lent(name)

    def without_demands(self) -> "Contract":
        """Return the contract for a callee in Python, which frees nothing and cannot crash."""
        uses = (
            Use(e.name, e.direction, None, e.extent, keeps=e.keeps, during_call=e.during_call)
            for e in self.uses.values()
        )
        return Contract(*uses, success=self.success, replaces=self.replaces)

    def __getitem__(self, name: str) -> Use:
        return self.uses.get(name) or Use(name)
