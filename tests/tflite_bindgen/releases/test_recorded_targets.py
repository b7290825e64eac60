"""A release has the targets of its record, which may be fewer than the generator knows."""

import json

from tflite_bindgen.model.targets import TARGETS, host_name
from toolkit import python

FEW = [each for each in TARGETS if each in (host_name(), "windows-x86_64")]
OPTIONS = [f"--target={each}" for each in FEW]
API = "typedef struct { long a; } TfLitePair;\nconst char *TfLiteVersion(void);\n"


def recorded(checkout, name):
    return json.loads((checkout.root / f"headers/tflite/{name}/api.json").read_text())["targets"]


def upgrade(checkout, name, tree, *options):
    done = checkout("upgrade", name, "--git", tree, "--ref", "v1", *options)
    assert done.status == 0, done.err
    return done


def test_the_targets_come_from_the_record(checkout, upstream):
    tree = upstream()
    upgrade(checkout, "litert-1.0", tree, *OPTIONS)
    assert checkout("verify").status == 0
    upgrade(checkout, "litert-1.0", tree)
    upgrade(checkout, "litert-1.1", tree)
    assert recorded(checkout, "litert-1.0") == recorded(checkout, "litert-1.1") == FEW
    upgrade(checkout, "litert-1.0", tree, "--target=all")
    assert recorded(checkout, "litert-1.0") == list(TARGETS)


def test_releases_with_fewer_targets_mix_with_others(checkout, upstream):
    upgrade(checkout, "litert-1.0", upstream(**{"core/c/c_api.h": API}), *OPTIONS)
    newer = upstream(**{"core/c/c_api.h": API.replace("long a;", "long a, b;")})
    upgrade(checkout, "litert-1.1", newer, "--target=all")
    with (checkout.root / "headers/tflite/preset.toml").open("a") as preset:
        preset.write(
            '[evidence.between]\nbase = "litert-1.1"\nversions = ["3.0", "3.0"]\n'
            'like = { "litert-1.0" = ["TfLitePair"] }\n'
        )
    for command in (["verify"], ["generate"], ["reference", "--all", "-o", checkout.root / "site"]):
        done = checkout(*command)
        assert done.status == 0, done.err
    for sides in (
        ("litert-1.0", "litert-1.1"),
        ("litert-1.1", "litert-1.0"),
        ("litert-1.0", newer),
    ):
        assert json.loads(checkout("diff", *sides, "--format=json").out)["targets"] == FEW
    code = """
        import tflite_ffi as ffi, tflite_ffi.exports
        ffi.TARGET = ffi.loading.package.TARGET = "android-arm64"
        import tensorflowlite as tfl
        print(tfl.TfLitePair.sizeof())
    """
    assert python(code, checkout.root / "generated") == "16\n"


def test_a_first_release_leaves_out_a_target_that_it_cannot_be_parsed_for(checkout, upstream):
    header = "#ifdef __ANDROID__\n#include <android/log.h>\n#endif\n" + API
    tree = upstream(**{"core/c/c_api.h": header})
    done = checkout("upgrade", "litert-1.0", "--git", tree, "--ref", "v1", "--target=all")
    assert (done.status, "when parsed for android-arm64" in done.err) == (2, True)
    done = upgrade(checkout, "litert-1.0", tree)
    assert "not parsed for android-arm64, android-x86_64" in done.err
    assert recorded(checkout, "litert-1.0") == [e for e in TARGETS if "android" not in e]
