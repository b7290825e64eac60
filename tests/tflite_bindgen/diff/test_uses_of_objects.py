"""`--uses` lists just the programs that run on the old package, and fail on the new one."""

import json
import re

import pytest

from diff_pairs import LIBRARY, LIBRARY_PRESET, OBJECT_PAIRS, declared
from toolkit import bindgen, gcc, generate

pytestmark = pytest.mark.usefixtures("only_the_host")

START = "from PKG.objects import Doc; doc = Doc.create(2)\n"
PROGRAMS = [
    *"""
import PKG.objects; PKG.objects.add(1, 2)
import PKG.objects as o; o.add(left=1, right=2)
from PKG import objects; objects.Doc.create(1).size()
from PKG.objects import add as plus; plus(1, 2)
from PKG.objects import *; Doc.create(pages=1).size(), add(1, 2)
from PKG.objects import PageMeasureResult
import PKG, PKG.objects as o; o.Doc(PKG.lib_doc_create(1)).size()
""".strip().splitlines(),
    *(
        START + each
        for each in """
doc.size()
Doc.size(doc)
getattr(doc, "size")()
doc.resize(1, 2)
doc.resize(1, columns=2)
doc.resize(rows=1, columns=2)
doc.write(b"a")
doc.link(1)
doc.link(1, None)
doc.link(1, doc)
doc.link(1, parent=doc)
doc.cover.name.upper()
doc.cover.style.name
doc.cover.turn(1)
doc.cover.turn(angle=1)
doc.cover.fit(1)
doc.cover.measure().lines
doc.cover.measure().words
doc.cover.measure()[0]
doc.cover.measure()
lines, words = doc.cover.measure()
lines, *rest = doc.cover.measure()
doc.cover.box.width
doc.cover.box.height
doc.cover.cells[0]
doc.pages[0].name
doc.pages[1:][0].name
doc.get_page(0).name
first, second = doc.pages; second.name
first, *rest = doc.pages; rest[0].name
for page in doc.pages: page.name
for n, page in enumerate(doc.pages): page.name, n.real
for a, b in zip(doc.pages, "ab"): a.name, b.upper()
[page.name for page in reversed(doc.pages)]
{n: page.box.height for n, page in enumerate(doc.pages)}
[box.height for box in (page.box for page in doc.pages)]
next(iter(doc.pages)).name
sorted(doc.pages, key=lambda page: page.name)
(page := doc.cover or None) and page.name
with Doc.create(1) as other: other.cover.name
def f(page: "Page | None"): page.name|f(doc.cover)
def f(pages: list[Page]): pages[0].name|f(doc.pages)
def f() -> Page: return doc.cover|f().name
def f(page, depth): page.name|doc.visit(f)
def f(page, depth): page.style.name|doc.visit(visit=f)
doc.visit(lambda page, depth: page.box.height)
import os; os.name
""".strip().splitlines()
    ),
]
PROGRAMS = [
    re.sub(r"\|(?=\w)", "\n", each).replace("Doc;", "Doc, Page;" if "Page" in each else "Doc;", 1)
    for each in PROGRAMS
]
EDITS = {
    **{rule: new for rule, (_, new, _) in OBJECT_PAIRS.items()},
    **{
        now: LIBRARY.replace(was, now)
        for was, now in [
            ("lib_page_get_name", "lib_page_get_title"),
            ("int height", "int tall"),
            ("int *words", "int *words, int *letters"),
            ("int angle", "int angle, int by"),
            ("int angle", "int angle, lib_doc *parent"),
            ("int left", "int first"),
            ("int lib_add", "int objects"),
            ("int lib_doc_get_num_pages", "int lib_doc_get_length"),
            ("lib_page_measure", "lib_page_weigh"),
        ]
    },
}


