"""Each public member of the NumPy layers says what it takes and returns, and its example runs."""

import ast
import builtins
import doctest
import functools
import inspect
import re
import sys
from importlib.util import resolve_name

import pytest

import litert_numpy
import tflite_numpy
from toolkit import ROOT, model

PACKAGES = ("litert_numpy", "tflite_numpy", "tflite_shared")
SPECIAL = {"__init__", "__new__", "__call__", "__await__", "__array__"}
HEADINGS = ["Args", "Returns", "Raises", "Example"]
OF_ANY_TYPE = {"Operator.options"}  # the model decides the keys and their values
EITHER_LAYER = re.compile(r"from litert_numpy( import .*)  # or tflite_numpy")


@functools.cache
def source_of(module):
    return ast.parse(inspect.getsource(sys.modules[module])).body


def definitions(body):
    """Yield the name, the node and the docstring of what a module or a class defines."""
    for node, after in zip(body, [*body[1:], None], strict=True):
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            yield node.name, node, ast.get_docstring(node)
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            name = ast.unparse(node.target if isinstance(node, ast.AnnAssign) else node.targets[0])
            is_text = isinstance(after, ast.Expr) and isinstance(after.value, ast.Constant)
            yield name, node, inspect.cleandoc(after.value.value) if is_text else None


def names_in(*nodes):
    found = (each for node in nodes if node for each in ast.walk(node))
    return {each.id for each in found if isinstance(each, ast.Name)}


def parameters_of(function):
    given = function.args
    plain = [*given.posonlyargs, *given.args, *given.kwonlyargs]
    named = {each.arg: each for each in plain if each.arg not in ("self", "cls")}
    starred = {"*": given.vararg, "**": given.kwarg}
    return named | {stars + each.arg: each for stars, each in starred.items() if each}


def is_internal(doc):
    return (doc or "").startswith("Internal.")


def mentioned(node, doc):
    """Return the names in a definition's types: its annotations, its bases, or an alias's value."""
    if isinstance(node, ast.FunctionDef):
        types = [node.returns, *(each.annotation for each in parameters_of(node).values())]
        return set() if is_internal(doc) else names_in(*types)
    if isinstance(node, ast.ClassDef):
        return names_in(*node.bases)
    return names_in(node.annotation if isinstance(node, ast.AnnAssign) else node.value)


def home_of(module, name):
    """Follow imports to the module of ours that defines a name, if any."""
    if module.partition(".")[0] not in PACKAGES:
        return None
    for node in source_of(module):
        if isinstance(node, ast.ImportFrom) and name in (each.name for each in node.names):
            package = sys.modules[module].__package__
            return home_of(resolve_name("." * node.level + (node.module or ""), package), name)
    return module if name in (each for each, _, _ in definitions(source_of(module))) else None


def public_api():
    """Return the layers' names, their members, and all the types that those mention."""
    layers = litert_numpy, litert_numpy.interpreter, tflite_numpy
    waiting, found = [(each.__name__, name) for each in layers for name in each.__all__], {}
    while waiting:
        user, name = waiting.pop()
        if not (module := home_of(user, name)) or f"{module}:{name}" in found:
            continue
        own = next(each for each in definitions(source_of(module)) if each[0] == name)
        members = ()
        if isinstance(own[1], ast.ClassDef):
            members, bases = definitions(own[1].body), getattr(sys.modules[module], name).__bases__
            waiting += [(each.__module__, each.__name__) for each in bases]
        public = [(f"{name}.{n}", *rest) for n, *rest in members if n[0] != "_" or n in SPECIAL]
        for title, node, doc in [own, *public]:
            found[f"{module}:{title}"] = node, doc
            waiting += [(module, each) for each in mentioned(node, doc)]
    is_private = re.compile(r":(_\w+|T)$").search  # but the members of a private base are public
    return {title: found[title] for title in sorted(found) if not is_private(title)}


API = public_api()


def sections_of(doc):
    parts = re.split(r"^([A-Z]\w+):\n", doc, flags=re.MULTILINE)
    return dict(zip(parts[1::2], parts[2::2], strict=True))


def entries_of(section):
    return re.findall(r"^    (\S+): \S", section, re.MULTILINE)


def faults_of(title, node, doc):
    if not doc:
        yield "has no docstring"
        return
    sections = sections_of(doc)
    if list(sections) != [each for each in HEADINGS if each in sections]:
        yield f"has the sections {list(sections)}"
    for name in entries_of(sections.get("Raises", "")):
        if not issubclass((vars(builtins) | vars(litert_numpy)).get(name, object), Exception):
            yield f"raises {name}, which is no exception"
    if not isinstance(node, ast.FunctionDef) or is_internal(doc):
        return
    parameters, described = parameters_of(node), entries_of(sections.get("Args", ""))
    if sorted(described) != sorted(parameters):
        yield f"describes {described}, and takes {list(parameters)}"
    if not node.returns or ("Any" in names_in(node.returns) and title not in OF_ANY_TYPE):
        yield "returns Any"
    elif ast.unparse(node.returns) not in ("None", "NoReturn") and "Returns" not in sections:
        is_property = "property" in names_in(*node.decorator_list)
        if not (is_property or (doc.startswith("Return ") and not parameters)):
            yield "does not describe its result"


def test_every_public_member_is_described():
    titles = {title: title.partition(":")[2] for title in API}
    faults = [f"{each} {fault}" for each in API for fault in faults_of(titles[each], *API[each])]
    assert not faults, "\n".join(faults)


def test_the_walk_reaches_all_that_a_user_can():
    reached = {title.partition(":")[2] for title in API}
    assert {"Outputs", "Details.shape", "TraceEvent.ts", "QualcommBackend.HTP"} <= reached
    for layer in (litert_numpy, tflite_numpy):
        for public in filter(inspect.isclass, (getattr(layer, name) for name in layer.__all__)):
            for name, member in inspect.getmembers(public):
                function = member.fget if isinstance(member, property) else member
                is_ours = str(getattr(function, "__module__", "")).startswith(PACKAGES)
                if name[0] != "_" and is_ours and inspect.isroutine(function):
                    assert {f"{each.__name__}.{name}" for each in public.__mro__} & reached


@pytest.mark.parametrize(
    ("source", "fault"),
    [
        ("def f() -> None: ...", "no docstring"),
        ("def f(x) -> None: 'Do it.'", "describes [], and takes ['x']"),
        (
            "def f() -> None: 'Do it.\\n\\nArgs:\\n    x: Gone.\\nb'",
            "describes ['x'], and takes []",
        ),
        ("def f() -> int: 'Count.'", "its result"),
        ("def f() -> list[Any]: 'Return some.'", "returns Any"),
    ],
)
def test_a_gap_is_found(source, fault):
    (found,) = faults_of(*next(definitions(ast.parse(source).body)))
    assert fault in found


@pytest.mark.parametrize("title", [each for each, (_, doc) in API.items() if ">>>" in (doc or "")])
def test_an_example_runs(title, monkeypatch):
    monkeypatch.chdir(ROOT)
    doc = API[title][1]
    for name in re.findall(r"build/models/(\w+)\.tflite", doc):
        model(name)  # skips if it is not fetched
    for text in {doc, EITHER_LAYER.sub(r"from tflite_numpy\1", doc)}:
        example, report = doctest.DocTestParser().get_doctest(text, {}, title, None, 0), []
        failed, tried = doctest.DocTestRunner(verbose=False).run(example, out=report.append)
        assert tried and not failed, "".join(report)
