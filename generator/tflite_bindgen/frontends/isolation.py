"""Runs a parser in a process of its own: a bad header can crash or exhaust libclang."""

from __future__ import annotations

import contextlib
import gc
import importlib
import multiprocessing
import os
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from multiprocessing.connection import Connection

from ..model import ir, validation
from ..model.request import Request
from ..model.targets import TARGETS
from ..support.errors import BindgenError

_STOPS = {signal.SIGINT, signal.SIGTERM}
# A fork starts sooner, but is safe only on Linux.
if sys.platform == "linux":
    _Process = multiprocessing.get_context("fork").Process
else:
    _Process = multiprocessing.get_context("spawn").Process


@contextlib.contextmanager
def parsing(module: str, request: Request, target: str) -> Iterator[Callable[[], ir.Api]]:
    """Start the front end `module` in a child, and give the function that waits for its result."""
    receiver, sender = multiprocessing.Pipe(duplex=False)
    child = _Process(target=_child, args=(module, request, target, sender), daemon=True)

    def result() -> ir.Api:
        name, seconds = request.headers[0], validation.MAX_PARSE_SECONDS
        if not receiver.poll(seconds):
            raise BindgenError(f"{name}: parsing took more than the limit of {seconds} s")
        try:
            answer: ir.Api | Exception = receiver.recv()
        except (EOFError, OSError):  # the child ended before, or in the middle of, its answer
            raise BindgenError(
                f"{name}: the parser ran out of stack or memory; a declaration or macro "
                "nests or expands beyond the limits"
            ) from None
        if isinstance(answer, Exception):
            raise answer
        return answer

    with receiver, contextlib.ExitStack() as ending:
        with sender, _stops_deferred():
            child.start()
            ending.callback(child.join)
            ending.callback(child.kill)
        yield result


@contextlib.contextmanager
def _stops_deferred() -> Iterator[None]:
    """Hold back Ctrl-C and SIGTERM: in the middle of a fork, Python would swallow them."""
    with contextlib.ExitStack() as restore:
        if sys.platform != "win32":
            before = signal.pthread_sigmask(signal.SIG_BLOCK, ())
            restore.callback(signal.pthread_sigmask, signal.SIG_SETMASK, before)
            signal.pthread_sigmask(signal.SIG_BLOCK, _STOPS)
        yield


def _child(module: str, request: Request, target: str, sender: Connection) -> None:
    """Send the API or the error. Out of memory, end without an answer, as a crash does."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent ends us
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    if sys.platform != "win32":
        signal.pthread_sigmask(signal.SIG_UNBLOCK, _STOPS)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    for name in ("CPATH", "C_INCLUDE_PATH"):  # the request alone says where to search
        os.environ.pop(name, None)
    gc.disable()  # this process is short-lived, and collecting would cost a tenth of its time
    _limit_memory()
    sys.setrecursionlimit(20 * validation.MAX_NESTING)
    try:
        api: ir.Api = importlib.import_module(module).parse(request, TARGETS[target])
        validation.check(api)
        sender.send(api)
    except (BindgenError, OSError, ModuleNotFoundError) as error:
        sender.send(error)
    except RecursionError:
        sender.send(BindgenError(f"{request.headers[0]}: {validation.TOO_DEEP}"))
    except MemoryError:
        os._exit(1)
    except Exception:  # noqa: BLE001 - a bug, which the parent reports
        sender.send(RuntimeError(traceback.format_exc()))


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _limit_memory() -> None:
    if sys.platform == "linux":
        import resource

        limit = validation.MAX_PARSE_BYTES
        # The limit also counts the memory that the fork inherited, so it is raised by that much.
        with contextlib.suppress(OSError), open("/proc/self/statm", "rb") as pages:
            limit += int(pages.read().split()[5]) * resource.getpagesize()
        with contextlib.suppress(ValueError):  # a lower limit is already in force
            resource.setrlimit(resource.RLIMIT_DATA, (limit, limit))
