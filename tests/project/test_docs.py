"""Runs the manual. A block that opens with a file's name in a comment is saved as that file."""

import re
import shlex

import pytest

from toolkit import ROOT, bindgen, gcc, model, python

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
RUNNABLE = re.compile(r"^```python|^tflite-bindgen ", re.MULTILINE)


def text_of(page):
    return page.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "page", [each for each in PAGES if RUNNABLE.search(text_of(each))], ids=lambda each: each.name
)
def test_the_examples_run(page, tmp_path, monkeypatch):
    (tmp_path / "build").mkdir()
    (tmp_path / "build" / "models").symlink_to(model("face_detection_short_range").parent)
    monkeypatch.chdir(tmp_path)
    program = ""
    for language, code in BLOCK.findall(text_of(page)):
        if named := re.match(r"(?://|#) ([\w.]+\.\w+)\n", code):
            (tmp_path / named[1]).write_text(code)
        elif language == "python":
            program += code
        elif language == "sh":
            for line in code.splitlines():
                command, *arguments = shlex.split(line, comments=True)
                if command == "gcc":
                    gcc(*arguments)
                elif command.endswith("tflite-bindgen"):
                    done = bindgen(*arguments)
                    assert done.status == (arguments[0] == "diff"), done.err
    assert python(program + "print('done')", tmp_path).endswith("done\n")


def test_the_diff_prints_what_its_page_shows():
    shown = dict(BLOCK.findall(text_of(ROOT / "docs" / "diff.md")))["text"]
    assert bindgen("diff", "litert-2.1.0", "litert-2.2.0").out.startswith(shown)


@pytest.mark.parametrize("page", PAGES, ids=lambda each: each.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", text_of(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            titles = re.findall(r"^#+ (.*)", text_of(target), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", e).lower().replace(" ", "-") for e in titles]


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda each: each.name)
def test_no_cell_of_a_table_is_a_paragraph(page):
    rows = re.findall(r"^\|.*", re.sub(r"\]\([^)]*\)", "]", text_of(page)), re.MULTILINE)
    assert [cell for row in rows for cell in row.split(" | ") if len(cell) > 160] == []


def test_the_readme_lists_every_page():
    listed = re.findall(r"\]\((docs/[^)]*)\)", text_of(PAGES[0]).partition("## Manual")[2])
    assert sorted(ROOT / each for each in listed) == PAGES[1:]


def test_every_key_of_a_preset_is_explained():
    from tflite_bindgen.presets.preset import _SCHEMA

    def keys(schema):
        for key, inner in schema.items() if isinstance(schema, dict) else ():
            yield from [key] * key.isidentifier()
            yield from keys(inner)

    words = set(
        re.findall(
            r"\w+",
            " ".join(
                re.findall(
                    r"`.*?`",
                    text_of(ROOT / "docs/presets.md") + text_of(ROOT / "docs/contracts.md"),
                )
            ),
        )
    )
    assert set(keys(_SCHEMA)) <= words
