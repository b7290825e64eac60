"""Which file a package takes for its library, and what it says when none serves."""

import sys

import pytest

from tflite_bindgen.model.targets import host_name
from toolkit import bind, bindgen, gcc, python

HEADER = "int which(void); int other(void);"
WHICH = "int which(void) {{ return {}; }}".format
FOREIGN = "int unrelated(void) { return 0; }"
FATAL = f"{WHICH(1)} __attribute__((constructor)) static void start(void) {{ __builtin_trap(); }}"
NEEDS = f"""
[library.needs."carrier/libzip9.so"]
{host_name()} = ["warp_drive"]
hint = "Get the plain build."
"""
PRESENT = {"linux-x86_64": "sse2", "linux-arm64": "asimd", "linux-armv7": "vfp"}

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the libraries are Linux's")


class Machine:
    """A folder with Python packages that carry libraries, and a `system` that has its own."""

    def __init__(self, folder):
        self.folder = folder

    def library(self, file, source, *flags):
        path = self.folder / file
        path.parent.mkdir(exist_ok=True)
        (path.parent / "__init__.py").touch()
        path.with_suffix(".c").write_text(source)
        gcc("-shared", "-fPIC", path.with_suffix(".c"), *flags, "-o", path)
        return path

    def without_its_dependency(self, file):
        helper = self.library("gone/libhelper.so", "int helper(void) { return 1; }")
        source = "int helper(void); int which(void) { return helper(); }"
        return self.library(file, source, f"-L{helper.parent}", "-lhelper")

    def answer(self, call="which()", files=("carrier/libzip9.so",), more="", **environment):
        """Return what the call gives, or the error."""
        preset = f'format = 2\n[library]\nin_packages = {list(files)}\nnames = ["libzip9.so"]\n'
        preset += f'hint = "Install the carrier."\n{more}'
        (self.folder / "zip.toml").write_text(preset)
        (header := self.folder / "zip.h").write_text(HEADER)
        package = self.folder / "zipper"
        done = bindgen("generate", header, "--config", self.folder / "zip.toml", "-o", package)
        assert done.status == 0, done.err
        code = f"""
            from zipper import *
            try:
                print({call})
            except LibraryNotFoundError as error:
                print(error)
        """
        system = self.folder / "system"
        return python(code, self.folder, LD_LIBRARY_PATH=system, **environment).strip()


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path)


@pytest.mark.parametrize("flags", [(), ("-Wl,-soname,libzip9.so",)])
def test_a_file_with_none_of_the_functions_is_passed_over(machine, flags):
    machine.library("carrier/libzip9.so", FOREIGN, *flags)
    machine.library("system/libzip9.so", WHICH(2))
    assert machine.answer() == "2"


def test_the_error_lists_each_place_with_its_reason(machine):
    foreign = machine.library("carrier/libzip9.so", FOREIGN)
    machine.library("bare/libelse.so", FOREIGN)
    files = ["nowhere/libzip9.so", "bare/a.so", "bare/a.dll", "carrier/libzip9.so", "carrier/a.dll"]
    assert machine.answer(files=files).splitlines() == [
        "zipper cannot load the shared library.",
        "  tried ZIPPER_LIBRARY: it is not set",
        "  tried the package nowhere: it is not installed",
        "  tried the package bare: it has no a.so or a.dll",
        f"  tried {foreign}: it exports none of the functions of zipper",
        "  tried libzip9.so: cannot open shared object file: No such file or directory",
        "Set ZIPPER_LIBRARY to the library's path, or call zipper.load(path).",
        "Install the carrier.",
    ]


def test_a_named_file_with_none_of_the_functions_loads_only_as_a_plug_in(machine, monkeypatch):
    m = bind(machine.folder, HEADER, WHICH(1))
    foreign = machine.library("carrier/libforeign.so", FOREIGN)
    monkeypatch.setenv(f"{m.__name__.upper()}_LIBRARY", str(foreign))
    for load in (m.which, lambda: m.load(foreign), lambda: m.load(use=False)):
        with pytest.raises(m.LibraryNotFoundError, match="exports none of the functions"):
            load()
    assert m.load(foreign, use=False).exports("unrelated")


