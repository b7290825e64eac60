"""Runs git, npm and apt so that they can neither prompt nor hang."""

from __future__ import annotations

import contextlib
import os
import signal
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from ..support.errors import UnreachableError

ANSWER_SECONDS = 8
TRANSFER_SECONDS = 300
_QUIET = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "echo",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
}
# Set inside a git hook, these would point git at the caller's repository.
_INHERITED = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY")


def run(
    command: Sequence[str],
    *,
    seconds: float = TRANSFER_SECONDS,
    given: bytes = b"",
    cwd: Path | None = None,
    variables: Mapping[str, str] | None = None,
) -> bytes:
    """Return a command's output. In a session of its own, it has no terminal to ask on."""
    inherited = {key: value for key, value in os.environ.items() if key not in _INHERITED}
    pipe = subprocess.PIPE
    try:
        process = subprocess.Popen(
            command,
            stdin=pipe,
            stdout=pipe,
            stderr=pipe,
            cwd=cwd,
            env={**inherited, **_QUIET, **(variables or {})},
            start_new_session=True,
        )
    except OSError as error:
        raise UnreachableError(f"{command[0]} cannot be run: {error.strerror}") from None
    with process:
        try:
            with _ended_with_us(process):
                output, errors = process.communicate(given, timeout=seconds)
        except BaseException as error:
            _kill(process)
            if isinstance(error, subprocess.TimeoutExpired):
                raise UnreachableError(f"{command[0]} got no answer in {seconds} s") from None
            raise
    if process.returncode:
        lines = [line for line in errors.decode(errors="replace").splitlines() if line.strip()]
        causes = [line for line in lines if line.startswith(("fatal", "error", "E:", "npm error"))]
        raise UnreachableError((causes or lines or [f"{command[0]} failed"])[0].strip())
    return output


@contextlib.contextmanager
def _ended_with_us(process: subprocess.Popen[bytes]) -> Iterator[None]:
    """If we are killed, a shell sees its input close, and kills the command with its children."""
    with contextlib.ExitStack() as watching:
        if sys.platform != "win32":
            script = f"read _; kill -s KILL -- -{process.pid}"
            watcher = subprocess.Popen(
                ["/bin/sh", "-c", script],
                stdin=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
            watching.enter_context(watcher)
            watching.callback(watcher.kill)
        yield


def _kill(process: subprocess.Popen[bytes]) -> None:
    with contextlib.suppress(ProcessLookupError):
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)
