from dataclasses import replace

import pytest

from tflite_bindgen.model import api_json, ir
from tflite_bindgen.releases.catalog import Catalog
from tflite_bindgen.releases.package import parse_fetched
from toolkit import CASES, DATA, bind, fetched, need, python, report_of


def without_formulas(recording):
    """Only the libclang front end translates macros and inline functions."""

    def strip(each):
        return replace(each, formula=None) if isinstance(each, ir.Skipped) else each

    return {
        target: replace(api, declarations=tuple(map(strip, api.declarations)))
        for target, api in recording.items()
    }


@pytest.mark.parametrize(
    "name",
    [*(pytest.param(e, marks=pytest.mark.matrix) for e in ("tf-2.9", "tf-2.14.1")), "litert-2.2.0"],
)
def test_both_front_ends_give_the_same_ir_for_real_headers_on_every_target(name):
    need("gcc")
    release, preset = fetched(name), Catalog().preset
    ours, clangs = (
        api_json.dumps(without_formulas(parse_fetched(release, preset, each)))
        for each in ("pycparser", "clang")
    )
    assert ours.splitlines() == clangs.splitlines()


def test_it_needs_no_libclang(tmp_path):
    need("gcc")
    code = f"""
        import sys
        sys.modules["clang"] = None
        from tflite_bindgen.cli import main
        print(main(["parse", {str(DATA / "mixer.h")!r}, "--frontend=pycparser",
                    "-o", {str(tmp_path / "api.json")!r}]))
    """
    assert python(code) == "0\n"


def test_what_it_cannot_know_is_skipped_with_a_reason(tmp_path):
    header = "".join(
        (CASES / f"{case}.h").read_text()
        for case in ("pack_and_align", "bitfield_mixed", "enum_wide")
    )
    header += """
        typedef int wide __attribute__((mode(DI)));
        struct holder { wide w; }; struct lined { _Alignas(16) char c; };
        typedef struct { char c; int i; } __attribute__((packed)) tight_t;
        #define TIGHT_SIZE sizeof(struct tight)
        """
    m = bind(tmp_path, header, None, None, "--frontend=pycparser")
    for name in (
        "tight",
        "both",
        "lane",
        "lamp",
        "tiny_t",
        "status",
        "wide",
        "holder",
        "lined",
        "tight_t",
        "TIGHT_SIZE",
    ):
        with pytest.raises(m.SkippedError, match=r"api.h:\d+: pycparser"):
            getattr(m, name)
        assert f"{name}`" in report_of(m)
    assert (m.plain.sizeof(), m.SPAN_HUGE, m.STEP_BACK) == (16, 2**40, -3)
    assert "lamp_hue" in m.__all__
