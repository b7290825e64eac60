"""Binds each header below /usr/include that gcc compiles alone, and holds it against gcc.

Copies with the same name and content count once. Arguments are patterns that choose headers, such
as 'sys/*'. Exits with 1 on any difference, and on a header that could not be compared.
"""

import collections
import re
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from tflite_bindgen.frontends.macros import include_guard
from tflite_bindgen.model import api_json, ir
from tflite_bindgen.model.targets import host_name
from workload import ROOT

sys.path.insert(0, str(ROOT / "tests" / "helpers"))
import gcc_claims
import toolkit
from c_view import CView

INCLUDE = Path("/usr/include")
FAILURES = ("differences", "absent without a word", "not compared")


def macros_in(header, source, folder):
    """Return the macros that gcc finds defined by the header itself, and still at the end."""
    (folder / "macros.c").write_text(source)
    text = toolkit.run("gcc", "-w", "-E", "-dN", folder / "macros.c", errors="replace").out
    found, is_own = set(), False
    for file, action, name in re.findall(r'(?m)^#(?: \d+ "(.*)"|(define|undef) (\w+))', text):
        if file:
            is_own = file == str(header)
        elif action == "define" and is_own:
            found.add(name)
        else:
            found.discard(name)
    return found - {include_guard(header.read_bytes())}


def compare(header, folder):
    """Return counts, and what to say of the header."""
    source = f'#include "{header}"\n'
    (folder / "alone.c").write_text(source)
    compiled = toolkit.run(
        "gcc", "-w", "-fsyntax-only", "-Wfatal-errors", folder / "alone.c", errors="replace"
    )
    if compiled.status:
        return {}, []
    parsed = toolkit.bindgen("parse", header, "--target", host_name(), "-o", folder / "api.json")
    if parsed.status:
        return {"headers": 1, "refused with a reason": 1}, [f"refused: {parsed.err.strip()}"]
    declarations = api_json.load(folder / "api.json")[host_name()].declarations
    view = CView(toolkit.generate(folder, folder / "api.json"), declarations)

    functions = [each.name for each in declarations if isinstance(each, ir.Function)]
    constants, layouts = gcc_claims.constants(view), gcc_claims.layouts(view)
    prototypes = gcc_claims.prototypes(view, [each for each in functions if each in view])
    types = gcc_claims.other_types(view)
    wrong = (
        gcc_claims.disputed_values(constants, source, [], folder)
        | gcc_claims.disputed_layouts(layouts, source, [], folder)
        | gcc_claims.disputed_types(prototypes | types, source, [], folder)
    )
    expected = gcc_claims.functions_in(header, source, [], folder)
    absent = (expected | macros_in(header, source, folder)) - view.names.of.keys()
    counts = {
        "headers": 1,
        "sizes, alignments and offsets": len(layouts),
        "constants": len(constants),
        "prototypes": len(prototypes),
        "types of fields and callbacks": len(types),
        "differences": len(wrong),
        "absent without a word": len(absent),
    }
    remarks = [f"{what} differs: {claim}" for what, claim in wrong.items()]
    return counts, remarks + [f"{name} is absent" for name in sorted(absent)]


def examine(header):
    loaded = set(sys.modules)
    with tempfile.TemporaryDirectory() as scratch:
        try:
            return compare(header, Path(scratch))
        except Exception as error:  # noqa: BLE001
            return {"headers": 1, "not compared": 1}, [f"not compared: {error!r:.500}"]
        finally:
            for name in sys.modules.keys() - loaded:
                if str(getattr(sys.modules[name], "__file__", "")).startswith(scratch):
                    del sys.modules[name]


def main(patterns):
    headers = sorted(filter(Path.is_file, INCLUDE.rglob("*.h")))
    headers = [each for each in headers if not patterns or any(map(each.match, patterns))]
    # Some packages install one header for each of many platforms, mostly unchanged.
    distinct = {}
    for each in headers:
        distinct.setdefault((each.name, each.read_bytes()), each)
    headers = list(distinct.values())
    totals = collections.Counter()
    with ProcessPoolExecutor() as pool:
        for header, (counts, remarks) in zip(headers, pool.map(examine, headers), strict=True):
            totals.update(counts)
            for remark in remarks:
                print(f"{header}: {remark}", flush=True)
    for what in dict.fromkeys([*totals, *FAILURES]):
        print(f"{totals[what]:9,} {what}")
    return 1 if any(totals[each] for each in FAILURES) else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
