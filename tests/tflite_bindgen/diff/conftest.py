import json

import pytest

from toolkit import bindgen


@pytest.fixture
def sides(tmp_path):
    def write(old, new):
        for name, text in (("old.h", old), ("new.h", new)):
            (tmp_path / name).write_text(text + "\n")
        return tmp_path / "old.h", tmp_path / "new.h"

    return write


@pytest.fixture
def changes(sides):
    """The changes between two headers given as text."""

    def between(old, new, *options):
        done = bindgen("diff", *sides(old, new), "--format=json", *options)
        found = json.loads(done.out)["changes"]
        assert done.status == any("break" in (each["abi"], each["python"]) for each in found)
        return found

    return between
