"""Splits tokens into top-level declarations in standard C, so that each is parsed on its own."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from ...model.c_text import literal
from ..tokens import literal_bytes
from .preprocessor import Token

UNKNOWN_TYPE = "__typeof"
_STANDARD = {
    **{
        f"__{word}{end}": word
        for word in ("const", "volatile", "signed", "inline")
        for end in ("", "__")
    },
    **dict.fromkeys(("__alignof", "__alignof__"), "_Alignof"),
    "__thread": "_Thread_local",
    "__complex__": "_Complex",
    "__builtin_offsetof": "offsetof",
    "__forceinline": "inline",
}
_NOISE = (
    "__extension__",
    "restrict",
    "__restrict",
    "__restrict__",
    "__cdecl",
    "__stdcall",
    "_Noreturn",
    "_Nullable",
    "_Nonnull",
)
_ATTRIBUTES = ("__attribute__", "__attribute", "__declspec")
_ASM = ("asm", "__asm", "__asm__")
_TYPEOF = ("typeof", "__typeof", "__typeof__")
_WITH_ARGUMENTS = (*_ATTRIBUTES, *_ASM, *_TYPEOF, "_Alignas", "_Static_assert")
_OPENERS, _CLOSERS = ("(", "[", "{"), (")", "]", "}")


@dataclass
class Chunk:
    tokens: list[Token] = field(default_factory=list)
    attributes: list[tuple[int, str, str]] = field(default_factory=list)
    """For each attribute: the number of tokens before it, its name, and its string."""
    assembly: str = ""
    """The text of an `asm` that stands alone, and so has no tokens."""


def _group_end(tokens: Sequence[Token], start: int) -> int:
    """Return the index after the bracket that closes the one at `start`."""
    depth = 0
    for index in range(start, len(tokens)):
        depth += (tokens[index].text in _OPENERS) - (tokens[index].text in _CLOSERS)
        if depth <= 0:
            return index + 1
    return len(tokens)


def _string_in(tokens: Sequence[Token]) -> str:
    strings = (literal_bytes(each.text) for each in tokens if each.text[0] == '"')
    return b"".join(strings).decode(errors="replace")


class _Pragmas:
    """The pragmas in force, as the attributes that they amount to."""

    def __init__(self) -> None:
        self._packed, self._hidden = [False], [False]
        self._lasting: set[str] = set()

    def apply(self, line: str) -> None:
        _, name, *words = [*re.findall(r"\w+", line), ""]
        if name == "pack":
            if words[0] == "push":
                self._packed.append(self._packed[-1])
            # Popping to a label is not followed, so packing is then taken to stay on.
            if words == ["pop", ""] and len(self._packed) > 1:
                self._packed.pop()
            elif words[0] not in ("push", "pop") or any(word.isdigit() for word in words):
                self._packed[-1] = words != [""]
        elif (name, *words[:2]) == ("GCC", "visibility", "push"):
            self._hidden.append(words[2] == "hidden")
        elif (name, words[0]) == ("GCC", "visibility"):
            self._hidden = self._hidden[:-1] or [False]
        elif name in ("scalar_storage_order", "ms_struct", "redefine_extname"):
            self._lasting.add(name)

    def attributes(self) -> list[tuple[int, str, str]]:
        found = [(0, "#pragma pack", "")] if self._packed[-1] else []
        found += [(0, name, "") for name in sorted(self._lasting)]
        return [*found, (0, "visibility", "hidden")] if self._hidden[-1] else found


def split(tokens: Sequence[Token]) -> Iterator[Chunk]:
    chunk, pragmas, depth, index = Chunk(), _Pragmas(), 0, 0
    while index < len(tokens):
        token, kept = tokens[index], chunk.tokens
        text, index = _STANDARD.get(token.text, token.text), index + 1
        previous = kept[-1].text if kept else ""
        if text.startswith("#pragma"):
            chunk.attributes += pragmas.attributes() if kept else []
            pragmas.apply(text)
        elif text in _WITH_ARGUMENTS:
            end = _group_end(tokens, index)
            if text in _ASM and not kept:
                yield Chunk(assembly=_string_in(tokens[index:end]))
            else:
                _extension(chunk, token, tokens[index:end])
            index = end
        elif text == "{" and depth == 0 and previous in (")", "="):
            # Neither a function's body nor a braced initializer is of any use.
            index = _group_end(tokens, index - 1)
            kept[-1:] = [] if previous == "=" else [kept[-1], token._replace(text=";")]
        elif text[0] == '"' and previous[:1] == '"':
            # pycparser would join "\x1" "2" as "\x12".
            kept[-1] = kept[-1]._replace(
                text=literal(literal_bytes(previous) + literal_bytes(text))
            )
        elif text not in _NOISE and (text != ";" or previous not in ("", ";", "{")):
            depth += (text in _OPENERS) - (text in _CLOSERS)
            kept.append(token._replace(text=text))
        if depth <= 0 and kept and kept[-1].text == ";":
            chunk.attributes[:0] = pragmas.attributes()
            yield chunk
            chunk, depth = Chunk(), 0
    if chunk.tokens:
        yield chunk


def _extension(chunk: Chunk, keyword: Token, group: Sequence[Token]) -> None:
    at = len(chunk.tokens)
    if keyword.text in _TYPEOF:
        chunk.tokens.append(keyword._replace(text=UNKNOWN_TYPE))
    elif keyword.text in _ATTRIBUTES:
        for place, token in enumerate(group):
            if token.text.isidentifier():
                text = _string_in(group[place + 1 : _group_end(group, place + 1)])
                chunk.attributes.append((at, token.text.strip("_"), text))
    elif keyword.text != "_Static_assert":
        chunk.attributes.append(
            (at, "asm" if keyword.text in _ASM else "aligned", _string_in(group))
        )
