"""Headers in, IR out. The two subpackages are the only importers of the parsers."""

from __future__ import annotations

import contextlib
import importlib
from collections.abc import Callable, Sequence

from ..model import choice, ir
from ..model.request import Request
from ..support.console import notify
from ..support.errors import BindgenError
from .isolation import parsing

__all__ = ["Request", "parse"]


def parse(
    request: Request,
    targets: Sequence[str],
    frontend: str = "clang",
    left_out: Callable[[str, BindgenError], None] | None = None,
    meanwhile: Callable[[], object] = lambda: None,
) -> ir.Recording:
    """Parse for all targets side by side, and call `meanwhile` while waiting for them.

    With `left_out`, only the first target has to succeed; it is called for each other that fails.
    """
    request.check()
    module = f"{__name__}.{frontend}"
    if len(targets) > 1:
        importlib.import_module(module)  # once, ahead of the forks
    recording = {}
    with contextlib.ExitStack() as children:
        results = {e: children.enter_context(parsing(module, request, e)) for e in targets}
        meanwhile()
        for target, result in results.items():
            try:
                recording[target] = result()
            except BindgenError as error:
                if not recording:
                    raise
                if left_out is None:
                    message = f"{error}\n(when parsed for {target})"
                    raise BindgenError(message, error.header) from None
                left_out(target, error)
    for remark in choice.unmatched(recording, request.choice):
        notify(remark)
    return choice.chosen(recording, request.choice)
