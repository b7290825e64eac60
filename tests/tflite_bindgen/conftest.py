import pytest

from toolkit import DATA, bindgen, snapshot


@pytest.fixture
def refused(tmp_path):
    """Runs a command that must fail over earlier output, and returns its message."""

    def message(*arguments):
        bindgen("generate", DATA / "formats" / "api-1.json", "-o", tmp_path / "out")
        before, done = snapshot(tmp_path), bindgen(*arguments, "-o", tmp_path / "out")
        assert (done.status, done.out, snapshot(tmp_path)) == (2, "", before)
        assert "\x1b" not in done.err
        return done.err

    return message
