"""The pycparser front end, behind the system's C preprocessor."""

from __future__ import annotations

from ... import ir
from ...targets import Target
from ..collector import Collector, Value
from ..request import Request
from ..scope import Scope
from .chunks import split
from .declarations import Reader
from .preprocessor import Preprocessor


def parse(request: Request, target: Target) -> ir.Api:
    preprocessor = Preprocessor(request, target)
    text = preprocessor.run()
    collector = Collector(Scope(request, target, text.includes), target)
    reader = Reader(collector, target)
    for chunk in split(text.tokens):
        reader.read(chunk)

    def evaluate(names: list[str]) -> dict[str, Value | str]:
        return {
            name: reader.value_of(tokens) for name, tokens in preprocessor.expand(names).items()
        }

    places = {name: place for name, place in text.places.items() if place[0] in collector.scope.own}
    collector.add_macros(places, text.macros.get, evaluate)
    return collector.finish()
