"""Saves and loads the IR as api.json: one declaration a line, shared by the targets it fits."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, TypeVar

from ..support.errors import BindgenError
from . import ir, validation
from .targets import TARGETS

FORMAT = "tflite-bindgen api"
VERSION = 3
"""Each version only adds keys, so an older file is read as it is."""
_KEYS_OF_VERSION_2 = ("formula", "no_formula", "text", "unprototyped", "transparent")
_MOST_BYTES = 8 * validation.MAX_FILE_BYTES
_T = TypeVar("_T")
_Json = dict[str, Any]


def interleave(sequences: Iterable[Sequence[_T]]) -> list[_T]:
    """Merge sequences into one with each item once, new items right after their predecessor."""
    merged: list[_T] = []
    for sequence in sequences:
        known = set(merged)
        following: dict[_T | None, list[_T]] = {}
        anchor = None
        for item in sequence:
            if item in known:
                anchor = item
            else:
                following.setdefault(anchor, []).append(item)
        rest = [each for item in merged for each in (item, *following.get(item, ()))]
        merged = following.get(None, []) + rest
    return merged


def dumps(recording: ir.Recording) -> str:
    headers = {
        name: [(json.dumps(e._asdict()), "null") for e in api.headers]
        for name, api in recording.items()
    }
    declarations = ir.mapped(recording, _texts)
    # A file gets the oldest version that has its keys, so that a release's record stays as is.
    body = _lines(declarations)
    is_new = any(f'"{key}": ' in body for key in _KEYS_OF_VERSION_2)
    has_types = any(
        isinstance(each, ir.Constant) and each.type
        for api in recording.values()
        for each in api.declarations
    )
    return (
        f'{{"format": "{FORMAT}", "version": {3 if has_types else 2 if is_new else 1},\n'
        f'"targets": {json.dumps(list(recording))},\n'
        f'"headers": [\n{_lines(headers)}\n],\n'
        f'"declarations": [\n{body}\n]}}\n'
    )


def _texts(declaration: ir.Declaration) -> tuple[str, str]:
    entry, layout = _declaration(declaration)
    return json.dumps(entry), json.dumps(layout)


def _lines(entries: dict[str, list[tuple[str, str]]]) -> str:
    """`entries` has, by target, the JSON of each entry and of its layout."""
    layouts: dict[str, dict[str, str]] = {}
    orders = []
    for target, pairs in entries.items():
        orders.append([text for text, _ in pairs])
        for text, layout in pairs:
            layouts.setdefault(text, {})[target] = layout
    lines = []
    for text in interleave(orders):
        entry, groups = json.loads(text), dict[str, list[str]]()
        if len(layouts[text]) < len(entries):
            entry["targets"] = list(layouts[text])
        for target, layout in layouts[text].items():
            if layout != "null":
                groups.setdefault(layout, []).append(target)
        if groups:
            entry["layouts"] = {
                "*" if len(groups) == 1 else " ".join(names): json.loads(layout)
                for layout, names in groups.items()
            }
        lines.append(json.dumps(entry))
    return ",\n".join(lines)


def _stated(**facts: Any) -> _Json:
    """Leave out the facts that have their default."""
    return {key: value for key, value in facts.items() if value is not None and value is not False}


def _type(type_: ir.Type) -> Any:
    if isinstance(type_, ir.Primitive):
        return f"const {type_.name}" if type_.const else type_.name
    if isinstance(type_, ir.Named):
        return _stated(named=type_.name, const=type_.const)
    if isinstance(type_, ir.Pointer):
        return _stated(pointer=_type(type_.to), const=type_.const)
    if isinstance(type_, ir.Array):
        return _stated(array=_type(type_.of), length=type_.length)
    if isinstance(type_, ir.Signature):
        parts = {"result": _type(type_.result), "parameters": list(map(_member, type_.parameters))}
        return _stated(**type_._asdict() | parts)
    return {"unsupported": type_.spelling}


def _member(member: ir.Parameter | ir.Field | ir.Enumerator) -> _Json:
    facts = member._asdict() | {"comment": getattr(member, "comment", "") or None}
    if not isinstance(member, ir.Enumerator):
        facts["type"] = _type(member.type)
    return _stated(**facts)


def _operand(operand: ir.Operand) -> Any:
    if isinstance(operand, ir.Expression):
        type_ = operand.type and _type(operand.type)
        return [operand.operator, type_, *map(_operand, operand.operands)]
    return {"float": repr(operand)} if isinstance(operand, float) else operand


def _formula(formula: ir.Formula | str | None) -> _Json:
    if not isinstance(formula, ir.Formula):
        return {"no_formula": formula}
    return {"formula": _stated(parameters=formula.parameters, value=_operand(formula.value))}


def _declaration(declaration: ir.Declaration) -> tuple[_Json, Any]:
    """Return a declaration's entry and, apart from it, its layout, which varies by target."""
    facts: _Json = {}
    layout = None
    if isinstance(declaration, ir.Record):
        facts["union"] = declaration.union
        if declaration.layout:
            layout = _stated(**declaration.layout._asdict())
            facts["fields"] = list(map(_member, declaration.fields))
    elif isinstance(declaration, ir.Enum):
        layout = {"base": declaration.base}
        facts["members"] = list(map(_member, declaration.members))
    elif isinstance(declaration, ir.Constant):
        value = declaration.value
        if isinstance(value, bytes):
            facts["string"] = value.decode("utf-8", "surrogateescape")
        elif isinstance(value, str):
            facts["text"] = value
        elif isinstance(value, float):
            facts["float"] = repr(value)
        else:
            facts["address" if declaration.address else "integer"] = value
        facts["type"] = declaration.type and _type(declaration.type)
    else:
        for key in ("type", "symbol", "deprecated", "target", "what", "reason"):
            fact = getattr(declaration, key, None)
            facts[key] = _type(fact) if key == "type" and fact else fact
    if isinstance(declaration, ir.Skipped):
        facts |= _formula(declaration.formula)
    entry = _stated(
        kind=type(declaration).__name__.lower(),
        name=declaration.name,
        header=declaration.header,
        line=declaration.line or None,
        **facts,
        comment=declaration.comment or None,
    )
    return entry, layout


