"""The command init. The project is made aside, as `upgrade` and `generate` would, then moved in."""

from __future__ import annotations

import glob
import keyword
import os
import shlex
import tempfile
from argparse import Namespace
from collections.abc import Mapping, Sequence
from pathlib import Path

from ..emit import output
from ..emit.lowering import Options
from ..emit.render import render
from ..model import ir
from ..model.request import Request
from ..model.targets import host
from ..presets.preset import OWN_FOLDER
from ..releases import layout, linking
from ..releases.catalog import Catalog
from ..releases.drafts import first_contracts
from ..releases.exports import exported_symbols
from ..releases.first_tree import prefix_of, top_of
from ..releases.package import checked_in_folder, generate_release
from ..releases.packaging import distribution_name, packaging_files, platform_of
from ..releases.upgrade import Prepared, Wanted, check_name, prepare_all
from ..releases.upstream import Upstream
from ..support import paths
from ..support.console import DONE, notify
from ..support.errors import BindgenError
from ..support.locking import turn_at
from ..support.toml_edit import Value, spelled
from ..surface.surface import Surface
from .headers import flags_of, targets_of


def init(arguments: Namespace) -> int:
    folder, package = arguments.folder, arguments.package
    if not package.isidentifier() or keyword.iskeyword(package):
        raise BindgenError(f"--package: {package!r} cannot be an import name")
    if arguments.config:
        raise BindgenError("init writes a preset, and takes no --config")
    Request(tuple(arguments.headers), tuple(arguments.include_dirs)).check()
    targets = targets_of(arguments) or [host().name]
    names, shipped = _libraries(arguments.library)
    files = packaging_files(package, platform_of(targets) if shipped else None)
    files |= {f"generated/{package}/{name}": content for name, content in shipped.items()}
    _check_free(folder, [*files, f"headers/{package}", f"generated/{package}"])
    with tempfile.TemporaryDirectory() as scratch, paths.in_project(root := Path(scratch)):
        output.apply({root / name: content for name, content in files.items()})
        summary = _record(arguments, names, targets, root)
        made = filter(Path.is_file, sorted(root.rglob("*")))
        files = {e.relative_to(root).as_posix(): e.read_bytes() for e in made if e.suffix != ".pyc"}
    with turn_at(folder.resolve().parent):
        _check_free(folder, list(files))
        output.apply({folder / name: content for name, content in files.items()})
    print(f"{folder / 'generated' / package}: {summary}")
    print(
        f"Next:\n  cd {shlex.quote(str(folder))}\n"
        f"  review the drafts of contracts in headers/{package}/{layout.PRESET}\n"
        "  tflite-bindgen generate\n  pip wheel ."
    )
    return DONE


def _check_free(folder: Path, names: Sequence[str]) -> None:
    for path in (folder / name for name in names):
        files = (each for each in path.parents if os.path.lexists(each) and not each.is_dir())
        if taken := path if os.path.lexists(path) else next(files, None):
            raise BindgenError(f"{taken}: exists, and init overwrites nothing; choose another DIR")


def _libraries(given: Sequence[str]) -> tuple[list[str], dict[str, bytes]]:
    """Return the libraries as a preset names them, and by name the files for the package."""
    names, shipped = [], dict[str, bytes]()
    for library in dict.fromkeys(given):
        if not library:
            raise BindgenError("--library is empty")
        if linking.is_path(library):
            path = Path(library)
            exported_symbols(path)  # which refuses what is no library
            if shipped.setdefault(path.name, content := path.read_bytes()) != content:
                raise BindgenError(f"{path}: another library is also called {path.name}")
            library = OWN_FOLDER + path.name
        names.append(library)
    return names, shipped


def _record(arguments: Namespace, libraries: list[str], targets: list[str], root: Path) -> str:
    """Write the preset, the release and the package, and return the package's summary."""
    package, top = arguments.package, top_of(arguments.headers, arguments.include_dirs)
    headers = [Path(os.path.abspath(each)).relative_to(top) for each in arguments.headers]
    source = {"package": package, "headers": [glob.escape(each.as_posix()) for each in headers]}

    def write_preset(drafts: str = "") -> Catalog:
        text = render(
            "project/preset.toml",
            compiler=arguments.compiler and spelled(arguments.compiler),
            bind=_spelled(arguments.bind),
            library=_spelled(linking.library_table(libraries, paths.GENERATED / package)),
            source=_spelled(source),
        )
        text += drafts and f"\n{drafts}"
        output.apply({paths.HEADERS / package / layout.PRESET: text.encode()})
        return Catalog(package)

    catalog = write_preset()
    name = arguments.release or f"{distribution_name(package)}-0"
    check_name(name, catalog)
    wanted = Wanted(name, targets=targets, flags=flags_of(arguments))
    prepared = _prepared(wanted, top, catalog, root)
    output.apply(prepared.changes)

    # The prefix and the drafts come from the record, and the package from all three.
    recording = prepared.release.recording()
    api = ir.primary(recording)
    if prefix := prefix_of([e.name for e in api.declarations if isinstance(e, ir.Function)]):
        source["prefix"] = prefix
    catalog = write_preset(first_contracts(Surface(api, write_preset().preset), prepared.source))
    options = Options(package, "")
    made = generate_release(catalog.get(), recording, catalog.all(), catalog.preset, options)
    output.apply(output.plan(checked_in_folder(catalog.preset), made.files))
    return made.summary


def _prepared(wanted: Wanted, top: Path, catalog: Catalog, scratch: Path) -> Prepared:
    found = prepare_all(wanted, Upstream("local", str(top), None, scratch), [catalog])
    if not found:
        raise BindgenError(
            f"{top}: a header that is hidden, or in a hidden folder, is not recorded"
        )
    prepared = found[catalog.name]
    if not any(each.examined for each in prepared.libraries):
        notify("warning: the package cannot use its library here; check-library says why")
    return prepared


def _spelled(table: Mapping[str, Value]) -> dict[str, str]:
    return {key: spelled(value) for key, value in table.items()}
