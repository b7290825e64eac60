"""`--uses` on whole programs. Python itself says which lines call what is gone."""

import re
import sys

import pytest

from tflite_bindgen import frontends
from tflite_bindgen.diff.compare import diff_of
from tflite_bindgen.diff.uses import scan
from tflite_bindgen.model.targets import host_name
from tflite_bindgen.presets.preset import Preset
from toolkit import run

OLD = """
typedef struct { int a, b; } pair; typedef struct { int a; } one; typedef void (*cb)(int);
void gone(void); void same(void); void grown(int a); void swapped(int rows, int columns);
void to_text(int a); void to_number(char *a); void to_other(one *a); char *text(void);
void longer(char a[2]); void on(cb); void both(int a, int b); void open_ended(int a);
"""
NEW = """
typedef struct { int a, x, b; } pair; typedef struct { int a; } one; typedef void (*cb)(int, int);
typedef struct { float z; } other;
void same(void); void grown(int a, int b); void swapped(int columns, int rows);
void to_text(const char *a); void to_number(int a); void to_other(other *a); int text(void);
void longer(char a[4]); void on(cb); void both(char *a, char *b); void open_ended(int a, ...);
"""


@pytest.fixture(scope="module")
def diff(tmp_path_factory):
    def parsed(text):
        (header := tmp_path_factory.mktemp("side") / "api.h").write_text(text)
        return frontends.parse(frontends.Request((header,)), [host_name()])

    return diff_of(parsed(OLD), parsed(NEW), Preset())


def write(folder, program):
    """A line `--- PATH` starts another file."""
    _, *parts = re.split(r"^--- (\S+)\n", "--- main.py\n" + program + "\n", flags=re.MULTILINE)
    for name, text in zip(parts[::2], parts[1::2], strict=True):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


PROGRAMS = """
import helper; helper.api.gone()
--- helper.py
import lib as api
===
from z import api; api.gone()
--- z.py
from y import c as api
--- y.py
import lib as c
===
import app.deep.user
--- app/__init__.py
from .native import api
--- app/native.py
import lib as api
--- app/deep/user.py
from .. import api, native
api.gone()
native.api.gone()
===
import app.native; app.native.api.gone()
--- app/native.py
import lib as api
===
from helper import *; api.gone()
--- helper.py
from other import *
--- other.py
import lib as api
===
import other as api; from helper import *; api.gone()
--- helper.py
import lib as api
__all__ = ["x"]
x = 1
--- other.py
def gone(): pass
===
from helper import *; gone()
--- helper.py
from lib import *
===
import a; a.go()
--- a.py
import b
import lib as api
def go(): b.again()
--- b.py
import a
def again(): a.api.gone()
===
import app.user
--- app/__init__.py
--- app/user.py
import helper; helper.api.gone()
--- app/helper.py
import lib as api
--- helper.py
class api: gone = print
===
import lib
class A:
    def go(self): self.c.gone()
    def __init__(self): self.c = lib
    def close(self): self.c = None
class B:
    def __init__(self): self.c = self
    def gone(self): pass
    def go(self): self.c.gone()
A().go(); B().go()
A().c.gone()
===
from base import Base
class Sub(Base):
    def go(self): self.api.gone()
    @classmethod
    def again(cls): cls.api.gone()
Sub().go(); Sub.again()
Sub.api.gone()
--- base.py
import lib
class Base:
    api = lib
===
import lib
class Base:
    def go(self): self.api.gone()
class Sub(Base):
    api = lib
Sub().go()
===
import lib, base
class Sub(base.Base):
    def __init__(self): super().__init__(lib)
Sub().go()
--- base.py
class Base:
    def __init__(self, api): self._api = api
    @property
    def api(self): return self._api
    def go(self): self.api.gone()
===
import lib
def f(x, api=lib): api.gone()
def g(*, api: object = lib): api.gone()
def h(lib): lib.gone()
f(1); g(); h(type("x", (), {"gone": print}))
(lambda api=lib: api.gone())()
===
import importlib
from importlib import import_module as load
NAME = "lib"
importlib.import_module("lib").gone()
load(NAME).gone()
__import__("lib").gone()
load("helper").api.gone()
--- helper.py
api = __import__("lib")
===
try:
    import lib as api
except ImportError:
    api = None
api.gone()
try:
    import absent as c
except ImportError:
    import lib as c
c.gone()
if api:
    d = api
else:
    import os as d
d.gone()
e = api if api else c.x
e.gone()
===
api = None
def use(): api.gone()
def load():
    global api
    import lib as api
def get():
    import lib
    return lib
load(); use()
api.gone()
get().gone()
===
def early(): late.gone()
import lib as late
class A:
    def late(self): pass
    def go(self): late.gone()
early(); A().go()
===
import lib
class A:
    def __init__(self): self.x = lib
    def grow(self): self.x = [self.x, self.x.x]
A().x.gone()
""".strip().split("\n===\n")
SPY = """
import sys
def gone(): print(f"{sys._getframe(1).f_code.co_filename}:{sys._getframe(1).f_lineno}")
"""


