import ast
import importlib
import inspect
import json
import math
import re

import pytest

import tensorflowlite as tfl
import tflite_ffi
from site_pages import (
    assert_links_hold,
    markup,
    read,
    search_entries,
    shown_in,
    signatures,
    site_of,
    text_of,
)
from tflite_bindgen import frontends
from tflite_bindgen.commands import reference as command
from tflite_bindgen.model.type_index import TypeIndex
from tflite_bindgen.reference.comments import described
from tflite_bindgen.reference.directory import Directory
from tflite_bindgen.reference.layout_picture import layouts
from tflite_bindgen.releases.catalog import Catalog
from tflite_bindgen.support.errors import UnreachableError
from toolkit import RELEASES, ROOT, bindgen, c_prints, fetched

PACKAGES = {"tflite": "tensorflowlite", "litert": "litert_c"}
LAYERS = {"tflite": "tflite_numpy", "litert": "litert_numpy"}


def test_no_link_is_broken_or_leaves_the_site(site):
    assert_links_hold(site)


def test_the_front_page_leads_to_both_packages_and_both_layers(site):
    links = re.findall(r'href="([^"]*)"', markup(site / "index.html").partition("<main")[2])
    for folder, layer in LAYERS.items():
        assert {f"{folder}/index.html", f"{folder}/{layer}.html"} <= set(links)
        assert {f"{folder}/{e}.html" for e in ("changes", "all-skipped")} <= set(links)


@pytest.mark.parametrize("folder", PACKAGES)
def test_every_name_can_be_found(site, folder):
    found = {name for name, _, href in search_entries(site / folder) if "/" not in href}
    package, layer = map(importlib.import_module, (PACKAGES[folder], LAYERS[folder]))
    names = importlib.import_module(f"{package.__name__}._names")
    assert {*package.__all__, *names.SKIPPED, *names.SKIPPED_FUNCTIONS, *names.EARLIER} <= found
    assert {f"{layer.__name__}.{name}" for name in layer.__all__} <= found


@pytest.mark.parametrize("folder", PACKAGES)
def test_signatures_and_fields_are_the_checked_in_stubs_own(site, folder):
    pages = {name: href for name, _, href in search_entries(site / folder) if "/" not in href}

    def compared(nodes, path=()):
        for node in nodes:
            if isinstance(node, ast.ClassDef):
                yield from compared(node.body, (*path, node.name))
            elif isinstance(node, ast.FunctionDef):
                page = site / folder / pages[".".join(path) or node.name]
                yield node.name, ast.dump(node) in map(ast.dump, signatures(page))
            elif isinstance(node, ast.AnnAssign):
                page = pages[".".join([*path, node.target.id])].partition("#")[0]
                yield page, ast.unparse(node) in text_of(markup(site / folder / page))

    stubs = (ROOT / "generated" / PACKAGES[folder]).glob("*.pyi")
    results = [each for stub in stubs for each in compared(ast.parse(stub.read_bytes()).body)]
    assert len(results) > 500
    assert [name for name, is_equal in results if not is_equal] == []


@pytest.mark.parametrize("folder", LAYERS)
def test_a_layer_shows_the_functions_and_methods_that_run(site, folder):
    layer, count = importlib.import_module(LAYERS[folder]), 0
    for name in set(layer.__all__) - {"ClosedError"}:
        value, page = getattr(layer, name), site / folder / f"{layer.__name__}.{name}.html"
        members = vars(value) if inspect.isclass(value) else {name: value}
        if name == "Interpreter":
            members = {k: v for each in reversed(value.__mro__) for k, v in vars(each).items()}
        for member, function in members.items():
            function = getattr(function, "__func__", function)
            is_default = member in getattr(value, "__dataclass_fields__", ())
            if inspect.isfunction(function) and member[0] != "_" and not is_default:
                shown = [e.args for e in signatures(page) if e.name == function.__name__]
                names = {e.arg for one in shown for e in ast.walk(one) if isinstance(e, ast.arg)}
                assert shown, (name, member)
                assert names == set(inspect.signature(function).parameters), (name, member)
                count += 1
    assert count > 25


