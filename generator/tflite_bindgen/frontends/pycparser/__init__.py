"""The pycparser front end, behind the system's C preprocessor."""

from __future__ import annotations

from ...model import ir
from ...model.request import Request
from ...model.targets import Target
from ..collector import Collector
from ..macros import Screen
from ..scope import Scope
from ..versions import pin_versions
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
    collector.skip_inline_only(reader.inline_specifiers(), request)
    pin_versions(collector, reader.pins)

    places = {name: place for name, place in text.places.items() if place[0] in collector.scope.own}
    screen = Screen(text.macros.get)
    expansions = preprocessor.expand(screen.admitted(places))
    values = {name: reader.value_of(tokens) for name, tokens in expansions.items()}
    collector.add_macros(places, screen, values)
    return collector.finish()
