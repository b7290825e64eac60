"""What the templates render: every name, order and spelling is settled here."""

from typing import NamedTuple

# Without `from __future__ import annotations`: a NamedTuple would compile each one at import.


class Helpers(NamedTuple):
    """The names that generated code uses for itself, chosen so that no C name has them."""

    ffi: str
    api: str
    package: str
    layouts: str
    hints: str
    calls: str


class Assignment(NamedTuple):
    name: str
    value: str
    stub: str
    """The whole line for the stub."""
    template: str = "assignment"


class Parameter(NamedTuple):
    name: str
    spelling: str
    hint: str


class Function(NamedTuple):
    name: str
    decorator: str
    parameters: tuple[Parameter, ...]
    markers: tuple[str, ...]
    """What follows the parameters: `/`, and `*arguments` if it is variadic."""
    stub_markers: tuple[str, ...]
    result: str
    result_hint: str
    doc: str = ""
    body: str = ""
    template: str = "function"


class Callback(NamedTuple):
    name: str
    base: str
    doc: str
    call: Function
    callable_hint: str
    aliases: tuple[Assignment, ...]
    template: str = "callback"


class Enumerator(NamedTuple):
    name: str
    value: int
    doc: str


class Enum(NamedTuple):
    name: str
    base: str
    doc: str
    decorator: str
    members: tuple[Enumerator, ...]
    aliases: tuple[Assignment, ...]
    template: str = "enum"


class Field(NamedTuple):
    name: str
    hint: str
    initializer_hint: str


class Record(NamedTuple):
    name: str
    base: str
    doc: str
    settings: tuple[str, ...]
    """The assignments that come before its members."""
    has_body: bool
    members: tuple[str, ...]
    fields: tuple[Field, ...]
    self_name: str
    callbacks: tuple[Callback, ...]
    aliases: tuple[Assignment, ...]
    inner_callbacks: tuple[Assignment, ...]
    template: str = "record"


class Variable(NamedTuple):
    name: str
    statement: str
    stub: str
    template: str = "variable"


class Formula(NamedTuple):
    name: str
    parameters: str
    doc: str
    body: str
    stub: str
    template: str = "formula"


Item = Formula | Assignment | Function | Callback | Enum | Record | Variable


class Branch(NamedTuple):
    opening: str
    """The `if` or `elif` line; empty where the item is the same on every target."""
    item: Item


class Block(NamedTuple):
    """One name, on all targets."""

    gap: str
    stub_gap: str
    branches: tuple[Branch, ...]


class Module(NamedTuple):
    name: str
    doc: str
    imports: tuple[str, ...]
    has_layouts: bool
    stub_imports: tuple[tuple[str, ...], ...]
    blocks: tuple[Block, ...]
    is_hidden: bool = False
    """Whether the module is an earlier release's, whose stub is left empty."""


class Table(NamedTuple):
    """An argument of the runtime's `Releases`."""

    name: str
    brackets: str
    branches: tuple[tuple[str, tuple[str, ...]], ...]
    """The `if` line and the rows, for each group of targets."""


class Layouts(NamedTuple):
    opening: str
    entries: tuple[tuple[str, str], ...]


class Skip(NamedTuple):
    name: str
    place: str
    reason: str


class Gap(NamedTuple):
    """A declaration with pointers that the preset leaves questions about."""

    name: str
    pointers: tuple[tuple[str, str], ...]


class ObjectFunction(NamedTuple):
    name: str
    decorator: str
    parameters: tuple[str, ...]
    result: str
    doc: str
    body: tuple[str, ...]


class ObjectClass(NamedTuple):
    name: str
    base: str
    doc: str
    settings: tuple[str, ...]
    members: tuple[ObjectFunction, ...]


class ResultClass(NamedTuple):
    name: str
    doc: str
    fields: tuple[str, ...]


class Objects(NamedTuple):
    """The module `objects`."""

    name: str
    runtime: str
    imports: tuple[str, ...]
    """The helpers that its hints mention."""
    exported: tuple[str, ...]
    dispensable: tuple[tuple[str, tuple[str, ...]], ...]
    """By function, the parameters that an earlier release may lack."""
    classes: tuple[ObjectClass, ...]
    functions: tuple[ObjectFunction, ...]
    results: tuple[ResultClass, ...]
    adapters: tuple[ObjectFunction, ...]
    left_out: tuple[tuple[str, str], ...]
    clashes: tuple[tuple[str, str, str], ...]


class Package(NamedTuple):
    origin: str
    doc: str
    helpers: Helpers
    runtime_import: str
    support: dict[str, str]
    """The names of the modules that stand for no header."""
    modules: tuple[Module, ...]
    exports: tuple[tuple[str, str], ...]
    """Each name with its module."""
    runtime_exports: tuple[tuple[str, str], ...]
    """Each name under which the package offers a class of the runtime, with that class."""
    load: str
    targets: tuple[str, ...]
    layouts: tuple[Layouts, ...]
    library: tuple[str, ...]
    """The arguments of `Library`."""
    skipped: tuple[tuple[str, str], ...]
    skipped_functions: tuple[tuple[str, str], ...]
    has_writable_variables: bool
    imports_eagerly: bool
    counts: tuple[tuple[str, int], ...]
    skips: tuple[Skip, ...]
    tables: tuple[Table, ...]
    """How the releases differ; none for a package that is not of a release."""
    earlier: tuple[tuple[str, str], ...]
    """Each name that only earlier releases have, with its module."""
    changing: tuple[str, ...]
    gaps: tuple[Gap, ...]
    misfits: tuple[str, ...]
    """The preset's statements that cannot hold for a declaration that they name."""
    objects: Objects | None
    interface: int | None
    """The runtime interface to check for at import; None where the package has its own runtime."""
