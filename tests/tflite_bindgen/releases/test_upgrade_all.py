"""One upgrade for every preset that a source has, and its list of what is left to do."""

import os
import re

import pytest

from tflite_bindgen.releases import sources
from toolkit import snapshot

PRESET = """
format = 2
[source]
package = "demo_c"
prefix = "demo_"
roots = { demo = "demo" }
headers = ["demo.h", "extra/*.h"]
optional = ["extra/*.h"]
exclude = ["*_private.h"]
"""


@pytest.fixture
def upgrade(checkout, upstream):
    """With a second preset. It commits these files of `demo/` upstream, and upgrades to that."""
    preset = checkout.root / "headers/demo/preset.toml"
    preset.parent.mkdir()
    preset.write_text(PRESET)
    url = upstream().as_uri()

    def upgrade(name, *options, **files):
        if files:
            upstream("demo", **files)
        return checkout("upgrade", name, "--git", url, "--ref", "v1", *options)

    return upgrade


def current(checkout):
    files = sorted(checkout.root.glob("headers/*/current.txt"))
    return {each.parent.name: each.read_text().strip() for each in files}


def to_do(done):
    assert done.status == 0, done.err
    return done.out.rpartition("\n## Left to do\n\n")[2]


def test_each_preset_that_the_source_has_is_recorded_from_one_fetch(checkout, upgrade, monkeypatch):
    assert "no headers of `demo`" in upgrade("1.0").out
    assert current(checkout) == {"tflite": "1.0"}
    upgrade("2.0", "--preset", "demo", **{"demo.h": "int demo_one(void);"})
    assert current(checkout) == {"demo": "2.0", "tflite": "1.0"}

    commands, run = [], sources.run
    monkeypatch.setattr(sources, "run", lambda each, **k: commands.append(each) or run(each, **k))
    done = upgrade("3.0", **{"demo.h": "int demo_two(void);"})
    assert current(checkout) == {"demo": "3.0", "tflite": "3.0"}
    assert sum("--depth=1" in each and "v1" in each for each in commands) == 1
    assert re.findall(r"(?m)^## .*", done.out) == [
        "## API changes in `tensorflowlite` from `1.0` to `3.0`",
        "## API changes in `demo_c` from `2.0` to `3.0`",
        "## Left to do",
    ]
    assert to_do(done).splitlines() == [
        "- [ ] `demo_c`: Tell its users what breaks: `demo_one`.",
        "- [ ] `demo_c`: Run the tests.",
    ]
    assert to_do(upgrade("3.1")) == "Nothing is left to do.\n"
    for preset in current(checkout):
        assert checkout("generate", "--check", "--preset", preset).status == 0


def test_library_versions_go_to_the_preset_whose_library_reports_one(checkout, upgrade):
    (checkout.root / "headers/demo/preset.toml").write_text(
        PRESET + "[library]\nversion_function='v'"
    )
    upgrade("1.0", "--library-versions", "7.0", "7.1", **{"demo.h": "int demo_one(void);"})
    pins = sorted(checkout.root.glob("headers/*/1.0/source.toml"))
    assert ['["7.0", "7.1"]' in each.read_text() for each in pins] == [True, False]


def test_a_stray_header_of_another_preset_is_no_release_of_it(checkout, upgrade):
    assert upgrade("1.0", **{"extra/one.h": "int demo_one(void);"}).status == 0
    assert current(checkout) == {"tflite": "1.0"}


def test_if_one_preset_fails_or_is_interrupted_none_is_recorded(checkout, upgrade, monkeypatch):
    before = snapshot(checkout.root)
    done = upgrade("1.0", **{"demo.h": "#include <CL/absent.h>\n"})
    assert (done.status, done.out, snapshot(checkout.root)) == (2, "", before)
    assert all(each in done.err for each in ("CL/absent.h", "stand_ins", "preset demo"))
    assert "-I" not in done.err

    replace, stops = os.replace, [KeyboardInterrupt]

    def replace_then_stop(source, destination):
        replace(source, destination)
        if destination == checkout.root / "headers/demo/current.txt" and stops:
            raise stops.pop()

    monkeypatch.setattr(os, "replace", replace_then_stop)
    done = upgrade("1.0", **{"demo.h": "int demo_one(void);"})
    assert (done.status, done.out, stops, snapshot(checkout.root)) == (2, "", [], before)


def test_a_file_in_the_way_is_named_without_an_option_that_upgrade_lacks(checkout, upgrade):
    (checkout.root / "generated/tensorflowlite").mkdir()
    (checkout.root / "generated/tensorflowlite/__init__.py").write_text("mine = 1")
    assert upgrade("1.0").err.endswith("will not overwrite it; move it away\n")


def test_the_list_has_what_this_release_brings_and_no_more(checkout, upgrade):
    preset = checkout.root / "headers/demo/preset.toml"
    preset.write_text(PRESET + '[functions.demo_name]\nstatic = ["return"]\n')
    kept = "int demo_countAll(void); int demo_count_all(void);\n"
    old = {"demo.h": kept + "const char *demo_name(void);", "extra/more.h": "", "old.h": "int a;"}
    assert upgrade("1.0", "--preset=demo", **old).status == 0
    new = {
        "demo.h": kept + "void demo_fill(int *to); int demo_sumAll(void); int demo_sum_all(void);",
        "extra/more.h": "class More {};",
        "added.h": "int demo_added(void);",
        "added_private.h": "int demo_secret(void);",
        "classes.h": "namespace demo {}",
    }
    listed = to_do(upgrade("2.0", "--preset=demo", **new))
    for line in (
        r"Bind these headers.*: `demo/added.h`, `demo/extra/more.h`\.",
        r"Write the contracts of `demo_fill`,",
        r"entries that do not apply.*demo_name",
        r"`objects.names`.*: `demo_sum\w+ \(sum_all\)`\.",
    ):
        assert re.search(line, listed), listed
    assert "count" not in listed
