import pytest

from tflite_bindgen.model.targets import TARGETS, host_name
from tflite_bindgen.releases.catalog import Catalog
from tflite_ffi import TARGET, LayoutError
from toolkit import bind, folder_of, python


def test_the_generator_and_the_runtime_name_this_target_alike():
    assert host_name() == TARGET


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
    }


def pretending(target, code):
    return python(
        f"import tflite_ffi as ffi, tflite_ffi.exports\n"
        f"ffi.TARGET = ffi.loading.package.TARGET = {target!r}\n"
        f"import tensorflowlite as tfl\n{code}"
    )


def test_the_windows_branch_has_its_own_fields():
    code = (
        "from tensorflowlite import *\n"
        "print(TfLiteContext.sizeof(), TfLiteContext.offsetof('TfLiteIntArrayFree'), "
        "list(TfLiteIntArray(data=[1, 2, 3]).data))"
    )
    assert pretending("windows-x86_64", code) == "216 208 [1, 2, 3]\n"


@pytest.mark.parametrize(
    ("target", "cause"),
    [("linux-armv7", "compiler recorded"), ("linux-riscv64", "has layouts for")],
)
def test_layouts_that_do_not_fit_the_running_target_fail_loudly(target, cause):
    assert cause in pretending(
        target, "try: tfl.TfLiteTensor\nexcept ImportError as error: print(error)"
    )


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
