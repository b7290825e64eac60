import json

import pytest

from toolkit import ROOT, bindgen

RECORD = (ROOT / "headers" / "tflite" / "tf-2.9" / "api.json").read_text()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (RECORD[:5000], "damaged JSON"),
        ("", "damaged JSON"),
        ("[]", "not an api.json"),
        (RECORD.replace('"version": 1', '"version": 99'), "newer"),
        (RECORD.replace('"named": "TfLiteType"', '"named": "Gone"'), "unknown type Gone"),
        (RECORD.replace('"size": 112', '"size": "big"'), "expected int"),
        (RECORD.replace('"header"', '"heading"'), "lacks 'header'"),
        (
            RECORD.replace('"type": "float"', '"type": {"named": "struct TfLiteComplex64"}'),
            "contains itself",
        ),
        (json.dumps(json.loads(RECORD) | {"targets": ["plan9"]}), "unknown targets"),
        ("[" * 100_000, "limit"),
    ],
    ids=lambda value: value[:20] if len(value) < 30 else "record",
)
def test_bad_api_json(tmp_path, refused, content, cause):
    (tmp_path / "api.json").write_text(content)
    message = refused("generate", tmp_path / "api.json")
    assert "api.json" in message
    assert cause in message
    assert bindgen("diff", tmp_path / "api.json", "tf-2.9").status == 2