def is_api_file(path: Path) -> bool:
    """Whether a file starts as `dumps` starts one."""
    with path.open("rb") as file:
        return FORMAT.encode() in file.read(200)


def load(path: Path) -> ir.Recording:
    try:
        if path.stat().st_size > _MOST_BYTES:
            raise BindgenError(f"larger than the limit of {_MOST_BYTES >> 20} MiB")
        return _recording(json.loads(path.read_bytes()))
    except json.JSONDecodeError as error:
        raise BindgenError(f"{path}:{error.lineno}: damaged JSON: {error.msg}") from None
    except KeyError as error:
        raise BindgenError(f"{path}: damaged: an entry lacks {error}") from None
    except (TypeError, ValueError, AttributeError) as error:
        raise BindgenError(f"{path}: damaged: {error}") from None
    except RecursionError:
        raise BindgenError(f"{path}: {validation.TOO_DEEP}") from None
    except BindgenError as error:
        raise BindgenError(f"{path}: {error}") from None


def _recording(document: Any) -> ir.Recording:
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise BindgenError("not an api.json that tflite-bindgen wrote")
    if _as(int, document["version"]) not in range(1, VERSION + 1):
        raise BindgenError(
            f"format version {document['version']} is newer than this tflite-bindgen, which reads "
            f"version {VERSION}; upgrade tflite-bindgen"
        )
    targets = _as(list, document["targets"])
    if not targets or set(targets) - set(TARGETS):
        raise ValueError(f"unknown targets {targets}")
    headers: dict[str, list[ir.Header]] = {target: [] for target in targets}
    declarations: dict[str, list[ir.Declaration]] = {target: [] for target in targets}
    for entry in _as(list, document["headers"]):
        includes = tuple(_as(str, path) for path in entry["includes"])
        for target in entry.get("targets", targets):
            headers[target].append(ir.Header(_as(str, entry["path"]), includes))
    for entry in _as(list, document["declarations"]):
        fitting, covered = entry.get("targets", targets), []
        for names, layout in entry.get("layouts", {"*": None}).items():
            declaration = _read_declaration(entry, layout)
            for target in fitting if names == "*" else names.split():
                declarations[target].append(declaration)
                covered.append(target)
        if sorted(covered) != sorted(fitting):
            raise ValueError(f"{entry['name']} lacks the layout of a target")
    has_types = document["version"] >= 3
    recording = {
        name: ir.Api(name, tuple(headers[name]), tuple(declarations[name]), has_types)
        for name in targets
    }
    validation.check_all(recording)
    return recording


def _as(expected: type[_T], value: Any) -> _T:
    if type(value) is not expected:
        raise TypeError(f"expected {expected.__name__}, found {str(value)[:60]!r}")
    return value


def _optional(expected: type[_T], entry: _Json, key: str) -> _T | None:
    return _as(expected, entry[key]) if key in entry else None


def _count(value: Any, least: int = 0) -> int:
    if _as(int, value) < least:
        raise ValueError(f"{value} is not a size")
    return int(value)


def _read_type(entry: Any) -> ir.Type:
    if isinstance(entry, str):
        return ir.Primitive(entry.removeprefix("const "), entry.startswith("const "))
    if "named" in entry:
        return ir.Named(_as(str, entry["named"]), bool(entry.get("const")))
    if "pointer" in entry:
        return ir.Pointer(_read_type(entry["pointer"]), bool(entry.get("const")))
    if "array" in entry:
        length = _count(entry["length"]) if "length" in entry else None
        return ir.Array(_read_type(entry["array"]), length)
    if "unsupported" in entry:
        return ir.Unsupported(_as(str, entry["unsupported"]))
    parameters = tuple(
        ir.Parameter(_optional(str, each, "name"), _read_type(each["type"]))
        for each in entry["parameters"]
    )
    flags = bool(entry.get("variadic")), bool(entry.get("unprototyped"))
    return ir.Signature(_read_type(entry["result"]), parameters, *flags)


