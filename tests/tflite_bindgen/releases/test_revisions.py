"""A preset's API at a revision of a repository, with nothing recorded."""

import tempfile
from pathlib import Path

import pytest

from tflite_bindgen.model import ir
from tflite_bindgen.presets.preset import Preset
from tflite_bindgen.releases import sources
from tflite_bindgen.releases.catalog import Catalog
from tflite_bindgen.releases.reading import read_headers
from tflite_bindgen.support.errors import BindgenError, UnreachableError
from toolkit import fetched, run

DEMO, ABSENT = (Preset(source={"headers": [each]}) for each in ("demo/demo.h", "absent.h"))


def recordings_at(url, ref, presets):
    with tempfile.TemporaryDirectory() as scratch, sources.reaching(url):
        source = sources.Git(url, ref, Path(scratch))
        return [(found := read_headers(source, each)) and found.recording for each in presets]


@pytest.mark.parametrize("way", ["path", "relative", "file", "ssh"])
def test_any_revision_that_git_resolves(upstream, tmp_path, monkeypatch, way):
    folder = upstream("demo", **{"demo.h": "\nint first(void);"})
    first = run("git", "-C", folder, "rev-parse", "HEAD").out.strip()
    upstream("demo", **{"demo.h": "int second(void);"})
    # In place of ssh, this runs the server's command here.
    monkeypatch.setenv("GIT_SSH_COMMAND", "sh -c 'eval \"$2\"' ssh")
    monkeypatch.setenv("GIT_SSH_VARIANT", "simple")
    monkeypatch.chdir(tmp_path)
    urls = {"relative": folder.name, "file": folder.as_uri(), "ssh": f"example.invalid:{folder}"}
    url = urls.get(way, str(folder))
    for ref in (first[:7], "v1~1"):
        recording, absent = recordings_at(url, ref, [DEMO, ABSENT])
        (function,) = ir.primary(recording).declarations
        assert (function.name, function.line, absent) == ("first", 2, None)
    for ref, cause in (("0000000", "short hash"), ("v9", "no tag, branch or commit v9")):
        with pytest.raises(BindgenError, match=cause):
            recordings_at(url, ref, [DEMO])


@pytest.mark.parametrize(
    "tag", ["v2.1.3", *(pytest.param(e, marks=pytest.mark.matrix) for e in ("v2.1.0", "v2.1.4"))]
)
def test_tags_that_are_not_recorded_parse_for_both_presets(tag):
    url = fetched("litert-2.2.0").pin.source["url"]
    try:
        found = recordings_at(url, tag, [Catalog(each).preset for each in ("tflite", "litert")])
    except UnreachableError as error:
        pytest.skip(f"the git source of {tag} is out of reach: {error}")
    for recording, name in zip(found, ("TfLiteVersion", "LiteRtRunCompiledModel"), strict=True):
        assert name in {each.name for each in ir.primary(recording).declarations}
