"""C tokens, and the values of string and character literals."""

from __future__ import annotations

import re
import sys

_TOKEN = re.compile(
    r"""//.*|/\*(?s:.*?)\*/
    |((?:u8|[uUL])?(?:"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')
    |\.?\d(?:[eEpP][+-]|'\w|[\w.])*
    |[\w$]+
    |\.\.\.|<<=|>>=|->|\+\+|--|<<|>>|&&|\|\||\#\#|[-+*/%&|^<>=!]=
    |\S)""",
    re.VERBOSE,
)
_ESCAPE = re.compile(rb"\\(?:([0-7]{1,3})|x([0-9a-fA-F]+)|u(\w{4})|U(\w{8})|(.))")
_WIDE_CHARACTER = re.compile(_ESCAPE.pattern + rb"|.")
_NAMED = dict(zip(b"abefnrtv", b"\a\b\x1b\f\n\r\t\v", strict=True))


def tokenize(text: str) -> list[str]:
    return [token for token in _TOKEN.findall(text) if token]


def builtin_name(words: list[str]) -> str:
    """Return the usual name of a built-in type, as `unsigned long` for `long int unsigned`."""
    core = [word for word in words if word not in ("signed", "unsigned", "int")]
    name = " ".join(sorted(core, reverse=True)) or "int"
    if "unsigned" in words:
        return f"unsigned {name}"
    return "signed char" if name == "char" and "signed" in words else name.replace("_Bool", "bool")


def integer_types(digits: str, suffix: str) -> tuple[int, list[str]]:
    """Return an integer literal's value, and the types that C tries for it, in order."""
    signs = ["unsigned "] if "u" in suffix else ["", "unsigned "] if digits[0] == "0" else [""]
    names = ("int", "long", "long long")[suffix.count("l") :]
    value = int(digits, 8 if digits[0] == "0" and digits.isdigit() else 0)
    return value, [sign + name for name in names for sign in signs]


def literal_bytes(token: str) -> bytes:
    """Return the bytes between the quotes of a narrow literal."""

    def unescape(match: re.Match[bytes]) -> bytes:
        octal, hexadecimal, short, long, other = match.groups()
        if other:
            return bytes([_NAMED.get(other[0], other[0])])
        if short or long:
            return chr(int(short or long, 16)).encode()
        return bytes([(int(octal, 8) if octal else int(hexadecimal, 16)) & 0xFF])

    return _ESCAPE.sub(unescape, token.removeprefix("u8")[1:-1].encode("utf-8", "surrogateescape"))


def string_value(tokens: list[str]) -> bytes | str | None:
    """Return what adjacent string literals hold, as clang spells them: in ASCII, with escapes.

    Wide ones give text, or None if they hold a number that is no character.
    """
    if all(token.removeprefix("u8").startswith('"') for token in tokens):
        return b"".join(map(literal_bytes, tokens))
    codes: list[int] = []
    for token in tokens:
        for match in _WIDE_CHARACTER.finditer(token.lstrip("LuU")[1:-1].encode()):
            octal, *hexadecimal, _ = match.groups()
            if digits := octal or next(filter(None, hexadecimal), None):
                codes.append(int(digits, 8 if octal else 16))
            else:
                codes += literal_bytes(f'"{match[0].decode()}"')
    if max(codes, default=0) > sys.maxunicode:
        return None
    # The round trip joins the surrogate pairs of a 16-bit string.
    text = "".join(map(chr, codes))
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "surrogatepass")
