"""One package on the libraries of every release of a made-up API, as gcc builds them."""

import os
import shutil
import sys
import textwrap

import pytest

from toolkit import ROOT, gcc, run

# N stands for the number of a release, times ten.
HEADER = """
typedef enum { RED, GREEN,
#if N >= 20
  BLUE,
#endif
  COLOURS } colour;
typedef struct { int threads;
#if N >= 20
  int early;
#endif
  int flags; } options;
typedef struct { int id; char name[40];
#if N >= 20
  double weight;
#endif
#if N >= 31
  long long late;
#endif
} item;
typedef struct { int before; options inner; } job;
#if N >= 20
typedef int (*hook)(int extra, int value);
int scale(int factor, int value);
int twice(int value);
#define double_it twice
#else
typedef int (*hook)(int value);
int scale(int value);
int double_it(int value);
int gone(void);
#endif
#if N >= 25
int middle(void);
#endif
#if N >= 31
int latest(void);
#endif
const char *version(void);
options defaults(void);
item first_item(void);
int flags_of(const options *given);
int job_flags(job given);
int id_of(const item *given);
int number_of(colour given);
int run_hook(hook given);
"""
SOURCE = """
const char *version(void) { return VERSION; }
options defaults(void) { return (options){.threads = 1, .flags = 3}; }
item first_item(void) { return (item){.id = 7}; }
int flags_of(const options *given) { return given->flags; }
int job_flags(job given) { return given.inner.flags; }
int id_of(const item *given) { return given->id; }
int number_of(colour given) { return given; }
#if N >= 20
int run_hook(hook given) { return given(0, 5); }
int scale(int factor, int value) { return factor * value; }
int twice(int value) { return 2 * value; }
#else
int run_hook(hook given) { return given(5); }
int scale(int value) { return 10 * value; }
int double_it(int value) { return 2 * value; }
int gone(void) { return 1; }
#endif
#if N >= 25
int middle(void) { return 25; }
#endif
#if N >= 31
int latest(void) { return 31; }
#endif
"""
PRESET = """
format = 2
source = { package = "gadget", headers = ["gadget.h"] }
library.version_function = "version"

[evidence."vendor-2.7"]
base = "2.0"
versions = ["2.7", "2.7"]
exports = ["middle"]
like."3.0" = ["middle"]
"""
PRELUDE = """
import pytest, sys, gadget as g
from gadget import options, item, job, COLOURS, scale
def refused(use):
    return str(pytest.raises(g.IncompatibleLibraryError, use).value)
"""


@pytest.fixture(scope="module")
def on(tmp_path_factory):
    """Runs code on the library of a number and version, which `load()` loads."""
    root = tmp_path_factory.mktemp("fit")
    for part in ("generator", "templates", "runtime", "headers/sysroot"):
        shutil.copytree(ROOT / part, root / part)
    (root / "headers/gadget").mkdir()
    (root / "headers/default.txt").write_text("gadget")
    paths = os.pathsep.join(str(root / each) for each in ("generator", "generated", "runtime"))
    environment = {"PYTHONPATH": paths, "TFLITE_BINDGEN_CACHE": ""}

    def bindgen(*arguments):
        done = run(sys.executable, "-m", "tflite_bindgen", *arguments, env=environment)
        assert done.status == 0, done.err

    (root / "headers/gadget/preset.toml").write_text(PRESET.partition("[evidence")[0])
    for number, version in [(10, "1.0"), (20, "2.0"), (30, "3.0"), (31, "3.0")]:
        (root / "gadget.h").write_text(HEADER.replace("N >=", f"{number} >="))
        bindgen("upgrade", str(number / 10), "--from", root, "--library-versions", version, version)
    (root / "headers/gadget/preset.toml").write_text(PRESET)
    bindgen("generate")
    (root / "lib.c").write_text(HEADER + SOURCE)

    def on(number, version, code, warning=""):
        library = root / f"lib{number}-{version}.so"
        gcc(
            "-shared",
            "-fPIC",
            f"-DN={number}",
            f'-DVERSION="{version}"',
            root / "lib.c",
            "-o",
            library,
        )
        code = PRELUDE + textwrap.dedent(code)
        done = run(sys.executable, "-c", code, env=environment | {"GADGET_LIBRARY": library})
        assert done.status == 0, done.err
        assert (done.err.count("LibraryVersionWarning"), warning in done.err) == (
            bool(warning),
            True,
        )
        return done.out.strip()

    return on


