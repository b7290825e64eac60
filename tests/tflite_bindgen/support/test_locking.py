import os
import subprocess
import sys

import pytest

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs fork and POSIX signals")

TAKES_A_TURN = """
import errno, fcntl, hashlib, pathlib, sys, tempfile, types
def locking(handle, mode, length):
    try:
        fcntl.flock(handle, mode)
    except BlockingIOError:
        raise OSError(errno.EACCES, "Permission denied") from None
sys.modules["msvcrt"] = types.SimpleNamespace(
    locking=locking, LK_NBLCK=fcntl.LOCK_EX | fcntl.LOCK_NB, LK_UNLCK=fcntl.LOCK_UN
)
sys.platform = sys.argv[2]
from tflite_bindgen.support.locking import turn_at
with turn_at(pathlib.Path(sys.argv[1]), create=True):
    print("has it", flush=True)
    sys.stdin.read()
"""


@on_linux
@pytest.mark.parametrize("platform", ["linux", "win32"])
def test_the_second_waits_until_the_first_is_killed(tmp_path, platform):
    """Windows' call is played by a stand-in."""

    def start():
        return subprocess.Popen(
            [sys.executable, "-c", TAKES_A_TURN, tmp_path / "new", platform],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=os.environ | {"TMPDIR": str(tmp_path)},
        )

    with start() as first:
        assert first.stdout.readline() == b"has it\n"
        with start() as second:
            said = second.stdout.readline()
            first.kill()
            assert (said[:19], second.communicate()[0]) == (b"waiting for another", b"has it\n")
