"""A version that a header pins is part of the symbol."""

import pytest

from tflite_bindgen import frontends
from tflite_bindgen.model import ir
from toolkit import gcc, need, run

pytestmark = pytest.mark.parametrize("frontend", ["clang", "pycparser"])


def declared(folder, text, frontend, target="linux-x86_64"):
    (folder / "api.h").write_text(text)
    request = frontends.Request((folder / "api.h",)).with_flags([f"-isystem{folder}"])
    api = frontends.parse(request, [target], frontend)[target]
    return {each.name: each for each in api.declarations}


def test_directives_give_the_symbols_that_gcc_uses(tmp_path, frontend):
    text = r"""
        #define PIN(name, version) __asm__(".symver " #name "," #name "@" #version)
        PIN(early, V_1.2);
        int plain(void), early(void), other(void), labelled(void) __asm__("label");
        extern int count;
        __asm__(".symver count, count@V_2\n\t.symver label,label@V_3; .symver other,real@@@V_4");
        __asm__("/* .symver plain,plain@V_0 */");
        int last(void);
    """
    found = declared(tmp_path, text, frontend)
    uses = "int use(void) { return plain() + early() + other() + labelled() + count + last(); }"
    (tmp_path / "use.c").write_text(text + uses)
    gcc("-c", "-fno-pic", tmp_path / "use.c", "-o", tmp_path / "use.o")
    expected = set(run(need("nm"), "-u", tmp_path / "use.o").out.split()) - {"U"}
    symbols = (e for e in found.values() if isinstance(e, ir.Function | ir.Variable))
    assert {each.symbol or each.name for each in symbols} == expected


def test_the_attribute(tmp_path, frontend):
    text = """
        #define PINNED(name) __attribute__((__symver__(#name "@" "V_1")))
        PINNED(f) int f(void);
        int g(void) __attribute__((symver("g@V_1"), symver("g@@V_2"))), h(void);
    """
    found = declared(tmp_path, text, frontend)
    assert [found[each].symbol for each in "fgh"] == ["f@V_1", "g@V_2", None]


def test_two_versions_are_skipped(tmp_path, frontend):
    text = 'int f(void); __asm__(".symver f,f@V_1"); __asm__(".symver f,f@V_2");'
    assert "f@V_1, f@V_2" in declared(tmp_path, text, frontend)["f"].reason
    assert declared(tmp_path, text, frontend, "macos-arm64")["f"].symbol is None
