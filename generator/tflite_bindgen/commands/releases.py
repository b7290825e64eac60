"""The commands releases, fetch and verify."""

from __future__ import annotations

from argparse import Namespace
from concurrent.futures import ThreadPoolExecutor

from ..model.targets import host_name
from ..releases import fetch as fetching
from ..releases.catalog import Catalog, Release
from ..support import paths
from ..support.console import DONE, FAILED, FINDING, notify
from ..support.errors import BindgenError, UnreachableError


def releases(arguments: Namespace) -> int:
    catalog = Catalog(arguments.preset)
    if not catalog.names:
        notify(catalog.inventory())
    width = max(map(len, catalog.names), default=0)
    for release in catalog.all():
        states = {
            "checked in": release.name == catalog.current_name,
            "fetched": fetching.is_fetched(release),
        }
        state = ", ".join(filter(states.get, states))
        print(f"{release.name:{width}}  {release.pin.describe()}{f'  ({state})' if state else ''}")
    return DONE


def _chosen(arguments: Namespace, catalog: Catalog) -> list[Release]:
    if not catalog.names:
        raise BindgenError(catalog.inventory())
    return [catalog.get(name) for name in arguments.names] or catalog.all()


def _fetch_all(chosen: list[Release]) -> list[BaseException | None]:
    """Fetch side by side, so that sources which do not answer cost one wait in all."""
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
    from ..releases.package import differences, parse_fetched  # which loads the emitter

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
        fresh = parse_fetched(release, catalog.preset, with_comments=False)
        if lines := differences(release, fresh, catalog.preset):
            print(f"{release.name}: the headers differ from {release.folder / 'api.json'}:")
            print("\n".join(f"  {line[:200]}" for line in lines[:20]))
            status = FINDING
        else:
            print(f"{release.name}: {len(release.pin.files)} headers parsed; they match the record")
    if not parsed and not arguments.allow_none:
        raise BindgenError("no release's headers could be reached")
    return status
