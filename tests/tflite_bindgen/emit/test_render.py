"""The cache of compiled templates never shows in what is written."""

import jinja2
import pytest

from tflite_bindgen.emit import render
from tflite_bindgen.support import paths


@pytest.fixture
def rendered(tmp_path, monkeypatch):
    """Renders a template as a new process of an installed generator would."""
    monkeypatch.setattr(paths, "TEMPLATES", tmp_path)
    monkeypatch.setattr(paths, "CHECKOUT", None)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))

    def anew(text):
        (tmp_path / "page.j2").write_text(text)
        render._environment.cache_clear()
        return render.render("page", number=2)

    yield anew
    render._environment.cache_clear()


def test_a_template_is_compiled_again_only_if_it_or_jinja_has_changed(rendered, monkeypatch):
    compiled, compile_ = [], jinja2.Environment.compile

    def counted(environment, source, *arguments):
        compiled.append(source)
        return compile_(environment, source, *arguments)

    monkeypatch.setattr(jinja2.Environment, "compile", counted)
    one, other = "{{ number + 1 }}", "{{ number + 2 }}"
    assert [rendered(one), rendered(one), rendered(other)] == ["3", "3", "4"]
    monkeypatch.setattr(jinja2, "__version__", "99")
    assert rendered(other) == "4"
    assert compiled == [one, other, other]


@pytest.mark.parametrize("kept", [0, 20, 100])
def test_a_compiled_template_that_is_cut_short(rendered, kept):
    rendered("{{ number }}")
    (file,) = paths.compiled_templates().iterdir()
    file.write_bytes(file.read_bytes()[:kept])
    assert rendered("{{ number }}") == "2"


def test_templates_need_no_folder_to_write_to(rendered, tmp_path):
    (tmp_path / "cache").write_text("a file")
    assert rendered("{{ number }}") == "2"
