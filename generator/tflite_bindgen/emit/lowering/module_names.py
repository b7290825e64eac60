"""Names a module for each header."""

from __future__ import annotations

import posixpath
from collections import Counter
from collections.abc import Collection, Iterable

from ...model import ir
from ...presets.preset import Preset
from ...surface.identifiers import Namespace, identifier


def module_names(
    headers: Iterable[ir.Header], taken: Collection[str], preset: Preset
) -> dict[str, str]:
    """Return each header's module. A shim shares that of the same-named header it includes."""
    leader: dict[str, str] = {}

    def lead(path: str) -> str:
        while leader.setdefault(path, path) != path:
            path = leader[path]
        return path

    for header in headers:
        lead(header.path)
        for included in header.includes:
            if posixpath.basename(included) == posixpath.basename(header.path):
                shorter, longer = sorted(
                    [lead(included), lead(header.path)], key=lambda each: (len(each), each)
                )
                leader[longer] = shorter
    parts = {
        path: [*(part for part in path.split("/")[:-1] if part != ".."), preset.stem_of(path)]
        for path in sorted({lead(path) for path in leader})
    }
    depths = dict.fromkeys(parts, 1)

    def wanted(path: str) -> str:
        return identifier("_".join(parts[path][-depths[path] :]).lower().lstrip("_.") or "header")

    while True:
        counts = Counter(map(wanted, parts))
        clashing = [
            path for path in parts if counts[wanted(path)] > 1 and depths[path] < len(parts[path])
        ]
        if not clashing:
            break
        for path in clashing:
            depths[path] += 1
    space = Namespace(taken)
    stems = {path: wanted(path) for path in parts}
    names = {path: space.claim(f"{e}_h" if e in taken else e) for path, e in stems.items()}
    return {path: names[lead(path)] for path in leader}
