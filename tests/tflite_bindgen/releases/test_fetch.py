import http.server
import io
import re
import shutil
import socket
import tarfile
import threading

import pytest

from tflite_bindgen.releases import sources
from tflite_bindgen.releases.catalog import Catalog
from tflite_bindgen.support.errors import UnreachableError
from toolkit import RELEASES, need, snapshot


@pytest.fixture
def pinned(checkout, upstream):
    """The folder of a release that is recorded but not fetched."""
    checkout("upgrade", "next", "--git", upstream().as_uri(), "--ref", "v1", "--no-check-in")
    shutil.rmtree(checkout.root / "headers/tflite/next/include")
    return checkout.root / "headers/tflite/next"


def test_fetch_brings_the_pinned_files_even_if_the_tag_moved(checkout, pinned, upstream):
    upstream(**{"core/c/c_api.h": "moved on"})
    assert checkout("fetch", "next").status == 0
    assert sorted(snapshot(pinned / "include")) == ["tflite/c/c_api.h", "tflite/core/c/c_api.h"]
    (pinned / "include/tflite/c/c_api.h").write_text("edited")
    assert checkout("verify", "next")[:2] == (0, "next: 2 headers parsed; they match the record\n")


@pytest.mark.parametrize(
    ("pattern", "replacement", "cause"),
    [
        (r'(c_api.h" = ")\w{8}', r"\g<1>00000000", "wrong hash for tflite/c/c_api.h"),
        (r'"tflite/c/c_api.h" =', '"../../../escape.h" =', "leads outside"),
        (r'"tflite/c/c_api.h" =', '"tflite/gone.h" =', "has no tflite/gone.h"),
        ("format = 1", "format = 99", "newer"),
        ("commit =", "comit =", "did you mean commit?"),
    ],
)
def test_a_bad_pin_writes_nothing(checkout, pinned, pattern, replacement, cause):
    (pinned / "source.toml").write_text(
        re.sub(pattern, replacement, (pinned / "source.toml").read_text())
    )
    before, done = snapshot(checkout.root), checkout("fetch", "next")
    assert (done.status, snapshot(checkout.root)) == (2, before)
    assert "source.toml" in done.err
    assert cause in done.err


@pytest.mark.parametrize(
    ("source", "default", "setting"),
    [
        ("sha1", "sha256", "variable"),
        ("sha1", "sha256", "configuration"),
        ("sha256", "sha1", "variable"),
    ],
)
def test_any_hash_of_git_fetches_from_any_other(
    checkout, upstream, monkeypatch, tmp_path, source, default, setting
):
    monkeypatch.setenv("GIT_DEFAULT_HASH", source)
    url = upstream().as_uri()
    monkeypatch.setenv("GIT_DEFAULT_HASH", default)
    if setting == "configuration":  # which git reads from 2.47 on
        monkeypatch.delenv("GIT_DEFAULT_HASH")
        (tmp_path / "gitconfig").write_text(f"[init]\ndefaultObjectFormat = {default}\n")
        monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    done = checkout("upgrade", "next", "--git", url, "--ref", "v1", "--no-check-in")
    assert done.status < 2, done.err
    folder = checkout.root / "headers/tflite/next"
    commit = re.search(r'commit = "(\w+)"', (folder / "source.toml").read_text())[1]
    assert len(commit) == {"sha1": 40, "sha256": 64}[source]
    recorded = snapshot(folder)
    shutil.rmtree(folder / "include")
    assert (checkout("fetch", "next").status, snapshot(folder)) == (0, recorded)


def test_verify_finds_a_record_that_differs_from_its_headers(checkout, pinned):
    (pinned / "api.json").write_text(
        (pinned / "api.json").read_text().replace("const char", "const int")
    )
    done = checkout("verify", "next")
    assert done.status == 1
    assert "TfLiteVersion" in done.out


def test_with_no_client_each_source_costs_one_plain_line(whole_checkout):
    done = whole_checkout("verify", "--allow-none", PATH="")
    assert done.status == 0
    assert [line.partition(": cannot reach ")[0] for line in done.err.splitlines()] == RELEASES
    assert whole_checkout("verify", PATH="").status == whole_checkout("fetch", PATH="").status == 2
    assert whole_checkout("generate", "--release", "tf-2.9", PATH="").status == 0


def test_a_source_that_never_answers_is_given_up(tmp_path, monkeypatch):
    need("git")
    monkeypatch.setattr(sources, "ANSWER_SECONDS", 1)
    monkeypatch.setenv("no_proxy", "*")
    with (
        socket.create_server(("127.0.0.1", 0)) as silent,
        pytest.raises(UnreachableError, match="no answer"),
    ):
        sources.Git(f"http://127.0.0.1:{silent.getsockname()[1]}/repo", "v1", tmp_path)


def test_a_source_that_wants_a_password_gets_no_prompt(tmp_path, monkeypatch):
    class Locked(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(401)
            self.send_header("WWW-Authenticate", 'Basic realm="test"')
            self.end_headers()

    need("git")
    monkeypatch.setenv("no_proxy", "*")
    with http.server.HTTPServer(("127.0.0.1", 0), Locked) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            with pytest.raises(UnreachableError, match="Username|Authentication"):
                sources.Git(f"http://127.0.0.1:{server.server_port}/repo", "v1", tmp_path)
        finally:
            server.shutdown()


def test_an_archive_is_never_unpacked_and_its_links_are_not_followed(tmp_path, monkeypatch):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w:gz") as tar:
        link = tarfile.TarInfo("package/link.h")
        link.type, link.linkname = tarfile.SYMTYPE, "../escape.h"
        for member in (tarfile.TarInfo("../escape.h"), tarfile.TarInfo("package/good.h"), link):
            tar.addfile(member, io.BytesIO())
    (tmp_path / "inside").mkdir()
    monkeypatch.chdir(tmp_path / "inside")
    archive = sources.Archive(content.getvalue(), "package")
    assert (archive.read(["good.h"]), archive.has("link.h"), snapshot(tmp_path)) == (
        {"good.h": b""},
        False,
        {},
    )


@pytest.mark.parametrize("name", RELEASES)
def test_a_pin_is_saved_as_it_was_read(name):
    release = Catalog().get(name)
    assert release.pin.dumps() == (release.folder / "source.toml").read_text()
