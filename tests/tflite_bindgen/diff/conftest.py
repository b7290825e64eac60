import json
from dataclasses import replace
from types import SimpleNamespace

import pytest

from tflite_bindgen import frontends
from tflite_bindgen.commands import headers
from tflite_bindgen.model.targets import host_name
from toolkit import bindgen

PARSED = {}


@pytest.fixture
def sides(tmp_path):
    def write(old, new):
        for name, text in (("old.h", old), ("new.h", new)):
            (tmp_path / name).write_text(text + "\n")
        return tmp_path / "old.h", tmp_path / "new.h"

    return write


@pytest.fixture
def only_the_host(monkeypatch):
    monkeypatch.setattr(headers, "TARGETS", [host_name()])


@pytest.fixture(params=["host", pytest.param("all targets", marks=pytest.mark.matrix)])
def any_targets(request, monkeypatch):
    """For a verdict that is the same on each target."""
    if request.param == "host":
        monkeypatch.setattr(headers, "TARGETS", [host_name()])


@pytest.fixture
def changes(sides, monkeypatch):
    """The changes between two headers given as text. Many pairs share a side, parsed only once."""
    parse = frontends.parse

    def parse_once(request, targets, *more, **options):
        (header,) = request.headers
        key = header.name, header.read_text(), repr(replace(request, headers=())), *targets
        if key not in PARSED:
            PARSED[key] = parse(request, targets, *more, **options)
        return PARSED[key]

    monkeypatch.setattr(headers, "frontends", SimpleNamespace(parse=parse_once))

    def between(old, new, *options):
        done = bindgen("diff", *sides(old, new), "--format=json", *options)
        found = json.loads(done.out)["changes"]
        assert done.status == any("break" in (each["abi"], each["python"]) for each in found)
        return found

    return between
