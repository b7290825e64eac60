"""A build's flags mean what they do to gcc, or are refused by name."""

import json

import pytest

from tflite_bindgen.model import api_json, ir
from tflite_bindgen.model.targets import host_name
from toolkit import bind, bindgen, c_prints, need, run

each_frontend = pytest.mark.parametrize("frontend", ["clang", "pycparser"])


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text + "\n")


def declared(folder, *words):
    done = bindgen("parse", "-o", "api.json", "--target", host_name(), *words)
    assert done.status == 0, done.err
    return {each.name: each for each in ir.primary(api_json.load(folder / "api.json")).declarations}


def gccs_macros(*flags):
    done = run(need("gcc"), "-dM", "-E", "-fPIC", *flags, "-xc", "-", input="")
    assert done.status == 0, done.err
    return dict(line.split(" ", 2)[1:] for line in done.out.splitlines())


@each_frontend
@pytest.mark.parametrize(
    "flags",
    [
        "-pthread -O2 -g -Wall -Werror -fPIE -std=c11 -fstack-protector-strong -fexceptions",
        "-Os -fpic -ansi -fopenmp -fstack-protector-all -pedantic-errors",
        "-O3 -fno-inline -std=c99 -fpie -fgnu89-inline -fstack-protector -fvisibility=hidden",
        "-O2 -O0 -fno-pic -std=gnu2x -U_REENTRANT -pthread -fno-strict-aliasing -pipe",
        "-Og -std=gnu89 -DA=1 -U A -UB -D B=2 -Wp,-DC=3,-UD -DD=4 -UD -fwrapv",
    ],
)
def test_macros_are_gccs(tmp_path, frontend, flags):
    usual, expected = gccs_macros(), gccs_macros(*flags.split())
    names = {name for name, _ in usual.items() ^ expected.items()}
    names |= {"A", "D", "_REENTRANT", "__OPTIMIZE__", "__NO_INLINE__", "__PIE__"}
    text = "".join(f"#ifdef {e}\nenum {{ is_{e} = {e} }};\n#endif\n" for e in sorted(names))
    write(tmp_path, {"api.h": text + "#define TWO (1 + 1)\n#include <stddef.h>"})
    found = declared(tmp_path, "api.h", "--frontend", frontend, *flags.split())
    assert found["TWO"].value == 2
    assert ir.enumerators(found.values()) == {
        f"is_{name}": int(expected[name].rstrip("L")) for name in names & expected.keys()
    }


@each_frontend
@pytest.mark.parametrize("standard", ["c89", "c11"])
def test_a_distributions_flags_with_the_c_library(tmp_path, frontend, standard):
    flags = f"-std={standard} -O2 -Wp,-D_FORTIFY_SOURCE=2 -D_GNU_SOURCE -MD -MF api.d -c".split()
    names = ("stdio", "stdlib", "string", "time", "unistd", "limits", "float", "stdarg", "stdint")
    header = "".join(f"#include <{each}.h>\n" for each in names)
    header += "struct s { struct tm when; int restricted; };\n#define SIZE sizeof(struct s)\n"
    m = bind(tmp_path, header, None, None, "--frontend", frontend, *flags)
    assert not (tmp_path / "api.d").exists()
    source = '#include "api.h"\nint main(void) { printf("%d", (int)SIZE); return 0; }'
    assert [str(m.SIZE)] == c_prints(tmp_path, source, *flags[:-1])


def test_gnu89_swaps_the_meanings_of_inline(tmp_path):
    text = "inline int with(void) { return 1; }\nextern inline int without(void) { return 1; }"
    write(tmp_path, {"api.h": text})
    found = declared(tmp_path, "api.h", "-std=gnu89")
    assert (type(found["with"]), type(found["without"])) == (ir.Function, ir.Skipped)


