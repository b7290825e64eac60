"""A preset's builds, on a made-up library with two releases."""

import pytest

from tflite_bindgen.model.targets import host_name
from toolkit import gcc, python

PRESET = """
format = 2
source = { package = "gadget", headers = ["gadget.h"] }
"""
BUILD = f"""
[builds."full 1.0"]
file = "libfull.so"
target = "{host_name()}"
release = "1.0"
lacks = ["gpu_*"]
"""
FIRST = "void base(void); void cpu_run(void); void gpu_run(void);\n"


@pytest.fixture
def generate_with(checkout):
    preset = checkout.root / "headers/tflite/preset.toml"
    preset.write_text(PRESET)
    for name, header in [("1.0", FIRST), ("2.0", FIRST + "void cpu_later(void);\n")]:
        (checkout.root / "gadget.h").write_text(header)
        done = checkout("upgrade", name, "--from", checkout.root)
        assert done.status == 0, done.err

    def generate(build):
        preset.write_text(PRESET + build)
        return checkout("generate")

    return generate


def test_a_build_is_said_to_have_only_what_its_release_declares(checkout, generate_with, tmp_path):
    assert generate_with(BUILD).status == 0
    (tmp_path / "small.c").write_text("void base(void) {}")
    gcc("-shared", "-fPIC", tmp_path / "small.c", "-o", tmp_path / "small.so")
    code = """
        import gadget, pytest
        for each in (gadget.cpu_run, gadget.gpu_run, gadget.cpu_later):
            print(repr(str(pytest.raises(gadget.MissingSymbolError, each).value)))
    """
    had, lacked, later = python(
        code, checkout.root / "generated", GADGET_LIBRARY=tmp_path / "small.so"
    ).splitlines()
    assert f"full 1.0 exports it on {host_name()}, in libfull.so" in had
    assert "set GADGET_LIBRARY to its path, or call gadget.load(path)" in had
    for said in (lacked, later):
        assert "None of these is known to export it: full 1.0" in said
    assert "declared in 2.0." in later
    assert "declared" not in had + lacked


def test_a_build_that_is_described_wrongly_is_refused(generate_with):
    for old, new, complaint in [
        ("gpu_*", "npu_*", "npu_* matches no function of 1.0"),
        (host_name(), "amiga", "the target is none of"),
        ('release = "1.0"', "", 'builds."full 1.0" needs release'),
    ]:
        done = generate_with(BUILD.replace(old, new))
        assert (bool(done.status), complaint in done.err) == (True, True), done.err
