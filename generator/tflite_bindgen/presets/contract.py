"""What a header cannot say about a function, callback or field. Names are C's."""

from dataclasses import dataclass, field
from typing import NamedTuple

RESULT = "return"
C_FREE = "free"
"""The value of `frees_with` that means the C library's own `free`."""


@dataclass(frozen=True)
class Count:
    """A number that is known at the call.

    `of` is a constant, a parameter (followed through `fields`), or the arguments of `function`.
    `record` is the class to cast that parameter to. As a condition, a count holds if it is not 0
    or, given `among`, if it is one of those values; or else if `otherwise` holds.
    """

    of: int | str | tuple[str, ...]
    fields: tuple[str, ...] = ()
    function: str | None = None
    record: str | None = None
    among: tuple[int, ...] = ()
    among_names: tuple[str, ...] = ()
    otherwise: "Count | None" = None

    def __str__(self) -> str:
        tail = f" to be {' or '.join(self.among_names)}" if self.among else ""
        if isinstance(self.of, tuple):
            return f"{self.function}({', '.join(self.of)}){tail}"
        return ".".join([str(self.of), *self.fields]) + tail

    @property
    def as_condition(self) -> str:
        text = str(self) if self.among else f"{self} not to be 0 or NULL"
        return f"{text}, or {self.otherwise.as_condition}" if self.otherwise else text


class Use(NamedTuple):
    """What happens to a pointer: a parameter or field `p`, the pointer `*p` behind it, or `return`.

    The defaults mean that the preset is silent.
    """

    name: str
    direction: str | None = None
    """in, out or both."""
    nullable: bool | None = None
    extent: str | Count | None = None
    """A count, or: one, text, or opaque, where nothing tells how much there is."""
    in_bytes: bool = False
    is_text: bool | None = None
    """Whether a pointer to characters is text, where its type alone would mislead."""

    # Who frees a pointer that C gives.
    frees_with: str | None = None
    view_of: str | None = None
    fleeting: bool = False
    """The view ends when a call changes the object that `view_of` names."""
    static: bool = False
    # Who frees a pointer that C gets.
    freed: bool = False
    """The function is the pointer's deleter."""
    freed_if: str | None = None
    """The parameter that tells C to free the pointer during the call."""
    taken: bool = False
    retained: bool = False
    adopted: bool = False
    """C frees the pointer later, and the caller may use it until then."""
    freed_fields: tuple[str, ...] = ()
    only_if: Count | None = None
    """A condition on `taken`, `adopted` and `freed_fields`: C frees only where it holds."""
    even_on_failure: bool = False

    # How long C borrows a pointer that it gets.
    kept_by: tuple[str, ...] = ()
    copied_by: tuple[str, ...] = ()
    during_call: bool = False

    changed: bool = False
    needs: str | None = None
    needs_callbacks: bool = False
    is_format: bool = False

    @property
    def has_owner(self) -> bool:
        return bool(self.frees_with or self.view_of or self.static)

    @property
    def has_lifetime(self) -> bool:
        return bool(self.kept_by or self.copied_by or self.taken or self.during_call or self.static)


@dataclass(frozen=True)
class Contract:
    """All that a preset says of one function, callback or record."""

    uses: tuple[Use, ...] = ()
    bounds: tuple[tuple[str, Count], ...] = ()
    """Each integer parameter that must be at least 0, with the count that it must stay below."""
    conditions: tuple[tuple[str, Count], ...] = ()
    """Each parameter that is valid only if a count is not 0."""
    success: tuple[int, ...] = ()
    """The results that mean success; with none, a call cannot fail."""
    replaces: bool | str = False
    error: int | str | None = None
    """The value that C gets from a callback that raises, or the function that gives it."""
    null_on_error: bool = False
    """During this function, a callback that raises gives NULL in place of a function's value."""
    accepts: tuple[str, ...] = ()
    """The classes that may stand where a pointer to this record is asked for."""
    gaps: tuple[tuple[str, str], ...] = field(default=(), compare=False)
    """Each pointer with a question that the preset leaves open, and those questions."""

    def __getitem__(self, name: str) -> Use:
        return next((use for use in self.uses if use.name == name), None) or Use(name)
