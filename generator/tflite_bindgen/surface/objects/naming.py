"""Names one class or one member. Only its own declaration and the preset have a say in that."""

from __future__ import annotations

import fnmatch
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ...model import ir
from ...presets.preset import Preset
from ..surface import Surface
from .shapes import Form, Part, Role, Shape
from .words import Splitter, Words, camel, find, shared_start

_VERBS_THAT_LEAD = ("get", "create")
_QUESTIONS = frozenset(["is", "has", "supports"])
# With one of these first, a function does something, though its subject be const.
_ACTION = re.compile(
    "abort|cancel|commit|dump|emit|execute|flush|invoke|load|lock|log|notify|print|read|run|save"
    "|send|show|signal|start|stop|sync|unlock|wait|write"
)
_FREEING = re.compile(r"(close|delete|destroy|finalize|free|release|unref)( v?\d+)?")
_VARIANT = r"_?[A-Za-z]?\d*"  # as in `close_r` and `close_v2`
_EFFECTS = frozenset(
    ["disposes", "changes", "moves", "may_move", "takes", "once", "retains", "frees_fields"]
)


class Place(NamedTuple):
    """Where a function goes: on a class, by its raw name, or with None in the module."""

    cls: str | None
    subject: str | None
    """The parameter that is `self`; None for a class method."""
    words: Words


class Namer:
    def __init__(self, preset: Preset) -> None:
        self.said = preset.objects or {}
        self.split = Splitter(self.said.get("words", ()))
        self._prefixes = sorted(map(self.split, preset.object_prefixes), key=len, reverse=True)
        self._class_words: dict[str, Words] = {}
        """The words of each class's C name, prefix included."""

    def chosen(self, name: str) -> str | None:
        """Return the name that the preset gives a function or a type."""
        chosen: str | None = self.said.get("names", {}).get(name)
        return chosen

    def listed(self, key: str, name: str) -> bool:
        return any(fnmatch.fnmatchcase(name, each) for each in self.said.get(key, ()))

    def _prefix_of(self, words: Words) -> int:
        """Return how many words the prefix has."""
        fitting = (e for e in self._prefixes if words[: len(e)] == e and len(words) > len(e))
        return len(next(fitting, ()))

    def unprefixed(self, name: str) -> Words:
        words = self.split(name)
        return words[self._prefix_of(words) :] or ("c",)

    def class_names(self, record: str, aliases: Sequence[str]) -> list[str]:
        """Return a class's name, and its longer one for a clash. A typedef may have the best."""

        def rank(name: str) -> tuple[object, ...]:
            is_bare = not self._prefix_of(self.split(name))
            return is_bare, not record.lstrip("_").startswith(name), len(name), name

        best = min([record, *aliases], key=rank)
        written = self.split.as_written(best)
        if written[-1:] == ("t",) and len(written) > 1:
            written = written[:-1]
        self._class_words[record] = words = tuple(each.lower() for each in written)
        chosen = next(filter(None, map(self.chosen, [record, *aliases])), None)
        return [chosen or camel(written[self._prefix_of(words) :]), camel(written)]

    def _spellings(self, record: str) -> Iterator[Words]:
        """Yield the ways in which a function's name may mention a class."""
        words = self._class_words[record]
        yield words[self._prefix_of(words) :]
        yield from map(self.split, self.said.get("also_called", {}).get(record, ()))

    def _leads(self, record: str, words: Words) -> int:
        """Return the length of a class's name, if a function's begins with it."""
        own = self._class_words[record]
        if words[: len(own)] == own:
            return len(own)
        rest = words[self._prefix_of(words) :]
        starts = (each for each in self._spellings(record) if rest[: len(each)] == each)
        return max((len(words) - len(rest) + len(each) for each in starts), default=0)

    def place(self, name: str, shape: Shape, types: Iterable[str]) -> Place:
        """`types` names the declared types of the function's parameters."""
        words = self.split(name)
        objects = [each for each in shape.inputs if each.value.form is Form.OBJECT]
        made = next((e for e in shape.outputs if e.is_owned and e.value.form is Form.OBJECT), None)
        named = max(objects, key=lambda each: self._leads(each.value.name, words), default=None)
        lead = self._leads(named.value.name, words) if named else 0
        first = objects[0] if objects and objects[0] == shape.inputs[0] else None
        mentioned = (
            each
            for each in objects
            if any(find(words, run) is not None for run in self._spellings(each.value.name))
        )
        subject = named if lead else first or next(mentioned, None)
        is_own_kind = made and subject and subject.value.name == made.value.name
        if made and not is_own_kind and lead <= self._leads(made.value.name, words):
            cls, subject = made.value.name, None
        elif subject:
            cls = subject.value.name
        else:
            # Without a known prefix, the verb would move before the library's name.
            short = self.unprefixed(name)
            return Place(None, None, _verb_first(short) if self._prefix_of(words) else short)
        short = self._without(cls, words, [self.split(each) for each in types])
        return Place(cls, subject and subject.name, _verb_first(short or words[-1:]))

    def _without(self, record: str, words: Words, types: list[Words]) -> Words:
        """Drop the prefix and a class's name, but not from the middle of another type's name."""
        if lead := self._leads(record, words):
            return words[lead:]
        own = self._class_words[record]
        start = max(self._prefix_of(words), min(shared_start(words, own), len(words) - 1))
        words = words[start:]
        for run in [*self._spellings(record), own[start:]]:
            place = find(words, run)
            while place and any(
                each != own and _is_named_at(each, words, place, len(run)) for each in types
            ):
                place = find(words, run, place + 1)
            if place is not None:
                short = words[:place] + words[place + len(run) :]
                return words if counted_noun(short) == () and short[-1] != "count" else short
        return words

    def is_getter(self, surface: Surface, name: str, shape: Shape, place: Place) -> bool:
        """Whether a function only reads its subject, as its name or its `const` says."""
        values = [each for each in shape.outputs if not (shape.success and each is shape.result)]
        if not (place.subject and values):
            return False
        if any(each.is_owned and each.value.form is Form.OBJECT for each in values):
            return False
        if place.words[0] == "get" or self.listed("getters", name):
            return True
        subject = next(each for each in shape.parameters if each.name == place.subject)
        is_question = _QUESTIONS.intersection(place.words) or place.words[-1] == "count"
        terms = surface.contracts.at[name].terms.values()
        has_effects = any(_EFFECTS.intersection(each) for each in terms)
        is_action = _ACTION.fullmatch(place.words[0]) and not is_question
        return bool(subject.value.is_const or is_question) and not (has_effects or is_action)

    def may_free(
        self, surface: Surface, name: str, shape: Shape, place: Place, deleters: Sequence[str]
    ) -> bool:
        """Whether a function looks like a deleter that the preset has overlooked."""
        if not place.subject or len(shape.inputs) > 1 or self.chosen(name):
            return False
        is_said = _EFFECTS.intersection(surface.contracts.at[name][place.subject])
        is_variant = any(re.fullmatch(re.escape(each) + _VARIANT, name) for each in deleters)
        return bool(is_variant or _FREEING.fullmatch(" ".join(place.words))) and not is_said

    def parameter(self, part: Part) -> Words:
        """Drop the letters that only tell a pointer's type, as in `ppStmt` and `zSql`."""
        is_pointer = part.role is not Role.PASSED or part.value.form is not Form.NUMBER
        letters = "p*z?" if part.value.form is Form.TEXT else "p*" if is_pointer else ""
        return self.split(re.sub(f"^{letters}(?=[A-Z][a-z])", "", part.name)) or ("arg",)


