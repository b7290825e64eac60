"""A package finds its libraries and their symbols as a C program that is linked with them does."""

import ctypes
import os
import shutil
import sys

import pytest

from tflite_bindgen.releases.exports import exported_symbols
from tflite_ffi import Library, MissingSymbolError
from toolkit import bindgen, gcc, python

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the libraries are Linux's")

HEADER = "int ping(int n); int pong(int n);"
PING = "extern int stride; int pong(int); int ping(int n) { return n ? pong(n - 1) + stride : 0; }"
PONG = (
    "int stride = {}; int ping(int); int pong(int n) {{ return n ? ping(n - 1) + 10 : 0; }}".format
)
WHICH = "int ping(int n) {{ return {}; }}".format


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "api.h").write_text(HEADER)


def library(file, source, *flags):
    os.makedirs(os.path.dirname(file), exist_ok=True)
    with open("source.c", "w") as text:
        text.write(source)
    gcc("-shared", "-fPIC", "-Wl,-z,now", "source.c", *flags, "-o", file)


def versioned(folder, number):
    name = f"libping.so.{number}"
    library(f"{folder}/{name}", WHICH(number), f"-Wl,-soname,{name}")
    os.symlink(name, f"{folder}/libping.so")


def generate(*libraries, preset=None):
    flags = [f"--library={each}" for each in libraries]
    if preset:
        with open("preset.toml", "w") as text:
            text.write(f"format = 2\n[library]\n{preset}")
        flags += ["--config", "preset.toml"]
    done = bindgen("generate", "api.h", *flags, "-o", "site/game")
    assert done.status == 0, done.err


def answer(call, folder="site", **environment):
    code = f"""
        import ctypes, game
        try:
            print({call})
        except game.LibraryNotFoundError as error:
            print(error)
    """
    return python(code, os.path.abspath(folder), **environment).strip()


@pytest.mark.parametrize("order", [1, -1])
def test_libraries_that_need_each_other_serve_together_and_stay_private(order):
    library("lib/libping.so", PING)
    library("lib/libpong.so", PONG(1))
    generate(*["lib/libping.so", "lib/libpong.so"][::order])
    seen = "game.load().exports('stride'), hasattr(ctypes.CDLL(None), 'stride')"
    assert answer(f"game.ping(3), game.pong(3), {seen}") == "12 21 True False"
    os.remove("lib/libpong.so")
    assert "libpong.so: cannot open" in answer("game.ping(3)")


def test_a_chosen_path_takes_the_place_of_the_library_of_its_name():
    library("lib/libping.so", PING)
    library("lib/libpong.so", PONG(1))
    library("new/libpong.so.7", PONG(100))
    library("new/libother.so", WHICH(5))
    generate(preset='names = ["absent", "ping"]\ntogether = ["pong"]')

    def ask(call, **more):
        return answer(call, LD_LIBRARY_PATH="lib", **more)

    assert ask("game.ping(1)") == "1"
    assert ask("game.ping(1)", GAME_LIBRARY="new/libpong.so.7") == "100"
    assert ask("game.load('new/libother.so') and game.pong(1)") == "15"
    assert ask("game.load('new/libother.so', use=False).exports('pong')") == "False"
    assert answer("game.ping(1)", GAME_LIBRARY="new/libpong.so.7:lib/libping.so") == "100"


def test_a_library_may_need_a_later_one_by_its_soname():
    library("lib/libpong.so.1", "int pong(int n) { return 4; }", "-Wl,-soname,libpong.so.1")
    library(
        "lib/libping.so", "int pong(int); int ping(int n) { return pong(n); }", "lib/libpong.so.1"
    )
    generate("lib/libping.so", "lib/libpong.so.1")
    assert answer("game.ping(0)") == "4"


@pytest.mark.parametrize("given", ["ping", "libping.so", "build/libping.so", None])
def test_a_library_is_found_by_its_soname_and_by_no_other(given, monkeypatch):
    versioned("build", 2)
    with monkeypatch.context() as patch:
        patch.setenv("LIBRARY_PATH", "build")
        generate(given) if given else generate(preset='names = ["ping"]')
    os.remove("build/libping.so")
    os.rename("build", "runtime")
    versioned("build", 3)
    assert answer("game.ping(0)", LD_LIBRARY_PATH="build:runtime") == "2"
    assert "tried libping.so.2" in answer("game.ping(0)", LD_LIBRARY_PATH="build")


def test_libraries_inside_the_package_move_with_it():
    library("site/game/libping.so", PING)
    library("site/game/more/libpong.so", PONG(1))
    generate("site/game/libping.so", "site/game/more/libpong.so")
    shutil.move("site", "elsewhere")
    assert answer("game.ping(3)", "elsewhere") == "12"


def test_a_broken_library_inside_the_package_is_not_replaced():
    library("site/game/libping.so", PING)
    versioned("system", 1)
    generate(preset='names = ["$ORIGIN/libping.so", "ping"]')
    assert "undefined symbol" in answer("game.ping(0)", LD_LIBRARY_PATH="system")


def test_a_symbol_with_a_version_is_that_version_or_missing(tmp_path):
    (tmp_path / "map").write_text("V1 { global: get; old; local: *; }; V2 { global: get; } V1;")
    source = """int one(void) { return 1; } int two(void) { return 2; } int was(void) { return 0; }
        __asm__(".symver one,get@V1\\n.symver two,get@@V2\\n.symver was,old@V1");"""
    library("./libversions.so", source, "-Wl,--version-script=map")
    library("./libplain.so", "int get(void) { return 9; }", "-nostdlib")
    versions, plain = (
        Library("UNSET").open("p", f"./lib{each}.so", None) for each in ("versions", "plain")
    )
    function = ctypes.CFUNCTYPE(ctypes.c_int)
    assert [function(versions.address(e))() for e in ("get@V1", "get@V2", "get")] == [1, 2, 2]
    for loaded, symbol in ((versions, "get@V3"), (versions, "old"), (plain, "get@V1")):
        with pytest.raises(MissingSymbolError, match=symbol):
            loaded.address(symbol)
    listed = exported_symbols(tmp_path / "libversions.so")
    assert listed - {"V1", "V2"} == {"get", "get@V1", "get@V2", "old@V1"}
