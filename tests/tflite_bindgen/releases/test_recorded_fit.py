"""The checked-in packages on stub libraries, against what gcc makes of each release's headers."""

import json

import pytest

import c_view
from tflite_bindgen.model import ir
from tflite_bindgen.model.targets import host_name
from tflite_bindgen.releases.catalog import Catalog
from toolkit import c_prints, fetched, gcc, python

MATRIX = pytest.mark.matrix
# Prints each fact that the package gives out instead of refusing it.
PROBE = """
import json, warnings, {package} as package
with warnings.catch_warnings(record=True) as warned:
    warnings.simplefilter("always")
    library = package.load({library!r})
facts = dict()
for in_c, in_python in json.load(open({questions!r})).items():
    try:
        facts[in_c] = int(eval(in_python)) % 2**64
    except package.IncompatibleLibraryError:
        pass
print(json.dumps([library.fit, len(warned), facts]))
"""


def on_stub(catalog, name, version, folder):
    """Load a library with a release's exports, check all that is not refused, return the fit."""
    release, preset = fetched(name, catalog), catalog.preset
    declarations = release.recording()[host_name()].declarations
    functions = [each for each in declarations if isinstance(each, ir.Function)]
    source = "".join(f"void {e.name}() {{}}\n" for e in functions if e.name != "TfLiteVersion")
    if version:
        source += f'const char *TfLiteVersion() {{ return "{version}"; }}'
    (folder / "stub.c").write_text(source)
    gcc("-shared", "-fPIC", folder / "stub.c", "-o", folder / "stub.so")

    questions = {}
    for record, c_type, fields in c_view.records(declarations):
        cls = f"package.{ir.bare_name(record.name)}"
        if ir.bare_name(record.name).isidentifier():
            questions[f"sizeof({c_type})"] = f"{cls}.sizeof()"
            questions |= {
                f"offsetof({c_type}, {each.name})": f"{cls}.offsetof({each.name!r})"
                for each in fields
                if each.bits is None
            }
    for each in declarations:
        for member in each.members if isinstance(each, ir.Enum) else ():
            questions[member.name] = f"package.{member.name}"
    (folder / "questions").write_text(json.dumps(questions))
    paths = {"library": str(folder / "stub.so"), "questions": str(folder / "questions")}
    fit, warnings, facts = json.loads(
        python(PROBE.format(package=preset.source["package"], **paths))
    )

    includes = "".join(f'#include "{entry}"\n' for entry in release.pin.entries)
    body = "".join(f'printf("%llu\\n", (long long)({each}));\n' for each in facts)
    printed = c_prints(
        folder,
        f"{includes}int main(void) {{\n{body}}}",
        *(f"-I{each}" for each in (release.include_dir, preset.stand_ins) if each),
        *(f"-D{each}" for each in preset.defines),
        *(f"--include={each}" for each in preset.includes),
    )
    assert facts == dict(zip(facts, map(int, printed), strict=True))
    assert len(facts) > len(questions) / 2
    return fit[1], fit[2], warnings


@pytest.mark.parametrize(
    ("preset", "name"),
    [
        pytest.param(preset, each.name, marks=MATRIX if place else ())  # the oldest always runs
        for preset in ("tflite", "litert")
        for place, each in enumerate(Catalog(preset).all())
    ],
)
def test_each_release_is_recognised(preset, name, tmp_path):
    catalog = Catalog(preset)
    order = [each.name for each in catalog.all()]
    if order.index(name) > order.index(catalog.current_name):
        pytest.skip(f"{name} is not checked in")
    version = catalog.get(name).pin.library_versions[0] if preset == "tflite" else None
    releases, relation, warnings = on_stub(catalog, name, version, tmp_path)
    assert (name in releases, relation, warnings) == (True, "exact", 0)


@pytest.mark.parametrize(
    ("version", "name", "relation"),
    [
        ("2.8.0", "tf-2.9", "older"),
        pytest.param("2.12.0", "tf-2.9", "between", marks=MATRIX),
        pytest.param("2.12.0", "tf-2.14.1", "between", marks=MATRIX),
        pytest.param("2.16.1", "tf-2.14.1", "between", marks=MATRIX),
        pytest.param("2.18.0", "litert-2.0.3", "between", marks=MATRIX),
        ("2.20.0", "litert-2.0.3", "between"),
        pytest.param("2.20.0", "litert-2.1.6", "between", marks=MATRIX),
        ("99.0.0", "litert-2.0.3", "newer"),
        pytest.param("99.0.0", Catalog().current_name, "newer", marks=MATRIX),
        pytest.param(None, "tf-2.9", None, marks=MATRIX),
        pytest.param(None, "tf-2.14.1", None, marks=MATRIX),
        (None, "litert-2.0.3", None),
        pytest.param(None, "litert-2.2.0", None, marks=MATRIX),
    ],
)
def test_another_version_gets_nothing_wrong(version, name, relation, tmp_path):
    _, found, warnings = on_stub(Catalog(), name, version, tmp_path)
    assert relation in (found, None)
    assert warnings == (found in ("older", "newer"))
