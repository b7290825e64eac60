"""What users stored must open whole. The samples in data/formats are never regenerated."""

import dataclasses
import json

import pytest

from tflite_bindgen.model import api_json
from tflite_bindgen.presets.preset import Preset
from tflite_bindgen.releases.pin import Pin
from toolkit import DATA, bindgen, generate

try:
    import tomllib
except ImportError:
    import tomli as tomllib

FORMATS = DATA / "formats"


def test_api_json_1(tmp_path):
    path = FORMATS / "api-1.json"
    assert api_json.dumps(api_json.load(path)) == path.read_text(encoding="utf-8")
    shapes = generate(tmp_path, path, "--config", FORMATS / "preset-1.toml")
    assert (shapes.TITLE, shapes.CIRCLE, shapes.RATIO) == (b"sq\xff", -2, 0.5)
    assert shapes.shape(corners=[[1, 2], [3, 4]]).count == 2


@pytest.mark.parametrize("version", [1, 2])
def test_source_toml(version):
    path = FORMATS / f"source-{version}.toml"
    assert Pin.load(path).dumps() == path.read_text(encoding="utf-8")


def test_api_json_2(tmp_path):
    path = FORMATS / "api-2.json"
    assert api_json.dumps(api_json.load(path)) == path.read_text(encoding="utf-8")
    box = generate(tmp_path, path, "--config", FORMATS / "preset-2.toml")
    assert (box.TWICE(4), box.LABEL) == (8, "box")
    assert "box_close" in box.box_open.__doc__


def test_api_json_3(tmp_path):
    path = FORMATS / "api-3.json"
    assert api_json.dumps(api_json.load(path)) == path.read_text(encoding="utf-8")
    m = generate(tmp_path, path)
    assert (m.INVERT(m.MASK), m.SIZE(m.TENTH), m.SIZE(m.NAME)) == (2**32 - 16, 4, 12)


@pytest.mark.parametrize("version", [1, 2])
def test_preset(version):
    path = FORMATS / f"preset-{version}.toml"
    stored = tomllib.loads(path.read_text(encoding="utf-8"))
    loaded = dataclasses.asdict(Preset.load(path))
    assert {key: value for key, value in loaded.items() if value} == stored


def test_accepted_findings_1_and_the_diffs_json_1(tmp_path, monkeypatch):
    """A later version may add keys and targets."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "old.h").write_text("struct s { int a; }; void put(struct s); void gone(void);")
    (tmp_path / "new.h").write_text("struct s { int a, b; }; void put(struct s);")
    done = bindgen(
        "diff", "old.h", "new.h", "--format=json", "--accept", FORMATS / "accepted-1.toml"
    )
    found, stored = json.loads(done.out), json.loads((FORMATS / "diff-1.json").read_text())
    for now, then in zip(found.pop("changes"), stored.pop("changes"), strict=True):
        assert set(now.pop("targets")) >= set(then.pop("targets"))
        assert now.items() >= then.items()
    assert set(found.pop("targets")) >= set(stored.pop("targets"))
    assert found.items() >= stored.items()


def test_a_finding_stays_accepted_though_a_narrower_rule_now_reports_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    header = "struct o; struct s {{ {0} *p; {1} b : 1; }}; struct u {{ int k : 7; {2}; }};"
    header += "void f({0} *), g(void (*)({0} *)), h({3} *);"
    (tmp_path / "old.h").write_text(header.format("void", "_Bool", "unsigned char f", "struct o"))
    (tmp_path / "new.h").write_text(header.format("struct o", "unsigned", "unsigned f : 8", "void"))
    stored = {
        "s": "field-retyped",
        "u": "field-retyped",
        "f": "type-changed",
        "g": "callback-signature-changed",
        "h": "width-changed",
    }
    entry = '[[accept]]\nsymbol = "{}"\nkind = "{}"\nreason = "known"\n'.format
    (tmp_path / "a.toml").write_text("".join(entry(*each) for each in stored.items()))
    done = bindgen("diff", "old.h", "new.h", "--format=json", "--accept=a.toml")
    found = [each for each in json.loads(done.out)["changes"] if each["symbol"] in stored]
    assert ({each["accepted"] for each in found}, len(found), done.err) == ({"known"}, 6, "")
