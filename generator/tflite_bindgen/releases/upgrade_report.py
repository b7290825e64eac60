"""The one report of an upgrade, as Markdown. It ends with what is left to do."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from ..diff.change import Change
from ..diff.compare import compare, shared_targets
from ..diff.places import locate
from ..diff.report import Report, as_markdown
from ..diff.rules import BREAK
from ..model import ir
from ..presets.preset import Preset
from ..support.markdown import code, prose
from ..surface.objects.layer import ObjectLayer
from ..surface.surface import Surface, surfaces_of
from .installed import Installed
from .upgrade import Prepared

_NAMES_SHOWN = 5


def report(upgrades: Sequence[Prepared], drafted: Sequence[int], lacking: Sequence[str]) -> str:
    """`drafted` counts each upgrade's drafts, and `lacking` has the presets not in the source."""
    sections, to_do = [], []
    for each, drafts in zip(upgrades, drafted, strict=True):
        section, changes = _api_changes(each)
        sections.append(section)
        to_do += [f"- [ ] {code(each.package)}: {item}" for item in _to_do(each, changes, drafts)]
    if lacking:
        sections.append(f"The source has no headers of {_some(lacking)}, so that is as it was.\n")
    if rows := [_row(each.package, one) for each in upgrades for one in each.libraries]:
        lines = ["| Package | Library | Version | Fit | Refused |", "|---|---|---|---|---|", *rows]
        sections.append(_section("Installed libraries", lines))
    if edits := [f"- {code(each.package)}: {edit}" for each in upgrades for edit in each.edits]:
        sections.append(_section("Changes to the presets", edits))
    return "\n".join([*sections, _section("Left to do", to_do or ["Nothing is left to do."])])


def _api_changes(upgrade: Prepared) -> tuple[str, Sequence[Change]]:
    package, release, previous = code(upgrade.package), upgrade.release, upgrade.previous
    if previous is None:
        return _section(f"API of {package}", [f"{code(release.name)} is its oldest release."]), []
    old, new = previous.recording(), release.recording()
    changes = compare(old, new, upgrade.preset)
    locate(changes, old, new, upgrade.preset)
    names, targets = (previous.name, release.name), shared_targets(old, new)
    return as_markdown(Report(*names, targets, changes, package=upgrade.package)), changes


def _section(title: str, lines: Iterable[str]) -> str:
    return "\n".join([f"## {title}", "", *lines, ""])


def _row(package: str, library: Installed) -> str:
    if found := library.examined:
        cells = [prose(found.version or "unknown"), prose(found.told["fit"]), len(found.refused)]
    else:
        cells = ["", f"not checked: {prose(library.problem)}", ""]
    return f"| {' | '.join(map(str, [code(package), code(library.name), *cells]))} |"


def _some(names: Iterable[str]) -> str:
    listed = list(names)
    more = len(listed) - _NAMES_SHOWN
    return ", ".join(map(code, listed[:_NAMES_SHOWN])) + (f" and {more} more" if more > 0 else "")


def _to_do(upgrade: Prepared, changes: Sequence[Change], drafts: int) -> Iterator[str]:
    surfaces = list(surfaces_of(upgrade.release.recording(), upgrade.preset).values())
    if upgrade.unbound:
        yield f"Bind these headers, or add them to `source.exclude`: {_some(upgrade.unbound)}."
    gaps = {
        name: None
        for each in surfaces
        for name, contract in (each.contracts.at | each.contracts.of_record).items()
        if contract.gaps
    }
    if gaps:
        yield f"Write the contracts of {_some(gaps)}, and generate again."
    if drafts:
        yield f"Read the drafts on standard error ({drafts}) against upstream's source."
    if upgrade.unapplied:
        entries = _some(str(each.statement) for each in upgrade.unapplied)
        yield f"Mend the entries that do not apply, unless another release needs them: {entries}."
    if upgrade.preset.objects is not None:
        before = upgrade.before.recording() if upgrade.before else None
        yield from _of_objects(surfaces, before, upgrade.preset, set(gaps))
    yield from upgrade.to_do
    is_checked_in = upgrade.checked_in == upgrade.release.name
    for each in upgrade.libraries:
        if each.examined and is_checked_in and each.examined.told["relation"] == "newer":
            yield (
                f"Check {code(each.name)}: it seems newer than all releases, so its fit is only "
                "assumed. If it is of this one, upgrade again with `--library-versions`; "
                "otherwise write evidence for it."
            )
        if each.examined and each.examined.refused:
            refused = _some(each.examined.refused)
            yield f"Write evidence for {code(each.name)}, whose exports are refused: {refused}."
    breaking = {each.symbol: None for each in changes if each.verdict == BREAK}
    if breaking and is_checked_in:
        yield f"Tell its users what breaks: {_some(breaking)}."
    if changes or upgrade.edits or not upgrade.previous:
        yield "Run the tests."


def _of_objects(
    surfaces: Sequence[Surface], before: ir.Recording | None, preset: Preset, gaps: set[str]
) -> Iterator[str]:
    """Yield what the release before did not have already, and a contract would not mend."""
    earlier = list(surfaces_of(before, preset).values()) if before else []
    layer, old = ObjectLayer(surfaces, earlier[:1]), ObjectLayer(earlier) if earlier else None
    if left_out := sorted(layer.left_out.keys() - gaps - set(old.left_out if old else ())):
        yield f"See in `REPORT.md` why `objects` leaves out {_some(left_out)}."
    known = {each.declaration for each in (old.clashes if old else ())}
    if clashes := [
        f"{e.declaration} ({e.wanted})" for e in layer.clashes if e.declaration not in known
    ]:
        yield f"Give a name in `objects.names` where the usual one is taken: {_some(clashes)}."
