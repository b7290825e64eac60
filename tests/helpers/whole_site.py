"""Builds the reference of every preset, with one small library of its own."""

import sys

from toolkit import gcc, run

FEW = """
const char *TfLiteVersion(void) { return "2.13.7"; }
void TfLiteRegistrationExternalCreate(void) {}
"""


def built_in(folder):
    """Return the site's folder. It is built unless it is there already."""
    site, library = folder / "site" / "with space", folder / "built" / "libfew.so"
    if not site.exists():
        library.parent.mkdir(exist_ok=True)
        (library.parent / "notes.txt").write_text("not a library")
        (folder / "few.c").write_text(FEW)
        gcc("-shared", "-fPIC", folder / "few.c", "-o", library)
        command = (sys.executable, "-m", "tflite_bindgen", "reference", "--all")
        done = run(*command, "--library", library.parent, "-o", site)
        assert done.status == 0, done.err
    return site
