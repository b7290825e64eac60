"""releases, fetch, verify, upgrade and check-library."""

from __future__ import annotations

from argparse import Namespace

from ..emit import output
from ..model.targets import host_name
from ..releases import fetch as fetching
from ..releases.catalog import Catalog, Release
from ..support import paths
from ..support.errors import BindgenError, UnreachableError
from ..support.locking import turn_at
from .console import DONE, FAILED, FINDING, notify


def releases(arguments: Namespace) -> int:
    catalog = Catalog(arguments.preset)
    if not catalog.names:
        notify(catalog.inventory())
    width = max(map(len, catalog.names), default=0)
    for release in catalog.all():
        states = ["checked in"] * (release.name == catalog.current_name) + [
            "fetched"
        ] * fetching.is_fetched(release)
        print(
            f"{release.name:{width}}  {release.pin.describe()}"
            + (f"  ({', '.join(states)})" if states else "")
        )
    return DONE


def _chosen(arguments: Namespace, catalog: Catalog) -> list[Release]:
    if not catalog.names:
        raise BindgenError(catalog.inventory())
    return [catalog.get(name) for name in arguments.names] or catalog.all()


def _fetch_all(chosen: list[Release]) -> list[BaseException | None]:
    """Fetch side by side, so that sources which do not answer cost one wait in all."""
    from concurrent.futures import ThreadPoolExecutor

    paths.downloads().mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(8) as pool:
        return [job.exception() for job in [pool.submit(fetching.fetch, each) for each in chosen]]


def fetch(arguments: Namespace) -> int:
    chosen, status = _chosen(arguments, Catalog(arguments.preset)), DONE
    for release, error in zip(chosen, _fetch_all(chosen), strict=True):
        if isinstance(error, BindgenError):
            notify(f"tflite-bindgen: {error}")
            status = FAILED
        elif error:
            raise error
        else:
            library = release.library_path(host_name())
            print(f"{release.name}: {release.include_dir}" + (f", {library}" if library else ""))
    return status


def verify(arguments: Namespace) -> int:
    from ..releases.package import differences, parse_fetched

    catalog, parsed, status = Catalog(arguments.preset), 0, DONE
    if not catalog.names and not arguments.names and arguments.allow_none:
        return DONE
    chosen = _chosen(arguments, catalog)
    for release, error in zip(chosen, _fetch_all(chosen), strict=True):
        if isinstance(error, UnreachableError):
            notify(str(error))
            continue
        if error:
            raise error
        parsed += 1
        if lines := differences(release, parse_fetched(release, catalog.preset)):
            print(f"{release.name}: the headers differ from {release.folder / 'api.json'}:")
            print("\n".join(f"  {line[:200]}" for line in lines[:20]))
            status = FINDING
        else:
            print(f"{release.name}: {len(release.pin.files)} headers parsed; they match the record")
    if not parsed and not arguments.allow_none:
        raise BindgenError("no release's headers could be reached")
    return status


def upgrade(arguments: Namespace) -> int:
    # From the first read on, so that the second of two upgrades builds on the first.
    with turn_at(paths.GENERATED, notify):
        return _upgrade(arguments)


def _upgrade(arguments: Namespace) -> int:
    from ..diff.compare import compare, shared_targets
    from ..diff.report import Report, as_markdown
    from ..releases.drafts import drafts
    from ..releases.tree import preset_headers
    from ..releases.upgrade import Wanted, prepare
    from ..surface.surface import Surface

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
    prepared = prepare(wanted, catalog, notify)
    text, old = "", {}
    if previous := prepared.previous:
        old, new = previous.recording(), prepared.recording
        changes = compare(old, new, catalog.preset)
        text = as_markdown(Report(previous.name, wanted.name, shared_targets(old, new), changes))
        before, after = (
            preset_headers(each.pin.entries, catalog.preset)
            for each in (previous, prepared.release)
        )
        for word, headers in (("gone", before - after), ("new", after - before)):
            if headers:
                notify(f"headers {word} since {previous.name}: {', '.join(sorted(headers))}")
    target, api = next(iter(prepared.recording.items()))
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
    import json

    from ..releases.library_fit import as_text, check_library

    document = check_library(arguments.path, arguments.release, Catalog(arguments.preset))
    print(json.dumps(document, indent=2) if arguments.format == "json" else as_text(document))
    return DONE if document["fits"] else FINDING
