"""The findings about the module `objects`."""

import importlib
import inspect
import json

import pytest

from diff_pairs import LIBRARY, LIBRARY_PRESET, OBJECT_PAIRS, declared
from tflite_bindgen.diff.compare import diff_of
from tflite_bindgen.releases.catalog import Catalog
from toolkit import ROOT, bindgen, generate


@pytest.fixture
def preset(tmp_path):
    (tmp_path / "preset.toml").write_text(LIBRARY_PRESET)
    return tmp_path / "preset.toml"


@pytest.fixture
def unsafe(changes, preset, any_targets):
    """The kind, symbol and hits of each finding that is not safe for Python."""

    def between(new, old=LIBRARY):
        found = changes(declared(old), declared(new), "--config", preset)
        return [(e["kind"], e["symbol"], e["objects"]) for e in found if e["python"] != "safe"]

    return between


@pytest.mark.parametrize("rule", OBJECT_PAIRS)
def test_a_rule_fires_on_one_pair_and_not_on_the_other(rule, unsafe, changes):
    old, fires, quiet = OBJECT_PAIRS[rule]
    assert old not in (fires, quiet)
    assert rule in [kind for kind, *_ in unsafe(fires)]
    assert rule not in [kind for kind, *_ in unsafe(quiet)]
    without_preset = changes(declared(old), declared(fires))
    assert not any(e["objects"] or e["kind"] in OBJECT_PAIRS for e in without_preset)


@pytest.mark.parametrize(
    ("was", "now", "expected"),
    [
        ("int angle", "int angle, int by", ("parameters-changed", "lib_page_turn", ["Page.turn"])),
        ("int lib_add(", "// (", ("function-removed", "lib_add", ["add"])),
        ("int depth", "float depth", ("callback-signature-changed", "lib_visitor", ["Doc.visit"])),
        ("int height", "int tall", ("field-renamed", "lib_box", ["Page.box"])),
        ("int angle", "long long angle", ("width-changed", "lib_page_turn", ["Page.turn"])),
        (
            "int lib_doc_get_num_pages(",
            "// (",
            ("function-removed", "lib_doc_get_num_pages", ["Doc.num_pages", "Doc.pages"]),
        ),
        ("const char *lib", "char *lib", ("const-mapping-changed", "lib_page_get_name", [])),
    ],
)
def test_a_raw_finding_names_what_it_hits_and_stays_alone(was, now, expected, unsafe, preset):
    preset.write_text(LIBRARY_PRESET + 'lib_page_get_name.text = ["return"]')
    assert unsafe(LIBRARY.replace(was, now)) == [expected]


def test_a_renamed_class_is_one_finding(unsafe):
    ((kind, symbol, hits),) = unsafe(OBJECT_PAIRS["object-renamed"][1])
    assert (kind, symbol, hits[:2]) == ("object-renamed", "lib_doc", ["Doc", "Doc.cover"])


def test_a_lost_sequence(unsafe):
    old = LIBRARY + "int lib_doc_get_page_width(lib_doc *doc, int page_index);"
    found = unsafe(old.replace("page_index", "which"), old)
    assert ("object-removed", "lib_doc_get_page_width", ["Doc.page_widths"]) in found


def test_a_declaration_takes_the_name_of_the_module(unsafe):
    assert unsafe(LIBRARY + "int objects(void);") == [("object-renamed", "objects", [])]


def test_a_new_function_takes_a_name_only_without_releases(unsafe, preset, sides, tmp_path):
    new = LIBRARY + "int lib_doc_get_size(lib_doc *doc);"
    assert unsafe(new) == [("object-renamed", "lib_doc_size", ["Doc.size"])]
    package = generate(tmp_path, sides("", declared(new))[1], "--config", preset)
    assert "get_size" in importlib.import_module(f"{package.__name__}.objects").Doc.size.__doc__
    preset.write_text(LIBRARY_PRESET + '[source]\npackage = "lib"\nheaders = ["new.h"]')
    assert unsafe(new) == []


def test_a_change_on_one_target_names_it(changes, preset):
    old = declared(LIBRARY) + "#ifdef _WIN32\nint lib_doc_handle(lib_doc *);\n#endif"
    found = changes(old, old.replace("handle(", "handle(const "), "--config", preset)
    assert (found[0]["kind"], found[0]["targets"]) == (
        "object-kind-changed",
        ["windows-x86_64", "windows-arm64"],
    )


def test_each_format_names_the_hits(sides, preset):
    pair = sides(*map(declared, OBJECT_PAIRS["object-kind-changed"][:2]))
    text, markdown = (
        bindgen("diff", *pair, "--config", preset, f"--format={each}").out
        for each in ("text", "markdown")
    )
    page = (ROOT / "docs" / "diff-rules.md").read_text()
    shown = page.split("```console\n")[1].partition("```")[0]
    assert shown in text
    assert "in objects, hits `Doc.size`" in markdown


@pytest.mark.parametrize("name", ["tflite", "litert"])
def test_the_names_are_those_of_the_checked_in_package(name):
    """The diff reads fewer targets and releases than `generate` does."""
    catalog = Catalog(name)
    recording = catalog.get().recording()
    layer = diff_of(recording, recording, catalog.preset).objects.old
    module = importlib.import_module(f"{catalog.preset.source['package']}.objects")
    written = {e for e in module.__all__ if inspect.isfunction(getattr(module, e))}
    for cls in (each.name for each in layer.classes.values()):
        written |= {f"{cls}.{each}" for each in vars(getattr(module, cls)) if each[0] != "_"}
    assert dict(layer.members()).keys() == written


def test_the_real_releases(tmp_path):
    (tmp_path / "user.py").write_text(
        "from litert_c.objects import Environment, Model\n"
        "Model.create_from_file(Environment.create([]), 'already.tflite')\n"
        "with Model.create_from_file('face.tflite') as model:\n"
        "    for op in model.subgraphs[0].ops:\n"
        "        print(op.code.name, [each.ranked_tensor_type.layout.rank for each in op.inputs])\n"
    )
    releases = ("--preset=litert", "litert-2.1.5", "litert-2.2.0")
    found = json.loads(bindgen("diff", *releases, "--format=json", "--uses", tmp_path).out)
    assert [(e["line"], e["name"], e["kind"], e["certain"]) for e in found["uses"]] == [
        (3, "objects.Model.create_from_file", "parameters-changed", True),
    ]
    assert not any(each["kind"] in OBJECT_PAIRS for each in found["changes"])
