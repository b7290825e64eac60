"""The commands upgrade and check-library."""

from __future__ import annotations

import json
from argparse import Namespace

from ..diff.compare import compare, shared_targets
from ..diff.report import Report, as_markdown
from ..emit import output
from ..releases import library_fit
from ..releases.catalog import Catalog
from ..releases.drafts import drafts
from ..releases.tree import preset_headers
from ..releases.upgrade import Wanted, prepare
from ..support import paths
from ..support.console import DONE, FINDING, notify
from ..support.errors import BindgenError
from ..support.locking import turn_at
from ..surface.surface import Surface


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
    wanted = Wanted(
        arguments.name,
        kind,
        str(getattr(arguments, kind)),
        arguments.ref,
        arguments.note,
        arguments.library_versions,
        arguments.check_in,
    )
    catalog = Catalog(arguments.preset)
    prepared = prepare(wanted, catalog)
    text, old, new = "", {}, prepared.release.recording()
    if previous := prepared.previous:
        old = previous.recording()
        changes = compare(old, new, catalog.preset)
        text = as_markdown(Report(previous.name, wanted.name, shared_targets(old, new), changes))
        before, after = (
            preset_headers(each.pin.entries, catalog.preset)
            for each in (previous, prepared.release)
        )
        for word, headers in (("gone", before - after), ("new", after - before)):
            if headers:
                notify(f"headers {word} since {previous.name}: {', '.join(sorted(headers))}")
    target, api = next(iter(new.items()))
    earlier = Surface(old[target], catalog.preset) if target in old else None
    needed = list(drafts(earlier, Surface(api, catalog.preset)))
    output.apply(prepared.changes)
    if needed:
        notify(
            f"# Contracts to review: {len(needed)}. These are guesses from types and names. Read\n"
            "# each in upstream's source, say what it keeps, and add it to the preset.\n\n"
            + "\n".join(needed)
        )
    for entry in prepared.unapplied:
        notify(f"in {wanted.name}, the preset's entry {entry}")
    for remark in prepared.remarks:
        notify(remark)
    notify(f"recorded {wanted.name}; the checked-in package is {prepared.checked_in}")
    print(text, end="")
    return DONE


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
