"""The browsable reference: recordings in, the files of a static site out."""

from __future__ import annotations

import json
from collections.abc import Mapping

from ..emit.render import render
from ..model import ir
from ..presets.preset import Preset
from .api_pages import ApiPages
from .changes import changes_page
from .directory import Directory
from .history import History
from .overview import header_pages, index_page
from .runtime_pages import RuntimeClasses


def build_site(
    release: str, recordings: Mapping[str, ir.Recording], preset: Preset
) -> dict[str, str]:
    """`recordings` has every release, oldest first."""
    directory, history = Directory(), History(recordings, preset)
    runtime = RuntimeClasses(directory)
    api = ApiPages(recordings[release], preset, directory, history, runtime)
    pages = [
        *header_pages(api),
        *api.pages(),
        *runtime.pages(),
        changes_page(recordings, preset, directory),
        index_page(preset.source["package"], release, directory),
    ]
    site = {"package": preset.source["package"], "release": release}
    files = {page.file: render("reference/page.html", page=page, **site) for page in pages}
    entries = json.dumps([[each.name, each.kind, each.href] for each in directory.entries])
    files["search.js"] = render("reference/search.js", entries=entries)
    files["style.css"] = render("reference/style.css")
    return files
