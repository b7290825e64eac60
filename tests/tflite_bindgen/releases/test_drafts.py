"""`upgrade` drafts the contracts that a release needs."""

BEFORE = """
typedef struct pen pen;
void pen_free(pen *p); int pen_width(pen *p); int pen_draw(pen *p); int pens(void);
"""
ADDED = """
typedef struct { float *weights; } nib;
pen *pen_new(const char *name);
int pen_open(pen **made);
nib *pen_nib(pen *p);
int pen_points(pen *p, float *points, int count, void *data);
void pen_on(pen *p, void (*done)(int *code));
int pen_version(void);
"""
PRESET = """
format = 2
source = { package = "pens", headers = ["pen.h"] }
types.pen.nullable = false
"""


def test_the_draft_names_what_is_new_and_closes_every_gap(checkout, tmp_path):
    preset = checkout.root / "headers" / "pens" / "preset.toml"
    preset.parent.mkdir()
    preset.write_text(PRESET)
    changed = BEFORE.replace("pen_draw(pen *p)", "pen_draw(pen *p, int times)")
    for name, header in [("1.0", BEFORE), ("2.0", changed + ADDED)]:
        (tmp_path / "pen.h").write_text(header)
        done = checkout("upgrade", "--preset", "pens", name, "--from", tmp_path)
    draft = done.err[done.err.index("# Contracts to review") :].rpartition("\n\n")[0]
    for line in (
        "# changed: int pen_draw(pen* p, int times)",
        "# new: pen* pen_new(const char* name)",
        'frees_with = { "made" = "pen_free" }',
        'view_of = { "return" = "p" }',
        'sized = { "points" = "count" }',
    ):
        assert line in draft.splitlines()
    assert not [name for name in ("pen_width", "pen_version") if name in draft]
    preset.write_text(PRESET + draft)
    assert checkout("generate", "--preset", "pens").status == 0
    assert (checkout.root / "generated/pens/REPORT.md").read_text().endswith("\n\nNone.\n")