@pytest.mark.parametrize(
    ("header", "source", "serves"),
    [
        ('int f(void) __asm__("g");', "int f(void) { return 1; }", True),
        ("int lambda(void);", "int lambda(void) { return 1; }", True),
        ("extern int count; int f(void);", "int count;", True),
        ("struct point { int x; };\n#define TWICE(x) (2 * (x))", FOREIGN, True),
        # Names of the package that are no functions of it.
        ("struct unrelated { int x; }; int f(void);", f"{FOREIGN} int load;", False),
    ],
)
def test_any_function_or_variable_is_enough_by_its_symbol(tmp_path, header, source, serves):
    m = bind(tmp_path, header, source)
    if serves:
        m.load()
    else:
        pytest.raises(m.LibraryNotFoundError, m.load)


def test_telling_imports_only_the_module_of_a_function_that_is_there(tmp_path):
    (tmp_path / "first.h").write_text("int absent(void);")
    (tmp_path / "last.h").write_text("int zero(void);")
    m = bind(tmp_path, '#include "first.h"\n#include "last.h"\nint which(void);', WHICH(1))
    m.load()
    imported = {each for each in ("api", "first", "last") if f"{m.__name__}.{each}" in sys.modules}
    assert imported == {"api"}


def test_a_bundled_library_that_lacks_a_dependency_is_an_error(machine):
    machine.without_its_dependency("carrier/libzip9.so")
    machine.library("second/libzip9.so", WHICH(2))
    machine.library("system/libzip9.so", WHICH(3))
    said = machine.answer(files=["carrier/libzip9.so", "second/libzip9.so"])
    assert "libhelper.so: cannot open shared object file" in said
    assert "The library of carrier does not load" in said
    assert "Install the carrier" not in said


def test_but_its_package_may_have_another_build(machine):
    machine.without_its_dependency("carrier/libgpu.so")
    machine.library("carrier/libcpu.so", WHICH(2))
    assert machine.answer(files=["carrier/libgpu.so", "carrier/libcpu.so"]) == "2"


@pytest.mark.parametrize(("offset", "mark"), [(0, b"MZ"), (18, b"\x15\0")], ids=["DLL", "PowerPC"])
def test_a_bundled_file_of_another_platform_is_passed_over(machine, offset, mark):
    with machine.library("carrier/libzip9.so", WHICH(1)).open("r+b") as file:
        file.seek(offset)
        file.write(mark)
    machine.library("system/libzip9.so", WHICH(2))
    assert machine.answer() == "2"


def test_a_library_that_the_processor_cannot_run_is_passed_over_unopened(machine):
    path = machine.library("carrier/libzip9.so", FATAL)
    said = machine.answer(more=NEEDS)
    assert f"{path}: it needs a processor with warp_drive, which this one lacks" in said
    assert said.endswith("\nGet the plain build.")
    machine.library("system/libzip9.so", WHICH(2))
    assert machine.answer(more=NEEDS) == "2"


def test_naming_it_does_not_open_it_either(machine):
    path = machine.library("carrier/libzip9.so", FATAL)
    (link := machine.folder / "link.so").symlink_to(path)
    assert "warp_drive" in machine.answer(more=NEEDS, ZIPPER_LIBRARY=path)
    assert "warp_drive" in machine.answer(f"load({str(link)!r}, use=False)", more=NEEDS)


@pytest.mark.parametrize(
    "needs",
    [
        NEEDS.replace("warp_drive", PRESENT.get(host_name(), "")),
        NEEDS.replace(host_name(), min(PRESENT.keys() - {host_name()})),
    ],
    ids=["met", "of another target"],
)
def test_a_need_that_does_not_bite_changes_nothing(machine, needs):
    machine.library("carrier/libzip9.so", WHICH(1))
    assert machine.answer(more=needs) == "1"


@pytest.mark.parametrize(
    ("line", "named"),
    [('macos-arm64 = ["atomics"]', "macos-arm64"), ('linux-arm64 = ["LSE"]', "'LSE'")],
)
def test_a_need_that_cannot_be_checked_is_refused(tmp_path, line, named):
    (tmp_path / "a.h").write_text(HEADER)
    (tmp_path / "a.toml").write_text(f'format = 2\n[library.needs."liba.so"]\n{line}')
    done = bindgen(
        "generate", tmp_path / "a.h", "--config", tmp_path / "a.toml", "-o", tmp_path / "a"
    )
    assert (done.status, named in done.err) == (2, True)
