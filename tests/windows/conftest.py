"""What goes wrong on Windows unless the bindings see to it. These tests hold on every system."""

import sys
from pathlib import Path

import pytest

from toolkit import ROOT, gcc


# In Windows' code page 1252; outside it; and one that its "best fit" would turn into "Lódz".
@pytest.fixture(params=["José", "模型 🙂", "Łódź"], ids=["ansi", "beyond", "best_fit"])
def folder(request, tmp_path):
    (made := tmp_path / request.param).mkdir()
    yield made
    assert list(tmp_path.iterdir()) == [made]


@pytest.fixture(scope="session")
def plugin(tmp_path_factory):
    if sys.platform == "win32":
        return ROOT / "build" / "windows" / "plugin.dll"
    library = tmp_path_factory.mktemp("plugin") / "plugin.so"
    gcc("-shared", "-fPIC", Path(__file__).with_name("plugin.c"), "-o", library)
    return library