@pytest.mark.parametrize("program", PROGRAMS, ids=range(len(PROGRAMS)))
def test_the_lines_that_reach_the_package_are_listed(program, diff, tmp_path):
    folder = write(tmp_path / "code", program)
    (folder / "lib.py").write_text(SPY)
    done = run(sys.executable, "-BS", folder / "main.py")
    assert not done.status, done.err
    (folder / "lib.py").unlink()
    found = scan([folder], {"lib": diff})["lib"]
    assert found.is_imported
    assert {f"{each.file}:{each.line}" for each in found.uses} == set(done.out.split())
    assert all(each.certain for each in found.uses)


@pytest.mark.parametrize(
    ("line", "verdict"),
    [
        *((each, "fits") for each in (
            "grown(1, 2)", "from lib import grown", "f = grown; f(1, 2)",
            "to_text('a')", "to_text(None)", "to_number(-1)", "to_other(other())", "text()",
            "longer(bytearray(4))", "on(lambda a, b: 0)", "open_ended(1)", "pair(1)",
            "pair(1, 2, 3)", "both(None, None)", "swapped(columns, x.rows)",
        )),
        *((each, "broken") for each in (
            "grown(1)", "grown(1, 2, 3)", "f = grown; f(1)", "swapped(rows, columns)",
            "swapped(1, 2)", "to_text(1)", "to_text(x)", "to_number(None)", "to_other(one())",
            "x = text()", "longer(bytearray(2))", "on(lambda a: 0)", "on(x)", "pair(1, 2)",
            "both(None, 1)", "from lib import gone",
        )),
        *((each, "possibly") for each in (
            "grown(*x)", "partial(grown, 1)", "x = {1: grown}", "x.api = lib; y.api.gone()",
        )),
    ],
)  # fmt: skip
def test_a_call_that_fits_the_new_release_is_not_listed(line, verdict, diff, tmp_path):
    folder = write(tmp_path, f"import lib; from lib import *\n{line}")
    found = {each.certain for each in scan([folder], {"lib": diff})["lib"].uses}
    assert found == {"fits": set(), "broken": {True}, "possibly": {False}}[verdict]


def test_each_package_has_its_own_uses_and_each_use_its_finding(diff, tmp_path):
    program = "try: import a as api\nexcept ImportError: import b as api\napi.both(1, 2)\n"
    found = scan([write(tmp_path, program + "import a; a.gone")], dict.fromkeys("abc", diff))
    assert [each.is_imported for each in found.values()] == [True, True, False]
    both = [("both", ("a",)), ("both", ("b",))]
    assert [[(e.symbol, e.members) for e in each.uses.values()] for each in found.values()] == [
        [*both, ("gone", ())],
        both,
        [],
    ]


def test_a_long_chain_of_modules(diff, tmp_path):
    chain = "".join(f"--- m{n}.py\nfrom m{n + 1} import api\n" for n in range(1200))
    program = f"from m0 import api; api.gone()\n{chain}--- m1200.py\nimport lib as api"
    assert len(scan([write(tmp_path, program)], {"lib": diff})["lib"].uses) == 1
