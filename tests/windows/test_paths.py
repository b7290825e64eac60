"""Paths that are not ASCII. Windows' libraries read them in the ANSI code page."""

import os
import shutil
import sys

import numpy as np
import pytest

import litert_c as lrt
import litert_numpy
import tensorflowlite as tfl
import tflite_numpy
from feature_models import times
from litert_c import objects
from litert_numpy import CompiledModel, CpuOptions, Options, QualcommOptions
from tensorflowlite.objects import Model
from toolkit import python

ONES = np.ones((1, 16), np.float32)


def test_a_model(load, folder):
    (path := folder / f"{folder.name}.tflite").write_bytes(times(3))
    assert load(str(path))(ONES)[0, 0] == load(path)(ONES)[0, 0] == 3


@pytest.mark.parametrize("spell", [str, lambda path: path], ids=["str", "Path"])
def test_a_model_in_the_raw_functions_and_in_objects(folder, spell):
    (path := folder / f"{folder.name}.tflite").write_bytes(times(3))
    tfl.TfLiteModelCreateFromFile(spell(path)).close()
    tfl.TfLiteModelCreateFromFileWithErrorReporter(spell(path), print, None).close()
    Model.create_from_file(spell(path)).close()
    with objects.Model.create_from_file(objects.Environment.create([]), spell(path)) as model:
        assert len(model.subgraphs) == 1


def test_a_weight_cache(folder):
    cache, written = folder / f"{folder.name}.cache", set()
    for _ in range(2):
        options = Options(cpu_options=CpuOptions(xnnpack_weight_cache_path=cache))
        with CompiledModel.from_buffer(times(3), options=options) as model:
            assert model(ONES)[0, 0] == 3
        written.add((cache.stat().st_ino, cache.stat().st_mtime_ns))
    assert len(written) == 1
    assert cache.stat().st_size >= 16 * 16 * 4
    assert sorted(os.listdir(folder)) == [cache.name, f"{cache.name}.key"]


def test_a_weight_cache_that_another_model_has_open(tmp_path):
    options = Options(cpu_options=CpuOptions(xnnpack_weight_cache_path=tmp_path / "cache"))
    models = [CompiledModel.from_buffer(times(each), options=options) for each in (2, 5, 2)]
    assert [each(ONES)[0, 0] for each in models] == [2, 5, 2]
    assert sorted(os.listdir(tmp_path)) == ["cache", "cache.key"]


def test_a_delegate_and_a_path_in_its_options(folder, plugin):
    library = shutil.copy(plugin, folder)
    delegate = tflite_numpy.load_delegate(library, {"log": folder / "log"})
    interpreter = tflite_numpy.Interpreter(None, times(3), experimental_delegates=[delegate])
    assert interpreter(ONES)[0, 0] == 3
    assert (folder / "log").read_text() == "log"


def test_an_accelerator(folder, plugin):
    shutil.copy(plugin, folder / f"libLiteRtGpuAccelerator{plugin.suffix}")
    code = f"import litert_numpy; litert_numpy.Environment.create({str(folder)!a}).capsule"
    assert "the plug-in is loaded" in python(code)


def test_a_vendors_folder(folder, plugin, monkeypatch):
    """No NPU is at hand, so C's `fopen` in the plug-in reads what the library is given."""
    create, seen = lrt.LiteRtCreateOpaqueOptions, {}

    def spy(identifier, payload, *rest):
        seen[identifier] = bytes(payload)
        return create(identifier, payload, *rest)

    monkeypatch.setattr(lrt, "LiteRtCreateOpaqueOptions", spy)
    options = Options(qualcomm_options=QualcommOptions(dlc_dir=str(folder)))
    CompiledModel.from_buffer(times(3), options=options).close()
    given = seen["qualcomm"].partition(b'dlc_dir = "')[2].partition(b'"\n')[0]

    class Log:
        def __fspath__(self):
            return given + b"/log"

    tflite_numpy.load_delegate(plugin, {"log": Log()})
    assert os.listdir(folder) == ["log"]


def test_a_name_that_c_cannot_spell_is_refused(tmp_path, plugin):
    absent = tmp_path / "模型"
    if sys.platform == "win32":
        with pytest.raises(tflite_numpy.UnsupportedError, match="模型.*code page"):
            tflite_numpy.load_delegate(plugin, {"log": absent})
        with pytest.raises(litert_numpy.UnsupportedError, match="模型.*code page"):
            _ = litert_numpy.Environment.create(compiler_cache_dir=absent / "cache").capsule
        with pytest.raises(ValueError, match="模型.*code page"):
            tfl.TfLiteModelCreateFromFile(absent)
        assert not os.listdir(tmp_path)
    else:
        tflite_numpy.load_delegate(plugin, {"log": absent})
        assert os.listdir(tmp_path) == [absent.name]
