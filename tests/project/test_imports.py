import ast
import functools
import graphlib
import re
import sys

import pytest

from toolkit import ROOT, python

GENERATOR = ROOT / "generator" / "tflite_bindgen"
FFI = ROOT / "runtime" / "tflite_ffi"
ADAPTER = "frontends/clang/native.py"
# A part imports only from those before it. A package's `__init__` is its face, so it is last.
ORDERS = {
    GENERATOR: "support model frontends presets surface emit diff releases reference commands cli "
    "__main__",
    FFI: "errors target memory types calling loading objects exports hints __init__",
}


@functools.cache
def import_statements(path):
    nodes = ast.walk(ast.parse(path.read_bytes()))
    return [node for node in nodes if isinstance(node, ast.Import | ast.ImportFrom)]


def imports(path):
    """Return the top-level packages that a file imports."""
    found = set()
    for node in import_statements(path):
        if isinstance(node, ast.Import):
            found |= {each.name for each in node.names}
        elif not node.level:
            found.add(node.module)
    return {name.partition(".")[0] for name in found}


def importers(folder, name):
    return {
        path.relative_to(folder).as_posix()
        for path in folder.rglob("*.py")
        if name in imports(path)
    }


@pytest.mark.parametrize(
    ("package", "allowed"),
    [
        ("generator/tflite_bindgen", {"clang", "jinja2", "markdown_it", "pycparser", "tomli"}),
        ("generated/tensorflowlite", {"tflite_ffi"}),
        ("runtime/tflite_ffi", {"numpy"}),
        ("runtime/tflite_numpy", {"tensorflowlite", "tflite_shared", "numpy"}),
        ("runtime/litert_numpy", {"litert_c", "tflite_shared", "numpy"}),
        ("runtime/tflite_shared", {"numpy", "flatbuffers", "tflite_ffi"}),
        ("runtime/tflite_freeze", {"PyInstaller", "tflite_ffi", "tflite_freeze"}),
    ],
)
def test_imports_go_one_way(package, allowed):
    found = {name for path in (ROOT / package).rglob("*.py") for name in imports(path)}
    assert found - sys.stdlib_module_names - {"tomllib", "typing_extensions"} == allowed


def test_each_parser_and_jinja_have_one_home():
    assert importers(GENERATOR, "clang") == {ADAPTER}
    folders = {each.rpartition("/")[0] for each in importers(GENERATOR, "pycparser")}
    assert folders == {"frontends/pycparser"}
    assert importers(GENERATOR, "jinja2") == {"emit/render.py"}


def file_of(module):
    candidates = (module / "__init__.py", module.with_suffix(".py"))
    return next((each for each in candidates if each.is_file()), None)


def files_imported(package, path):
    """Yield the files of its own package that a file imports."""
    for node in import_statements(path):
        if isinstance(node, ast.ImportFrom):
            base = path.parents[node.level - 1] if node.level else package.parent
            module = base.joinpath(*(node.module or "").split("."))
            found = [file_of(module / each.name) or file_of(module) for each in node.names]
        else:
            found = [file_of(package.parent.joinpath(*each.name.split("."))) for each in node.names]
        yield from (each for each in found if each and each.is_relative_to(package))


def import_graph(package):
    return {
        path.relative_to(package): {
            each.relative_to(package) for each in files_imported(package, path)
        }
        for path in package.rglob("*.py")
    }


@pytest.mark.parametrize("package", ORDERS, ids=lambda package: package.name)
def test_a_folder_imports_only_from_those_above_it(package):
    order = ORDERS[package].split()
    if "__init__" not in order:
        order.insert(0, "__init__")  # it holds only the version

    def rank(path):
        return order.index(path.parts[0].removesuffix(".py"))

    upward = [
        f"{path} imports {each}"
        for path, imported in import_graph(package).items()
        for each in imported
        if rank(each) > rank(path)
    ]
    assert sorted(upward) == []


@pytest.mark.parametrize(
    "package", [GENERATOR, *(ROOT / "runtime").glob("*lite*")], ids=lambda package: package.name
)
def test_no_files_import_each_other_even_for_types(package):
    graph = import_graph(package)
    assert any(graph.values())
    graphlib.TopologicalSorter(graph).prepare()  # raises CycleError, which names the modules


@pytest.mark.parametrize(
    ("pattern", "allowed"),
    [
        (r"\b(_getframe|_current_frames|currentframe|f_back|f_locals|inspect\.stack)\b", set()),
        (r"\b__code__\s*=(?!=)|setattr.*__code__|\bco_exceptiontable\b", set()),
        # Setting a module's class is how Python documents giving it attributes that can be set.
        # An owner, which users never see, has `__del__` only while it needs one: a Ctrl-C that
        # lands in a finalizer is lost.
        (
            r"\b__class__\s*=(?!=)|setattr.*__class__",
            {"runtime/tflite_ffi/loading/package.py", "runtime/tflite_ffi/memory/owner.py"},
        ),
        (r"\b(import|from) marshal\b", set()),
        (r"\b(_kind_id|_tu)\b", {f"generator/tflite_bindgen/{ADAPTER}"}),
    ],
    ids=["frames", "code objects", "swapped classes", "marshal", "libclang's private attributes"],
)
def test_the_source_is_plain_python(pattern, allowed):
    found = {
        path.relative_to(ROOT).as_posix()
        for folder in ("generator", "generated", "runtime")
        for path in (ROOT / folder).rglob("*.py")
        if re.search(pattern, path.read_text(encoding="utf-8"))
    }
    assert found - allowed == set()


def test_only_the_adapter_reaches_into_libclang():
    reached = [
        f"{path.name}: {ast.unparse(node)}"
        for path in (GENERATOR / ADAPTER).parent.glob("*.py")
        if path != GENERATOR / ADAPTER
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.Attribute)
        and re.fullmatch(r"_[^_].*|data|int_data|ptr|ptr_data|obj", node.attr)
        and ast.unparse(node.value) != "self"
    ]
    assert reached == []


def test_the_numpy_layer_declares_nothing_in_ctypes():
    assert importers(ROOT / "runtime" / "tflite_numpy", "ctypes") == set()
    assert importers(ROOT / "runtime" / "litert_numpy", "ctypes") == set()


def test_a_diff_of_releases_loads_no_parser():
    code = """
        import sys
        from tflite_bindgen.cli import main
        main(["diff", "litert-2.1.6", "litert-2.2.0"])
        print(sorted({"clang", "pycparser", "jinja2", "tflite_ffi"} & sys.modules.keys()))
    """
    assert python(code).endswith("\n[]\n")
