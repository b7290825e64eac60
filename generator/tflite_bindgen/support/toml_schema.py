"""Reads a versioned TOML file and holds it against a schema, so that no key is ignored."""

from __future__ import annotations

import difflib
import re
import sys
from pathlib import Path
from typing import Any

from .errors import BindgenError

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

ANY_KEY = "*"
_UNDECODED = re.compile("[\udc80-\udcff]")
_TYPE_NAMES = {
    str: "a string",
    int: "an integer",
    bool: "true or false",
    dict: "a table",
    list: "a list",
}


def read(path: Path, schema: dict[str, Any], version: int) -> dict[str, Any]:
    """A schema is a type, a tuple of choices, `[item schema]`, or a dict of schemas by key."""
    # Bytes that are not UTF-8 do no harm in a comment. Elsewhere, `_check` refuses them.
    text = path.read_text(encoding="utf-8-sig", errors="surrogateescape")
    try:
        document = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise BindgenError(f"{path}: not valid TOML in UTF-8: {error}") from None
    found = document.get("format", 1)
    if isinstance(found, int) and found > version:
        raise BindgenError(
            f"{path}: format {found} is newer than this tflite-bindgen, which reads format "
            f"{version}; upgrade tflite-bindgen"
        )
    try:
        _check(document, {"format": int, **schema}, ())
    except _Mismatch as mismatch:
        keys, cause = mismatch.args
        raise BindgenError(f"{path}{_line(text, keys)}: {'.'.join(keys)}: {cause}") from None
    return document


class _Mismatch(Exception):
    """Its arguments are the keys that lead to a value, and what is wrong with that."""


def _check(value: Any, schema: Any, keys: tuple[str, ...]) -> None:
    choices = schema if isinstance(schema, tuple) else (schema,)
    expected = {each if isinstance(each, type) else type(each): each for each in choices}
    if type(value) not in expected:
        raise _Mismatch(keys, f"expected {' or '.join(_TYPE_NAMES[each] for each in expected)}")
    if isinstance(value, str | dict) and _UNDECODED.search("".join(value)):  # a table's keys
        raise _Mismatch(keys, "not UTF-8; save the file as UTF-8")
    schema = expected[type(value)]
    if isinstance(schema, list):
        for item in value:
            _check(item, schema[0], keys)
    elif isinstance(schema, dict):
        for key, item in value.items():
            if key not in schema and ANY_KEY not in schema:
                close = difflib.get_close_matches(key, list(schema), 1)
                hint = f"did you mean {close[0]}?" if close else f"known keys: {', '.join(schema)}"
                raise _Mismatch((*keys, key), f"unknown key; {hint}")
            _check(item, schema.get(key, schema.get(ANY_KEY)), (*keys, key))


def _line(text: str, keys: tuple[str, ...]) -> str:
    """Return `:LINE` for nested keys, found by searching, since the parser keeps no positions."""
    start = 0
    for key in keys:
        pattern = rf"^[^#\n]*?(?<![\w-]){re.escape(key)}(?![\w-])"
        match = re.compile(pattern, re.MULTILINE).search(text, start)
        if match is None:
            return ""
        start = match.start()
    return f":{text.count(chr(10), 0, start) + 1}"
