"""What users stored must open whole. The samples in data/formats are never regenerated."""

import dataclasses

from tflite_bindgen.model import api_json
from tflite_bindgen.presets.preset import Preset
from tflite_bindgen.releases.pin import Pin
from toolkit import DATA, generate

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


def test_source_toml_1():
    path = FORMATS / "source-1.toml"
    assert Pin.load(path).dumps() == path.read_text(encoding="utf-8")


def test_preset_1():
    path = FORMATS / "preset-1.toml"
    stored = tomllib.loads(path.read_text(encoding="utf-8"))
    loaded = dataclasses.asdict(Preset.load(path))
    assert {key: value for key, value in loaded.items() if value} == stored
