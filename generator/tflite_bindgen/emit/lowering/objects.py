"""Lowers a package's module `objects`."""

from __future__ import annotations

import fnmatch
import textwrap
from collections.abc import Collection, Iterator

from ...model.c_text import heading
from ...presets.preset import Preset
from ...surface.objects.layer import ERROR, ObjectLayer
from ...surface.objects.members import Class, Kind, Member
from . import view
from .object_bodies import ObjectBodies, is_required
from .object_hints import ObjectHints, hiding, unhidden
from .python_text import docstring, literal

_DECORATORS = {Kind.CLASS_METHOD: "classmethod", Kind.PROPERTY: "property"}
_WIDTH = 80


def lower_objects(layer: ObjectLayer, preset: Preset, name: str, runtime: str) -> view.Objects:
    lowering = _Lowering(layer)
    classes = tuple(map(lowering.cls, layer.classes.values()))
    functions = tuple(lowering.function(each) for each in layer.functions)
    results = tuple(lowering.results())
    everything = [*(each for cls in classes for each in cls.members), *functions]
    text = " ".join(str(each[:4]) for each in everything) + str(results)
    names = [e.name for e in classes] + [e.name for e in functions] + [e.name for e in results]
    return view.Objects(
        name=name,
        runtime=runtime,
        imports=tuple(each for each in ("builtins", "abc", "ffi") if f"_{each}." in text),
        exported=tuple(sorted([ERROR, *names])),
        dispensable=tuple(_dispensable(layer, preset)),
        classes=classes,
        functions=functions,
        results=results,
        adapters=tuple(lowering.bodies.adapters.values()),
        left_out=tuple(sorted(layer.left_out.items())),
        clashes=tuple(sorted(layer.clashes)),
    )


def _dispensable(layer: ObjectLayer, preset: Preset) -> Iterator[tuple[str, tuple[str, ...]]]:
    said = (preset.objects or {}).get("dispensable", {}).items()
    for name in sorted({each.function for _, each in layer.members()}):
        found = [e for pattern, names in said if fnmatch.fnmatchcase(name, pattern) for e in names]
        if found:
            yield name, tuple(found)


class _Lowering:
    def __init__(self, layer: ObjectLayer) -> None:
        self._layer, self._hints, self.bodies = layer, ObjectHints(layer), ObjectBodies(layer)
        self._at_top = hiding(each.name for each in layer.functions)

    def cls(self, cls: Class) -> view.ObjectClass:
        hidden = hiding(each.name for each in cls.members)
        base, settings = f"Object[{literal(f'_raw.{cls.record}')}]", []
        if cls.numbers:
            base = f"Array{base[:-1]}, {unhidden(cls.numbers[1], self._at_top)}]"
            settings.append(f"_field_ = {literal(cls.numbers[0])}")
        elif cls.shown:
            settings.append(f"_shown_ = {literal(cls.shown)}")
        deleters = " or ".join(f"``{each}``" for each in sorted(cls.deleters))
        closing = deleters and f"`close()`, `with` or the last reference frees it, with {deleters}."
        return view.ObjectClass(
            cls.name,
            f"_layer.{base}",
            self._told(
                cls.record, f"``{cls.record}``", textwrap.fill(closing, _WIDTH), is_record=True
            ),
            (f"_record_ = _api({literal(cls.record)})", *settings),
            tuple(self.function(each, hidden) for each in cls.members),
        )

    def function(self, member: Member, hidden: Collection[str] = ()) -> view.ObjectFunction:
        hidden, inputs = {*hidden, *self._at_top}, member.inputs
        parameters = [
            f"{member.parameters[each.name]}: {unhidden(self._hints.parameter(each), hidden)}"
            + (" = None" if member.has_default(each) else "")
            for each in inputs
        ]
        if member.shape.is_printf:
            parameters.append(unhidden("*arguments: float | _layer.Text | _layer.Address", hidden))
        first = {Kind.FUNCTION: ["*"] if member.is_table else [], Kind.CLASS_METHOD: ["cls"]}
        return view.ObjectFunction(
            member.name,
            unhidden(_DECORATORS.get(member.kind, ""), hidden),
            (*first.get(member.kind, ["self"]), *parameters),
            unhidden(self._hints.result(member), hidden),
            self._docstring(member),
            tuple(self.bodies.of(member)),
        )

    def _docstring(self, member: Member) -> str:
        if member.is_table:
            return self._told(
                member.function,
                f"``{member.function}``, with callbacks that get objects.",
                is_record=True,
            )
        if member.count:
            return self._told(
                member.function,
                f"``{member.function}``, for all that ``{member.count.function}`` counts.",
            )
        surface = self._layer.home[member.function]
        declared = surface.functions[member.function]
        names, contract = member.parameters, surface.contracts.at[member.function]
        notes = [f"`{member.function}` is deprecated."] if declared.deprecated else []
        for part in member.inputs:
            name, terms = names[part.name], contract[part.name]
            notes += [f"C takes `{name}` over, which closes it."] if terms.takes else []
        for name, terms in contract.terms.items():
            if terms.frees_if:
                notes.append(f"With `{names[terms.frees_if]}`, C frees the {names[name]}.")
        can_fail = member.shape.success or any(map(is_required, member.shape.outputs))
        notes += [f"Raises `{ERROR}` if it fails."] if can_fail else []
        return self._told(
            member.function, f"``{heading(declared)}``", declared.comment, "\n".join(notes)
        )

    def _told(self, name: str, *paragraphs: str, is_record: bool = False) -> str:
        """Return a docstring that ends in the header of a raw function or record."""
        layer = self._layer
        found = layer.record_home[name].records if is_record else layer.home[name].functions
        return docstring(*paragraphs, f"From {found[name].header}.")

    def results(self) -> Iterator[view.ResultClass]:
        for path, member in self._layer.members():
            if member.result_class and not member.getter:
                outputs = member.shape.outputs
                hidden = {*self._at_top, *(member.parameters[each.name] for each in outputs)}
                fields = (
                    f"{member.parameters[e.name]}: {unhidden(self._hints.given(e.value), hidden)}"
                    for e in outputs
                )
                doc = self._told(
                    member.function, f"``{member.function}``'s results, as `{path}` gives them."
                )
                yield view.ResultClass(member.result_class, doc, tuple(fields))