def _is_named_at(type_: Words, words: Words, place: int, length: int) -> bool:
    """Whether some words, with the one before them, are a part of a type's name up to its end."""
    start = find(type_, words[place - 1 : place + length])
    return start is not None and find(words, type_[start:], place - 1) == place - 1


def _verb_first(words: Words) -> Words:
    verb = next((each for each in words if each in _VERBS_THAT_LEAD), None)
    if verb is None or words[0] in (*_VERBS_THAT_LEAD, "set", "add"):
        return words
    place = words.index(verb)
    return (verb, *words[:place], *words[place + 1 :])


def noun_of(words: Words) -> Words:
    """Return what a getter gets."""
    words = words[1:] if words[0] == "get" else words
    endings = (("by", "index"), ("byindex",), ("at",))
    return next((words[: -len(e)] for e in endings if words[-len(e) :] == e), words)


def counted_noun(words: Words) -> Words | None:
    """Return what a getter counts, if its name says that it is a count."""
    found = re.fullmatch(r"(?:get )?(?:(?:num|number of|count)\b(.*)|(.*)\bcount)", " ".join(words))
    return tuple((found[1] or found[2] or "").split()) if found else None


def typedefs_by_record(surface: Surface) -> dict[str, list[str]]:
    """Return the other names of each record's class, or of a pointer to it."""
    found: dict[str, list[str]] = {}
    for each in surface.api.declarations:
        if isinstance(each, ir.Typedef):
            type_ = surface.index.resolve(each.type)
            record = surface.index.declaration(type_.to if isinstance(type_, ir.Pointer) else type_)
            if isinstance(record, ir.Record) and record.name in surface.names.of:
                found.setdefault(surface.names.of[record.name], []).append(each.name)
    return found
