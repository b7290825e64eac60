"""What lowering one target's declarations needs at hand."""

from __future__ import annotations

from collections.abc import Callable, Container, Hashable
from typing import Any, NamedTuple, TypeVar

from ...model import ir
from ...model.c_text import heading
from ...surface.lineage import Lineage
from ...surface.surface import Surface
from . import view
from .ctypes_spelling import CtypesSpelling
from .hint_spelling import HintSpelling
from .mentions import Mentions
from .python_text import docstring

_T = TypeVar("_T")


class Mentioned(NamedTuple):
    """The classes and helpers that a piece of generated code uses, so its module imports them."""

    classes: frozenset[tuple[str, str]]
    helpers: frozenset[str]
    stub_helpers: frozenset[str]


class Context:
    """One target's surface, and the means to spell its types.

    For an earlier release, `module` is that release's module, and `variants` has the names that it
    declares differently from the newest.
    """

    def __init__(
        self,
        surface: Surface,
        helpers: view.Helpers,
        lineage: Lineage | None = None,
        module: str = "",
        variants: Container[str] = (),
    ) -> None:
        self.lineage, self.module, self.variants = lineage, module, variants
        self.surface, self.index, self.names = surface, surface.index, surface.names
        self.helpers, self.contracts = helpers, surface.contracts
        self.code, self.stub = Mentions(helpers), Mentions(helpers)
        self.ctypes, self.hints = (
            CtypesSpelling(surface, self.code),
            HintSpelling(surface, self.stub),
        )
        self._spelled: dict[Hashable, tuple[Any, Mentioned]] = {}

    def take_mentioned(self) -> Mentioned:
        """Return what has been mentioned since the last time."""
        classes, self.hints.used = self.hints.used, set()
        return Mentioned(frozenset(classes), self.code.take(), self.stub.take())

    def _mention(self, mentioned: Mentioned) -> None:
        self.hints.used |= mentioned.classes
        self.code.add(mentioned.helpers)
        self.stub.add(mentioned.stub_helpers)

    def spell(self, how: Callable[..., _T], type_: ir.Type, site: str, *facts: Hashable) -> _T:
        """Return `how(self, type_, site, *facts)`, cached, since an API repeats a few types."""
        # The site matters only to a function pointer without a typedef, whose class it names.
        key = how, type_, ir.inline_signature(type_) and site, facts, self.hints.hidden
        if not (known := self._spelled.get(key)):
            earlier = self.take_mentioned()
            known = self._spelled[key] = how(self, type_, site, *facts), self.take_mentioned()
            self._mention(earlier)
        self._mention(known[1])
        spelled: _T = known[0]
        return spelled

    def newest_name(self, name: str) -> str:
        return self.lineage.renamed.get(name, name) if self.lineage else name

    def layout_key(self, name: str) -> str:
        return f"{self.module}.{name}" if self.module else name

    def runtime_class(self, name: str) -> str:
        """Spell a class of the runtime for the module and its stub alike."""
        (ffi,) = {self.code.ffi, self.stub.ffi}
        return f"{ffi}.{name}"

    @staticmethod
    def docstring(declaration: ir.Declaration, contract: str = "") -> str:
        deprecated = "Deprecated. " if getattr(declaration, "deprecated", False) else ""
        text, origin = f"``{heading(declaration)}``", f"{deprecated}From {declaration.header}."
        return docstring(declaration.comment, text, contract, origin)

    @staticmethod
    def alias(name: str, value: str) -> view.Assignment:
        return view.Assignment(name, value, f"{name} = {value}")