@pytest.fixture
def failing(tmp_path):
    """Generates and compiles a library, and runs each program on it."""

    def on(library, name):
        (folder := tmp_path / name).mkdir()
        (folder / "api.h").write_text(declared(library))
        (folder / "api.c").write_text("#include <stdlib.h>\n" + library)
        gcc("-shared", "-fPIC", "-w", folder / "api.c", "-o", folder / "api.so")
        options = ("--config", tmp_path / "preset.toml", "--library", folder / "api.so")
        package, failed = generate(folder, folder / "api.h", *options), set()
        for program in PROGRAMS:
            try:
                exec(program.replace("PKG", package.__name__), {})  # noqa: S102
            except (AttributeError, ImportError, NameError, TypeError, ValueError):
                failed.add(program)
        return failed

    # Format 1 lets `generate` go on where a statement no longer matches, as `upgrade` does.
    preset = LIBRARY_PRESET.replace("format = 2", "format = 1")
    (tmp_path / "preset.toml").write_text(preset + 'lib_page_turn.nullable = ["parent"]')
    return on


def uses(folder, old, new, programs):
    (folder / "code").mkdir()
    for number, program in enumerate(programs):
        (folder / "code" / f"{number}.py").write_text(program)
    options = ("--config", folder / "preset.toml", "--package=PKG", "--uses", folder / "code")
    found = json.loads(bindgen("diff", old, new, "--format=json", *options).out)
    assert {each["kind"] for each in found["uses"]} <= {each["kind"] for each in found["changes"]}
    return {
        (programs[int(re.findall(r"\d+", each["file"])[-1])], each["certain"])
        for each in found["uses"]
    }


def test_every_program_runs_on_the_old_package(failing):
    assert failing(LIBRARY, "old") == set()


@pytest.mark.parametrize("edit", EDITS)
def test_just_the_programs_that_fail_are_listed(edit, failing, tmp_path):
    failed = failing(EDITS[edit], "new")
    (tmp_path / "api.h").write_text(declared(LIBRARY))
    listed = uses(tmp_path, tmp_path / "api.h", tmp_path / "new" / "api.h", PROGRAMS)
    assert listed == {(each, True) for each in failed}


def test_what_is_not_evident_is_possibly_broken(sides, tmp_path):
    (tmp_path / "preset.toml").write_text(LIBRARY_PRESET)
    new = LIBRARY.replace("get_name", "get_title").replace("rows", "height")
    doubted = ["x.name", "x.resize(rows=1, columns=2)", "doc.resize(**x)", "x.y().words"]
    fine = ["x.resize(1, 2)", "x.resize(rows=1)", "doc.resize(*x)", "'a'.name"]
    programs = [*(START + each for each in doubted + fine), "x.name"]
    pair = sides(declared(LIBRARY), declared(new.replace("*words", "*tokens")))
    assert uses(tmp_path, *pair, programs) == {(START + each, False) for each in doubted}


def test_a_table_of_callbacks_and_the_record_behind_an_object(sides, tmp_path):
    old = """
        typedef struct { int size; int data[]; } lib_list; typedef struct { int tag; } lib_node;
        typedef struct { void (*seen)(lib_node *node); void (*done)(int); } lib_hooks;
        lib_node *lib_node_create(void); void lib_node_delete(lib_node *);
        int lib_node_run(lib_node *, lib_hooks hooks);
    """
    (tmp_path / "preset.toml").write_text(
        'objects.prefix = "lib_"\nfunctions.lib_node_create.frees_with = "lib_node_delete"\n'
        "types.lib_node.nullable = false"
    )
    broken = ["Node.create().raw.tag", "make_hooks(seen=lambda n: n.raw.tag)", "make_hooks(done=f)"]
    fine = ["Node.create().run(make_hooks(seen=print))"]
    start = "from PKG.objects import *\n"
    pair = sides(old, old.replace("tag", "mark").replace("done", "ended"))
    listed = uses(tmp_path, *pair, [start + each for each in broken + fine])
    assert listed == {(start + each, True) for each in broken}
