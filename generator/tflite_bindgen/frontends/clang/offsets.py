"""The offsets of members, in time that does not grow with what the members hold.

For each offset, libclang visits every nested field, and those can double at each level. It does
not look into arrays, so we have it lay out copies in which a member `a` has become `a[1]`.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from ...model.targets import Target
from . import native
from .native import Cursor
from .unit import MAIN, Unit

# libclang does not tell which `#pragma pack` applies. So the word `struct` is made to define a
# gauge first: a struct that is aligned to 16 bytes, or to what the pragma there allows.
_GAUGE = """struct=struct __attribute__((__annotate__("", sizeof(struct {{ \
{aligned} char _bindgen_gauge __attribute__((__vector_size__(16))); }}))))"""
_PACKINGS = ("", "1", "2", "4", "8", "16")
_TAG = re.compile(r"\b(?!(?:struct|union|enum) )(\w+)(?= \{)")
_MEMBER = re.compile(r"([\w$]+)(?: \[\[.*?\]\])*(?=[;,]| (__attribute__|__declspec|_bindgen_))")
# clang prints _Alignas after the name, where only an attribute may stand.
_ALIGNAS = """\
#define _bindgen_alignas(...) \
__attribute__((__aligned__(_Alignof(struct { _Alignas(__VA_ARGS__) char _bindgen_byte; }))))
"""


def offsets_from_copies(target: Target, unit: Unit) -> dict[int, tuple[int, ...]]:
    """Return the bit offsets of each struct that holds records, by its identity, if certain."""
    records = list(_structs(unit.cursors))
    wanted = {index: record for index, record in enumerate(records) if any(_held_records(record))}
    probes = "".join(line for index in wanted for line in _probes(records[index], index))
    # On Windows no pragma lowers an alignment that is asked for; on Arm a vector may have less.
    gauge = _GAUGE.format(aligned="" if target.system == "windows" else "_Alignas(16)")
    request = replace(unit.request, defines=(*unit.request.defines, gauge))
    copies = Unit(request, target, _ALIGNAS + probes, unit.c23)
    failed = {(error.path, error.line) for error in copies.errors()}
    cursors = copies.cursors
    packings = [
        str(native.alignment(native.type_of(before))) if native.has_attributes(before) else ""
        for before, struct in pairwise(_structs(cursors))
        if not _is_gauge(struct) and copies.place(struct)[0] != MAIN
    ]
    answers = {
        native.spelling(cursor): cursor
        for cursor in cursors
        if (place := copies.place(cursor))[0] == MAIN and place not in failed
    }
    if len(packings) != len(records):
        return {}
    return {
        record.identity: _offsets(record, index, packings[index], answers)
        for index, record in wanted.items()
    }


def _is_gauge(struct: Cursor) -> bool:
    return any(
        native.spelling(each) == "_bindgen_gauge" for each in native.fields(native.type_of(struct))
    )


def _structs(cursors: list[Cursor]) -> Iterator[Cursor]:
    for cursor in cursors:
        if cursor.kind in (native.STRUCT, native.UNION) and native.is_definition(cursor):
            yield from [cursor] if cursor.kind == native.STRUCT else []
            yield from _structs(native.children(cursor))


def _held_records(record: Cursor) -> Iterator[str]:
    """Yield the names of the members that are records, through anonymous members too."""
    for member in native.fields(native.type_of(record)):
        declaration = native.declaration_of(native.canonical(native.type_of(member)))
        if declaration.kind in (native.STRUCT, native.UNION):
            name = native.field_name(member)
            yield from [name] if name else _held_records(declaration)


def _probes(record: Cursor, index: int) -> Iterator[str]:
    """Yield lines that copy a record, and that ask for the offsets which C can name."""
    text = re.sub(r"\b(_Alignas|alignas)\(", "_bindgen_alignas(", native.printed(record))
    held = set(_held_records(record))
    copy = _MEMBER.sub(lambda each: f"{each[0]}[1]" if each[1] in held else each[0], text)
    yield from (f"#undef {word}\n" for word in set(re.findall(r"\b(?!\d|_bindgen_)\w+", text)))
    for packing in _PACKINGS if native.has_attributes(record) else _PACKINGS[:1]:
        # With tags of its own, and in a list of parameters, nothing clashes with the original.
        name = f"_bindgen_copy_{index}_{packing}"
        renamed = _TAG.sub(rf"{name}_\1", copy.replace("\n", ""))
        yield f"#pragma pack({packing})\nvoid {name}({renamed} *);\n"
    for position, member in enumerate(native.fields(native.type_of(record))):
        field = native.field_name(member)
        if field and not native.is_bit_field(member) and not native.is_anonymous(record):
            offset = f"__builtin_offsetof({native.type_spelling(native.type_of(record))}, {field})"
            yield f"const __SIZE_TYPE__ _bindgen_offset_{index}_{position} = {offset};\n"


def _offsets(
    record: Cursor, index: int, packing: str, answers: dict[str, Cursor]
) -> tuple[int, ...]:
    """Return the offsets of a record's copy; none unless it agrees with all that is known."""
    if (function := answers.get(f"_bindgen_copy_{index}_{packing}")) is None:
        return ()
    copy = native.canonical(native.pointee(native.argument_types(native.type_of(function))[0]))
    if native.shape(copy) != native.shape(native.type_of(record)):
        return ()
    offsets = tuple(native.bit_offset(member) for member in native.fields(copy))
    for position, bits in enumerate(offsets):
        probe = answers.get(f"_bindgen_offset_{index}_{position}")
        if probe is not None and native.evaluate(probe) != bits // 8:
            return ()
    return offsets
