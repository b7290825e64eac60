"""The formats, the thresholds and the accept file, as a build's gate uses them."""

import json
import re
from urllib.parse import unquote

import pytest

from tflite_bindgen.diff import accepted
from tflite_bindgen.diff.change import Change
from tflite_bindgen.diff.report import Report, as_markdown
from toolkit import bindgen

pytestmark = pytest.mark.usefixtures("any_targets")
OLD = "void gone(void);\nvoid grown(char *name);\nvoid sign(int count);\n"
NEW = "void added(void);\nvoid sign(unsigned count);\nvoid grown(void *context, char *name);"


@pytest.fixture
def diff(sides, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sides(OLD, NEW)
    return lambda *flags: bindgen("diff", "old.h", "new.h", "--package=lib", *flags)


def test_each_change_has_its_package_header_and_line(diff):
    found = json.loads(diff("--format=json").out)["changes"]
    assert {e["symbol"]: (e["package"], e["header"], e["line"]) for e in found} == {
        "gone": ("lib", "old.h", 1),
        "added": ("lib", "new.h", 1),
        "sign": ("lib", "new.h", 2),
        "grown": ("lib", "new.h", 3),
    }


@pytest.mark.parametrize(
    ("new", "bump"),
    [
        ("void f(int a);", "none"),
        ("void f(int b);", "patch"),
        ("void f(int a); void g(void);", "minor"),
        ("void f(unsigned a);", "minor, or major if a review finds a break"),
        ("", "major"),
    ],
)
def test_the_version_bump(sides, new, bump):
    pair = sides("void f(int a);", new)
    assert bindgen("diff", *pair).out.endswith(f"\nVersion bump: {bump}.\n")
    (package,) = json.loads(bindgen("diff", *pair, "--format=json").out)["packages"]
    assert package["bump"] == bump.partition(",")[0]


def test_failing_only_on_what_is_used(diff, tmp_path):
    gate = ("--fail-on=used", "--uses=app.py")
    assert "needs --uses" in diff(gate[0]).err
    for program, status in {"import os": 2, "import lib": 0, "import lib\nlib.gone()": 1}.items():
        (tmp_path / "app.py").write_text(program)
        assert diff(*gate).status == status
    diff(*gate, "--write-accept=a.toml")
    assert diff(*gate, "--accept=a.toml").status == 0


def test_annotations(sides, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sides('#define S "a"\nvoid gone(void);', '\n#define S "100%0A"')
    name = "a,b::c%\n::error::.py"
    (tmp_path / name).write_text("import lib\nlib.gone()")
    done = bindgen("diff", "old.h", "new.h", "--package=lib", "--uses", name, "--format=github")
    found = []
    for line in done.out.splitlines():
        level, properties, message = re.fullmatch(r"::(\w+) (.*?)::(.*)", line).groups()
        given = dict(map(unquote, each.split("=", 1)) for each in properties.split(","))
        found.append((level, given.get("file"), given.get("line"), unquote(message)))
    assert [each[:3] for each in found] == [
        ("error", name, "2"),
        ("notice", None, None),
        ("error", "new.h", "2"),
        ("error", "old.h", "2"),
    ]
    assert '\n"a" -> "100%0A"' in found[2][3]


def test_markdown(diff):
    shown, folded = diff("--format=markdown").out.split("<details>")
    assert shown.startswith("## API changes in `lib` from `old.h` to `new.h`\n")
    assert re.findall(r"\*\*(.+?)\*\*", shown) == [r"void\* context", "`count`"]
    assert re.search(
        r"</summary>\n\n#### `new.h`\n\n.*`added`.*\n\n</details>\n$", folded, re.DOTALL
    )


def test_a_marked_signature_stays_text():
    change = Change("parameters-changed", "f", "int f(<b>* a) -> int f(<b>* a, char** __b__)")
    text = as_markdown(Report("a|b", "c", [], [change]))
    assert "`a|b`" in text
    assert r"<code>int f(&lt;b&gt;\* a, **char\*\* \_\_b\_\_**)</code>" in text


@pytest.mark.parametrize("threshold", ["break", "review", "safe"])
def test_a_written_accept_file_passes(diff, threshold):
    assert diff(f"--fail-on={threshold}", "--write-accept=a.toml").status == 1
    assert diff(f"--fail-on={threshold}", "--accept=a.toml")[::2] == (0, "")


def test_writing_keeps_what_a_user_wrote(diff, tmp_path):
    entry = '[[accept]]\nkind = "function-removed"\nsymbol = "{}"\nreason = "{}"'.format
    own = f"# Ours.\n{entry('gone', 'unused')}\n{entry('earlier', 'still true')}"
    (file := tmp_path / "a.toml").write_text(own)
    for added in (2, 0):
        assert f"added {added} of 3" in diff("--write-accept", file).err
    assert file.read_text().startswith(own)
    diff("--accept", file, "--write-accept=b.toml")
    assert 'reason = "unused"' in (tmp_path / "b.toml").read_text()
    for other in ("accept = []", "int f(void);"):
        file.write_text(other)
        assert (diff("--write-accept", file)[:2], file.read_text()) == ((2, ""), other)


def test_any_text_makes_valid_toml(tmp_path):
    change = Change("value-changed", "größe$𝑥", 'a "\\\x7f\n\udc80 b', ("é",))
    report = Report("'''", '"""', [], [change], package="p")
    accepted.add(tmp_path / "a.toml", [(report, change)])
    assert accepted.accept([report], accepted.read(tmp_path / "a.toml")) == []


def test_an_entry_for_one_package(diff, tmp_path):
    diff("--write-accept=a.toml")
    done = diff("--accept=a.toml", "--package=other")
    assert (done.status, "function-removed gone in lib" in done.err) == (1, True)


def test_a_crash_is_no_verdict_even_with_a_traceback(diff, monkeypatch):
    monkeypatch.setenv("TFLITE_BINDGEN_DEBUG", "1")
    monkeypatch.setattr(Report, "groups", None)
    done = diff()
    assert (done.status, "Traceback" in done.err) == (2, True)
