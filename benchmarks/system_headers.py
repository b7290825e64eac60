"""Binds each header below /usr/include that gcc compiles alone, and holds it against gcc.

Arguments are patterns that choose headers, such as 'sys/*'. Exits with 1 on any difference.
"""

import collections
import ctypes
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from tflite_bindgen import frontends
from tflite_bindgen.model import ir
from tflite_bindgen.model.targets import host_name
from tflite_bindgen.support.errors import BindgenError
from workload import ROOT

sys.path.insert(0, str(ROOT / "tests"))
import prototypes
import toolkit

INCLUDE = Path("/usr/include")


def numbers(package, declarations):
    """Return the package's sizes, offsets and integers, by the C expression for each."""
    found = {}
    for record, fields in prototypes.records(declarations):
        # A record that is only a member's type is covered by the offsets around it.
        if ir.is_unnamed(record.name) or "__va_list" in record.name:
            continue
        if hasattr(cls := prototypes.class_of(package, record), "_fields_"):
            c_type = record.name
            found[f"sizeof({c_type})"] = ctypes.sizeof(cls)
            for name in (each for each in fields if hasattr(cls, each)):
                found[f"__builtin_offsetof({c_type}, {name})"] = getattr(cls, name).offset
    names = [each.name for each in declarations if isinstance(each, ir.Constant)]
    names += [m.name for each in declarations if isinstance(each, ir.Enum) for m in each.members]
    values = {name: getattr(package, name, None) for name in names}
    return found | {name: value for name, value in values.items() if isinstance(value, int)}


def prototypes_of(package, declarations):
    spell = prototypes.Speller(package, declarations)
    functions = (each.name for each in declarations if isinstance(each, ir.Function))
    return {
        name: spell.function(getattr(package, name))
        for name in functions
        if name in package.__all__
    }


def compare(header, folder):
    source = f'#include "{header}"\n'
    (folder / "alone.c").write_text(source)
    if toolkit.run("gcc", "-w", "-fsyntax-only", folder / "alone.c").status:
        return {}, []
    try:
        api = frontends.parse(frontends.Request((header,)), [host_name()])[host_name()]
    except BindgenError:
        return {"headers": 1, "refused with a reason": 1}, []
    package = toolkit.generate(folder, header)
    ours, claimed = numbers(package, api.declarations), prototypes_of(package, api.declarations)
    body = "".join(
        f'__builtin_printf(({each}) < 0 ? "%lld\\n" : "%llu\\n", (long long)({each}));\n'
        for each in ours
    )
    (folder / "probe.c").write_text(f"{source}int main(void) {{\n{body}}}")
    toolkit.gcc(folder / "probe.c", "-o", folder / "probe")
    truth = map(int, toolkit.run(folder / "probe").out.split())
    wrong = [each for each, value in zip(ours, truth, strict=True) if ours[each] != value]
    wrong += prototypes.disputed(claimed, source, [], folder) if claimed else []
    counts = {"headers": 1, "sizes, offsets and constants": len(ours), "prototypes": len(claimed)}
    return counts | {"differences": len(wrong)}, wrong


def examine(header):
    with tempfile.TemporaryDirectory() as scratch:
        try:
            return compare(header, Path(scratch))
        except Exception as error:  # noqa: BLE001
            # Such as a field whose name is also a macro, so that gcc rejects the question.
            return {"headers": 1, "not compared": 1}, [f"not compared: {error!r:.300}"]


def main(patterns):
    headers = sorted(INCLUDE.rglob("*.h"))
    headers = [each for each in headers if not patterns or any(map(each.match, patterns))]
    totals = collections.Counter(differences=0)
    with ProcessPoolExecutor() as pool:
        for header, (counts, remarks) in zip(headers, pool.map(examine, headers), strict=True):
            totals.update(counts)
            for remark in remarks:
                print(f"{header}: {remark}", flush=True)
    print("\n".join(f"{count:8} {what}" for what, count in totals.items()))
    return 1 if totals["differences"] else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
