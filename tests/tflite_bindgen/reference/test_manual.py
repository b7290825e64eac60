"""The manual inside the site, and the pages that are made of docstrings."""

import importlib
import re

import pytest

from site_pages import markup, read, shown_in, site_of, text_of
from tflite_bindgen.reference.manual import Manual
from toolkit import ROOT


def links(page):
    """Return where each text of a page's main part links to."""
    found = re.findall(r'<a[^>]* href="([^"]*)">(.*?)</a>', markup(page).partition("<main")[2])
    return [(text_of(text), href) for href, text in found]


@pytest.mark.parametrize(
    "source",
    [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))],
    ids=lambda each: each.name,
)
def test_every_word_of_the_manual_is_in_the_site(site, source):
    text = re.sub(
        r"\]\([^)\s]*\)|^```\w+|^\d+\. ",
        " ",
        source.read_text(encoding="utf-8"),
        flags=re.MULTILINE,
    )
    page = f"manual-{source.stem}"
    shown = text_of(markup(site / f"{page}.html").replace("</code>", " "))
    assert set(re.findall(r"\w+", text)) <= set(re.findall(r"\w+", shown))
    assert f"{page}.html" in dict(links(site / "index.html")).values()


def test_the_manual_and_the_reference_link_to_each_other(site):
    found, page = links(site / "manual-litert.html"), "litert/litert_numpy.CompiledModel.html"
    assert ("CompiledModel.from_file", f"{page}#from_file") in found
    assert ("model.reset_state()", f"{page}#reset_state") in found
    assert ("examples/find_faces.py", "file-examples-find_faces.py.html") in found
    assert ("Running a model", "../manual-litert.html") in links(site / page)
    for layer in ("litert/litert_numpy", "tflite/tflite_numpy"):
        assert "What a model carries" in dict(links(site / f"{layer}.read_metadata.html"))


def test_a_name_links_to_the_module_that_its_snippet_imports(site):
    found = {href for text, href in links(site / "manual-README.html") if text == "Environment"}
    assert found == {"litert/objects.Environment.html"}


def test_a_name_that_could_mean_several_things_gets_no_link(site):
    assert "params.activation" in read(site, "manual-operators")
    assert "params.activation" not in dict(links(site / "manual-operators.html"))
    assert "litert/objects.CompiledModel.html" not in markup(site / "manual-README.html")


def test_markdown_stays_text_and_a_file_that_is_not_installed_gets_no_link(tmp_path):
    (tmp_path / "README.md").write_text("# A\n\n<script>x</script> `<b>` [gone](examples/a.py)\n")
    (tmp_path / "CHANGELOG.md").write_text("# B\n")
    (block,) = Manual(tmp_path, {}, []).pages[0].sections[0].blocks
    assert text_of(block.markup) == "<script>x</script> <b> gone"
    assert "href" not in block.markup


def test_a_private_type_leads_to_its_public_base(site):
    found = dict(links(site / "litert" / "litert_numpy.custom_op.html"))
    assert found["_TypedOp"] == "litert_numpy.CustomOp.html"


def test_a_site_of_other_headers_has_no_manual(tmp_path):
    assert not list(site_of(tmp_path, "int f(void);").glob("manual-*"))


def test_a_call_of_a_model_says_what_it_takes_returns_and_raises(site):
    page = site / "litert" / "litert_numpy.CompiledModel.html"
    text = text_of(shown_in(page, "__call__"))
    assert re.search(r"Parameters \*inputs .* signature .* Returns .* Raises .* Example >>> ", text)
    assert "-> Any" not in text
    assert 'href="litert_numpy.ArgumentError.html"' in shown_in(page, "__call__")


@pytest.mark.parametrize(
    ("page", "name", "scales"),
    [
        ("litert/litert_numpy.CompiledModel", "TensorDetails", "list[float]"),
        ("litert/litert_numpy.Interpreter", "Details", "Array"),
        ("tflite/tflite_numpy.Interpreter", "Details", "Array"),
    ],
)
def test_a_type_in_a_signature_has_a_page_though_another_has_its_name(site, page, name, scales):
    page = site / f"{page}.html"
    for each in (name, "QuantizationParameters"):
        page = page.with_name(dict(links(page))[each])
    assert text_of(shown_in(page, "scales")).startswith(f"scales: {scales} One for the tensor")
    module, _, name = page.stem.rpartition(".")
    assert "scales" in getattr(importlib.import_module(module), name).__annotations__


@pytest.mark.parametrize(
    ("page", "is_public"),
    [
        ("litert/litert_numpy.Interpreter", True),
        ("litert/litert_numpy.CompiledModel", False),
        ("litert/litert_numpy.Run", False),
        ("litert/litert_numpy.CpuOptions", True),
        ("litert/litert_numpy.Acceleration", False),
        ("tflite/tflite_numpy.SignatureRunner", False),
        ("tflite/Loaded", False),
    ],
)
def test_only_a_constructor_that_is_for_users_is_shown(site, page, is_public):
    assert ('id="section-constructor"' in markup(site / f"{page}.html")) == is_public
