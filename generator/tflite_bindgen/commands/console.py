"""Results go to stdout, and messages to stderr."""

import sys

DONE, FINDING, FAILED = 0, 1, 2


def notify(message: str) -> None:
    # A message may quote a header, whose control characters must not drive the terminal.
    plain = "".join(
        each if each.isprintable() or each == "\n" else ascii(each)[1:-1] for each in message
    )
    print(plain, file=sys.stderr)
