import pytest

import tflite_ffi
from toolkit import bind, folder_of, gcc, old_library, python


def test_a_missing_function_raises_when_called_and_the_rest_work(tmp_path):
    m = bind(tmp_path, "int here(void); int absent(void);", "int here(void) { return 1; }")
    absent = m.absent
    with pytest.raises(m.MissingSymbolError, match=r"libbound\d+.so does not export absent"):
        absent()
    assert m.here() == 1


def test_load_wins_over_the_variable_which_wins_over_the_default(tmp_path, monkeypatch):
    m = bind(tmp_path, "int which(void);", "int which(void) { return 1; }")
    for number in (2, 3):
        (tmp_path / "other.c").write_text(f"int which(void) {{ return {number}; }}")
        gcc("-shared", tmp_path / "other.c", "-o", tmp_path / f"other {number}.so")
    monkeypatch.setenv(f"{m.__name__.upper()}_LIBRARY", str(tmp_path / "other 2.so"))
    which = m.which
    assert which() == 2
    m.load(tmp_path / "other 3.so")
    assert which() == 3
    with pytest.raises(m.LibraryNotFoundError):
        m.load(tmp_path / "gone.so")
    assert which() == 3
    assert (m.load(tmp_path / "other 2.so", use=False).bind(which)(), which()) == (2, 3)


def test_a_library_that_is_not_found_says_how_to_get_one():
    code = (
        "import tensorflowlite as t\ntry: t.TfLiteVersion()\nexcept OSError as error: print(error)"
    )
    message = python(code, TENSORFLOWLITE_LIBRARY="/no/such.so")
    assert all(part in message for part in ("/no/such.so", "TENSORFLOWLITE_LIBRARY", "pip install"))


WARNINGS = """
import warnings, tensorflowlite as t
with warnings.catch_warnings(record=True) as caught:
    warnings.simplefilter("always")
    t.TfLiteVersion(), t.TfLiteTypeGetName(1), t.load()
print(*(each.message for each in caught), sep="\\n", end="")
"""


@pytest.fixture
def future_library(tmp_path):
    source = 'char *TfLiteVersion() { return "99.0.0"; } char *TfLiteTypeGetName() { return ""; }'
    (tmp_path / "future.c").write_text(source)
    gcc("-shared", "-fPIC", tmp_path / "future.c", "-o", tmp_path / "future.so")
    return tmp_path / "future.so"


def test_a_library_newer_than_all_gets_one_warning_that_says_what_is_assumed(future_library):
    (warning,) = python(WARNINGS, TENSORFLOWLITE_LIBRARY=future_library).splitlines()
    assert "(version 99.0.0) is newer than " in warning
    assert "assume" in warning


def test_a_library_that_is_known_gets_none():
    assert python(WARNINGS) == ""


@pytest.mark.matrix
def test_nor_does_the_oldest():
    assert python(WARNINGS, TENSORFLOWLITE_LIBRARY=old_library()) == ""


IMPORT = "try: import {}\nexcept ImportError as error: print(error)".format


@pytest.mark.parametrize("step", [-1, 1])
def test_a_package_of_another_interface_says_to_regenerate_it(step):
    message = python(f"import tflite_ffi; tflite_ffi.INTERFACE += {step}\n{IMPORT('litert_c')}")
    assert f"litert_c was generated for interface {tflite_ffi.INTERFACE} of" in message
    assert "regenerate it" in message


@pytest.mark.parametrize("start", ["", "import tflite_ffi as ffi\nassert ffi.INTERFACE >= 2\n"])
def test_so_does_an_earlier_one_which_takes_any_newer_runtime(tmp_path, start):
    (tmp_path / "early").mkdir()
    (tmp_path / "early" / "__init__.py").write_text(f"{start}from ._bindings import package")
    (tmp_path / "early" / "_bindings.py").write_text(
        "import tflite_ffi as ffi\n"
        "library = ffi.Library('EARLY_LIBRARY', release='one', releases={})\n"
        "package = ffi.Package(\n"
        "    'early', targets=(), library=library, modules={}, skipped={}, skipped_functions={}\n"
        ")"
    )
    message = python(IMPORT("early"), tmp_path)
    assert "early was generated for an earlier interface of" in message
    assert "regenerate it" in message


def test_the_warning_points_at_the_users_line(future_library):
    for use in ("t.TfLiteVersion()", "t.load()"):
        code = WARNINGS.replace("t.TfLiteVersion(), t.TfLiteTypeGetName(1), t.load()", use)
        code = code.replace("each.message", "(each.filename, each.lineno)")
        assert python(code, TENSORFLOWLITE_LIBRARY=future_library) == "('<string>', 5)"


@pytest.mark.parametrize("member", ["inner one", "inner many[2]"])
def test_two_threads_may_be_the_first_to_use_headers_that_depend_on_each_other(member, tmp_path):
    (tmp_path / "inner.h").write_text(
        "typedef struct { int x; } leaf; typedef struct { leaf one, many[2]; } inner;"
    )
    m = bind(tmp_path, f'#include "inner.h"\ntypedef struct {{ {member}; }} outer;')
    # One thread stops at the top of inner's module until the other is waiting for that module.
    module = folder_of(m) / f"{m.inner.__module__.rpartition('.')[2]}.py"
    module.write_text("import __main__; __main__.meet()\n" + module.read_text())
    code = f"""
        import faulthandler, threading, time, {m.__name__} as m
        faulthandler.dump_traceback_later(20, exit=True)
        other = threading.Thread(target=lambda: print(m.outer.sizeof() % 12))
        def meet():
            other.start()
            time.sleep(0.2)
        m.inner
        other.join()
    """
    assert python(code, tmp_path) == "0\n"
