"""The classes and members of `objects`."""

from __future__ import annotations

import enum
from dataclasses import dataclass, field

from .shapes import Form, Part, Shape
from .words import Words

_NAMES_IN_REPR = ("name", "key", "custom_name", "identifier", "code")
_SIZES_IN_REPR = ("size", "byte_size", "buffer_size", "bytes")


class Kind(enum.Enum):
    FUNCTION = "function"
    CLASS_METHOD = "class method"
    METHOD = "method"
    PROPERTY = "property"


@dataclass(eq=False)
class Member:
    """A function of the module or a member of a class. Other names than `name` are C's."""

    name: str
    kind: Kind
    function: str
    """The raw function; for a table, the raw record."""
    cls: str | None
    subject: str | None
    shape: Shape
    words: Words = ()
    count: Member | None = None
    """For a sequence, its count. `getter` gives its items, and gets the `index`."""
    getter: Member | None = None
    index: str | None = None
    is_table: bool = False
    """Whether it makes a record from the callbacks that are its parameters."""
    parameters: dict[str, str] = field(default_factory=dict)
    """Python's name for each of C's parameters, and for its result."""
    result_class: str | None = None
    """The named tuple of several results."""

    @property
    def inputs(self) -> list[Part]:
        return [e for e in self.shape.inputs if e.name not in (self.subject, self.index)]

    def has_default(self, part: Part) -> bool:
        """Whether an argument may be left out: a last one that is no more than an option."""
        is_option = part.value.optional and part.value.form in (Form.OBJECT, Form.RAW, Form.POINTER)
        is_alone = len(self.inputs) == 1 and self.kind is not Kind.CLASS_METHOD
        return self.is_table or (is_option and part == self.inputs[-1] and not is_alone)


@dataclass(eq=False)
class Class:
    name: str
    record: str
    accepts: tuple[str, ...]
    """The other records that may stand for it."""
    has_body: bool
    numbers: tuple[str, str] | None
    """The field and the type of the counted array that it ends in."""
    deleters: list[str] = field(default_factory=list)
    members: list[Member] = field(default_factory=list)

    @property
    def shown(self) -> list[str]:
        """The properties that its `repr` shows: one that names it, and its size or its counts."""
        names = [each.name for each in self.members if each.kind is Kind.PROPERTY]
        counts = {each.count.name for each in self.members if each.count and each.name in names}
        named = [each for each in _NAMES_IN_REPR if each in names][:1]
        sized = [each for each in _SIZES_IN_REPR if each in names][:1]
        return named + (sized or sorted(counts.intersection(names)))
