"""Drafts of contracts: safe to paste unread, and near the truth once uncommented."""

import re
from pathlib import Path

import pytest

from tflite_bindgen import frontends
from tflite_bindgen.model import ir
from tflite_bindgen.presets.preset import Preset
from tflite_bindgen.releases import sources
from tflite_bindgen.releases.catalog import Catalog
from tflite_bindgen.releases.definitions import definitions
from tflite_bindgen.releases.drafts import drafts, first_contracts
from tflite_bindgen.support.errors import UnreachableError
from tflite_bindgen.surface.surface import Surface
from toolkit import DATA

BEFORE = """
typedef struct pen pen;
void pen_free(pen *p); int pen_width(pen *p); int pen_draw(pen *p); int pens(void);
"""
ADDED = """
typedef struct { float *weights; int count; } nib;
typedef struct ink ink;
pen *pen_new(const char *name);
int pen_open(pen **made);
const nib *pen_nib(pen *p);
int pen_points(pen *p, float *points, int count, void *data);
void pen_on(pen *p, void (*done)(int *code));
int ink_level(ink *i);
int pen_version(void);
"""
PRESET = """
format = 2
source = { package = "pens", headers = ["pen.h"] }
types.pen.nullable = false
"""


def parse(*headers):
    request = Preset().request(headers, [headers[0].parent])
    return ir.primary(frontends.parse(request, ["linux-x86_64"]))


def under(api, preset, folder):
    (folder / "pasted.toml").write_text(preset)
    return Surface(api, Preset.load(folder / "pasted.toml"))


def uncommented(draft):
    return re.sub(r"(?m)^# (\w+ = )", r"\1", draft)


def of(name, text):
    return next(each for each in text.split("\n\n") if f'."{name}"]' in each).splitlines()


def test_a_pasted_draft_leaves_open_what_it_cannot_know(checkout, tmp_path):
    preset = checkout.root / "headers" / "pens" / "preset.toml"
    preset.parent.mkdir()
    preset.write_text(PRESET)
    changed = BEFORE.replace("pen_draw(pen *p)", "pen_draw(pen *p, int times)")
    for name, header in [("1.0", BEFORE), ("2.0", changed + ADDED)]:
        (tmp_path / "pen.h").write_text(header)
        done = checkout("upgrade", "--preset", "pens", name, "--from", tmp_path)
    draft = "".join(re.findall(r"(?m)^(?:#|\[functions|\[records|not_null|$).*\n", done.err))
    for line in (
        "# changed: int pen_draw(pen* p, int times)",
        "# new: pen* pen_new(const char* name)",
        '# frees_with = { "made" = "pen_free" }',
        '# view_of = { "return" = "p" }',
        '# sized = { "points" = "count" }',
        '# lengths = { "weights" = "count" }',
    ):
        assert line in draft.splitlines()
    assert not [name for name in ("pen_width", "pen_version", '"p"]') if name in draft]

    def left_open(text):
        preset.write_text(PRESET + text)
        assert checkout("generate", "--preset", "pens").status == 0
        report = (checkout.root / "generated/pens/REPORT.md").read_text()
        return set(re.findall(r"(?m)^\| `(\w+)` ", report.partition("## Pointers without")[2]))

    assert left_open(draft) >= {"pen_new", "pen_open", "pen_nib", "pen_points", "pen_on", "nib"}
    assert "ink_level" not in left_open(draft)
    assert not left_open(uncommented(draft))


def test_a_draft_stays_valid_beside_an_entry_of_the_same_name(tmp_path):
    (tmp_path / "pen.h").write_text(BEFORE + ADDED)
    api, preset = parse(tmp_path / "pen.h"), PRESET + "[functions]\npen_open.success = 0\n"
    for _ in range(2):
        preset += first_contracts(under(api, preset, tmp_path))
    assert "For the preset's entry pen_open" in preset
    assert under(api, preset, tmp_path).contracts.at["pen_open"].gaps


def test_an_integer_beside_a_record_counts_it_only_if_its_name_says_so(tmp_path):
    functions = "int nib_press(nib *tip, int flush); int nib_sort(nib *tips, int count);"
    (tmp_path / "pen.h").write_text(BEFORE + ADDED + functions)
    draft = first_contracts(under(parse(tmp_path / "pen.h"), PRESET, tmp_path))
    assert "sized" not in "".join(of("nib_press", draft))
    assert '# sized = { "tips" = "count" }' in of("nib_sort", draft)


def test_a_new_setter_is_asked_whether_it_moves_what_its_getter_gave(tmp_path):
    (tmp_path / "pen.h").write_text(BEFORE)
    preset = PRESET + 'types."const char*" = { nullable = false, view_of = ["pen"] }'
    old = under(parse(tmp_path / "pen.h"), preset, tmp_path)
    added = "const char *pen_get_name_at(pen *p); void pen_set_name(pen *p, const char *name);"
    (tmp_path / "pen.h").write_text(BEFORE + added)
    getter, setter = drafts(old, under(parse(tmp_path / "pen.h"), preset, tmp_path))
    assert "already covers" in getter
    assert '# moves = { "p" = ["pen_get_name_at"] }' in setter.splitlines()


def system_header(*patterns):
    found = [each for one in patterns for each in sorted(Path("/usr/include").glob(one))]
    return parse(*found) if found else pytest.skip(f"{patterns[0]} is not installed")


