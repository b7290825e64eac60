"""What the generator does to save time never shows in what it writes."""

import jinja2
import pytest

from tflite_bindgen import frontends
from tflite_bindgen.emit import render
from tflite_bindgen.frontends import isolation
from tflite_bindgen.model import ir, validation
from tflite_bindgen.model.targets import host_name
from tflite_bindgen.support import paths
from tflite_bindgen.support.errors import BindgenError
from toolkit import DATA, bind, folder_of, report_of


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


def test_types_with_the_same_items_differ():
    number = ir.Primitive("int")
    types = {number, ir.Named("int"), ir.Pointer(number, True), ir.Array(number, 1)}
    assert len(types) == 4


def test_a_type_that_repeats_is_spelled_for_its_place(tmp_path):
    header = """
        typedef struct { int x; } point;
        struct first { const char *text; point at; void (*on)(int); };
        struct second { const char *bytes; point point; void (*off)(int); };
        struct third { const char *text; point at; };
    """
    stub = (folder_of(bind(tmp_path, header)) / "api.pyi").read_text()
    first, second, third = (
        stub.split(f"class {each}(")[1] for each in ("first", "second", "third")
    )
    assert "at: point\n" in first.split("\nclass")[0] and "at: point\n" in third
    assert "point: _point_\n" in second and "bytes: hints.Member[hints.Bytes" in second
    assert "on: hints.Member[first.On_int" in first and "off: hints.Member[second.Off_int" in second


def test_a_constant_that_stops_clang_leaves_the_formulas_alone(tmp_path):
    deep = "(" * 300 + "1" + ")" * 300
    header = f"#define DEEP {deep}\n#define NEXT(n) ((n) + 1)\n#define BAD(n) ((n) + ## -)\n"
    package = bind(tmp_path, header)
    assert package.NEXT(2) == 3
    assert "its expansion is not valid C" in report_of(package)


def test_a_spawned_parser_answers_as_a_forked_one(monkeypatch):
    """Outside of Linux it is always spawned."""
    request = frontends.Request((DATA / "mixer.h",))
    expected = frontends.parse(request, [host_name()])
    monkeypatch.setattr(isolation, "_Forked", isolation._Spawned)
    assert frontends.parse(request, [host_name()]) == expected
    monkeypatch.setattr(validation, "MAX_PARSE_SECONDS", 0)
    with pytest.raises(BindgenError, match="parsing took more than the limit"):
        frontends.parse(request, [host_name()])
