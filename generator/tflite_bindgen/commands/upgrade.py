"""The commands upgrade and check-library."""

from __future__ import annotations

import json
import tempfile
from argparse import Namespace
from pathlib import Path

from ..emit import output
from ..releases import library_fit, sources, tree
from ..releases.catalog import Catalog, catalogs_with_sources
from ..releases.drafts import as_toml, drafts
from ..releases.upgrade import Prepared, Wanted, check_name, prepare_all
from ..releases.upgrade_report import report
from ..releases.upstream import Upstream
from ..support import paths
from ..support.console import DONE, FINDING, notify
from ..support.errors import BindgenError
from ..support.locking import turn_at
from ..surface.surface import Surface
from .headers import flags_of, targets_of


def upgrade(arguments: Namespace) -> int:
    # The lock is held from the first read on, so that the second of two builds on the first.
    with turn_at(paths.GENERATED):
        return _upgrade(arguments)


def _upgrade(arguments: Namespace) -> int:
    if bool(arguments.git) != bool(arguments.ref):
        raise BindgenError("--git URL and --ref TAG go together")
    kind = next(
        kind for kind in ("git", "local", "npm", "apt") if getattr(arguments, kind) is not None
    )
    location = str(getattr(arguments, kind))
    wanted = Wanted(
        arguments.name,
        arguments.note,
        arguments.library_versions,
        arguments.check_in,
        targets_of(arguments),
        flags_of(arguments),
    )
    catalogs = catalogs_with_sources() if arguments.preset is None else [Catalog(arguments.preset)]
    if paths.PROJECT is None:
        raise BindgenError(
            "upgrade changes a checkout of the project, or a folder that init wrote; "
            "run it from one"
        )
    for catalog in catalogs:
        check_name(wanted.name, catalog)
    with tempfile.TemporaryDirectory() as scratch, sources.reaching(location):
        upstream = Upstream(kind, location, arguments.ref, Path(scratch))
        if not (by_preset := prepare_all(wanted, upstream, catalogs)):
            raise tree.no_tree(sources.public(location), *(each.preset for each in catalogs))
        upgrades = list(by_preset.values())
        needed = list(map(_drafts, upgrades))
    lacking = [each.name for each in catalogs if each.name not in by_preset]
    text = report(upgrades, list(map(len, needed)), lacking)
    output.apply({path: new for each in upgrades for path, new in each.changes.items()})
    for (name, prepared), drafted in zip(by_preset.items(), needed, strict=True):
        if len(upgrades) > 1:
            notify(f"# The preset {name}")
        _tell(prepared, drafted)
    print(text, end="")
    return DONE


def _drafts(prepared: Prepared) -> list[str]:
    old = prepared.previous.recording() if prepared.previous else {}
    target, api = next(iter(prepared.release.recording().items()))
    earlier = Surface(old[target], prepared.preset) if target in old else None
    return list(drafts(earlier, Surface(api, prepared.preset), prepared.source))


def _tell(prepared: Prepared, needed: list[str]) -> None:
    name = prepared.release.name
    if previous := prepared.previous:
        before, after = (
            tree.preset_headers(each.pin.entries, prepared.preset)
            for each in (previous, prepared.release)
        )
        for word, headers in (("gone", before - after), ("new", after - before)):
            if headers:
                notify(f"headers {word} since {previous.name}: {', '.join(sorted(headers))}")
    if prepared.unbound:
        notify(f"headers that are not bound: {', '.join(prepared.unbound)}")
    if needed:
        notify(as_toml(needed))
    for entry in prepared.unapplied:
        notify(f"in {name}, the preset's entry {entry}")
    for remark in prepared.remarks:
        notify(remark)
    notify(f"recorded {name}; the checked-in package is {prepared.checked_in}")


def check_library(arguments: Namespace) -> int:
    document = library_fit.check_library(
        arguments.path, arguments.release, Catalog(arguments.preset)
    )
    print(
        json.dumps(document, indent=2)
        if arguments.format == "json"
        else library_fit.as_text(document)
    )
    return DONE if document["fits"] else FINDING
