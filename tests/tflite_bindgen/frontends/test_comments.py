import ast
import re

import pytest

import tensorflowlite
from toolkit import bind, fetched, folder_of, generate, snapshot

HEADER = r'''
/* Copyright someone. */
typedef struct box box;

// Holds things,
// on two lines.
struct box {
  /** The width. */
  int width;
  int height;  // The height,
               // continued.
  int depth;
  /// Called to open it.
  void (*open)(int how,
               int when);
  int last;  ///< Comes last.
};

// Stands apart.

int plain(void);

/*
 * Says """hot""" in C:\new\x, {{ 1 + 1 }} {% raw %}, and ends in a quote"
 */
extern const char *
say(void (*done)(int));

/// The sides.
enum side {
  LEFT,  // Port.
  RIGHT
};
'''


def test_comments_become_docstrings(tmp_path):
    m = bind(tmp_path, HEADER)
    assert m.box.__doc__.startswith("Holds things,\n")
    assert m.box.width.__doc__ == "The width.\n\nint width"
    assert m.box.height.__doc__ == "The height,\ncontinued.\n\nint height"
    assert (m.box.depth.__doc__, m.box.last.__doc__) == ("int depth", "Comes last.\n\nint last")
    assert m.box.Open_int_int.__doc__.startswith("Called to open it.")
    assert m.plain.__doc__.startswith("``int plain(void)``")
    assert m.side.__doc__.startswith("The sides.")
    assert m.say.__doc__.startswith(
        r'Says """hot""" in C:\new\x, {{ 1 + 1 }} {% raw %}, and ends in a quote"'
    )
    assert m.Done_int.__doc__.startswith("``void (*done)(int)``")
    assert b"Copyright" not in b"".join(snapshot(folder_of(m)).values())


@pytest.mark.parametrize("frontend", ["clang", "pycparser"])
@pytest.mark.parametrize(
    "save",
    [
        lambda text: b"\xef\xbb\xbf" + text,
        lambda text: text.replace(b"\n", b"\r\n"),
        lambda text: text.replace(b"\n", b"\r"),
        lambda text: text.rstrip(),
        lambda text: text.replace(b"Stands apart", b"Stands \xb0\xff\x1b apart"),
    ],
    ids=["bom", "crlf", "cr", "no final newline", "odd bytes"],
)
def test_a_file_as_people_save_it_gives_the_same_package(tmp_path, save, frontend):
    clean = b"#define FIRST \\\n 1\n" + HEADER.encode()
    packages = []
    for folder, content in (("clean", clean), ("my héaders (1)", save(clean))):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "api.h").write_bytes(content)
        files = snapshot(
            folder_of(generate(tmp_path, tmp_path / folder / "api.h", "--frontend", frontend))
        )
        del files["_bindings.py"]  # it has the package's name
        packages.append(files)
    assert packages[0] == packages[1]


def test_control_characters_stay_inside_the_docstring(tmp_path):
    (tmp_path / "api.h").write_bytes(
        b'/* a\x00\x0c\x1b\xe2\x80\xae \\N{x} \\*/\nint f(void);\n#define S "\xb0"\n'
    )
    m = generate(tmp_path, tmp_path / "api.h")
    assert m.f.__doc__.startswith("a\x00\x0c\x1b\u202e \\N{x} \\")
    assert m.S == b"\xb0"
    assert (folder_of(m) / "api.py").read_bytes().isascii()


def test_a_release_has_upstreams_comments_only_on_request(tmp_path):
    for path in folder_of(tensorflowlite).glob("[a-z]*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ClassDef | ast.FunctionDef) and (
                doc := ast.get_docstring(node)
            ):
                declaration, *contract, origin = doc.split("\n\n")
                # What is said of a contract is ours: each sentence is of a known pattern.
                lines = "".join(contract).splitlines()
                assert all(re.search("`|[Tt]he result|fail|let go", each) for each in lines), doc
                assert declaration.startswith("``")
                assert origin.endswith(".h.")
    fetched("tf-2.9")
    commented = generate(tmp_path, "--release", "tf-2.9", "--comments")
    assert not commented.TfLiteCustomAllocation.__doc__.startswith("``")
    assert commented.TfLiteTensor.bytes.__doc__.count("\n") > 2