@pytest.mark.parametrize(
    ("number", "version"), [(10, "1.0.3"), (20, "2.0"), (30, "3.0"), (31, "3.0")]
)
def test_each_release_gets_its_own_layouts_values_and_signatures(on, number, version):
    code = """
        print(g.load().fit.releases, g.defaults().flags, g.flags_of(options(flags=9)),
              g.job_flags(job(inner=options(flags=8))), g.first_item().id,
              type(g.defaults()) is options,
              g.run_hook(lambda *values: values[-1]), g.twice(2), g.double_it(3),
              g.number_of(COLOURS), int(g.COLOURS), item.sizeof(), g.flags_of(options.array(2)[1]))
    """
    colours, size = {10: (2, 44), 20: (3, 56), 30: (3, 56), 31: (3, 64)}[number]
    assert (
        on(number, version, code)
        == f"('{number / 10}',) 3 9 8 7 True 5 4 6 {colours} {colours} {size} 0"
    )


def test_what_an_old_library_lacks_raises_with_its_version_and_a_way_out(on):
    code = """
        print(scale(2), g.gone(), "gone" in dir(g), g.load().supports("options.early"))
        print(refused(lambda: scale(3, 2)), refused(lambda: options().early),
              refused(lambda: options(early=1)), refused(lambda: g.number_of(g.BLUE)), sep="\\n")
    """
    works, *refusals = on(10, "1.0", code).splitlines()
    assert works == "20 1 False False"
    names = ["Call it as scale(value)", "options.early", "options.early", "BLUE"]
    assert all(
        name in each and "(version 1.0)" in each for name, each in zip(names, refusals, strict=True)
    )


def test_a_record_built_before_the_library_was_known_is_refused_unless_it_fits(on):
    code = """
        moved, holder, grown, too_new = options(flags=9), job(), item(id=4), item(weight=1)
        several, callback = item.array(2), g.hook(lambda extra, value: value)
        for use in (lambda: g.flags_of(moved), lambda: g.job_flags(holder),
                    lambda: g.id_of(too_new), lambda: g.id_of(several), lambda: moved.flags):
            assert "call load() first" in refused(use)
        pytest.raises(g.ClosedError, g.run_hook, callback)
        print(g.id_of(grown))
    """
    assert on(10, "1.0", code) == "4"


def test_between_two_releases_only_what_both_have_alike_is_used(on):
    code = """
        print(g.load().fit, g.first_item().id, g.id_of(item(id=4)), g.number_of(g.GREEN))
        assert g.load().supports("options.threads") and not g.load().supports("options.flags")
        for use in (g.defaults, options, g.gone, lambda: scale(2), lambda: g.COLOURS, item.sizeof,
                    lambda: g.number_of(COLOURS), lambda: g.run_hook(print), lambda: item().weight,
                    lambda: item.array(2), lambda: g.double_it(1)):
            assert "(version 1.5)" in refused(use)
    """
    assert on(10, "1.5", code) == "between 1.0 and 2.0 7 4 1"


def test_evidence_admits_more_for_the_library_that_it_is_about(on):
    assert on(25, "2.7", "print(g.middle(), g.load().fit)") == "25 of vendor-2.7"
    assert "middle" in on(25, "2.5", "print(refused(g.middle))")


def test_beyond_the_releases_one_warning_says_what_is_assumed(on):
    assert on(31, "4.0", "print(g.latest(), scale(2, 3))", "newer than 3.1") == "31 6"
    assert "scale" in on(10, "0.5", "g.id_of(item()); print(refused(scale))", "older than 1.0")


def test_loading_another_library_adapts_again(on):
    on(31, "3.0", "")
    code = """
        import os
        old = os.environ["GADGET_LIBRARY"]
        for path in (old, old.replace("10-1.0", "31-3.0"), old):
            g.load(path)
            print(options.sizeof(), g.flags_of(options(flags=9)), end=" ")
            print(g.run_hook(lambda *values: values[-1]), end=" ")
        new = g.load(old.replace("10-1.0", "31-3.0"), use=False)
        print(new.bind(scale)(2, 3), "its options" in refused(lambda: new.bind(g.flags_of)))
    """
    assert on(10, "1.0", code) == "8 9 5 12 9 5 8 9 5 6 True"
