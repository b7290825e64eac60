"""`read_metadata`, beside MediaPipe's classes for its schema, and `python -m LAYER MODEL`."""

import io
import os
import random
import runpy
import signal
import struct
import subprocess
import sys
import tracemalloc
import zipfile

import pytest

from litert_numpy import read_metadata
from tflite_shared.flatbuffer import storage
from toolkit import google, model, run


def archive_start(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return archive.infolist()[0].header_offset


@pytest.fixture(scope="module")
def bare():
    """A model whose metadata names labels.txt, without its archive."""
    content = model("selfie_segmentation").read_bytes()
    return content[: archive_start(content)]


def packed(content, *files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(out := io.BytesIO(content), "a", method) as archive:
        for name, data in files:
            archive.writestr(name, data)
    return out.getvalue()


def as_mediapipe_reads(path, schema):
    google()
    from ai_edge_litert.schema_py_generated import Model

    root = Model.GetRootAs(path.read_bytes())
    for each in map(root.Metadata, range(root.MetadataLength())):
        if each.Name() == b"TFLITE_METADATA":
            content = root.Buffers(each.Buffer()).DataAsNumpy().tobytes()
            return schema["ModelMetadataT"].InitFromPackedBuf(content, 0)
    return None


def test_the_trained_models_read_as_mediapipes_classes_read_them(layer):
    folder = model("selfie_segmentation").parent
    schema, described, labelled = runpy.run_path(folder / "metadata_schema_py_generated.py"), 0, 0
    for path in folder.glob("*.tflite"):
        ours, theirs = layer.read_metadata(path), as_mediapipe_reads(path, schema)
        assert (ours is None) == (theirs is None)
        if ours is None:
            continue
        described += 1
        archive = zipfile.is_zipfile(path) and zipfile.ZipFile(io.BytesIO(path.read_bytes()))
        assert ours.files == ({e: archive.read(e) for e in archive.namelist()} if archive else {})
        (graph,) = theirs.subgraphMetadata
        tensors = graph.inputTensorMetadata + graph.outputTensorMetadata
        assert len(ours.inputs) == len(graph.inputTensorMetadata)
        for got, want in [(ours, theirs), *zip(ours.inputs + ours.outputs, tensors, strict=True)]:
            assert got.name.encode() == (want.name or b"")
            assert got.description.encode() == (want.description or b"")
        for got, want in zip(ours.inputs + ours.outputs, tensors, strict=True):
            units = [e.options for e in want.processUnits or () if hasattr(e.options, "mean")]
            normal = (list(units[0].mean), list(units[0].std)) if units else (None, None)
            assert (got.mean, got.std) == normal
            files = [archive.read(e.name.decode()).decode() for e in want.associatedFiles or ()]
            assert got.labels == (files[0].splitlines() if files else None)
            labelled += bool(files)
    assert (described, labelled) == (10, 5)


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_each_line_is_a_label_however_the_file_was_saved(bare, end, encoding):
    labels = ["café", "", "a\u2028b\x0cc", " d "]
    for last in ("", end):
        content = (end.join(labels) + last).encode(encoding)
        found = read_metadata(packed(bare, ("labels.txt", content)))
        assert (found.outputs[0].labels, found.files) == (labels, {"labels.txt": content})


def test_a_mapped_model_is_read_too_and_nothing_is_written(bare, tmp_path, monkeypatch):
    monkeypatch.setattr(storage, "LARGEST_READ", 0)
    monkeypatch.chdir(tmp_path)
    path = tmp_path / "a é.TFLITE"
    path.write_bytes(packed(bare, ("labels.txt", "one"), ("../out.txt", "x")))
    assert read_metadata(path).files == {"labels.txt": b"one", "../out.txt": b"x"}
    assert list(tmp_path.iterdir()) == [path]
    assert not (tmp_path.parent / "out.txt").exists()


def test_files_without_metadata_are_given(tiny):
    assert read_metadata(tiny.add()) is None
    found = read_metadata(packed(tiny.add(), ("about.json", "{}")))
    assert (found.name, found.outputs, found.files) == ("", [], {"about.json": b"{}"})


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_what_cannot_be_read_is_refused_with_its_cause(bare, tmp_path):
    labels = ("labels.txt", "one\ntwo")
    for content, cause in [
        (bare, "names the file 'labels.txt' and does not hold it"),
        (packed(bare, labels)[:-10], "cut short"),
        (packed(bare, labels, labels), "twice"),
        (packed(bare, labels, method=zipfile.ZIP_BZIP2), "neither stored nor deflated"),
        (packed(bare, labels, method=zipfile.ZIP_STORED).replace(b"one\ntwo", b"one\nsix"), "CRC"),
        (packed(bare, ("labels.txt", "é".encode("utf-16"))), "not UTF-8"),
        (packed(bare.replace(b"M001", b"M002"), labels), "damaged"),
        (b"text", "not a whole TfLite model"),
        (tmp_path / "absent.tflite", "no such file"),
    ]:
        with pytest.raises(ValueError, match=cause):
            read_metadata(content)


def test_a_huge_archive_is_not_unpacked_whatever_size_it_gives(bare):
    size = (64 << 20) + 1
    honest = packed(bare, ("labels.txt", bytes(size)))
    lying = bare + honest[len(bare) :].replace(struct.pack("<I", size), struct.pack("<I", 9))
    tracemalloc.start()
    try:
        for content, cause in [(honest, "more than 64 MiB"), (lying, "CRC")]:
            with pytest.raises(ValueError, match=cause):
                read_metadata(content)
        assert tracemalloc.get_traced_memory()[1] < 8 << 20
    finally:
        tracemalloc.stop()


def test_a_damaged_byte_gives_the_same_labels_or_a_value_error(tiny):
    whole = packed(tiny.add(), ("labels.txt", "one\ntwo\n" * 9))
    choose, refused = random.Random(0), 0
    for place in range(archive_start(whole), len(whole)):
        for flip in (0xFF, 1 << choose.randrange(8)):
            content = bytearray(whole)
            content[place] ^= flip
            try:
                found = read_metadata(content)
            except ValueError:
                refused += 1
            else:
                assert found is None or found.files == {"labels.txt": b"one\ntwo\n" * 9}
    assert refused > 100


def test_the_command_describes_a_model(layer, tmp_path):
    (path := tmp_path / "no suffix é").write_bytes(model("selfie_segmentation").read_bytes())
    done = run(sys.executable, "-m", layer.__name__, path)
    assert (done.status, done.err) == (0, "")
    for line in (
        "  input  input_1: float32[1, 256, 256, 3]",
        "      1 Convolution2DTransposeBias (custom)",
        "         mean [0.0], std [255.0]",
        "         labels (1): selfie",
    ):
        assert line in done.out.splitlines()


def test_the_command_ends_quietly_when_its_reader_does():
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "tflite_numpy", model("selfie_segmentation")]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, check=False)
    os.close(writer)
    assert (done.returncode, done.stderr) == (-signal.SIGPIPE, b"")


def test_the_command_shows_scales_and_odd_names_and_refuses_a_damaged_model(tiny, tmp_path):
    builder = tiny.ModelBuilder()
    x = builder.tensor("é\n\x1b", [1], "INT8", quantization={"scale": [0.1], "zeroPoint": [-3]})
    (path := tmp_path / "a.TFLite").write_bytes(builder.subgraph([x], [x], "main").build())
    done = run(sys.executable, "-m", "tflite_numpy", path, env={"PYTHONIOENCODING": "ascii"})
    assert done.out.splitlines()[:2] == [
        "Signature main",
        r"  input  \xe9\n\x1b_key: int8[1], scale 0.1, zero point -3",
    ]
    path.write_text("print('a script')")
    done = run(sys.executable, "-m", "tflite_numpy", path)
    assert (done.status, done.out, len(done.err.splitlines())) == (2, "", 1)
    assert "not a whole TfLite model" in done.err
