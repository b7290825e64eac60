"""Works out what tells the library of a new release from those of the others."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..model import ir
from ..presets.preset import Preset
from ..surface.lineage import ABSENT, Lineage, marks
from ..surface.surface import surfaces_of
from .catalog import Release, numbers
from .package import reported_versions


class Difference(NamedTuple):
    exports: list[str]
    """The functions that only one of two releases has, in a header that both have."""
    unlike: list[str]
    """If no export tells the two apart: the names that both declare, but not alike."""


def difference(old: ir.Recording, new: ir.Recording, preset: Preset) -> Difference:
    targets = [target for target in new if target in old]
    found = [
        {name for _, patterns in marks([old[each], new[each]], preset) for name in patterns}
        for each in targets
    ]
    if found and all(found):
        return Difference(sorted(set[str]().union(*found)), [])
    return Difference([], unlike_names(old, new, preset))


def unlike_names(old: ir.Recording, new: ir.Recording, preset: Preset) -> list[str]:
    """Return the names that both releases declare, but not alike."""
    before, after, unlike = surfaces_of(old, preset), surfaces_of(new, preset), set[str]()
    for target in new.keys() & old.keys():
        lineage = Lineage(after[target], [before[target], after[target]])
        unlike |= {name for name, pattern in lineage.patterns.items() if ABSENT not in pattern}
        unlike |= {name for name, values in lineage.constants().items() if len(set(values)) > 1}
    return sorted(unlike)


def inherited_versions(
    version: str, recording: ir.Recording, previous: Release, preset: Preset
) -> list[str]:
    """Return the range for sources that report `version`.

    Libraries up to the previous release's newest version are known to fit that release. The new
    one shares them, unless they would then be refused what works today.
    """
    oldest, newest = previous.pin.library_versions
    is_repeated = numbers(oldest) <= numbers(version) < numbers(newest)
    if is_repeated and not difference(previous.recording(), recording, preset).unlike:
        return [version, newest]
    return [version, version]


def explain(
    release: Release, recording: ir.Recording, others: Sequence[Release], preset: Preset
) -> Iterator[str]:
    """Yield a line for each release whose libraries may report the same version."""
    own, rivals = reported_versions(release, recording, preset), 0
    for other in reversed(others):
        recorded = other.recording()
        if not _overlap(own, reported_versions(other, recorded, preset)):
            continue
        rivals += 1
        exports, unlike = difference(recorded, recording, preset)
        pair = f"a library of {release.name} from one of {other.name}"
        if exports:
            more = f" and {len(exports) - 3} more" if len(exports) > 3 else ""
            yield f"exports tell {pair}: {', '.join(exports[:3])}{more}"
        elif unlike:
            yield (
                f"warning: no export tells {pair}. Where the version does not either, "
                f"what differs is refused: {', '.join(unlike)}"
            )
        else:
            yield f"nothing tells {pair}; what both declare is alike"
    if others and own and not rivals:
        yield f"its version, {' to '.join(dict.fromkeys(own))}, tells a library of {release.name}"


def _overlap(one: Sequence[str] | None, other: Sequence[str] | None) -> bool:
    if not one or not other:
        return True
    return all(numbers(a[0])[:2] <= numbers(b[1])[:2] for a, b in ((one, other), (other, one)))
