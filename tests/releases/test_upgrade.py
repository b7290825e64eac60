import signal
import subprocess

import pytest

from toolkit import fetched, snapshot


@pytest.mark.parametrize("root", ["tflite", "tensorflow/lite"])
def test_one_command_pins_records_regenerates_and_prints_the_diff(checkout, upstream, root):
    done = checkout("upgrade", "next", "--git", upstream(root).as_uri(), "--ref", "v1")
    assert done.status == 0, done.err
    assert done.out.startswith("## API changes from `litert-2.2.0` to `next`")
    assert "| `TfLiteInterpreterInvoke` | function-removed |" in done.out
    assert "headers gone since litert-2.2.0: " in done.err
    assert '[functions."TfLiteOperatorCreate"] frees_with' in done.err
    assert "TfLiteRegistrationExternalCreate" not in done.err
    recorded = snapshot(checkout.root / "headers" / "tflite" / "next")
    assert sorted(recorded) == [
        "api.json",
        f"include/{root}/c/c_api.h",
        f"include/{root}/core/c/c_api.h",
        "source.toml",
    ]
    assert b"Upstream" not in recorded["api.json"]
    assert b'["2.30.1", "2.30.1"]' in recorded["source.toml"]
    assert not (checkout.root / "generated" / "tensorflowlite" / "common.py").exists()
    assert checkout("generate", "--check").status == checkout("verify", "next").status == 0
    assert checkout("releases").out.splitlines()[-1].endswith("(checked in, fetched)")


def test_an_older_release_is_recorded_but_not_checked_in(checkout):
    done = checkout("upgrade", "tf-2.9.1", "--from", fetched("tf-2.9").include_dir)
    assert done.out == "## API changes from `tf-2.9` to `tf-2.9.1`\n\nNo changes.\n"
    assert "the checked-in package is litert-2.2.0" in done.err
    assert checkout("generate", "--check").status == 0
    assert (
        str(fetched("tf-2.9").include_dir)
        not in (checkout.root / "headers/tflite/tf-2.9.1/source.toml").read_text()
    )


def test_a_failed_upgrade_leaves_the_checkout_as_it_was(checkout, upstream, tmp_path):
    broken = upstream(**{"c/common.h": "\nint broken(;"})
    before = snapshot(checkout.root)
    failures = {
        "tflite/c/common.h:2: ": ["next", "--from", broken],
        "v9": ["next", "--git", broken, "--ref", "v9"],
        "cannot fetch": ["next", "--git", tmp_path / "nowhere", "--ref", "v1"],
        "not a source tree": ["next", "--from", tmp_path],
        "cannot name a release": ["../next", "--from", broken],
        "go together": ["next", "--git", broken],
    }
    for cause, arguments in failures.items():
        done = checkout("upgrade", *arguments)
        assert (done.status, done.out, snapshot(checkout.root)) == (2, "", before)
        assert cause in done.err


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_upgrade_that_is_stopped_while_it_writes_leaves_it_too(checkout, upstream, stop):
    code = f"""
import os, signal, sys
from tflite_bindgen.cli import main
signal.signal(signal.SIGINT, signal.default_int_handler)
replace, stopped = os.replace, []
def replace_then_stop(source, destination):
    replace(source, destination)
    if destination.name == "api.json" and not stopped:
        stopped.append(True)
        os.kill(os.getpid(), {int(stop)})
os.replace = replace_then_stop
sys.exit(main())
"""
    before = snapshot(checkout.root)
    command = [checkout.command[0], "-c", code, "upgrade", "next", "--from", upstream()]
    done = subprocess.run(
        command, env=checkout.environment, capture_output=True, text=True, check=False
    )
    assert (done.returncode, done.stderr.splitlines()[-1]) == (2, "tflite-bindgen: interrupted")
    assert snapshot(checkout.root) == before
    assert not (checkout.root / "headers" / "tflite" / "next").exists()
