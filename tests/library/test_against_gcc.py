"""Every record, value and prototype of each release, against what gcc makes of the real headers."""

import ctypes
import functools

import pytest

import prototypes
from tflite_bindgen.model import ir
from tflite_bindgen.model.targets import host_name
from tflite_bindgen.releases.catalog import Catalog
from toolkit import bind, c_prints, fetched, generate

PRESETS = [None, "litert"]  # None is the default one


def catalog_of(preset):
    return Catalog(preset) if preset else Catalog()


class Subject:
    """A release's generated package, and what gcc needs to read its headers."""

    def __init__(self, preset, name, folder):
        self.catalog, self.name = catalog_of(preset), name
        self.package = generate(folder, "--release", name, *["--preset", preset] * bool(preset))
        self.declarations = self.catalog.get(name).recording()[host_name()].declarations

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
    params=[(preset, name) for preset in PRESETS for name in catalog_of(preset).names],
    ids=lambda pair: "-".join(filter(None, pair)),
)
def subject(request, tmp_path_factory):
    return Subject(*request.param, tmp_path_factory.mktemp("release"))


def test_layouts_and_values(subject, tmp_path):
    package, ours = subject.package, {}
    for record, fields in prototypes.records(subject.declarations):
        cls, c_type = prototypes.class_of(package, record), prototypes.c_name(record)
        ours[f"sizeof({c_type})"] = ctypes.sizeof(cls)
        ours[f"_Alignof({c_type})"] = ctypes.alignment(cls)
        ours |= {f"offsetof({c_type}, {name})": getattr(cls, name).offset for name in fields}
    for each in subject.declarations:
        if isinstance(each, ir.Enum):
            ours |= {member.name: getattr(package, member.name) for member in each.members}
        elif isinstance(each, ir.Constant) and isinstance(each.value, int):
            ours[each.name] = getattr(package, each.name)
    body = "".join(
        f'printf(({each}) < 0 ? "%lld\\n" : "%llu\\n", (long long)({each}));\n' for each in ours
    )
    printed = c_prints(tmp_path, f"{subject.source}int main(void) {{\n{body}}}", *subject.flags)
    assert ours == dict(zip(ours, map(int, printed), strict=True))
    assert sum(each.startswith("offsetof") for each in ours) > 40


def test_prototypes_and_the_types_of_fields_and_callbacks(subject, tmp_path):
    headers = subject.source, subject.flags, tmp_path
    functions = prototypes.functions_in(subject.release.include_dir, *headers)
    assert functions >= {e.name for e in subject.declarations if isinstance(e, ir.Function)}
    claimed = prototypes.claims(subject.package, subject.declarations, functions)
    assert prototypes.disputed(claimed, *headers) == {}


def test_every_type_resolves_without_the_headers(subject):
    functions = {each.name for each in subject.declarations if isinstance(each, ir.Function)}
    assert len(prototypes.claims(subject.package, subject.declarations, functions)) > 80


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
    package = bind(tmp_path, f"{bound};")
    functions = prototypes.functions_in(tmp_path, f"{real};", [], tmp_path)
    claimed = prototypes.claims(package, (), functions)
    assert prototypes.disputed(claimed, f"{bound};\n", [], tmp_path) == {}
    assert list(prototypes.disputed(claimed, f"{real};\n", [], tmp_path)) == ["f"]
