import json

import pytest

from tflite_bindgen.model.targets import TARGETS
from tflite_bindgen.releases.catalog import Catalog
from tflite_bindgen.releases.layout import preset_names
from tflite_ffi import TARGET, LayoutError
from toolkit import bind, folder_of, python

# What Python says of itself: sys.platform, the end of sys.version, and its triple.
PYTHONS = {
    "linux-arm64": ("linux", "", "aarch64-linux-gnu"),
    "macos-arm64": ("darwin", "", "darwin"),
    "macos-x86_64": ("darwin", "", "darwin"),
    "windows-x86_64": ("win32", "[MSC v.1938 64 bit (AMD64)]", ""),
    "windows-arm64": ("win32", "[MSC v.1938 64 bit (ARM64)]", ""),
    "android-arm64": ("android", "", "aarch64-linux-android"),
    "android-x86_64": ("android", "", "x86_64-linux-android"),
    "linux-riscv64": ("linux", "", "riscv64-linux-gnu"),
}


def test_the_record_has_each_targets_layouts():
    sizes = {
        target: [
            each.layout.size
            for name in ("TfLiteTensor", "TfLiteContext", "TfLiteIntArray")
            for each in api.declarations
            if each.name == f"struct {name}"
        ]
        for target, api in Catalog().get("litert-2.2.0").recording().items()
    }
    assert sizes == {target: [112, 200, 4] for target in TARGETS} | {
        "linux-armv7": [64, 100, 4],
        "windows-x86_64": [112, 216, 8],
        "windows-arm64": [112, 216, 8],
    }


def pretending(target, code, *path):
    """Run code once the runtime has taken this Python for that of another target."""
    platform, version, triple = PYTHONS[target]
    return python(
        f"""
import ctypes, ctypes.util, os, sys
from unittest import mock
with (
    mock.patch.multiple(sys, platform={platform!r}, version={version!r}),
    mock.patch.object(sys.implementation, "_multiarch", {triple!r}, create=True),
    mock.patch("os.uname", lambda: mock.Mock(machine={target.partition("-")[2]!r})),
):
    try:
        import tflite_ffi as ffi
    except ImportError as error:
        sys.exit(print(type(error).__name__, error))
assert ffi.TARGET == {target!r}
{code}""",
        *path,
    )


@pytest.mark.parametrize(
    "target",
    [
        pytest.param(e, marks=() if e in ("android-arm64", "windows-arm64") else pytest.mark.matrix)
        for e in PYTHONS
        if e in TARGETS
    ],
)
def test_all_of_each_package_imports_on_another_target(target):
    packages = [Catalog(each).preset.source["package"] for each in preset_names()]
    code = f"""
import importlib, json
found = {{}}
for name in {packages}:
    for module in map(importlib.import_module, (name, name + ".objects")):
        found |= {{each: bool(getattr(module, each)) for each in module.__all__}}
print(json.dumps(list(found)))"""
    names = set(json.loads(pretending(target, code)))
    assert {"TfLiteTensor", "Interpreter", "LiteRtLayout", "CompiledModel"} <= names
    assert ("TfLiteGpuDelegateV2CreateAsync" in names) == target.startswith("android")


def test_the_windows_branch_has_its_own_fields():
    code = (
        "from tensorflowlite import *\n"
        "print(TfLiteContext.sizeof(), TfLiteContext.offsetof('TfLiteIntArrayFree'), "
        "list(TfLiteIntArray(data=[1, 2, 3]).data))"
    )
    assert pretending("windows-x86_64", code) == "216 208 [1, 2, 3]\n"


def test_layouts_that_do_not_fit_the_running_target_fail_loudly():
    code = """
        import tflite_ffi as ffi, tflite_ffi.exports
        ffi.TARGET = "linux-armv7"
        import tensorflowlite as tfl
        try: tfl.TfLiteTensor
        except ImportError as error: print(error)
    """
    assert "compiler recorded" in python(code)


def test_a_platform_without_a_row_is_told_which_pythons_serve():
    said = pretending("linux-riscv64", "")
    assert said.startswith("LayoutError this Python is built for linux-riscv64")
    assert said.endswith(f"use a Python that is built for one of {', '.join(TARGETS)}\n")


def test_a_package_that_lacks_the_target_says_so(tmp_path):
    folder = folder_of(bind(tmp_path, "int f(void);"))
    code = f"try: from {folder.name} import f\nexcept ffi.LayoutError as error: print(error)"
    assert "this Python runs on android-arm64" in pretending("android-arm64", code, folder.parent)


def test_windows_on_arm_gets_the_floats_of_variable_arguments_as_integers(tmp_path):
    """The library reads them as C does there: from the integer registers."""
    header = """
        double half(int count, ...);
        double first(double value, ...);
        struct pair { float a, b; };
        int second(struct pair value, ...);
    """
    source = """
        #include <stdarg.h>
        double half(int count, ...) {
            va_list rest;
            va_start(rest, count);
            union { long long bits; double value; } read = {va_arg(rest, long long)};
            return read.value / 2;
        }
        double first(double value, ...) { return value; }
        int second(struct pair value, ...) { return 0; }
    """
    folder = folder_of(bind(tmp_path, header, source, None, "--target=all"))
    code = f"""
import {folder.name} as m
print(m.half(1, -5.0), m.half(1, ctypes.c_float(3)))
for call in (lambda: m.first(1.0), lambda: m.second(m.pair())):
    try: call()
    except TypeError as error: print(error)"""
    assert pretending("windows-arm64", code, folder.parent).splitlines() == [
        "-2.5 1.5",
        "first: ctypes cannot pass a float ahead of `...` on this target",
        "second: ctypes cannot pass a float ahead of `...` on this target",
    ]


def test_androids_long_double_is_not_passed_as_an_x87_one(tmp_path):
    header, source = "long double f(void);", "long double f(void) { return 1; }"
    folder = folder_of(bind(tmp_path, header, source, None, "--target=all"))
    code = f"import {folder.name} as m\ntry: m.f()\nexcept TypeError as error: print(error)"
    assert "cannot pass a long double" in pretending("android-x86_64", code, folder.parent)


def test_a_changed_field_type_is_caught(tmp_path):
    m = bind(tmp_path, "struct pair { char a; int b; };")
    module = folder_of(m) / "api.py"
    module.write_text(module.read_text().replace("c_int", "c_double"))
    with pytest.raises(LayoutError, match="offset of b is 8 here, but the C compiler recorded 4"):
        m.pair()


def test_a_name_of_another_target_says_so(tmp_path):
    m = bind(
        tmp_path,
        "#ifdef _WIN32\nint only(void);\n#endif\n#define LONG sizeof(long)",
        None,
        None,
        "--target=all",
    )
    assert m.LONG == 8
    assert "only" not in m.__all__
    with pytest.raises(AttributeError, match=f"on {TARGET}"):
        m.only()
