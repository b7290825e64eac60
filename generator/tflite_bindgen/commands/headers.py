"""What the commands that take HEADER... share."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from .. import frontends
from ..model import api_json, choice, flags, ir
from ..model.targets import COMPILERS, TARGETS, host, host_name
from ..presets.preset import Preset, locate_include
from ..releases import layout
from ..releases.migration import migrate
from ..support.console import notify
from ..support.errors import BindgenError


def with_options(preset: Preset, arguments: Namespace) -> Preset:
    """Add a command's options, but for -I, to a preset. --compiler replaces its own."""
    forced = [locate_include(name, Path()) for name in arguments.includes]
    chosen = arguments.compiler
    return replace(
        preset,
        flags=[*preset.flags, *flags.anchored(arguments.flags, Path()), *flags.from_environment()],
        bind=choice.joined(preset.bind, arguments.bind),
        includes=[*preset.includes, *forced],
        compiler=preset.compiler if chosen is None else dict.fromkeys(COMPILERS, chosen),
    )


def flags_of(arguments: Namespace) -> list[str]:
    """Return all of a command's flags, with paths as they were given."""
    folders = (f"-I{each}" for each in arguments.include_dirs)
    return [*folders, *(f"-include{each}" for each in arguments.includes), *arguments.flags]


def request_of(arguments: Namespace, preset: Preset) -> frontends.Request:
    return with_options(preset, arguments).request(arguments.headers, arguments.include_dirs)


def targets_of(arguments: Namespace) -> list[str]:
    return [name for name in TARGETS if name in arguments.targets or "all" in arguments.targets]


def parse_where_possible(request: frontends.Request, frontend: str = "clang") -> ir.Recording:
    """Parse for the host, and for each other target that needs no more than our stand-ins."""
    failed: dict[str, BindgenError] = {}
    targets = sorted(TARGETS, key=lambda target: target != host_name())
    recording = frontends.parse(request, targets, frontend, failed.__setitem__)
    if failed:
        notify(f"not parsed for {', '.join(failed)}: {next(iter(failed.values()))}")
    return recording


def read_headers(
    arguments: Namespace, exported: frozenset[str], meanwhile: Callable[[], object] = lambda: None
) -> tuple[ir.Recording, Preset, str]:
    """Return the API of HEADER... or of an api.json, its preset, and what to call its origin."""
    if arguments.preset is not None and arguments.config:
        raise BindgenError(f"{arguments.command} HEADER... takes --preset or --config, not both")
    headers = arguments.headers
    file = arguments.config
    if arguments.preset is not None:
        migrate()
        file = layout.preset_file(arguments.preset)
    preset = Preset.load(file) if file else Preset()
    if headers[0].suffix.lower() == ".json" and len(headers) == 1:
        chosen = {"--target": arguments.targets, "--compiler": arguments.compiler}
        for given in (*flags_of(arguments)[:1], *filter(chosen.get, chosen)):
            notify(f"warning: {headers[0]} is parsed already, so {given} has no effect")
        recording = api_json.load(headers[0])
        for remark in choice.unmatched(recording, arguments.bind):
            notify(remark)
        recording = choice.chosen(recording, choice.joined(preset.bind, arguments.bind))
    else:
        targets = targets_of(arguments) or [host().name]
        request = replace(request_of(arguments, preset), exported=exported)
        recording = frontends.parse(request, targets, arguments.frontend, meanwhile=meanwhile)
    return recording, preset, ", ".join(dict.fromkeys(header.name for header in headers))
