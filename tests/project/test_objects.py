"""The two checked-in modules `objects`, as wholes: complete, typed, and well named."""

import ast
import importlib
import inspect
import json
import os
import re
import sys
import typing

import pytest

from toolkit import ROOT, python, run

PACKAGES = ["litert_c", "tensorflowlite"]
LEFT_OUT = {"litert_c": {}, "tensorflowlite": {}}
"""By package, each function that `objects` cannot have, and why."""
PYRIGHT = ROOT / "build" / "pyright" / "node_modules" / ".bin" / "pyright"
PROGRAM = """\
import numpy as np

import litert_c as lrt
import tensorflowlite as tfl
from litert_c.objects import CompiledModel, Environment, Model, Options, StatusError
from tensorflowlite import objects

with Model.create_from_file(env := Environment.create([]), "face.tflite") as model:
    for op in model.subgraphs[0].ops:
        names: list[str] = [op.code.name, *(tensor.name for tensor in op.inputs)]
        size: int = op.inputs[0].weights.bytes.nbytes + op.inputs[0].uses[0].user_arg_index
lrt.LiteRtGetNumModelSubgraphs(model, lrt.SizeTPointer(1))
Model(model.raw).close()
interpreter = objects.Interpreter.create(objects.Model.create(b""))
interpreter.resize_input_tensor(0, [1, 2])
interpreter.input_tensors[0].copy_from_buffer(np.zeros(2))
operator = objects.Operator.create(tfl.kTfLiteBuiltinCustom, "Mine", 1)
operator.set_prepare(lambda context, node: context.report_error("%d", node.number_of_inputs))
function: str = StatusError(None, "f").function

CompiledModel.create(env, env, Options.create())  # a wrong handle
lrt.LiteRtGetNumModelSubgraphs(env, lrt.SizeTPointer(1))  # one for a raw function
Model(env.raw)  # one to wrap
objects.Operator.create(tfl.kTfLiteFloat32, "Mine", 1)  # a wrong enum
print(model.subgrafs)  # a misspelled property
model.num_subgraphs = 2  # a property is read-only
operator.set_prepare(lambda context: None)  # a callback's arity
operator.set_invoke(lambda context, node: node.no_such)  # a callback's objects
print(interpreter.get_tensor(7).byte_size)  # a possible None
print(interpreter.input_tensors[0].data.nbytes)  # another
"""
WRONG = {number for number, line in enumerate(PROGRAM.splitlines(), 1) if "  # " in line}


def functions_of(objects):
    for name in objects.__all__:
        each = getattr(objects, name)
        members = vars(each).items() if isinstance(each, type) else [(name, each)]
        for own, member in members:
            function = getattr(member, "fget", None) or getattr(member, "__func__", member)
            if inspect.isfunction(function) and not own.startswith("_"):
                yield function


@pytest.mark.parametrize("package", PACKAGES)
def test_every_function_is_reachable_and_named_in_a_docstring(package):
    raw, objects = map(importlib.import_module, [package, f"{package}.objects"])
    wanted = {
        each.__name__ for name in raw.__all__ if hasattr(each := getattr(raw, name), "_in_library_")
    }
    reached = set()
    for function in functions_of(objects):
        named = re.search(r"(\w+)(\(|``)", function.__doc__)[1]
        reached |= {named} & set(function.__code__.co_consts)
    for name in objects.__all__:
        deleters = getattr(objects, name).__doc__.partition("frees it, with")[2]
        reached |= set(re.findall(r"``(\w+)``", deleters))
    assert len(wanted) > 300
    assert wanted - reached == LEFT_OUT[package].keys()
    report = (ROOT / "generated" / package / "REPORT.md").read_text().partition("leaves out")[2]
    report = report.partition("## Pointers")[0]
    assert dict(re.findall(r"^\| `(\w+)` \| (.*) \|$", report, re.MULTILINE)) == LEFT_OUT[package]


@pytest.mark.parametrize("package", PACKAGES)
def test_each_signature_is_typed_without_any(package):
    for function in functions_of(importlib.import_module(f"{package}.objects")):
        hints = typing.get_type_hints(function)
        assert hints.keys() == {*inspect.signature(function).parameters, "return"} - {"self", "cls"}
        assert not re.search(r"\bAny\b|\.\.\.", str(hints)), function


@pytest.mark.parametrize("package", PACKAGES)
def test_each_count_has_its_sequence(package):
    # What these count is no list that a getter indexes, or comes whole from another function.
    no_list = r"threads?(_to_\w+)?|steps_of_\w+|dims_signature|nodes_delegated|subgraph_info"
    whole = "model_optimization_modes|quantizations"
    tree = ast.parse((ROOT / "generated" / package / "objects.py").read_text())
    for cls in (each for each in tree.body if isinstance(each, ast.ClassDef)):
        text = ast.unparse(cls)
        for count in re.findall(r"def ((?:get_)?num(?:ber)?_\w+|(?!set_)\w+_count)\(", text):
            is_other = re.fullmatch(rf"num_(hvx_)?({no_list}|{whole})", count)
            assert is_other or re.search(rf"self\.{count}\b", text), f"{cls.name}.{count}"


@pytest.mark.parametrize("package", PACKAGES)
def test_importing_it_loads_no_library_and_the_raw_package_does_not_import_it(package):
    program = f"""
        import sys
        from {package} import *
        assert not [each for each in sys.modules if each.endswith(".objects")]
        from {package}.objects import *
    """
    python(program, **{f"{package.upper()}_LIBRARY": "/no/such/library.so"})


def test_mypy_catches_mistakes(tmp_path):
    (tmp_path / "user.py").write_text(PROGRAM)
    search = {"MYPYPATH": os.pathsep.join(str(ROOT / each) for each in ("generated", "runtime"))}
    said = run(sys.executable, "-m", "mypy", "--strict", "user.py", cwd=tmp_path, env=search).out
    assert set(map(int, re.findall(r"user.py:(\d+): error", said))) == WRONG, said


@pytest.mark.matrix
def test_pyright_catches_mistakes(tmp_path):
    if not PYRIGHT.is_file():
        pytest.skip("pyright is not installed; run make build/pyright")
    (tmp_path / "user.py").write_text(PROGRAM)
    said = run(PYRIGHT, "--outputjson", "--pythonpath", sys.executable, "user.py", cwd=tmp_path).out
    errors = [
        each for each in json.loads(said)["generalDiagnostics"] if each["severity"] == "error"
    ]
    assert {each["range"]["start"]["line"] + 1 for each in errors} == WRONG, said
