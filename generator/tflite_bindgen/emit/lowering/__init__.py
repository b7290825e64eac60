"""Surfaces in, view model out."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from ...model import ir
from ...presets.ledger import Unapplied
from ...presets.preset import Preset
from ...surface.identifiers import Namespace
from ...surface.naming import RUNTIME_CLASSES
from ...surface.objects.layer import ObjectLayer
from ...surface.surface import Surface
from . import view
from .context import Context
from .declarations import SECTIONS, Entry, Lowered, names_in
from .module_names import module_names
from .modules import Merged, build_module, homes, merge, openings
from .objects import lower_objects
from .python_text import docstring, keywords, literal
from .releases import Releases

RUNTIME = "tflite_ffi"
INTERFACE = 3
"""The version of the runtime's interface that generated code needs."""
_USAGE = """\
Every C name is an attribute of this package. Its module is imported when the name is first
used, and the library is loaded by the first call; `{load}(path)` chooses another."""


class Options(NamedTuple):
    name: str
    """The package's import name."""
    origin: str
    """The release or headers that the package is generated from, in words."""
    library: Mapping[str, Any] = {}
    """Arguments of the runtime's `Library`, over those of the preset."""
    standalone: bool = False


def lower(
    surfaces: Mapping[str, Surface],
    unapplied: Sequence[Unapplied],
    releases: Releases | None,
    layer: ObjectLayer | None,
    preset: Preset,
    options: Options,
) -> view.Package:
    recording = {target: each.api for target, each in surfaces.items()}
    every = [surfaces, *(releases.surfaces if releases else ())]
    top = Namespace(name for one in every for each in one.values() for name in each.names.top.taken)
    exports = tuple((top.claim(name), name) for name in RUNTIME_CLASSES)
    load = top.claim("load")
    support = {
        name: top.claim(f"_{name}")
        for name in ("bindings", "layouts", "names", "raw", "releases", RUNTIME)
    }
    module_of = module_names(
        (each for api in recording.values() for each in api.headers), top.taken, preset
    )
    top.taken.update(module_of.values())
    external = top.claim("external_types")
    objects = top.claim("objects")
    helpers = _helpers(top, recording)

    lineages = releases.lineages if releases else {}
    functions: dict[Hashable, Entry] = {}
    lowered = {
        target: Lowered(Context(surface, helpers, lineages.get(target)), functions=functions)
        for target, surface in surfaces.items()
    }
    merged = merge(lowered)
    home = homes(merged, lambda header: module_of.get(header, external))
    runtime = f".{support[RUNTIME]}" if options.standalone else RUNTIME
    modules = [
        build_module(name, headers, contents, len(recording), helpers, runtime)
        for name, (headers, contents) in sorted(_by_module(module_of, merged, home).items())
    ]
    if releases:
        releases.lower(top, helpers, runtime)
        modules += releases.modules
        for target, each in lowered.items():
            each.layouts |= releases.layouts[target]
    names = {
        name: home[each.first.item.name]
        for each in merged
        for item in each.variants
        for name in names_in(item)
    }
    skipped = {
        name: why for each in reversed(lowered.values()) for name, why in each.skipped_names.items()
    }
    skips = _skips(lowered)
    # A release's package, whatever it is called, also heeds the variable of the checked-in one.
    packages = [
        options.name,
        preset.source.get("package", options.name) if releases else options.name,
    ]
    variables = dict.fromkeys(re.sub(r"\W", "_", each).upper() + "_LIBRARY" for each in packages)
    writable = any(each.has_writable_variables for each in lowered.values())
    return view.Package(
        origin=options.origin,
        doc=docstring(f"ctypes bindings for {options.origin}.", _USAGE.format(load=load)),
        helpers=helpers,
        runtime_import=f"from . import {support[RUNTIME]}"
        if options.standalone
        else f"import {RUNTIME}",
        support=support,
        modules=tuple(modules),
        exports=tuple(sorted(names.items())),
        runtime_exports=exports,
        load=load,
        targets=tuple(recording),
        layouts=_layouts(lowered, helpers.ffi),
        library=(*map(literal, variables), *keywords({**preset.library, **options.library})),
        skipped=tuple(
            sorted((name, text) for name, (function, text) in skipped.items() if not function)
        ),
        skipped_functions=tuple(
            sorted((name, text) for name, (function, text) in skipped.items() if function)
        ),
        has_writable_variables=writable,
        # A lazy package would be asked for its own copy of the runtime before it had one.
        imports_eagerly=writable or options.standalone,
        counts=_counts(merged, len(skips)),
        skips=skips,
        tables=releases.tables(helpers.ffi) if releases else (),
        earlier=tuple(sorted(releases.names.items())) if releases else (),
        changing=releases.changing() if releases else (),
        gaps=_gaps(surfaces.values()),
        misfits=tuple(str(each) for each in unapplied if each.misfits),
        objects=lower_objects(layer, preset, objects, runtime) if layer else None,
        interface=None if options.standalone else INTERFACE,
    )


def _gaps(surfaces: Iterable[Surface]) -> tuple[view.Gap, ...]:
    gaps: dict[str, view.Gap] = {}
    for surface in surfaces:
        contracts, classes = surface.contracts, surface.callbacks.at
        for site, contract in [*contracts.of_record.items(), *contracts.at.items()]:
            name = classes[site].path if site in classes else site
            if contract.gaps:
                gaps.setdefault(name, view.Gap(name, contract.gaps))
    return tuple(gaps.values())


def _helpers(top: Namespace, recording: ir.Recording) -> view.Helpers:
    fields = {
        field.name
        for api in recording.values()
        for each in api.declarations
        if isinstance(each, ir.Record)
        for field in each.fields
        if field.name
    }
    space = Namespace(top.taken | fields)
    return view.Helpers(*map(space.claim, ("ffi", "api", "package", "LAYOUTS", "hints", "calls")))


def _by_module(
    module_of: Mapping[str, str], merged: Sequence[Merged], home: Mapping[str, str]
) -> dict[str, tuple[list[str], list[Merged]]]:
    found: dict[str, tuple[list[str], list[Merged]]] = {}
    for header, module in sorted(module_of.items()):
        found.setdefault(module, ([], []))[0].append(header)
    for each in merged:
        found.setdefault(home[each.first.item.name], ([], []))[1].append(each)
    return found


def _layouts(lowered: Mapping[str, Lowered], ffi: str) -> tuple[view.Layouts, ...]:
    groups: dict[tuple[tuple[str, str], ...], list[str]] = {}
    for target, each in lowered.items():
        groups.setdefault(tuple(sorted(each.layouts.items())), []).append(target)
    return tuple(map(view.Layouts, openings(groups.values(), len(lowered), ffi), groups))


def _skips(lowered: Mapping[str, Lowered]) -> tuple[view.Skip, ...]:
    first: dict[str, view.Skip] = {}
    targets: dict[str, list[str]] = {}
    for target, each in lowered.items():
        for skip in each.skips:
            first.setdefault(skip.name, skip)
            targets.setdefault(skip.name, []).append(target)
    return tuple(
        skip
        if len(targets[name]) == len(lowered)
        else skip._replace(reason=f"{skip.reason} (on {', '.join(targets[name])})")
        for name, skip in first.items()
    )


def _counts(merged: Sequence[Merged], skipped: int) -> tuple[tuple[str, int], ...]:
    counts = Counter(each.first.section for each in merged)
    counts["callbacks"] += sum(len(getattr(each.first.item, "callbacks", ())) for each in merged)
    return (*((section, counts[section]) for section in SECTIONS), ("skipped", skipped))
