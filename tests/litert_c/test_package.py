"""What litert_c is without a library: its contracts, names, stubs and targets."""

import operator
import os
import sys

import pytest

import litert_c
from tflite_bindgen.model import ir
from tflite_bindgen.releases.catalog import Catalog
from toolkit import ROOT, bindgen, generate, report_of, run

CATALOG = Catalog("litert")


@pytest.mark.matrix
@pytest.mark.parametrize("release", CATALOG.names)
def test_every_pointer_has_a_contract(release, tmp_path):
    report = report_of(generate(tmp_path, "--preset=litert", "--release", release))
    assert "## Pointers without a contract\n\nNone.\n" in report


def test_the_checked_in_release_has_all_contracts_and_every_statement_applies(tmp_path):
    done = bindgen("generate", "--preset=litert", "-o", tmp_path / "bound")
    assert "matches nothing" not in done.out + done.err
    assert "does not apply" not in done.out + done.err
    report = (tmp_path / "bound" / "REPORT.md").read_text(encoding="utf-8")
    assert "## Pointers without a contract\n\nNone.\n" in report


@pytest.mark.parametrize(
    "name",
    [
        "Check_cancelled_func_Pointer",
        "Payload_destructor_Pointer",
        "LiteRtHostMemoryDeallocator",
        "LiteRtCustomOpKernel.Init_Pointer_Pointer_long",
        "LiteRtCustomOpKernel.GetOutputLayouts_Pointer_long_LiteRtLayout_long_LiteRtLayout",
        "LiteRtCustomOpKernel.Run_Pointer_long_PointerPointer_long_PointerPointer",
        "LiteRtCustomOpKernel.Destroy_Pointer",
        "LiteRtCustomEventT.Wait_LiteRtCustomEvent_long",
    ],
)
def test_callbacks_are_named_by_javacpps_rules(name):
    assert issubclass(operator.attrgetter(name)(litert_c), litert_c.FunctionPointer)


def test_each_target_has_its_own_branch_of_the_headers():
    recording = CATALOG.get("litert-2.2.0").recording()
    with_fences = {
        target
        for target, api in recording.items()
        for each in api.declarations
        if isinstance(each, ir.Constant)
        and each.name == "LITERT_HAS_SYNC_FENCE_SUPPORT"
        and each.value
    }
    assert len(recording) == 9
    assert with_fences == {e for e in recording if e.startswith(("linux", "android"))}


def test_the_diff_finds_the_parameter_that_a_function_gained():
    done = bindgen("diff", "--preset=litert", "litert-2.1.5", "litert-2.1.6")
    assert (done.status, "LiteRtCreateModelFromFile" in done.out) == (1, True)


def test_mypy_accepts_right_calls_and_refuses_wrong_ones(tmp_path):
    (tmp_path / "user.py").write_text(
        "import ctypes\n"
        "import litert_c as lrt\n"
        "env, model, count = lrt.LiteRtEnvironment(), lrt.LiteRtModel(), ctypes.c_size_t()\n"
        "assert lrt.LiteRtCreateEnvironment(0, None, env) == lrt.kLiteRtStatusOk\n"
        "lrt.LiteRtCreateModelFromFile(env, 'a.tflite', model)\n"
        "lrt.LiteRtGetNumModelSignatures(model, count)\n"
        "buffers = [lrt.LiteRtTensorBuffer()]\n"
        "lrt.LiteRtRunCompiledModel(lrt.LiteRtCompiledModel(), 0, 1, buffers, 1, buffers)\n"
        "lrt.LiteRtGetNumModelSignatures(None, count)\n"
        "lrt.LiteRtGetNumModelSignatures(env, count)\n"
    )
    search = os.pathsep.join(str(ROOT / each) for each in ("generated", "runtime"))
    checked = run(
        sys.executable, "-m", "mypy", "--strict", "user.py", cwd=tmp_path, env={"MYPYPATH": search}
    )
    errors = [line.split(": ")[0] for line in checked.out.splitlines() if ": error" in line]
    assert errors == ["user.py:9", "user.py:10"], checked.out