def squeezed(text):
    return re.sub(r"\s", "", text).replace(",)", ")")


def assert_shows_objects(folder, source):
    """Compare a site with the text of a generated `objects`, and return how many members it has."""
    pages = {name: href for name, _, href in search_entries(folder) if "/" not in href}
    tree, count = ast.parse(source), 0
    (listed,) = (e.value for e in tree.body if ast.unparse(e).startswith("__all__"))
    expected = {f"objects.{name}" for name in ast.literal_eval(listed)}
    classes = [each for each in tree.body if isinstance(each, ast.ClassDef)]
    for owner, body in [("objects", tree.body), *((f"objects.{e.name}", e.body) for e in classes)]:
        for node in (e for e in body if isinstance(e, ast.FunctionDef) and e.name[0] != "_"):
            expected.add(path := f"{owner}.{node.name}")
            returns = ast.unparse(node.returns)
            line = f"def {node.name}({ast.unparse(node.args)}) -> {returns}"
            if "property" in map(ast.unparse, node.decorator_list):
                line = f"{node.name}: {returns}"
            line = squeezed(re.sub(r"\b_(raw|layer|abc|ffi|builtins)\.", "", line))
            row = shown_in(folder / pages[owner], node.name)
            assert line in squeezed(text_of(row)), path
            for called in re.findall(r"_functions\['(\w+)'\]", ast.unparse(node)):
                assert f'href="{pages[called]}"' in row, path
                assert f'href="{pages[path]}"' in markup(folder / pages[called]), path
                assert line in squeezed(text_of(markup(folder / pages[called]))), path
                count += 1
    others = {name for name in pages if name.startswith("objects.")} ^ expected
    assert [e for e in others if not re.search(r"\.close$|\.StatusError\.", e)] == []
    return count


@pytest.mark.parametrize("folder", PACKAGES)
def test_objects_is_shown_as_it_is_checked_in(site, folder):
    source = (ROOT / "generated" / PACKAGES[folder] / "objects.py").read_bytes()
    assert assert_shows_objects(site / folder, source) > 250
    for name, kind, href in search_entries(site / folder):
        if kind == "function" and "." not in name:
            assert "In objects objects." in text_of(markup(site / folder / href)), name
    private = re.compile(r"\b_(raw|layer|abc|ffi|builtins)\.")
    assert [e.name for e in (site / folder).glob("*.html") if private.search(markup(e))] == []


def test_handles_deleters_and_sequences_lead_to_objects(site):
    assert "In objects objects.Model " in read(site, "tflite/TfLiteModel")
    assert "def close(self) -> None" in read(site, "tflite/TfLiteModelDelete")
    assert "TfLiteModelDelete.html" in shown_in(site / "tflite/objects.Model.html", "close")
    for function in ("LiteRtGetNumOpInputs", "LiteRtGetOpInput"):
        assert "objects.Op.inputs (sequence)" in read(site, f"litert/{function}")
    assert "objects.Tensor.html" in shown_in(site / "litert/objects.Op.html", "inputs")
    assert "objects.Subgraph.ops" in read(site, "litert/objects.Op").partition("gives one")[2]
    assert "def make_allocator(" in read(site, "tflite/TfLiteAllocator")
    text = read(site, "tflite/TfLiteInterpreterCreate")
    assert "hints.Wrapper[TfLiteModel] objects.Model" in text


def test_each_runtime_class_is_said_to_be_where_it_is(site):
    entries = search_entries(site / "tflite")
    offered = [name for name, kind, _ in entries if kind == "runtime class"]
    apart = [name.split(".")[1] for name, kind, _ in entries if kind == "class of tflite_ffi"]
    assert ("Pointer" in offered, "Struct" in apart) == (True, True)
    assert all(hasattr(tfl, name) for name in offered)
    assert all(hasattr(tflite_ffi, name) and not hasattr(tfl, name) for name in apart)
    (load,) = signatures(site / "tflite" / "load.html")
    shown = [each.arg for each in (*load.args.args, *load.args.kwonlyargs)]
    assert shown == list(inspect.signature(tfl.load).parameters)
    assert "TENSORFLOWLITE_LIBRARY" in read(site, "tflite/load")


