"""The commands generate and parse."""

from __future__ import annotations

import contextlib
import importlib
import keyword
import os
from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from .. import frontends
from ..emit import output
from ..model import api_json
from ..presets.preset import Preset
from ..releases import layout, linking
from ..releases.exports import exported_symbols
from ..support import paths
from ..support.console import DONE, FINDING, notify
from ..support.errors import BindgenError
from ..support.locking import turn_at
from .headers import parse_where_possible, read_headers, request_of, targets_of

# The emitter is imported inside the functions, so that it can load while headers are parsed.
if TYPE_CHECKING:
    from ..emit.generation import Generated
    from ..emit.lowering import Options


def parse(arguments: Namespace) -> int:
    path: Path = arguments.output
    if path.exists() and not (
        path.is_file() and (not path.stat().st_size or api_json.is_api_file(path))
    ):
        raise BindgenError(f"{path}: tflite-bindgen did not write this, and will not overwrite it")
    request = request_of(arguments, Preset.load(arguments.config) if arguments.config else Preset())
    if arguments.targets:
        recording = frontends.parse(request, targets_of(arguments), arguments.frontend)
    else:
        recording = parse_where_possible(request, arguments.frontend)
    output.apply({path: api_json.dumps(recording).encode()})
    return DONE


def generate(arguments: Namespace) -> int:
    if arguments.headers and (arguments.release or not arguments.output):
        raise BindgenError("generate HEADER... takes -o PACKAGE_DIR, and no --release")
    if not arguments.headers and (arguments.targets or arguments.compiler):
        raise BindgenError(
            "--compiler and --target go with HEADER...; a release is generated from its record"
        )
    with contextlib.ExitStack() as turn:
        if not arguments.output:  # an upgrade may be changing which release is checked in
            turn.enter_context(turn_at(paths.GENERATED))
        return _generate(arguments, turn)


def _generate(arguments: Namespace, turn: contextlib.ExitStack) -> int:
    folder, generated = (_from_headers if arguments.headers else _from_release)(arguments)
    if generated.refused:
        file = arguments.config or layout.preset_file(arguments.preset or layout.default_preset())
        raise BindgenError("\n".join(f"{file}: {each}" for each in generated.refused))
    for each in generated.unapplied if arguments.config else ():
        notify(f"{arguments.config}: {each}")
    if arguments.output:
        turn.enter_context(turn_at(folder.resolve().parent, create=not arguments.check))
    if arguments.check:
        drift = output.drift(folder, generated.files)
        print("\n".join(drift) or f"{folder} is up to date")
        return FINDING if drift else DONE
    output.apply(output.plan(folder, generated.files))
    for stray in output.strays(folder, generated.files):
        notify(f"{stray}: left alone, since FILES.txt does not list it")
    print(f"{folder}: {generated.summary}")
    return DONE


def _package_name(folder: Path) -> str:
    name = Path(os.path.abspath(folder)).name
    if not name.isidentifier() or keyword.iskeyword(name):
        raise BindgenError(f"{folder}: its last part is the import name, which {name!r} cannot be")
    return name


def _options(arguments: Namespace, folder: Path, origin: str, preset: Preset) -> Options:
    from ..emit.lowering import Options

    library = linking.library_table(arguments.library, folder)
    if library:  # in place of all that the preset names
        replaced: dict[str, object] = {"in_packages": [], "together": [], "sonames": {}}
        library = {key: none for key, none in replaced.items() if key in preset.library} | library
    elif arguments.headers:  # a release's package is the same on every machine
        names = [*preset.library.get("names", ()), *preset.library.get("together", ())]
        if found := linking.sonames([each for each in names if not os.path.dirname(each)]):
            library = {"sonames": found | preset.library.get("sonames", {})}
    return Options(_package_name(folder), origin, library, arguments.standalone)


def _exported(libraries: list[str], folder: Path) -> frozenset[str]:
    symbols: set[str] = set()
    for library in libraries:
        # The library may be only a name for the system's loader, or not be built yet.
        with contextlib.suppress(OSError, BindgenError):
            symbols |= exported_symbols(linking.path_of(library, folder))
    return frozenset(symbols)


def _from_headers(arguments: Namespace) -> tuple[Path, Generated]:
    def warm_up() -> None:
        importlib.import_module("tflite_bindgen.emit.generation")
        importlib.import_module("tflite_bindgen.emit.render").warm_up()

    folder = arguments.output
    _package_name(folder)  # a bad name is refused before the parse
    recording, preset, origin = read_headers(
        arguments, _exported(arguments.library, folder), warm_up
    )

    from ..emit.generation import generate

    return folder, generate(recording, preset, _options(arguments, folder, origin, preset))


def _from_release(arguments: Namespace) -> tuple[Path, Generated]:
    from ..releases.catalog import Catalog
    from ..releases.fetch import fetch
    from ..releases.package import checked_in_folder, generate_release, parse_fetched
    from ..releases.tree import as_recorded

    catalog = Catalog(arguments.preset)
    release = catalog.get(arguments.release)
    if not (arguments.output or paths.PROJECT or arguments.check):
        raise BindgenError("outside a checkout, generate needs -o PACKAGE_DIR")
    folder = arguments.output or checked_in_folder(catalog.preset)
    if arguments.comments or arguments.frontend != "clang":
        fetch(release)
        recording = parse_fetched(release, catalog.preset, arguments.frontend)
        if not arguments.comments:
            recording = as_recorded(recording, catalog.preset)
        elif not arguments.output:
            notify(
                f"{folder} gets upstream's comments and macro bodies; "
                "run generate again before you commit"
            )
    else:
        recording = release.recording()
    preset = Preset.load(arguments.config) if arguments.config else catalog.preset
    return folder, generate_release(
        release, recording, catalog.all(), preset, _options(arguments, folder, "", preset)
    )
