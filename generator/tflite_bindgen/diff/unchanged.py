"""Finds the declarations that need no closer look, which between two releases is nearly all."""

from __future__ import annotations

from ..model import ir
from ..surface.surface import Surface
from .matching import Matching


def unchanged_names(old: Surface, new: Surface, matching: Matching) -> set[str]:
    """Return the names that are declared alike, in terms of types that still mean the same."""
    before, after = old.index.declared, new.index.declared
    same = {name for name, was in before.items() if was == after.get(name)}
    unsettled = {
        name
        for name, was in before.items()
        if matching.types.get(name, name) != name
        or (name not in same and _shows_in_its_users(was, after.get(name)))
    }
    while unsettled:
        users = same.intersection(user for name in unsettled for user in old.users.get(name, ()))
        same -= users | unsettled
        unsettled = {name for name in users if _is_transparent(before[name])}
    owners = _owners_of_renamed_callbacks(old, new)
    return {name for name in same if old.names.of.get(name) not in owners}


def _is_transparent(declaration: ir.Declaration) -> bool:
    return isinstance(declaration, ir.Typedef) or ir.is_unnamed(declaration.name)


def _shows_in_its_users(was: ir.Declaration, now: ir.Declaration | None) -> bool:
    """A change inside a record or enum is reported there, and not where it is used."""
    if not isinstance(was, ir.Record | ir.Enum | ir.Typedef | ir.Skipped):
        return False
    has_body = [getattr(each, "layout", None) is not None for each in (was, now)]
    return type(was) is not type(now) or _is_transparent(was) or has_body[0] != has_body[1]


def _owners_of_renamed_callbacks(old: Surface, new: Surface) -> set[str]:
    """Return the declarations with a callback whose class has another name now."""
    return {
        site.partition(".")[0]
        for site, was in old.callbacks.at.items()
        if (now := new.callbacks.at.get(site)) is None
        or (was.path, was.aliases) != (now.path, now.aliases)
    }