def test_a_class_page_has_what_javacpps_has_and_more(site):
    text = read(site, "tflite/TfLiteRegistration.Profiling_string_TfLiteContext_TfLiteNode")
    for expected in (
        "Pointer › FunctionPointer ›",
        "Enclosing class TfLiteRegistration",
        "const char* (*profiling_string)(const TfLiteContext* context, const TfLiteNode* node);",
        "Inherited from Pointer",
    ):
        assert expected in text
    text = read(site, "tflite/TfLiteAllocator")
    assert "TfLiteTensorReallocWithAllocator" in text.partition("Functions that use it")[2]
    assert "216 bytes, aligned to 8, on windows-x86_64" in read(site, "tflite/TfLiteContext")


def test_changes_can_be_read_between_any_two_releases_as_the_diff_gives_them(site):
    releases = [each.name for each in Catalog("tflite").all()]
    pairs = re.findall(r'href="(Changes_[^"]*)"', markup(site / "tflite/changes.html"))
    assert len(set(pairs)) == math.comb(len(releases), 2)
    text = read(site, "tflite/Changes_from_litert_2.0.3_to_litert_2.2.0")
    done = bindgen("diff", "litert-2.0.3", "litert-2.2.0", "--preset=tflite", "--format=json")
    changes = json.loads(done.out)["changes"]
    assert len(re.findall(r" \[[a-z-]+\]", text)) == len(changes) > 10
    assert all(f"[{each['kind']}]" in text and each["symbol"] in text for each in changes)
    assert "56 -> 64 bytes" in text


def test_when_a_name_was_added_is_given_as_a_bound(site):
    assert "Added tf-2.9 or earlier (only a bound)" in read(site, "tflite/TfLiteVersion")
    assert "Added litert-2.2.0 or earlier, after litert-2.1.6" in read(
        site, "tflite/TfLiteAllocator"
    )
    # Debian's headers of 2.14.1 leave out XNNPACK's, so they say nothing of its functions.
    text = read(site, "tflite/TfLiteXNNPackDelegateCanUseInMemoryWeightCacheProvider")
    assert "Added litert-2.0.3 or earlier (only a bound)" in text
    assert "tf-2.14.1 Unknown" in text


def test_a_function_says_which_releases_and_libraries_have_it(site):
    text = read(site, "tflite/TfLiteOperatorCreate")
    assert "tf-2.17.1 Yes, as TfLiteOperatorCreateWithData, by the preset's evidence" in text
    assert "libfew.so of built, version 2.13.7 Yes, as TfLiteRegistrationExternalCreate" in text
    assert "libfew.so of built, version 2.13.7 Yes " in read(site, "tflite/TfLiteVersion")
    assert "libfew.so of built, version 2.13.7 No " in read(site, "tflite/TfLiteModelCreate")
    text = read(site, "tflite/TfLiteTensorReallocWithAllocator")
    assert re.search(r"litert-2.1.6 No litert-2.2.0(, \S+)* Yes", text)
    text = read(site, "litert/LiteRtCreateModelFromFile")
    assert "litert-2.1.5 Yes, with other types LiteRtStatus LiteRtCreateModelFromFile(const" in text
    base = Catalog("litert").preset.evidence["ai-edge-litert-2.4.1"]["base"]
    assert f"ai-edge-litert-2.4.1 Assumed, since {base} does" in text
    assert "libfew" not in text


def test_fetched_headers_give_descriptions_without_what_is_meant_for_tools(site):
    fetched(RELEASES[-1])
    page = markup(site / "tflite" / "TfLiteOperatorCreate.html")
    assert re.search(r'<li[^>]*><span class="code">user_data</span>', page)
    assert "no descriptions" not in page
    assert "This text is the C header's" in text_of(page)
    tools = re.compile(r"LINT\.|NOLINT|\\(param|note|code)")
    assert [each.name for each in site.rglob("*.html") if tools.search(markup(each))] == []


