"""What lowering one target's declarations needs at hand."""

from __future__ import annotations

from ...model import ir
from ...model.c_text import heading
from ...presets.preset import Preset
from ...surface.surface import Surface
from . import view
from .ctypes_spelling import CtypesSpelling
from .hint_spelling import HintSpelling
from .python_text import docstring
from .rules import Rules


class Context:
    def __init__(self, surface: Surface, preset: Preset, helpers: view.Helpers) -> None:
        self.surface, self.index, self.names = surface, surface.index, surface.names
        self.helpers, self.rules = helpers, Rules(preset, surface)
        accepts = {name: rules.get("accepts", []) for name, rules in self.rules.records.items()}
        self.ctypes = CtypesSpelling(surface, helpers)
        self.hints = HintSpelling(surface, helpers, accepts)

    @staticmethod
    def docstring(declaration: ir.Declaration) -> str:
        deprecated = "Deprecated. " * getattr(declaration, "deprecated", False)
        text = f"``{heading(declaration)}``"
        return docstring(declaration.comment, text, f"{deprecated}From {declaration.header}.")

    @staticmethod
    def alias(name: str, value: str) -> view.Assignment:
        return view.Assignment(name, value, f"{name} = {value}")