@each_frontend
def test_folders_are_searched_in_gccs_order(tmp_path, monkeypatch, frontend):
    folders = ["quote", "plain", "cpath", "system", "c_path", "after"]
    files = {
        f"{folder}/h{header}.h": f"typedef char t{header}[{size}]; int f{header}(void);"
        for size, folder in enumerate(folders, 1)
        for header in range(size)
    }
    text = "".join(f'#include "h{n}.h"\n#define N{n} sizeof(t{n})\n' for n in range(6))
    write(
        tmp_path,
        files | {"src/api.h": text + "int own(void);", "after/stdio.h": "#error too early"},
    )
    monkeypatch.setenv("CPATH", "missing:cpath")
    monkeypatch.setenv("C_INCLUDE_PATH", "c_path")
    flags = ["-idirafter", "after", "-isystemsystem", "-isystem", "gone", "-Iplain", "-iquotequote"]
    prints = "".join(f'printf("%zu\\n", N{n});' for n in range(6))
    expected = c_prints(tmp_path, f'#include "src/api.h"\nint main() {{ {prints} }}', *flags)
    found = declared(tmp_path, *flags, "src/api.h", "--frontend", frontend)
    assert [str(found[f"N{n}"].value) for n in range(6)] == expected
    assert [n for n in range(6) if f"f{n}" in found] == [0, 1, 2]


@pytest.mark.parametrize(
    ("flag", "cause"),
    [
        *(
            (each, "changes layouts")
            for each in (
                "-fshort-enums",
                "-fpack-struct=2",
                "-fshort-wchar",
                "-m32",
                "-mms-bitfields",
                "-mlong-double-64",
                "-funsigned-char",
                "-Wl,--wrap=f",
            )
        ),
        *((each, "unknown") for each in ("-fnovel", "-mavx2", "-std=c42", "-Ofast", "-gnat")),
        ("-std=c++17", "only C"),
    ],
)
def test_refused_by_name(tmp_path, flag, cause):
    write(tmp_path, {"api.h": "int f(void);", "preset.toml": f"flags = {json.dumps([flag])}"})
    for given in ([flag], ["--config", "preset.toml"]):
        done = bindgen("generate", "api.h", *given, "--target", "linux-x86_64", "-o", "out")
        assert done.status == 2 and f"{flag}: {cause}" in done.err


def test_what_a_target_has_anyway_is_taken(tmp_path):
    write(tmp_path, {"api.h": "#define C ((char)200)"})
    words = ("parse", "api.h", "-m64", "-funsigned-char", "-o", "api.json", "--target")
    assert bindgen(*words, "linux-arm64").status == 0
    assert "-m64: changes" in bindgen(*words, "linux-armv7").err


def test_a_missing_value_and_a_release_are_refused():
    assert bindgen("parse", "api.h", "-isystem") == (
        2,
        "",
        "tflite-bindgen: -isystem needs a value\n",
    )
    assert "go with HEADER" in bindgen("generate", "--check", "-pthread").err


@pytest.mark.parametrize("option", ["-DX", "-I.", "--target=all", "--compiler=clang"])
def test_what_is_parsed_already_does_not_take_an_option_in_silence(tmp_path, option):
    done = bindgen("generate", "--check", option)
    assert (done.status, "go with HEADER" in done.err) == (2, True)
    write(tmp_path, {"api.h": "int one(void);"})
    saved = tmp_path / "api.json"
    assert bindgen("parse", tmp_path / "api.h", "-o", saved, "--target=linux-x86_64").status == 0
    done = bindgen("generate", saved, "-o", tmp_path / "one", option)
    assert (done.status, f"so {option.partition('=')[0]} has no effect" in done.err) == (0, True)


def test_a_presets_flags_come_first_and_count_from_its_folder(tmp_path):
    preset = 'flags = ["-isystem", "deps", "-DA=1", "-DB=2"]'
    header = "#include <dep.h>\n#ifndef B\n#define SUM (A + DEP)\n#endif"
    write(tmp_path, {"p/preset.toml": preset, "p/deps/dep.h": "#define DEP 4", "api.h": header})
    assert declared(tmp_path, "api.h", "--config", "p/preset.toml", "-UB")["SUM"].value == 5


def test_diff_takes_flags_and_a_suffix_in_any_case(tmp_path):
    guarded = "int f(void);\n#ifndef _REENTRANT\nint g(void);\n#endif"
    write(tmp_path, {"old/API.H": "int f(void); int g(void);", "new/API.H": guarded})
    assert bindgen("diff", "old", "new", "-O2").status == 0
    done = bindgen("diff", "old", "-pthread", "new", "-lm")
    assert done.status == 1 and "-lm is passed over" in done.err
    assert bindgen("parse", "old/API.H", "-o", "API.JSON").status == 0
    assert bindgen("diff", "API.JSON", "old/API.H").status == 0
    assert bindgen("generate", "API.JSON", "-o", "out").status == 0
