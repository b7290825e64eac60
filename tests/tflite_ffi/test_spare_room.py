"""A library that is newer than every release, and whose records have grown once more."""

import os
import shutil
import sys

from toolkit import ROOT, gcc, run

HEADER = """
typedef struct { long id, pad[4]; long added[GROWTH]; } item;
typedef struct { int id; int added[GROWTH]; } small;
const char *version(void);
void fill(item *out);
item made(void);
long sum(const item *given);
long sum_by_value(item given, int more);
long sum_both(item first, item second);
small made_small(void);
"""
SOURCE = """
const char *version(void) { return "9.0"; }
void fill(item *out) { out->id = 7; for (int i = 0; i < GROWTH; i++) out->added[i] = 1; }
item made(void) { item it = {0}; fill(&it); return it; }
long sum(const item *it) {
    long n = it->id; for (int i = 0; i < GROWTH; i++) n += it->added[i]; return n;
}
long sum_by_value(item given, int more) { return sum(&given) + more; }
long sum_both(item first, item second) { return second.id; }
small made_small(void) { return (small){1}; }
"""
PROGRAM = """
import pytest, grown as g
early, others = g.item(id=1), [g.item(id=2) for _ in range(9)]
g.fill(filled := g.item())
print(g.sum(early), g.sum(filled), g.sum(g.made()), {g.sum(each) for each in others})
print(g.sum_by_value(early, 1), g.sum_by_value(g.made(), 1))
for call in (g.made_small, lambda: g.sum_both(early, early)):
    assert "has grown before" in str(pytest.raises(g.IncompatibleLibraryError, call).value)
"""


def test_a_record_that_has_grown_before_has_room_or_is_refused(tmp_path):
    for part in ("generator", "templates", "runtime/tflite_ffi", "headers/sysroot"):
        shutil.copytree(ROOT / part, tmp_path / part)
    (tmp_path / "headers/grown").mkdir()
    (tmp_path / "headers/default.txt").write_text("grown")
    (tmp_path / "headers/grown/preset.toml").write_text(
        'source = { package = "grown", headers = ["grown.h"] }\n'
        'library.version_function = "version"'
    )
    paths = os.pathsep.join(str(tmp_path / each) for each in ("generator", "generated", "runtime"))
    library = tmp_path / "libgrown.so"
    env = {"PYTHONPATH": paths, "TFLITE_BINDGEN_CACHE": "", "GROWN_LIBRARY": library}
    for growth in (1, 2):
        (tmp_path / "grown.h").write_text(HEADER.replace("GROWTH", str(growth)))
        options = ["--from", tmp_path, "--library-versions", *[f"{growth}.0"] * 2]
        done = run(
            sys.executable, "-m", "tflite_bindgen", "upgrade", f"{growth}.0", *options, env=env
        )
        assert done.status == 0, done.err
    (tmp_path / "grown.c").write_text(HEADER + SOURCE)
    gcc("-shared", "-fPIC", "-DGROWTH=100", tmp_path / "grown.c", "-o", library)
    done = run(sys.executable, "-c", PROGRAM, env=env | {"MALLOC_PERTURB_": "165"})
    assert done.out.splitlines() == ["1 107 107 {2}", "2 108"], done.err
