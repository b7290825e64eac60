"""Every record, value and prototype of each release, against what gcc makes of the real headers."""

import functools
import importlib

import pytest

import gcc_claims
from c_view import CView
from tflite_bindgen import frontends
from tflite_bindgen.model import ir
from tflite_bindgen.model.targets import host_name
from tflite_bindgen.releases.catalog import Catalog
from toolkit import bind, fetched, generate

PRESETS = [None, "litert"]  # None is the default one


def catalog_of(preset):
    return Catalog(preset) if preset else Catalog()


def releases_of(preset):
    catalog = catalog_of(preset)
    for name in catalog.names:
        marks = [] if name == catalog.current_name else [pytest.mark.matrix]
        yield pytest.param((preset, name), marks=marks)


class Subject:
    """A release's generated package, and what gcc needs to read its headers."""

    def __init__(self, preset, name, folder):
        self.catalog, self.name = catalog_of(preset), name
        if name == self.catalog.current_name:  # another test finds any drift in that one
            package = importlib.import_module(self.catalog.preset.source["package"])
        else:
            package = generate(folder, "--release", name, "--preset", self.catalog.name)
        declarations = self.catalog.get(name).recording()[host_name()].declarations
        self.view = CView(package, declarations)
        self.functions = {each.name for each in declarations if isinstance(each, ir.Function)}

    @functools.cached_property
    def release(self):
        return fetched(self.name, self.catalog)

    @property
    def source(self):
        return "".join(f'#include "{entry}"\n' for entry in self.release.pin.entries)

    @property
    def flags(self):
        preset = vars(self.catalog.preset)
        return [
            *(f"-I{each}" for each in (self.release.include_dir, preset.get("stand_ins")) if each),
            *(f"-D{each}" for each in preset["defines"]),
            *(f"--include={each}" for each in preset.get("includes", ())),
        ]


@pytest.fixture(
    scope="module",
    params=[each for preset in PRESETS for each in releases_of(preset)],
    ids=lambda pair: "-".join(filter(None, pair)),
)
def subject(request, tmp_path_factory):
    return Subject(*request.param, tmp_path_factory.mktemp("release"))


def test_layouts_and_values(subject, tmp_path):
    headers = subject.source, subject.flags, tmp_path
    layouts = gcc_claims.layouts(subject.view)
    assert gcc_claims.disputed_layouts(layouts, *headers) == {}
    assert gcc_claims.disputed_values(gcc_claims.constants(subject.view), *headers) == {}
    assert sum(each.startswith("offset") for each in layouts) > 40


def test_prototypes_and_the_types_of_fields_and_callbacks(subject, tmp_path):
    headers = subject.source, subject.flags, tmp_path
    functions = gcc_claims.functions_in(subject.release.include_dir, *headers)
    assert functions >= subject.functions
    claims = gcc_claims.prototypes(subject.view, functions)
    assert claims.keys() == subject.functions
    assert gcc_claims.disputed_types(claims | gcc_claims.other_types(subject.view), *headers) == {}


def test_every_type_resolves_without_the_headers(subject):
    claims = gcc_claims.prototypes(subject.view, subject.functions)
    assert len(claims | gcc_claims.other_types(subject.view)) > 80


def view_of(header, folder):
    package = bind(folder, header)
    api = frontends.parse(frontends.Request((folder / "api.h",)), [host_name()])[host_name()]
    return CView(package, api.declarations)


@pytest.mark.parametrize(
    ("bound", "real"),
    [
        ("int f(int)", "int f(unsigned)"),
        ("int f(long long)", "int f(int)"),
        ("_Bool f(void)", "char f(void)"),
        ("void f(void)", "void f(int)"),
        ("void f(int)", "void f(int, ...)"),
        ("void f(const float *)", "void f(const double *)"),
        ("void f(char **)", "void f(char *)"),
        ("void f(int (*)[2])", "void f(int (*)[3])"),
        ("void f(int (*)(float))", "void f(int (*)(double))"),
        ("int (*f(void))(int)", "long (*f(void))(int)"),
    ],
)
def test_the_comparison_notices_a_wrong_prototype(bound, real, tmp_path):
    claims = gcc_claims.prototypes(view_of(f"{bound};", tmp_path), ["f"])
    assert gcc_claims.disputed_types(claims, f"{bound};\n", [], tmp_path) == {}
    assert list(gcc_claims.disputed_types(claims, f"{real};\n", [], tmp_path)) == ["f"]


def test_the_comparison_notices_wrong_values_and_places(tmp_path):
    header = """
        #define NUMBER {}
        #define REAL {}
        #define TEXT "{}"
        struct outer {{ struct {{ char {}; }} inner; int {}; }};
    """
    bound = header.format("-1", "0.5", "ab", "a, b", "low : 3, high : 4")
    real = header.format("-1UL", "0.25", "abc", "b, a", "low : 3, high : 5")
    view = view_of(bound, tmp_path)
    constants, layouts = gcc_claims.constants(view), gcc_claims.layouts(view)
    assert gcc_claims.disputed_values(constants, bound, [], tmp_path) == {}
    assert gcc_claims.disputed_layouts(layouts, bound, [], tmp_path) == {}
    assert [*gcc_claims.disputed_values(constants, real, [], tmp_path)] == [
        "NUMBER",
        "REAL",
        "TEXT",
    ]
    assert set(gcc_claims.disputed_layouts(layouts, real, [], tmp_path)) == {
        "offset of struct outer.inner.a",
        "offset of struct outer.inner.b",
        "offset of struct outer.high",
    }
