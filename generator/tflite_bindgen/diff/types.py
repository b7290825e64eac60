"""Compares two uses of a type, by what they resolve to."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Iterable, Iterator

from ..model import ir
from ..presets.contract import RESULT
from ..surface.callback_classes import parts_of
from ..surface.surface import Surface
from .matching import Matching

# From the mildest to the gravest: of several differences in one type, the gravest is reported.
GRAVITY = (
    "const-changed",
    "array-parameter-shrank",
    "handle-retyped",
    "enum-type-changed",
    "signedness-changed",
    "parameter-moved",
    "array-length-stated",
    "callback-array-shrank",
    "callback-prototype-changed",
    "input-const-lost",
    "const-mapping-changed",
    "input-string-lost",
    "array-parameter-grew",
    "width-changed",
    "type-changed",
    "callback-signature-changed",
)
BREAKS_LAYOUT = GRAVITY[GRAVITY.index("width-changed") :]


def parameters_differ(old: ir.Signature, new: ir.Signature) -> bool:
    """Whether the parameters differ in number or order, or `...` came or went."""
    before, after = ([each.name or "" for each in side.parameters] for side in (old, new))
    is_reordered = before != after and sorted(before) == sorted(after) and all(before)
    return is_reordered or (len(before), old.variadic) != (len(after), new.variadic)


def moved_parameters(old: ir.Signature, new: ir.Signature) -> dict[str, tuple[int, int]]:
    """Return the old and the new place of each name that both sides have in different places."""
    after = {each.name: place for place, each in enumerate(new.parameters)}
    return {
        each.name: (place, after[each.name])
        for place, each in enumerate(old.parameters)
        if each.name and after.get(each.name, place) != place
    }


def _gravest(kinds: Iterable[str | None]) -> str | None:
    return max(filter(None, kinds), key=GRAVITY.index, default=None)


def _is_opaque(declaration: ir.Declaration | None) -> bool:
    return isinstance(declaration, ir.Record) and declaration.layout is None


class TypeComparison:
    def __init__(self, old: Surface, new: Surface, matching: Matching) -> None:
        self._old, self._new, self._matching = old.index, new.index, matching
        self._surfaces = old, new
        self._callback_difference = functools.cache(self._compare_callbacks)

    def difference(self, old: ir.Type, new: ir.Type, *, is_input: bool = False) -> str | None:
        """Return the rule for how a value's type changed, if it did."""
        length = self._length_difference(old, new) if is_input else None
        if is_input:
            old, new = self._decayed(old, new)
        return _gravest([length, *self._differences(old, new, is_input, 0)])

    def _length_difference(self, old: ir.Type, new: ir.Type) -> str | None:
        """Return the rule for the length that an array parameter states."""
        before = getattr(self._old.resolve(old), "length", None)
        after = getattr(self._new.resolve(new), "length", None)
        if not after or before == after or self._shares_typedef(old, new):
            return None
        if not before:
            return "array-length-stated" if after > 1 else None
        return "array-parameter-grew" if after > before else "array-parameter-shrank"

    def parameter_difference(self, old: ir.Type, new: ir.Type) -> str | None:
        """Return the rule for a changed parameter; a transparent union stands for its members."""
        kind = self.difference(old, new, is_input=True)
        before, after = (
            [each.type for each in index.transparent_members(type_)]
            for index, type_ in ((self._old, old), (self._new, new))
        )
        if kind != "type-changed" or bool(before) == bool(after):
            return kind
        # A union is passed as its first member, and all pointers are passed alike.
        first = self._old.decay((before or [old])[0]), self._new.decay((after or [new])[0])
        resolved = self._old.resolve(first[0]), self._new.resolve(first[1])
        if self.difference(*first) and not all(isinstance(each, ir.Pointer) for each in resolved):
            return kind
        pairs = itertools.product(before or [old], after or [new])
        if all(
            self.difference(*each, is_input=True) not in (None, "const-changed") for each in pairs
        ):
            return kind
        return "transparency-gained" if after else "transparency-lost"

    def _decayed(self, old: ir.Type, new: ir.Type) -> tuple[ir.Type, ir.Type]:
        if self._shares_typedef(old, new):
            return old, new
        return self._old.decay(old), self._new.decay(new)

    def _shares_typedef(self, old: ir.Type, new: ir.Type) -> bool:
        """A typedef that both go through is the root cause of any change, and is compared once."""
        if not isinstance(old, ir.Named) or not isinstance(new, ir.Named):
            return False
        before = {each.name for each in self._old.typedefs(old)}
        return any(each.name in before for each in self._new.typedefs(new))

    def _differences(self, old: ir.Type, new: ir.Type, is_input: bool, depth: int) -> Iterator[str]:
        if old == new and isinstance(old, ir.Primitive) or self._shares_typedef(old, new):
            return
        old, new = self._old.resolve(old), self._new.resolve(new)
        if isinstance(old, ir.Pointer) and isinstance(new, ir.Pointer):
            yield from self._pointee_differences(old.to, new.to, is_input, depth)
        elif isinstance(old, ir.Array) and isinstance(new, ir.Array):
            if (old.length or 0) != (new.length or 0):
                yield "type-changed"
            yield from self._differences(old.of, new.of, is_input, depth + 1)
        elif isinstance(old, ir.Signature) and isinstance(new, ir.Signature):
            if found := self._callback_difference(old, new):
                yield found
        elif found := self._leaf_difference(old, new, is_input):
            # Behind a pointer, another width means another pointer class and another dtype.
            yield "type-changed" if depth and found == "width-changed" else found

    def _pointee_differences(
        self, old: ir.Type, new: ir.Type, is_input: bool, depth: int
    ) -> Iterator[str]:
        before, after = self._old.resolve(old), self._new.resolve(new)
        names = getattr(before, "name", ""), getattr(after, "name", "")
        was_const, is_const = self._old.is_const(old), self._new.is_const(new)
        is_argument = is_input and not depth
        is_data = not (isinstance(before, ir.Signature) or _is_opaque(self._old.declaration(old)))
        if is_argument and names[1] == "void" != names[0] and is_data:
            yield "width-changed"  # a void* takes whatever the old pointer took
        elif not (is_argument and self._stands_for(*names)):
            yield from self._differences(old, new, is_input, depth + 1)
        is_written_alike = getattr(old, "const", None) == getattr(new, "const", None)
        if self._shares_typedef(old, new) and is_written_alike:
            return
        was_text, is_text = was_const and names[0] == "char", is_const and names[1] == "char"
        if is_input and was_const and not is_const:
            yield "input-string-lost" if was_text and not depth else "input-const-lost"
        elif was_text != is_text and not is_input:
            yield "const-mapping-changed"
        elif was_const != is_const:
            yield "const-changed"

    def _stands_for(self, old: str, new: str) -> bool:
        """Whether the preset says that a pointer to the old record may be given for the new."""
        before, after = self._surfaces
        entry = after.preset.records.get(after.names.of.get(new, ""), {})
        return before.names.of.get(old) in entry.get("accepts", ())

    def _compare_callbacks(self, old: ir.Signature, new: ir.Signature) -> str | None:
        if parameters_differ(old, new):
            return "callback-signature-changed"
        found = [self.difference(old.result, new.result)]
        if old.unprototyped != new.unprototyped:
            found.append("callback-prototype-changed")
        if moved_parameters(old, new):
            found.append("parameter-moved")
        for before, after in zip(old.parameters, new.parameters, strict=True):
            length = self._length_difference(before.type, after.type)
            found.append("callback-array-shrank" if length == "array-parameter-shrank" else length)
            found.append(self.difference(*self._decayed(before.type, after.type)))
        gravest = _gravest(found)
        return "callback-signature-changed" if gravest in BREAKS_LAYOUT else gravest

    def _leaf_difference(self, old: ir.Type, new: ir.Type, is_input: bool) -> str | None:
        before, after = self._old.declaration(old), self._new.declaration(new)
        if before and after and self._matching.types.get(before.name, before.name) == after.name:
            return None
        names = self._old.primitive(old), self._new.primitive(new)
        if "void" in names and (_is_opaque(before) or _is_opaque(after)):
            return "handle-retyped"
        first, second = self._old.numbers.get(names[0]), self._new.numbers.get(names[1])
        if first is None or second is None:
            return None if old == new or names[0] == names[1] != "" else "type-changed"
        if (first.family == "float") != (second.family == "float"):
            return "width-changed" if is_input and second.family == "float" else "type-changed"
        if first.size != second.size or (first.family == "bool") != (second.family == "bool"):
            return "width-changed"
        if before or after:
            unnamed = before is None or before.name.startswith("enum .")
            return None if unnamed else "enum-type-changed"
        return None if first.family == second.family else "signedness-changed"

    def callback_pairs(
        self, old: ir.Type, old_site: str, new: ir.Type, new_site: str
    ) -> Iterator[tuple[str, str]]:
        """Yield the sites of callbacks that stand in the same place of two types."""
        if self._shares_typedef(old, new) or isinstance(old, ir.Primitive):
            return
        old, old_site = self._surfaces[0].follow(old, old_site)
        new, new_site = self._surfaces[1].follow(new, new_site)
        if isinstance(old, ir.Signature) and isinstance(new, ir.Signature):
            yield old_site, new_site
            parts = list(parts_of(old)), list(parts_of(new))
            by_name = dict(parts[1]) if len(parts[0]) != len(parts[1]) else None
            for (name, before), (other, after) in zip(*parts, strict=False):
                if by_name is not None and name != RESULT:
                    other, after = name, by_name.get(name, ir.Primitive("void"))
                yield from self.callback_pairs(
                    before, f"{old_site}.{name}", after, f"{new_site}.{other}"
                )
        elif isinstance(old, ir.Pointer | ir.Array) or isinstance(new, ir.Pointer | ir.Array):
            old, new = (
                ir.inner_types(each)[0] if isinstance(each, ir.Pointer | ir.Array) else each
                for each in (old, new)
            )
            yield from self.callback_pairs(old, old_site, new, new_site)
