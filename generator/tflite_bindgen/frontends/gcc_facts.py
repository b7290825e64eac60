"""What gcc predefines and which names it knows, as scripts/tabulate_gcc.py found them."""

from __future__ import annotations

import re

from ..model.targets import Target
from ..support import paths

USUAL_GCC = (12, 2)
# gcc reads these from glibc's stdc-predef.h ahead of every file.
_STDC_PREDEF = """
    __STDC_IEC_559__=1 __STDC_IEC_559_COMPLEX__=1 __STDC_IEC_60559_BFP__=201404L
    __STDC_IEC_60559_COMPLEX__=201404L __STDC_ISO_10646__=201706L
"""
# Neither parser reads the literals of _FloatN, so they become those of the standard types.
_FLOAT_SUFFIXES = {"F32": "F", "F64": "", "F32x": "", "F64x": "L", "F128": "L"}


def gcc_facts(target: Target, major: int) -> dict[str, list[str]]:
    """Return entries of `NAME` or `NAME=VALUE` by kind, for the nearest version in the table.

    A target that the table lacks gets the names which all the others know, and no macros.
    """
    sections = (paths.SYSROOT / "gcc.txt").read_text(encoding="ascii").split("\n\n")[1:]
    table = [(head.split(), body) for head, _, body in (each.partition("\n") for each in sections)]
    asked = [each.split("-") for each in {gcc for heading, _ in table for gcc in heading[1:]}]
    nearest = min((int(version) for _, version in asked), key=lambda each: abs(each - major))
    system, machine = target.system, target.processor.name
    machines = {machine} if system == "linux" else {machine for machine, _ in asked}
    wanted = {f"{machine}-{nearest}" for machine in machines}
    facts: dict[str, list[str]] = {}
    for (kind, *holders), body in table:
        if wanted.issubset(holders) and (system == "linux" or kind != "macro"):
            facts.setdefault(kind, []).extend(
                body.splitlines() if kind == "macro" else body.split()
            )
    return facts


def predefined(facts: dict[str, list[str]], version: tuple[int, ...]) -> list[str]:
    """Return gcc's predefined macros as `NAME=VALUE`, but for those that every compiler has."""
    major, minor, patch = (*version, 0, 0)[:3]
    macros = re.sub(
        rf"(?m)(?<=\d)({'|'.join(_FLOAT_SUFFIXES)})$",
        lambda suffix: _FLOAT_SUFFIXES[suffix[0]],
        "\n".join(facts["macro"]),
    )
    return [
        f"__GNUC__={major}",
        f"__GNUC_MINOR__={minor}",
        f"__GNUC_PATCHLEVEL__={patch}",
        f'__VERSION__="{major}.{minor}.{patch}"',
        *_STDC_PREDEF.split(),
        *macros.splitlines(),
    ]
