"""Matches a preset's entries to declarations, and notes the entries that match nothing."""

from __future__ import annotations

import fnmatch
import re
from collections.abc import Iterator, Sequence
from typing import Any

from ...model import ir
from ...presets.preset import Preset
from ...surface.callback_classes import RESULT, parts_of
from ...surface.surface import Surface

_Statement = tuple[str, str | None, Any]
"""One thing that an entry says: its key, the key inside that if it is a table, and a value."""


def _statements(entry: dict[str, Any]) -> Iterator[_Statement]:
    for key, value in entry.items():
        for inner, values in value.items() if isinstance(value, dict) else [(None, value)]:
            for each in values if isinstance(values, list) else [values]:
                yield key, inner, each


def _label(section: str, name: str, statement: _Statement) -> str:
    key, inner, value = statement
    return f'[{section}."{name}"] {key}{f".{inner}" if inner else ""} = {value}'


def all_labels(preset: Preset) -> list[str]:
    labels = [f"[errors] {name}" for name in preset.errors]
    labels += [f"[rename] {site}" for site in preset.rename]
    for section, entries in (("records", preset.records), ("functions", preset.functions)):
        for name, entry in entries.items():
            labels += [_label(section, name, statement) for statement in _statements(entry)]
    return labels


class Rules:
    def __init__(self, preset: Preset, surface: Surface) -> None:
        self._preset, self._surface, self._index = preset, surface, surface.index
        self._patterns = {name: re.compile(fnmatch.translate(name)) for name in preset.functions}
        self._values = {
            member.name: member.value
            for each in surface.api.declarations
            if isinstance(each, ir.Enum)
            for member in each.members
        } | {
            each.name: each.value
            for each in surface.api.declarations
            if isinstance(each, ir.Constant)
        }
        self.matched = {
            f"[rename] {site}" for site in preset.rename if site in surface.callbacks.at
        }
        self._deleters = {entry.get("frees_with") for entry in preset.functions.values()}
        self.records = self._match_records()

    def _match_records(self) -> dict[str, dict[str, Any]]:
        names, found = self._surface.names, dict[str, dict[str, Any]]()
        classes = {
            names.of[name]: each
            for name, each in self._index.declared.items()
            if isinstance(each, ir.Record) and name in names.of
        }
        for name, entry in self._preset.records.items():
            if name not in classes:
                continue
            fields = {
                each.field.name: each.field.type for each in self._index.members(classes[name])
            }
            for statement in _statements(entry):
                key, inner, value = statement
                if key == "accepts":
                    fits = value in classes
                elif key == "binary":
                    fits = value in fields and self._is_pointer(fields[value])
                else:
                    fits = inner in fields and self._is_pointer(fields[inner])
                    fits = fits and value in fields and self._is_integer(fields[value])
                if fits:
                    _add(found.setdefault(name, {}), statement, entry)
                    self.matched.add(_label("records", name, statement))
        return found

    def for_signature(self, sites: Sequence[str], signature: ir.Signature) -> dict[str, Any]:
        """Return the rules, by C parameter name, of a function or of a callback at any site."""
        types, rules = dict(parts_of(signature)), dict[str, Any]()
        for name, pattern in self._patterns.items():
            if any(pattern.match(site) and site.count(".") == name.count(".") for site in sites):
                entry = self._preset.functions[name]
                for statement in _statements(entry):
                    if self._fits(statement, types):
                        _add(rules, statement, entry)
                        self.matched.add(_label("functions", name, statement))
        if not rules.keys() & {"keeps", "copies"}:
            rules.pop("replaces", None)
        if sites[0] in self._deleters and self._takes_one_pointer(sites[0]):
            rules["frees"] = list(types)[1]
        return rules

    def error_value(self, rules: dict[str, Any], result: ir.Type) -> int | None:
        """Return what C gets when a callback raises, if the preset says."""
        value = rules.get("error")
        names = [each.name for each in self._index.typedefs(result)]
        if isinstance(resolved := self._index.resolve(result), ir.Named | ir.Primitive):
            names.append(
                ir.bare_name(resolved.name) if isinstance(resolved, ir.Named) else resolved.name
            )
        for name in names:
            if value is None and self._number(self._preset.errors.get(name)) is not None:
                value = self._preset.errors[name]
                self.matched.add(f"[errors] {name}")
        return self._number(value)

    def _number(self, value: Any) -> int | None:
        value = self._values.get(value) if isinstance(value, str) else value
        return value if isinstance(value, int) else None

    def _fits(self, statement: _Statement, types: dict[str, ir.Type]) -> bool:
        key, inner, value = statement

        def pointer(name: Any) -> bool:
            return name in types and self._is_pointer(types[name])

        def integer(name: Any) -> bool:
            return name in types and name != RESULT and self._is_integer(types[name])

        if key == "error":
            return self._number(value) is not None
        if key == "replaces":
            return isinstance(value, bool) or integer(value)
        if key == "frees_with":
            return pointer(RESULT) and self._takes_one_pointer(value)
        if key in ("index_below", "needs"):
            return (integer if key == "index_below" else pointer)(
                inner
            ) and self._takes_one_pointer(value)
        if key == "sized":
            return pointer(inner) and integer(value)
        if value == RESULT or value not in types:
            return False
        if key in ("copies", "during_call") and isinstance(
            self._index.declaration(types[value]), ir.Record
        ):
            return key == "during_call" or pointer(inner)
        if inner == RESULT and isinstance(self._index.declaration(types[RESULT]), ir.Record):
            return pointer(value)
        holder = RESULT if key == "view_of" else inner or value
        return pointer(holder) and pointer(value)

    def _takes_one_pointer(self, name: str) -> bool:
        function = self._index.declared.get(name)
        if not isinstance(function, ir.Function) or self._surface.refusal(function):
            return False
        return len(function.type.parameters) == 1 and self._is_pointer(
            function.type.parameters[0].type
        )

    def _is_pointer(self, type_: ir.Type) -> bool:
        return isinstance(self._index.resolve(self._index.decay(type_)), ir.Pointer)

    def _is_integer(self, type_: ir.Type) -> bool:
        resolved = self._index.resolve(type_)
        number = isinstance(resolved, ir.Primitive) and self._index.numbers.get(resolved.name)
        return bool(number and number.family in ("signed", "unsigned"))


def _add(rules: dict[str, Any], statement: _Statement, entry: dict[str, Any]) -> None:
    key, inner, value = statement
    holder, slot = (rules.setdefault(key, {}), inner) if inner else (rules, key)
    if not isinstance(entry[key][inner] if inner else entry[key], list):
        holder[slot] = value
    elif value not in holder.setdefault(slot, []):
        holder[slot].append(value)
