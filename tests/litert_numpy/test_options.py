"""The weight cache, and how vendors' options reach the library."""

import os
from pathlib import Path

import numpy as np
import pytest

import litert_c as lrt
from feature_models import times
from litert_numpy import (
    ArgumentError,
    CompiledModel,
    CpuOptions,
    IntelOpenVinoOptions,
    Options,
    QualcommOptions,
)

ONES = np.ones((1, 16), np.float32)


def cached(content, cache, **more):
    cpu = CpuOptions(xnnpack_weight_cache_path=cache, **more)
    return CompiledModel.from_buffer(content, options=Options(cpu_options=cpu))


def test_a_weight_cache_serves_only_what_wrote_it(tmp_path):
    cache = tmp_path / "é weights.cache"

    def load(factor, **more):
        model = cached(times(factor), cache, **more)
        return model, (cache.stat().st_ino, cache.stat().st_mtime_ns)

    (first, written), (again, reused), (other, rebuilt) = load(2), load(2), load(5)
    assert written == reused != rebuilt != load(5, xnnpack_flags=1)[1]
    assert [each(ONES)[0, 0] for each in (first, again, other)] == [2, 2, 5]
    assert sorted(os.listdir(tmp_path)) == [cache.name, f"{cache.name}.key"]
    if os.path.exists(maps := "/proc/self/maps"):
        assert str(cache) in Path(maps).read_text()


def test_a_cache_that_something_else_wrote_is_rebuilt(tmp_path):
    cached(times(2), tmp_path / "two"), cached(times(5), tmp_path / "five")
    for content in ((tmp_path / "five").read_bytes(), b"", b"nonsense" * 99):
        (tmp_path / "two").write_bytes(content)
        assert cached(times(2), tmp_path / "two")(ONES)[0, 0] == 2


def test_a_cache_must_be_a_file_in_a_folder_and_no_model(tmp_path):
    (model := tmp_path / "model.tflite").write_bytes(times(2))
    for cache in (tmp_path, tmp_path / "absent" / "cache", model):
        with pytest.raises(ArgumentError, match="xnnpack_weight_cache_path"):
            cached(times(2), cache)
    assert model.read_bytes() == times(2)


def passed_on(monkeypatch, **groups):
    """Return the lines of each group of options, as the library is given them."""
    create, seen = lrt.LiteRtCreateOpaqueOptions, {}

    def spy(identifier, payload, *rest):
        seen[identifier] = sorted(bytes(payload).rstrip(b"\0").decode().splitlines())
        return create(identifier, payload, *rest)

    monkeypatch.setattr(lrt, "LiteRtCreateOpaqueOptions", spy)
    CompiledModel.from_buffer(times(2), options=Options(**groups))
    return seen


def test_vendors_options_have_the_types_that_the_library_parses(monkeypatch):
    seen = passed_on(
        monkeypatch,
        qualcomm_options=QualcommOptions(
            use_conv_hmx=np.True_,
            use_fold_relu=0,
            vtcm_size=-1,
            log_level=-1,
            num_hvx_threads=np.int64(4),
            profiling=True,
            dump_tensor_ids=np.int32([3, -1]),
            dlc_dir=Path("out"),
        ),
        intel_openvino_options=IntelOpenVinoOptions(-1, 2, {"KEY": ""}, enable_weight_sharing=1),
    )
    assert seen["qualcomm"] == [
        'dlc_dir = "out"',
        'dump_tensor_ids = ["3", "-1"]',
        "num_hvx_threads = 4",
        "profiling = 1",
        "use_conv_hmx = true",
        "use_fold_relu = false",
    ]
    assert seen["intel_openvino"] == [
        'configs_map.KEY = ""',
        "enable_weight_sharing = true",
        "performance_mode = 2",
    ]


@pytest.mark.parametrize("size", [2**32, 1.5])
def test_a_number_that_an_option_cannot_hold_is_refused(monkeypatch, size):
    with pytest.raises((ArgumentError, TypeError)):
        passed_on(monkeypatch, qualcomm_options=QualcommOptions(vtcm_size=size))
