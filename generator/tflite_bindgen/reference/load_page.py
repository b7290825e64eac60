"""The page of a package's function `load`, which also says where the library is looked for."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from ..emit.lowering import RUNTIME
from ..emit.lowering.view import Package
from .comments import inline
from .directory import Directory
from .docstrings import documented
from .python_source import Definition, parameter_names, signature
from .view import Block, Code, Page, Paragraph, Row, Span, Table, joined, prose, section


def load_page(package: Package, load: Definition, directory: Directory) -> Page:
    name, scope = package.load, directory.within(RUNTIME)
    assert isinstance(load.nodes[0], ast.FunctionDef)
    code = Code(scope.linked(signature(load.nodes[0], name)), "signature")
    doc = documented(load.doc, scope, f"{RUNTIME}.Loaded", parameter_names(load))
    sections = [
        *section("", code, *doc),
        *section("The default library", *_search(package, directory)),
    ]
    return Page(directory.href(name), "function", name, [], sections)


def _search(package: Package, directory: Directory) -> Iterator[Block]:
    """Say where `Library` looks, from the arguments that the package gives it."""
    call = ast.parse(f"Library({', '.join(package.library)})", mode="eval").body
    assert isinstance(call, ast.Call)
    given = {each.arg: ast.literal_eval(each.value) for each in call.keywords}
    places = {
        "What this environment variable names": map(ast.literal_eval, call.args),
        "These files of installed packages": given.get("in_packages", ()),
        "What the system finds by these names": given.get("names", ()),
        "Each of these is loaded with that": given.get("together", ()),
    }
    rows = [
        Row([[prose(place)], spans])
        for place, names in places.items()
        if (spans := joined(list(map(Span, names)), ", "))
    ]
    yield Table(["In this order", ""], rows, "pairs")
    yield Paragraph(inline(given.get("hint", ""), directory))