@pytest.mark.parametrize("library", ["tflite", "litert", "sqlite3", "store"])
def test_no_draft_completes_a_contract_that_a_real_preset_knows_better(library, tmp_path):
    if library in ("tflite", "litert"):
        api, preset = (
            ir.primary(Catalog(library).get("litert-2.2.0").recording()),
            Catalog(library).preset,
        )
    else:
        api = parse(DATA / "store.h") if library == "store" else system_header("sqlite3.h")
        preset = Preset.load(DATA / f"{library}.toml")
    text = "format = 2\n" + first_contracts(Surface(api, Preset(format=2)))
    pasted, truth = under(api, text, tmp_path), Surface(api, preset).contracts.at
    assert not pasted.preset.types and not any(pasted.preset.records.values())
    assert {key for entry in pasted.preset.functions.values() for key in entry} == {"not_null"}
    # These only close views, which no draft makes, or refuse an object in the wrong state.
    harmless = {
        "nullable",
        "success",
        "moves",
        "may_move",
        "changes",
        "only_if",
        "needs",
        "valid_if",
    }
    complete = [n for n in pasted.functions if (e := pasted.contracts.at[n]).terms and not e.gaps]
    unsaid = {
        (name, key)
        for name in complete
        for pointer, terms in truth[name].terms.items()
        for key in terms.keys() - harmless
        if terms[key] != pasted.contracts.at[name][pointer].get(key)
    }
    assert not unsaid
    assert complete
    under(api, uncommented(text), tmp_path)  # the candidates are valid TOML too


def test_drafts_for_libgit2_agree_with_its_manual(tmp_path):
    api = system_header("git2.h", "git2/[!s]*.h", "git2/s[!t]*.h")
    text = "format = 2\n" + first_contracts(Surface(api, Preset(format=2)))
    pasted = under(api, text, tmp_path)
    at = pasted.contracts.at
    # It writes 40 characters.
    assert "extent" in dict(at["git_oid_fmt"].gaps)["out"]
    assert not [line for line in of("git_oid_fmt", text) if "one =" in line]
    # These take arrays of records, and text with a length.
    for name, pointer in [("git_odb_expand_ids", "ids"), ("git_oid_fromstrn", "str")]:
        assert pointer in dict(at[name].gaps) and not at[name][pointer].extent
    # The caller frees what these give.
    for name, pointer, deleter in [
        ("git_commit_lookup", "commit", "git_commit_free"),
        ("git_repository_head", "out", "git_reference_free"),
        ("git_tree_entry_bypath", "out", "git_tree_entry_free"),
    ]:
        assert f'# frees_with = {{ "{pointer}" = "{deleter}" }}' in of(name, text)
    assert not [n for n, each in at.items() if any(e.has_owner for e in each.terms.values())]
    # These free, keep or fill an argument.
    changing = [name for name in pasted.functions if re.search("_(free|dispose)$", name)]
    changing += ["git_repository_set_head", "git_odb_add_backend", "git_reference_list"]
    assert all(at[name].gaps for name in changing)
    assert not at["git_commit_time"].gaps


CODE = """// int pen_width(pen *p) { in a comment }
int pen_width(pen *p);
int other(pen *p) { puts("pen_width(p) {"); if (pen_width(p)) { return Pen::pen_draw(p); } }
int Pen::pen_draw(pen *p) { return 0; }
int
pen_width(pen *p /* ; */,
          void (*then)(int))
{ return 1; }
"""


def test_a_draft_names_the_definition_and_reads_the_likely_files_first(upstream, tmp_path):
    files = {"pen.h": BEFORE, "pen.cc": CODE, "pen_test.cc": "int pen_free(pen *p) {}"}
    files |= {"beside.c": "\nint pen_draw(pen *p) {}", "far/away.c": "void pen_free(pen *p) {}"}
    folder, read = upstream("lib", **files), []

    class Watched(sources.Git):
        def read(self, paths):
            read.extend(paths)
            return super().read(paths)

    (tmp_path / "scratch").mkdir()
    git = Watched(folder.as_uri(), "v1", tmp_path / "scratch")
    assert definitions(git, {"pen_width": "lib/pen.h"}) == {"pen_width": "lib/pen.cc:6"}
    assert read == ["lib/pen.cc"]
    wanted = dict.fromkeys(["pen_draw", "pen_free", "pens"], "lib/pen.h")
    for source in (git, sources.Folder(folder)):
        found = definitions(source, wanted)
        assert found == {"pen_draw": "lib/beside.c:2", "pen_free": "lib/far/away.c:1"}
    surface = Surface(parse(folder / "lib/pen.h"), Preset(format=2))
    assert "# defined at lib/pen.cc:6" in of("pen_width", first_contracts(surface, git))


def test_an_include_folder_has_its_code_beside_it_and_a_failure_is_no_error(tmp_path):
    for name, text in {"include/pen.h": BEFORE, "src/core/pen.c": CODE}.items():
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text(text)
    wanted = {"pen_width": "pen.h"}
    found = definitions(sources.Folder(tmp_path / "include"), wanted)
    assert found == {"pen_width": "src/core/pen.c:6"}

    class Gone(sources.Folder):
        def read(self, paths):
            raise UnreachableError("no answer")

    assert definitions(Gone(tmp_path), wanted) == {}
