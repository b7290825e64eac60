import os
import subprocess
import sys

import pytest

from tflite_bindgen.support.locking import turn_at


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot lock a folder")
def test_two_upgrades_take_turns(checkout, upstream):
    tree = upstream()
    checkout.add_generator()
    with turn_at(checkout.root / "generated"):
        both = [
            subprocess.Popen(
                [*checkout.command, "upgrade", name, "--from", tree, "--check-in"],
                env=os.environ | checkout.environment,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                text=True,
            )
            for name in ("one", "two")
        ]
        said = [each.stderr.readline() for each in both]
    errors = [each.communicate()[1] for each in both]
    assert all(line.startswith("waiting for another") for line in said)
    assert [each.returncode for each in both] == [0, 0], errors
    assert checkout("generate", "--check").status == 0
