"""Exit statuses and messages. Results go to stdout, and messages to stderr."""

import sys

DONE, FINDING, FAILED = 0, 1, 2


def printable(text: str) -> str:
    """Escape control characters: text that quotes a header must not drive the terminal."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def notify(message: str) -> None:
    print("\n".join(map(printable, message.split("\n"))), file=sys.stderr)