def _comment(entry: _Json) -> str:
    return _as(str, entry.get("comment", ""))


def _read_record(entry: _Json, layout: _Json | None, common: _Json) -> ir.Record:
    fields = tuple(
        ir.Field(
            _optional(str, each, "name"),
            _read_type(each["type"]),
            _optional(int, each, "bits"),
            _comment(each),
        )
        for each in entry.get("fields", ())
    )
    placed = layout and ir.Layout(
        _count(layout["size"]),
        _count(layout["alignment"], 1),
        tuple(_count(offset) for offset in layout["bit_offsets"]),
        bool(layout.get("realigned")),
        bool(layout.get("transparent")),
    )
    if len(placed.bit_offsets if placed else ()) != len(fields):
        raise ValueError(f"{common['name']}: its layout does not match its fields")
    return ir.Record(**common, union=bool(entry.get("union")), fields=fields, layout=placed or None)


def _may_have(constant: _Json, type_: ir.Type) -> bool:
    if "string" in constant:
        characters = [[ir.Primitive(f"{sign}char", True)] for sign in ("", "signed ", "unsigned ")]
        return not isinstance(type_, ir.Signature) and ir.inner_types(type_) in characters
    name = type_.name if isinstance(type_, ir.Primitive) else ""
    if "float" in constant:
        return name in ("float", "long double")
    number = next(iter(TARGETS.values())).numbers.get(name)
    is_integer = "integer" in constant and re.fullmatch(r"bool|u?int\d+_t", name)
    return bool(is_integer and number and number.holds(_as(int, constant["integer"])))


def _read_constant(entry: _Json, common: _Json) -> ir.Constant:
    if "type" in entry:
        common["type"] = type_ = _read_type(entry["type"])
        if not _may_have(entry, type_):
            raise ValueError(f"{common['name']} cannot have its type")
    if "string" in entry:
        return ir.Constant(**common, value=entry["string"].encode("utf-8", "surrogateescape"))
    if "text" in entry:
        return ir.Constant(**common, value=_as(str, entry["text"]))
    if "float" in entry:
        return ir.Constant(**common, value=float(entry["float"]))
    address = "address" in entry
    value = _as(int, entry["address" if address else "integer"])
    return ir.Constant(**common, value=value, address=address)


def _read_operand(entry: Any) -> ir.Operand:
    if isinstance(entry, list):
        operator, type_, *operands = entry
        type_ = None if type_ is None else _read_type(type_)
        return ir.Expression(_as(str, operator), tuple(map(_read_operand, operands)), type_)
    if isinstance(entry, dict):
        return float(entry["float"])
    return entry if isinstance(entry, str) else _as(int, entry)


def _read_formula(entry: _Json) -> ir.Formula | str | None:
    if "formula" not in entry:
        return _optional(str, entry, "no_formula")
    names = _optional(list, entry["formula"], "parameters")
    parameters = None if names is None else tuple(_as(str, each) for each in names)
    return ir.Formula(parameters, _as(ir.Expression, _read_operand(entry["formula"]["value"])))


def _read_declaration(entry: _Json, layout: Any) -> ir.Declaration:
    kind = entry["kind"]
    common: _Json = {key: _as(str, entry[key]) for key in ("name", "header")}
    common |= {"line": _count(entry.get("line", 0)), "comment": _comment(entry)}
    if kind == "record":
        return _read_record(entry, layout, common)
    if kind == "enum":
        members = tuple(
            ir.Enumerator(_as(str, each["name"]), _as(int, each["value"]), _comment(each))
            for each in entry["members"]
        )
        return ir.Enum(**common, base=_as(str, layout["base"]), members=members)
    if kind == "constant":
        return _read_constant(entry, common)
    if kind == "alias":
        return ir.Alias(**common, target=_as(str, entry["target"]))
    if kind == "skipped":
        common["formula"] = _read_formula(entry)
        return ir.Skipped(**common, what=_as(str, entry["what"]), reason=_as(str, entry["reason"]))
    if kind == "typedef":
        return ir.Typedef(**common, type=_read_type(entry["type"]))
    common |= {"symbol": _optional(str, entry, "symbol"), "deprecated": "deprecated" in entry}
    if kind == "variable":
        return ir.Variable(**common, type=_read_type(entry["type"]))
    if kind == "function":
        return ir.Function(**common, type=_as(ir.Signature, _read_type(entry["type"])))
    raise ValueError(f"unknown kind of declaration {kind!r}")
