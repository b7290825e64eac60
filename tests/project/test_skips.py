import sys

import pytest

from tflite_bindgen.releases.catalog import Catalog
from toolkit import ROOT, bindgen, run, why_not_fetched


def outcome(folder, code, *options):
    (folder / "test_it.py").write_text(f"import pytest\ndef test_passes(): pass\n{code}")
    command = [sys.executable, "-m", "pytest", "-q", "-p", "skips", *options]
    environment = {"PYTHONPATH": ROOT / "tests" / "helpers", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": 1}
    return run(*command, cwd=folder, env=environment)


@pytest.mark.parametrize(
    "code",
    [
        "def test(): pytest.skip('gcc is not installed')",
        "def test(): pytest.skip('the npm source of x is out of reach: no answer')",
        "@pytest.mark.skip\ndef test(): pass",
        "@pytest.mark.xfail\ndef test(): assert False",
        "@pytest.mark.parametrize('none', [])\ndef test(none): pass",
        "pytest.importorskip('absent_module')",
    ],
)
def test_a_strict_run_fails_on_a_skip(code, tmp_path):
    done = outcome(tmp_path, code, "--strict-skips")
    assert done.status != 0
    assert "may not be skipped" in done.out


def test_a_skip_passes_if_it_is_unavoidable_or_the_run_is_not_strict(tmp_path):
    unavoidable = "def test(): pytest.skip('the git source of x is out of reach: no answer')"
    assert "1 passed, 1 skipped" in outcome(tmp_path, unavoidable, "--strict-skips").out
    assert "1 passed, 1 skipped" in outcome(tmp_path, "def test(): pytest.skip('any')").out


def test_only_a_source_that_was_tried_is_out_of_reach(tmp_path, monkeypatch):
    monkeypatch.setenv("TFLITE_BINDGEN_CACHE", str(tmp_path))
    monkeypatch.setenv("PATH", str(tmp_path))  # so there is no npm
    complaints = bindgen("verify", "--allow-none", "tf-2.9").err
    tried, untried = (Catalog().get(name) for name in ("tf-2.9", "tf-2.14.1"))
    assert "the npm source of tf-2.9 is out of reach" in why_not_fetched(tried, complaints)
    assert "not fetched; run make test" in why_not_fetched(untried, complaints)
