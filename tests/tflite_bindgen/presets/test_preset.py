import pytest

from tflite_bindgen.presets.preset import Preset
from toolkit import DATA, bindgen


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (
            '\n[functions.f]\nfree_with = "g"',
            "preset.toml:3: functions.f.free_with: unknown key; did you mean frees_with?",
        ),
        ("defines = 3", "preset.toml:1: defines: expected a list"),
        ("\n[library", "not valid TOML"),
        ("format = 99", "newer"),
    ],
)
def test_bad_preset(tmp_path, refused, content, cause):
    (tmp_path / "preset.toml").write_text(content)
    assert cause in refused("generate", DATA / "mixer.h", "--config", tmp_path / "preset.toml")


def test_a_preset_entry_that_matches_nothing_is_reported(tmp_path):
    (tmp_path / "preset.toml").write_bytes(
        b'\xef\xbb\xbf# caf\xe9\r\nfunctions.MixEngineCreate.frees_with = "Gone"\r\n'
    )
    done = bindgen(
        "generate", DATA / "mixer.h", "--config", tmp_path / "preset.toml", "-o", tmp_path / "out"
    )
    assert done.status == 0
    assert "matches nothing" in done.err
    assert "Gone" in done.err


@pytest.mark.parametrize("start", [b"", b"\xef\xbb\xbf"])
@pytest.mark.parametrize("end", [b"\n", b"\r\n"])
def test_odd_bytes_in_a_comment_a_bom_and_crlf_do_no_harm(tmp_path, start, end):
    lines = [b"# caf\xe9 \xff", 'defines = ["A=é"]  '.encode() + b"# \x80", b""]
    (tmp_path / "p.toml").write_bytes(start + end.join(lines))
    assert Preset.load(tmp_path / "p.toml").defines == ["A=é"]


@pytest.mark.parametrize(
    ("text", "encoding", "cause"),
    [
        ('\ndefines = ["NAME=café"]', "latin-1", "p.toml:2: defines: not UTF-8"),
        ('[rename]\n"café" = "x"', "latin-1", "p.toml:1: rename: not UTF-8"),
        *(
            ("format = 2", each, "not valid TOML in UTF-8")
            for each in ("utf-16", "utf-16-le", "utf-32")
        ),
    ],
)
def test_a_preset_that_is_not_utf8(tmp_path, refused, text, encoding, cause):
    (tmp_path / "p.toml").write_text(text, encoding=encoding)
    assert cause in refused("generate", DATA / "mixer.h", "--config", tmp_path / "p.toml")
