"""Stubs, docstrings and the reference say what the contracts that run do."""

import ast
import functools
import html
import inspect
import re
import sys
from pathlib import Path

import pytest

import litert_c
import tensorflowlite
from contracts import contract_of
from tflite_ffi.memory.view import kind_of
from tflite_ffi.types.derived import PointerKind
from toolkit import fetched

PRESETS = {tensorflowlite: "tflite", litert_c: "litert"}
each_package = pytest.mark.parametrize("package", PRESETS, ids=PRESETS.values())


def functions(package):
    found = (getattr(package, name) for name in package.__all__)
    return [each for each in found if inspect.isfunction(each)]


def pointers(function):
    spellings = function.__annotations__.items()
    return [
        name
        for name, spelling in spellings
        if name != "return" and isinstance(kind_of(spelling), PointerKind)
    ]


@functools.cache
def stubs(module):
    tree = ast.parse(Path(sys.modules[module].__file__ + "i").read_text(encoding="utf-8"))
    return {node.name: node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)}


@each_package
def test_a_stub_shows_none_exactly_where_null_is_allowed(package):
    wrong, allowed = [], 0
    for function in functions(package):
        stub = stubs(function.__module__)[function.__name__]
        shown = {each.arg: ast.unparse(each.annotation) for each in stub.args.posonlyargs}
        for name in pointers(function):
            use = contract_of(function)[name]
            allowed += bool(use.nullable)
            is_counted = use.extent is not None and not isinstance(use.extent, str)
            # A buffer may be None when its count is 0.
            if not is_counted and shown[name].endswith("| None") != use.nullable:
                wrong.append(f"{function.__name__}({name}: {shown[name]})")
    assert not wrong
    assert allowed > 20


def unsaid(function, text):
    """Yield what the function's contract has and the text lacks."""
    text, contract = " ".join(text.replace("`", "").split()), contract_of(function)
    for heading, answer in (("May be None", True), ("Must not be None", False)):
        listed = re.search(rf"{heading}: ([^.]*)\.", text)
        said = {each.strip(" _") for each in listed[1].split(",")} if listed else set()
        names = [name for name in pointers(function) if contract[name].nullable is answer]
        said.update(re.findall(r"(\w*[^\W_])_? may be None only if", text) if not answer else ())
        if said != {name.strip("_") for name in names}:
            yield f"{function.__name__}: {heading}: {names}"
    for use in contract.uses.values():
        needed = {
            rf"You own .*call ({use.frees_with}|Pointer.free)": use.frees_with,
            f"lives inside {(use.view_of or '').strip('_')}": use.view_of,
            "Nobody frees": use.static,
            "gains a reference": use.retains,
            rf"stays alive as long as [a-zC ]*({use.name.strip('*_')}|result)": use.keeps,
            "borrows stays alive as long as": use.copies,
            "C takes .* over|it frees the earlier one": use.takes,
        }
        for pattern, applies in needed.items():
            if applies and not re.search(pattern, text):
                yield f"{function.__name__}: {pattern}"


@each_package
def test_a_docstring_says_who_frees_what_is_kept_and_what_may_be_none(package):
    assert not [gap for each in functions(package) for gap in unsaid(each, each.__doc__)]


@each_package
def test_the_reference_says_the_same(package, site):
    fetched("litert-2.2.0")

    def page(function):
        markup = (site / PRESETS[package] / f"{function.__name__}.html").read_text(encoding="utf-8")
        return html.unescape(re.sub("<[^>]*>", "", markup))

    assert not [gap for each in functions(package) for gap in unsaid(each, page(each))]
