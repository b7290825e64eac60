"""Asks a generated package how it fits a shared library. The package alone decides that."""

from __future__ import annotations

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

from ..emit import output
from ..emit.lowering import Options
from ..presets.preset import Preset
from ..support import paths
from ..support.errors import BindgenError
from .catalog import Catalog
from .exports import exported_symbols
from .package import generate_release

FORMAT = 1

# The package finds and loads the library, in a process that a bad library may crash.
_LOAD = """
try:
    loaded = in_use.open(asked).library
except OSError as error:
    sys.exit(str(error))
def located(path):
    if os.path.isfile(path) or sys.platform != "linux":
        return path
    link_map = ctypes.cast(ctypes.CDLL(path)._handle, ctypes.POINTER(ctypes.c_char_p))
    return os.path.realpath(os.fsdecode(link_map[1]))
answer = [list(map(located, loaded.paths)), loaded.version]
"""
_REPORT = """
report = importlib.import_module(in_use.__module__.replace(".in_use", ".report")).report
answer = report(in_use, asked[0], asked[1], set(asked[2]))
"""
_CHILD = """
import ctypes, importlib, json, os, sys
sys.path[:0] = sys.argv[2:]
package, asked = importlib.import_module(sys.argv[1]), json.load(sys.stdin)
# The libraries inside a package are in the checked-in one.
package.__path__ += [os.path.join(each, sys.argv[1]) for each in sys.argv[3:]]
in_use = package.load.__self__.in_use
{}
print("\\n" + json.dumps(answer))
"""


def _ask(code: str, package: str, folder: str, asked: object) -> Any:
    folders = [folder, str(paths.GENERATED)] if paths.PROJECT else [folder]
    done = subprocess.run(
        [sys.executable, "-c", _CHILD.format(code), package, *folders],
        input=json.dumps(asked),
        capture_output=True,
        text=True,
        errors="replace",
        check=False,
    )
    if done.returncode:
        raise BindgenError(done.stderr.strip() or "loading the library crashed")
    return json.loads(done.stdout.splitlines()[-1])


class Examined(NamedTuple):
    path: Path
    loads: bool
    version: str | None
    exports: set[str]
    told: dict[str, Any]
    """The package's own report."""

    @property
    def releases(self) -> list[str]:
        return list(self.told["releases"])

    @property
    def refused(self) -> list[str]:
        return [
            each["name"]
            for each in self.told["declarations"]
            if each["status"] == "refused" and each["kind"] in ("function", "variable")
        ]


def default_library(package: str, folder: str) -> Path | None:
    try:
        return Path(_ask(_LOAD, package, folder, None)[0][0])
    except BindgenError:
        return None


def reported_version(path: Path, package: str) -> str:
    """Return the version that a library reports, or nothing if it does not load."""
    try:
        return str(_ask(_LOAD, package, str(paths.GENERATED), str(path))[1] or "")
    except BindgenError:
        return ""


def examine(path: Path | None, preset: Preset, folder: str) -> Examined:
    """Ask the package, from `folder` if it is there, about a library or its default one."""
    package, prefixes = preset.source["package"], preset.prefixes or ("",)
    try:
        found, version = _ask(_LOAD, package, folder, path and str(path.absolute()))
        files, loads = list(map(Path, found)), True
    except BindgenError:
        if path is None:
            raise
        files, version, loads = [path], None, False
    path = path or files[0]
    tables = list(map(exported_symbols, files if files[1:] else [path]))
    exports = set[str]().union(*tables)
    if not any(name.startswith(prefixes) for name in exports):
        raise BindgenError(f"{path}: it exports no {'* or '.join(prefixes)}* function")
    told = _ask(_REPORT, package, folder, [str(path.absolute()), version, sorted(exports)])
    if not told["has_api"]:
        raise BindgenError(f"{path}: it exports none of the functions of {package}")
    # A library that is there only for the others' sake, such as libm, has no part of the API.
    exports = set[str]().union(*(e for e in tables if not e.isdisjoint(told["bound"]))) or exports
    return Examined(path, loads, version, exports, told)


def check_library(path: Path | None, wanted: str | None, catalog: Catalog) -> dict[str, Any]:
    """Return the document that `--format json` prints."""
    source, release, bindings = catalog.preset.source, catalog.get(wanted), catalog.get()
    package, order = source["package"], [each.name for each in catalog.all()]
    with tempfile.TemporaryDirectory() as folder:
        if order.index(release.name) > order.index(bindings.name):
            bindings = release  # the checked-in package does not know a later release
            recording, options = release.recording(), Options(package, "")
            made = generate_release(release, recording, catalog.all(), catalog.preset, options)
            output.apply(output.plan(Path(folder, package), made.files))
        examined = examine(path, catalog.preset, folder)
    path, loads, version, exports, told = examined
    prefixed = {name for name in exports if name.startswith(catalog.preset.prefixes or "")}

    # A library that is known only by evidence counts as the release that is its `base`.
    recorded = [
        name if name in order else catalog.preset.evidence[name]["base"]
        for name in told["releases"]
    ]
    relation = told["relation"]
    findings = [told["cannot_run"]] if told["cannot_run"] else []
    if refused := len(examined.refused):
        findings.append(f"{refused} of its exports cannot be used")
    if relation in ("older", "newer"):
        findings.append(f"it is {told['fit']}, so the fit is only assumed")
    if wanted and not (relation == "exact" and wanted in recorded):
        findings.append(f"it is not of {wanted}")
    return {
        "format": FORMAT,
        "library": str(path),
        "loads": loads,
        "version": version,
        "bindings": bindings.name,
        "fit": {"relation": relation, "releases": told["releases"], "text": told["fit"]},
        "best_fit": recorded[-1 if relation in ("exact", "newer") else 0],
        "fits": not findings,
        "findings": findings,
        "declarations": told["declarations"],
        "unbound": _unbound(prefixed, told["bound"]),
    }


def _unbound(exports: set[str], bound: list[str]) -> list[str]:
    """Return the names that are bound in none of their versions."""
    names = {each.partition("@")[0] for each in exports}
    return sorted(names.difference(each.partition("@")[0] for each in exports.intersection(bound)))


def as_text(document: dict[str, Any]) -> str:
    why = "it reports none" if document["loads"] else "it does not load here; only exports count"
    lines = [
        f"library: {document['library']}",
        f"version: {document['version'] or f'unknown, since {why}'}",
        f"bindings: {document['bindings']}",
        f"fit: {document['fit']['text']}",
    ]
    titles = {
        "works": "works as shown",
        "adapted": "adapted",
        "refused": "refused",
        "absent": "not in the library",
    }
    for status, title in titles.items():
        entries = [each for each in document["declarations"] if each["status"] == status]
        lines.append(f"{title}: {len(entries)}")
        lines += [
            f"  {each['kind']} {each['name']}: {each['reason']}".removesuffix(": ")
            for each in entries
        ]
    lines.append(f"exports that are not bound: {len(document['unbound'])}")
    lines += [f"  {name}" for name in document["unbound"]]
    lines.append(f"best fit: {document['best_fit']}")
    fits = "the bindings fit" + (
        "" if document["loads"] else " its exports, but it does not load here"
    )
    lines.append(f"verdict: {'; '.join(document['findings']) or fits}")
    return "\n".join(lines)
