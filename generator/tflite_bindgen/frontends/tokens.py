"""C tokens, and the values of string and character literals."""

from __future__ import annotations

import re

_TOKEN = re.compile(
    r"""//.*|/\*(?s:.*?)\*/
    |((?:u8|[uUL])?(?:"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')
    |\.?\d(?:[eEpP][+-]|[\w.])*
    |[\w$]+
    |\.\.\.|<<=|>>=|->|\+\+|--|<<|>>|&&|\|\||\#\#|[-+*/%&|^<>=!]=
    |\S)""",
    re.VERBOSE,
)
_ESCAPE = re.compile(rb"\\(?:([0-7]{1,3})|x([0-9a-fA-F]+)|u(\w{4})|U(\w{8})|(.))")
_NAMED = dict(zip(b"abefnrtv", b"\a\b\x1b\f\n\r\t\v", strict=True))


def tokenize(text: str) -> list[str]:
    return [token for token in _TOKEN.findall(text) if token]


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
