import re

import pytest

from browser import chromium


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with chromium(tmp_path_factory.mktemp("profile")) as started:
        yield started


def listed(browser):
    """Return the line that counts the matches, and their names; None if the list is closed."""
    return browser.value("""document.getElementById("search-panel").hidden ? null : [
        document.getElementById("search-count").textContent,
        ...[...document.querySelectorAll("[role=option]")].map((e) => e.firstChild.data)]""")


def test_search_takes_names_as_code_has_them(site, browser):
    browser.open((site / "tflite" / "changes.html").as_uri() + "?q=tflitedimension+dense_size")
    assert listed(browser) == ["1 match", "TfLiteDimensionMetadata.dense_size"]
    for typed, first in {
        "tfl.TfLiteInterpreterCreate()": "TfLiteInterpreterCreate",
        "model = tfl.TfLiteModelCreate(data, len(data))": "TfLiteModelCreate",
        "print(tfl.TfLiteVersion())": "TfLiteVersion",
        "print(len(op.inputs))": "objects.Op.inputs",
        "changes": "Changes",
        "skipped names": "Skipped names",
        "tf-2.9": "tf-2.9",
        "delegates": "Operators and delegates",
        "raspberry pi": "Installing: Raspberry Pi",
        "const struct TfLiteTensor*": "TfLiteTensor",
        "interpreter.allocate_tensors()": "tflite_numpy.Interpreter.allocate_tensors",
        "from litert_numpy import CompiledModel": "litert_numpy.CompiledModel",
        "lrt.LiteRtCreateEnvironment": "LiteRtCreateEnvironment",
        "tfl.load()": "load",
        "Model.create_from_file": "objects.Model.create_from_file",
        "create_from_file": "objects.Model.create_from_file",
        "for tensor in op.inputs:": "objects.Op.inputs",
        "OpaqueContext": "objects.OpaqueContext",
        "except objects.StatusError": "objects.StatusError",
        "from litert_c.objects import CompiledModel": "objects.CompiledModel",
    }.items():
        browser.press("Escape", "/")
        browser.paste(typed)
        assert listed(browser)[1] == first
    browser.press("Escape", "/", *"zzz")
    assert listed(browser) == ["No matches"]
    browser.press("Escape", "/")
    browser.paste("litert_c.objects.Model")
    with browser.loading():
        browser.press("Enter")
    assert browser.value("location.href").endswith("/litert/objects.Model.html")


def test_search_by_keyboard(site, browser):
    browser.resize(1280, 800)
    browser.open((site / "tflite" / "TfLiteContext.html").as_uri())
    browser.value("scrollTo(0, 900)")
    browser.press("/", *"node")
    count, *names, more = listed(browser)
    total = int(re.fullmatch(r"The first 40 of (\d+) matches", count)[1])
    assert (len(names), more) == (40, f"Show all {total}")
    browser.press(*["ArrowDown"] * 40, "Enter")
    assert len(listed(browser)) == 1 + total
    browser.press("Escape")
    assert listed(browser) is None
    browser.press("ArrowDown")
    assert listed(browser)[0] == count
    browser.press("Tab")
    assert listed(browser) is None
    browser.press("/")
    browser.paste("LiteRtLayout")
    assert browser.value("[document.activeElement.value, scrollY]") == ["LiteRtLayout", 900]
    with browser.loading():
        browser.press("Enter")
    assert browser.value("location.href").endswith("/litert/LiteRtLayout.html")


@pytest.mark.parametrize("size", [(390, 844), (844, 390)])
def test_on_a_phone_the_search_and_the_sections_stay_in_reach(site, browser, size):
    browser.resize(*size)
    browser.open((site / "tflite" / "TfLiteContext.html").as_uri())
    browser.value("scrollTo(0, 5000)")
    browser.click("#site-menu-button")
    browser.click('nav a[href="#section-memory-layout"]')
    top = browser.value("document.querySelector(':target').getBoundingClientRect().top")
    assert 50 < top < 100
    assert not browser.value("document.querySelector('nav').checkVisibility()")
    browser.click("#search-query")
    browser.paste("TfLiteNode")
    with browser.loading():
        browser.click("[role=option]")
    assert browser.value("location.href").endswith("/TfLiteNode.html")


def test_on_a_phone_a_wrapped_parameter_stays_right_of_its_name(site, browser):
    browser.resize(390, 844)
    browser.open((site / "litert" / "LiteRtCreateCompiledModel.html").as_uri())
    starts = browser.value("""{
        const range = document.createRange(), rows = new Map();
        range.selectNodeContents(document.querySelectorAll("pre.signature .line")[1]);
        for (const { top, left } of range.getClientRects())
          rows.set(top, Math.min(left, rows.get(top) ?? left));
        [...rows.values()] }""")
    first, *wrapped = starts
    assert wrapped and min(wrapped) > first + 30  # past the four spaces of the indent


@pytest.mark.parametrize("size", [(390, 844), (844, 390), (1280, 800)])
def test_nothing_is_cut_off_or_squeezed(site, browser, size):
    browser.resize(*size)
    for page in (
        "tflite/TfLiteContext",
        "tflite/TfLiteUnidirectionalSequenceLSTMParams",
        "tflite/TfLiteOperatorCreate",
        "litert/LiteRtLayout",
        "litert/all-constants",
        "litert/objects",
        "tflite/objects.AsyncKernel",
        "litert/litert_numpy.CompiledModel",
        *(each.stem for each in site.glob("manual-*.html")),
    ):
        browser.open((site / f"{page}.html").as_uri())
        faults = browser.value("""
            document.querySelectorAll("details").forEach((each) => { each.open = true; });
            [...document.querySelectorAll("html, pre, td, .bits span, .key")]
              .filter((each) => each.textContent && each.scrollWidth > each.clientWidth + 1
                || each.matches("table:not(.prose-table) td:first-child") && each.clientWidth < 250)
              .map((each) => each.textContent.slice(0, 40))""")
        assert faults == [], page