def test_a_comment_is_shown_where_it_belongs(tmp_path):
    (tmp_path / "a.h").write_text(
        "// See below.\nint twice(void);\n// Counts every sheep in the field.\nint twice(void);\n"
        "// Sets the alarm.\nvoid set_alarm(void (*ring)(int));\n"
    )
    assert bindgen("reference", tmp_path / "a.h", "-o", tmp_path / "site").status == 0
    assert "Counts every sheep" in read(tmp_path / "site", "twice")
    assert "Sets the alarm" in read(tmp_path / "site", "set_alarm")
    assert "Sets the alarm" not in read(tmp_path / "site", "Ring_int")


def test_without_the_headers_the_pages_say_why_there_are_no_descriptions(tmp_path, monkeypatch):
    def unreachable(release):
        raise UnreachableError(f"{release.name}: cannot reach its source")

    monkeypatch.setenv("TFLITE_BINDGEN_CACHE", str(tmp_path / "empty"))
    monkeypatch.setattr(command, "fetch", unreachable)
    chosen = ("--preset", "tflite", "--release", "tf-2.9")
    done = bindgen("reference", *chosen, "--fetch", "-o", tmp_path / "bare")
    assert done.status == 0
    assert "cannot reach" in done.err
    for page in ("index", "TfLiteTensor"):
        text = read(tmp_path / "bare", page)
        assert "could not be fetched. Run tflite-bindgen fetch tf-2.9" in text
    assert_links_hold(tmp_path / "bare")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--all", "--release=tf-2.9"], "takes no HEADER, --preset or --release"),
        (["-DX"], "go with HEADER"),
        (["--library=missing.so"], "missing.so: No such file"),
        (["--library", __file__], "not a shared library"),
    ],
)
def test_bad_arguments_are_refused(tmp_path, arguments, message):
    done = bindgen("reference", *arguments, "-o", tmp_path / "s")
    assert (done.status, message in done.err) == (2, True)
    assert not (tmp_path / "s").exists()


def test_text_from_a_header_stays_text(tmp_path):
    text = "<script>alert(1)</script> &amp; {{ 7 * 7 }}"
    site = site_of(
        tmp_path,
        f"""
        // {text}
        struct index {{
            int a; /* `{text}` */
            union {{ int b; }}; enum {{ X }} c;
        }};
        /// \\param load {text}
        /// \\code
        /// {text}
        /// \\endcode
        int INDEX(struct index *load), changes(void);
        #define TEXT "{text}"
        typedef struct {{ int ffi; }} Pointer, hints;
        int load(Pointer *from, char *api);
        """,
    )
    pages = [markup(each) for each in site.glob("*.html")]
    assert sum(text_of(page).count(text) for page in pages) >= 6
    assert all(page.count("<script") == 1 for page in pages)
    assert "typedef struct" in read(site, "Pointer")


def test_formulas_constants_and_skipped_names_of_any_header_are_shown(tmp_path):
    header = """
        #define TWICE(x) ((x) * 2)
        static inline int thrice(int x) { return 3 * x; }
        static const int PRIMES[] = {2, 3, 5};
        static const struct { const char *name; int n; } NAMES[] = {{"a<b", -1}};
        #define WIDTH sizeof(void *)
        enum { LOOSE = 7 };
        _Complex double rotate(void);
        #ifdef _WIN32
        int on_windows(void);
        #endif
    """
    site = site_of(tmp_path, header, "--target=all", "--package=sums")
    assert "def TWICE(x: hints.Anything, /) -> hints.Anything" in read(site, "TWICE")
    assert "thrice" in read(site, "all-functions")
    constants = read(site, "all-constants")
    for expected in ("PRIMES", "LOOSE = 7", "WIDTH = 4 // on linux-armv7"):
        assert expected in constants
    assert "PRIMES[3] = {2, 3, 5};" in read(site, "api.h")
    assert '[0].name = "a<b", [0].n = -1' in constants
    assert "rotate" in read(site, "all-skipped")
    assert "TWICE" not in read(site, "all-skipped")
    assert "Only on windows-x86_64" in read(site, "on_windows")
    assert "import sums" in read(site, "index")


