"""Turns a docstring into blocks. Its sections are those of Google's style, such as `Args:`."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Container, Iterator

from .comments import described, inline
from .directory import Directory
from .view import Block, Code, Item, Items, Paragraph, Span

_SECTION = re.compile(
    r"^(Args|Returns|Yields|Raises|Warns|Example):\n((?:(?: .*)?(?:\n|\Z))*)", re.MULTILINE
)
_ENTRY = re.compile(r"^(\S[^:\n]*):(.*(?:\n .*)*)", re.MULTILINE)


def documented(
    doc: str, module: Directory, owner: str = "", parameters: Container[str] = ()
) -> Iterator[Block]:
    """A name in prose is looked up in the class `owner` first, and a parameter gets no link."""
    scope = module.within(*filter(None, [owner]), hidden=parameters)
    opening, *parts = _SECTION.split(doc)
    yield from described(opening, scope)
    for title, indented, after in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        body = textwrap.dedent(indented).strip("\n")
        label = Span("Parameters" if title == "Args" else title, style="label")
        yield Paragraph([label], "heading")
        if title == "Example":
            yield Code(module.linked(body))
        elif title in ("Args", "Raises", "Warns") and _ENTRY.match(body):
            yield Items(
                [
                    Item(scope.link(name), inline(" ".join(text.split()), scope))
                    for name, text in _ENTRY.findall(body)
                ]
            )
        else:
            yield from described(body, scope)
        yield from described(after, scope)
