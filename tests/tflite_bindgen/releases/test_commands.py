import os
import subprocess
import sys

import pytest

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs fork and POSIX signals")


@on_linux
def test_a_fetching_tool_ends_with_us(tmp_path):
    os.mkfifo(tmp_path / "held")
    code = "import sys; from tflite_bindgen.releases.commands import run\n"
    code += "run(sys.argv[1:], given=b'\\n')"
    tool = ["sh", "-c", 'read _; exec > "$0"; (sleep 20; echo outlived) & wait', tmp_path / "held"]
    process = subprocess.Popen([sys.executable, "-c", code, *tool])
    with process, (tmp_path / "held").open() as held:
        process.kill()
        assert held.read() == ""