def test_objects_of_any_header_are_shown_or_said_to_be_left_out(tmp_path):
    header = """
        typedef struct Text Text;
        Text *text_new(const char *content);
        void text_free(Text *text);
        int text_float(Text *text), text_print(Text *text, ...);
    """
    (tmp_path / "p.toml").write_text("""
        format = 2
        [objects]
        [types."Text, const char*"]
        nullable = false
        [functions."text_float, text_print"]
        during_call = ["text"]
        [functions.text_new]
        frees_with.return = "text_free"
        text = ["content"]
        during_call = ["content"]
    """)
    site = site_of(tmp_path, header, "--config", tmp_path / "p.toml")
    made = bindgen(
        "generate", tmp_path / "api.h", "--config", tmp_path / "p.toml", "-o", tmp_path / "api"
    )
    assert made.status == 0, made.err
    assert assert_shows_objects(site, (tmp_path / "api" / "objects.py").read_bytes()) == 2
    assert "In objects Left out: " in read(site, "text_print")
    assert "text_print" in read(site, "objects").partition("Left out")[2]
    # The hint and the class have one name, and each has its own link.
    links = re.findall(
        r'href="([^"]*)">Text<', markup(site / "text_new.html").partition("(class method)")[2]
    )
    assert links[:2] == ["objects.html#hint-Text", "objects.Text.html"]


def test_the_table_has_each_layouts_offsets(tmp_path):
    header = "struct s { char a; void *p; int b : 3, c : 7; short z; };\n"
    text = read(site_of(tmp_path, header, "--target=linux-x86_64", "--target=linux-armv7"), "s")
    (wide,) = c_prints(tmp_path, header + 'main() { printf("%zu", offsetof(struct s, z)); }')
    assert "Field Offset, 64-bit Offset, 32-bit" in text
    assert f"c: int 16, bit 3 8, bit 3 z: int {wide} 10" in text


def test_the_picture_shows_padding_bits_and_overlap(tmp_path):
    header = "struct s { char a; int b : 3; long c[3]; union { int d; char e; }; char rest[]; };"
    (tmp_path / "api.h").write_text(header)
    (api,) = frontends.parse(frontends.Request((tmp_path / "api.h",)), ["linux-x86_64"]).values()
    (layout,) = layouts("struct s", {api.target: TypeIndex(api.target, api.declarations)})
    drawn = [(row.offset, [(c.label, c.width) for c in row.cells]) for row in layout.picture.rows]
    assert drawn == [
        ("0", [("a", 8), ("b", 3), ("", 53)]),
        ("8", [("c (24 bytes)", 64)]),
        ("32", [("d", 32), ("", 32)]),
        ("0", [("", 64)]),
        ("32", [("e", 8), ("", 24), ("rest …", 32)]),
    ]


def test_a_comment_becomes_paragraphs_lists_and_code():
    comment = r"""LINT.IfChange(boxes)
Opens a `box`, as box_new does, but a box that is
already open stays so. NOLINT(readability)

- one thing
  that goes on
- another
\param[in] lid  What to lift, or
                `NULL`.
\return zero
@warning **Never** twice.
\code
if (x) {

  y();
}
\endcode
LINT.ThenChange(
  ../other.h
)"""
    directory = Directory()
    for name in ("box", "box_new"):
        directory.add_page(name, "function")

    def shown(spans):
        return "".join(f"[{e.text}]" if e.href else e.text for e in spans)

    assert [
        (block.template, [f"{e.marker.text}|{shown(e.text)}" for e in block.items])
        if block.template == "items"
        else (block.template, shown(block.text))
        for block in described(comment, directory)
    ] == [
        ("paragraph", "Opens a [box], as [box_new] does, but a box that is already open stays so."),
        ("items", ["•|one thing that goes on", "•|another", "lid [in]|What to lift, or NULL."]),
        ("paragraph", "Returns: zero"),
        ("paragraph", "Warning: Never twice."),
        ("code", "if (x) {\n\n  y();\n}"),
    ]
