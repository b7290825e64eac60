import json
import os
from html.parser import HTMLParser

import pytest

import tensorflowlite as tfl
from tflite_bindgen import frontends
from tflite_bindgen.model.type_index import TypeIndex
from tflite_bindgen.presets.preset import Preset
from tflite_bindgen.reference import build_site
from tflite_bindgen.reference.layout_picture import pictures
from toolkit import RELEASES, bindgen, fetched, need, run


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.links, self.ids, self.tags, self.text = [], [], [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name in ("href", "src")]
        self.ids += [value for name, value in attributes if name == "id"]

    def handle_data(self, data):
        self.text += data


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site") / "with space"
    assert bindgen("reference", "-o", folder).status == 0
    return folder


def read(site, name):
    return " ".join(Page((site / f"{name}.html").read_text(encoding="utf-8")).text.split())


def search_entries(script):
    return json.loads(script.partition("const ENTRIES = ")[2].partition(";\n")[0])


def assert_links_hold(files):
    pages = {name: Page(text) for name, text in files.items() if name.endswith(".html")}
    links = [(name, link) for name, page in pages.items() for link in page.links]
    links += [("", href) for _, _, href in search_entries(files["search.js"])]
    for source, link in links:
        file, _, anchor = link.partition("#")
        assert (file or source) in files, (source, link)
        assert not anchor or pages[file or source].ids.count(anchor) == 1, (source, link)
    assert len({name.lower() for name in files}) == len(files)


def test_no_link_is_broken_or_leaves_the_site(site):
    assert_links_hold({path.name: path.read_text(encoding="utf-8") for path in site.iterdir()})


def test_every_name_of_the_package_can_be_found(site):
    found = {
        name for name, _, _ in search_entries((site / "search.js").read_text(encoding="utf-8"))
    }
    assert set(tfl.__all__) - found == {"load"}


def test_a_class_page_has_what_javacpps_has_and_more(site):
    text = read(site, "TfLiteRegistration.Profiling_string_TfLiteContext_TfLiteNode")
    for expected in (
        "Pointer › FunctionPointer ›",
        "Enclosing classTfLiteRegistration",
        "call( context: TfLiteContext, node: TfLiteNode, ) -> bytes",
        "const char* (*profiling_string)(const TfLiteContext* context, const TfLiteNode* node);",
        "Inherited from Pointer",
        "Sincetf-2.9",
    ):
        assert expected in text
    text = read(site, "TfLiteAllocator")
    assert "Sincelitert-2.2.0" in text
    assert "TfLiteTensorReallocWithAllocator" in text.partition("Functions that use it")[2]
    assert "216 bytes, aligned to 8, on windows-x86_64" in read(site, "TfLiteContext")
    assert "56 -> 64 bytes" in read(site, "changes")


def test_comments_come_from_fetched_headers_alone(site, tmp_path, monkeypatch):
    fetched(RELEASES[-1])
    monkeypatch.setenv("TFLITE_BINDGEN_CACHE", str(tmp_path / "empty"))
    assert "tflite-bindgen fetch" in bindgen("reference", "-o", tmp_path / "bare").err
    assert len(read(site, "TfLiteTensor")) > len(read(tmp_path / "bare", "TfLiteTensor")) + 1000


def parse(tmp_path, header):
    (tmp_path / "api.h").write_text(header)
    return frontends.parse(frontends.Request((tmp_path / "api.h",)), ["linux-x86_64"])


def test_text_from_a_header_stays_text(tmp_path):
    markup = "<script>alert(1)</script> &amp; {{ 7 * 7 }}"
    recording = parse(
        tmp_path,
        f"""
        // {markup}
        struct index {{
            int a; /* {markup} */
            union {{ int b; }}; enum {{ X }} c;
        }};
        int INDEX(struct index *), changes(void);
        #define TEXT "{markup}"
        """,
    )
    files = build_site("one", {"one": recording}, Preset(source={"package": "p"}))
    assert_links_hold(files)
    pages = [Page(text) for name, text in files.items() if name.endswith(".html")]
    assert sum(page.text.count(markup) for page in pages) == 3
    assert all(page.tags.count("script") == 1 for page in pages)


def test_the_picture_shows_padding_bits_and_overlap(tmp_path):
    header = "struct s { char a; int b : 3; long c[3]; union { int d; char e; }; char rest[]; };"
    (api,) = parse(tmp_path, header).values()
    (picture,) = pictures("struct s", {api.target: TypeIndex(api.target, api.declarations)})
    drawn = [(row.offset, [(c.label, c.width) for c in row.cells]) for row in picture.rows]
    assert drawn == [
        ("0", [("a", 8), ("b", 3), ("", 53)]),
        ("8", [("c (24 bytes)", 64)]),
        ("32", [("d", 32), ("", 32)]),
        ("0", [("", 64)]),
        ("32", [("e", 8), ("", 24), ("rest …", 32)]),
    ]


def test_search_works_from_a_file_url(site, tmp_path):
    flags = ["--headless", "--disable-gpu", "--disable-background-networking", "--no-first-run"]
    flags += ["--disable-component-update", "--disable-sync", f"--user-data-dir={tmp_path}"]
    flags += ["--no-sandbox"] * (os.geteuid() == 0)
    url = (site / "changes.html").as_uri() + "?q=dimension+dense_size"
    shown = Page(run(need("chromium"), *flags, "--dump-dom", url, timeout=120).out)
    assert "TfLiteDimensionMetadata.html#dense_size" in shown.links
