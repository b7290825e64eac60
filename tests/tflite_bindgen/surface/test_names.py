import csv
import operator

import pytest

import tensorflowlite
import tflite_ffi
from toolkit import DATA, bind, generate

BASES = {
    "callback": tflite_ffi.FunctionPointer,
    "struct": tflite_ffi.Record,
    "opaque": tflite_ffi.Record,
}


def check_table(package, table):
    with (DATA / table).open() as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    assert len(rows) > 30
    for row in rows:
        assert issubclass(operator.attrgetter(row["name"])(package), BASES[row["kind"]]), row


def test_javacpps_names_for_the_checked_in_release():
    check_table(tensorflowlite, "litert-2.2.0.tsv")
    assert (
        tensorflowlite.Reporter_Pointer_String_Pointer
        is tensorflowlite.Reporter_Pointer_BytePointer_Pointer
    )


def test_javacpps_names_for_an_older_release(tmp_path):
    check_table(generate(tmp_path, "--release", "tf-2.14.1"), "tf-2.14.1.tsv")


@pytest.mark.parametrize("frontend", ["clang", "pycparser"])
def test_javacpps_names_for_the_mixer(tmp_path, frontend):
    check_table(generate(tmp_path, DATA / "mixer.h", "--frontend", frontend), "mixer.tsv")


def test_variants_advance_together(tmp_path):
    m = bind(tmp_path, "void f(void (*on)(const char *, float *), int arg5, void (*)(int));")
    assert len([name for name in dir(m) if name.startswith("On_")]) == 6
    assert m.On_String_FloatBuffer is m.On_BytePointer_FloatPointer
    assert issubclass(m.Arg6_int, tflite_ffi.FunctionPointer)


def test_signatures_that_javacpp_merges_keep_their_names_in_any_order(tmp_path):
    lines = [
        "void a(int (*cb)(int));",
        "void b(double (*cb)(int));",
        "void c(double (*cb)(unsigned));",
    ]
    docs = []
    for order in (lines, lines[::-1]):
        m = bind(tmp_path, "\n".join(order))
        docs.append(
            {name: getattr(m, name).__doc__ for name in dir(m) if name.startswith("Cb_int_")}
        )
        assert order[0][7:-2].replace("unsigned", "unsigned int") in m.Cb_int.__doc__
    assert docs[0] == docs[1]
    assert len(docs[0]) == 3


def test_a_preset_renames(tmp_path):
    m = bind(
        tmp_path,
        "void a(int (*cb)(int)); void b(double (*cb)(int));",
        None,
        'rename."a.cb" = "Counter"',
    )
    assert (m.Counter(lambda x: x)(2), m.Cb_int(lambda x: x / 4)(2)) == (2, 0.5)
    assert "TfLiteRegistration*" in tensorflowlite.Find_builtin_op_Pointer_int_int.__doc__
    assert "TfLiteOperator*" in tensorflowlite.Find_builtin_op_external_Pointer_int_int.__doc__
