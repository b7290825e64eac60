"""Counts what each generator gets right. gcc is the judge."""

import ctypes
import importlib
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import workload
from tflite_bindgen.model import ir
from tflite_bindgen.model.targets import host_name
from workload import ROOT, Headers

sys.path.insert(0, str(ROOT / "tests" / "helpers"))
import hard_cases

GENERATORS = {
    "tflite-bindgen": Headers.ours,
    "ctypesgen 1.1.1": Headers.ctypesgen,
    "ctypeslib2 2.4.0": Headers.ctypeslib2,
}


class AnySpelling:
    """Finds a C name under any generator's convention."""

    def __init__(self, module):
        self._module = module

    def __getattr__(self, name):
        bare = name.removesuffix("_")
        for each in (name, f"struct_{bare}", f"union_{bare}", f"_{bare}", bare):
            if hasattr(self._module, each):
                return getattr(self._module, each)
        raise AttributeError(name)


def layout(module, name, fields):
    try:
        record = getattr(module, name)
        return [ctypes.sizeof(record), *(getattr(record, each).offset for each in fields)]
    except AttributeError:
        return None


def examine(folder, name, case):
    """Runs in a process of its own, since wrong bindings can crash."""
    sys.path.insert(0, folder)
    module = AnySpelling(importlib.import_module(name))
    if case == "layouts":
        found = {
            record: layout(module, record, each) for record, each in json.load(sys.stdin).items()
        }
    else:
        found = list(getattr(hard_cases, case)(module))
    print(json.dumps(found))


def attempt(command, module, case, given=""):
    subprocess.run(command, capture_output=True, check=False)
    arguments = [sys.executable, __file__, module.parent, module.name, case]
    done = subprocess.run(arguments, input=given, capture_output=True, text=True, check=False)
    return None if done.returncode else json.loads(done.stdout.splitlines()[-1])


def gcc_layouts(records, headers, folder):
    source = "#include <stdio.h>\n" + "".join(f'#include "{each}"\n' for each in headers.entries)
    source += "int main(void) {\n"
    for record in records:
        sizes = [f"sizeof({record.name})"]
        sizes += [f"__builtin_offsetof({record.name}, {each.name})" for each in record.fields]
        source += f'printf("{"%zu " * len(sizes)}\\n", {", ".join(sizes)});\n'
    (folder / "probe.c").write_text(source + "}")
    subprocess.check_call(["gcc", "-w", *headers.flags, folder / "probe.c", "-o", folder / "probe"])
    lines = subprocess.check_output([folder / "probe"], text=True).splitlines()
    return [list(map(int, line.split())) for line in lines]


def layout_rows(folder):
    release = workload.newest_fetched()
    headers, api = workload.headers_of(release), release.recording()[host_name()]
    records = [
        each
        for each in api.declarations
        if isinstance(each, ir.Record) and each.layout and not ir.is_unnamed(each.name)
    ]
    fields = {ir.bare_name(each.name): [field.name for field in each.fields] for each in records}
    truth, right = dict(zip(fields, gcc_layouts(records, headers, folder), strict=True)), []
    for number, command in enumerate(GENERATORS.values()):
        module = folder / f"layouts{number}"
        found = attempt(command(headers, module), module, "layouts", json.dumps(fields)) or {}
        right.append([name for name in truth if found.get(name) == truth[name]])
    yield f"Records of {release.name} laid out as by gcc, of {len(truth)}", map(len, right)
    yield "`TfLiteTensor` among them", ["yes" if "TfLiteTensor" in each else "no" for each in right]


def case_rows(folder):
    passed = {}
    for case, expected in hard_cases.EXPECTED.items():
        header, library = ROOT / "tests" / "data" / "cases" / f"{case}.h", folder / f"lib{case}.so"
        flags = ["-w", "-Wno-psabi", "-shared", "-fPIC", "-o", library]
        subprocess.check_call(["gcc", *flags, header.with_suffix(".c")])
        headers, passed[case] = Headers([header], [header], []), []
        for number, command in enumerate(GENERATORS.values()):
            module = folder / f"{case}{number}"
            found = attempt(command(headers, module, str(library)), module, case)
            passed[case].append(found == expected)
    yield f"Hard cases right, of {len(passed)}", map(sum, zip(*passed.values(), strict=True))
    for case, results in passed.items():
        yield f"`{case}`", ["yes" if each else "no" for each in results]


if __name__ == "__main__" and sys.argv[1:]:
    examine(*sys.argv[1:])
elif __name__ == "__main__":
    print(f"| | {' | '.join(GENERATORS)} |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        for title, cells in (*layout_rows(Path(scratch)), *case_rows(Path(scratch))):
            print(f"| {title} | {' | '.join(map(str, cells))} |")
