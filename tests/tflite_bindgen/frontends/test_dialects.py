"""Which compiler and which C the headers are read as, and which of them are bound."""

import ctypes
import errno
import math
import resource
from pathlib import Path

import pytest

from tflite_bindgen import frontends
from toolkit import bind, bindgen, c_prints, generate

WHO = """
#if defined(__clang__) && defined(__has_feature)
#define WHO "clang"
#elif defined(__clang__) || defined(__has_feature)
#define WHO "gcc 14"
#elif __GNUC__ >= 5
#define WHO "gcc"
#elif defined(_MSC_VER)
#define WHO "msvc"
#else
#define WHO "old gcc"
#endif
"""


def parsed(folder, text, target, **options):
    (folder / "api.h").write_text(text)
    api = frontends.parse(frontends.Request((folder / "api.h",), **options), [target])[target]
    return {each.name: each for each in api.declarations}


@pytest.mark.parametrize(
    ("target", "compiler", "expected"),
    [
        ("linux-arm64", None, b"gcc"),
        ("macos-arm64", None, b"clang"),
        ("windows-x86_64", None, b"msvc"),
        ("linux-x86_64", "gcc-4.9", b"old gcc"),
        ("linux-x86_64", "gcc-14", b"gcc 14"),
    ],
)
def test_each_target_has_its_compiler(tmp_path, target, compiler, expected):
    assert parsed(tmp_path, WHO, target, compilers={"linux": compiler})["WHO"].value == expected


def test_the_option_chooses_a_compiler(tmp_path):
    assert bind(tmp_path, WHO, None, None, "--compiler", "clang").WHO == b"clang"
    done = bindgen("generate", tmp_path / "api.h", "--compiler", "tcc", "-o", tmp_path / "out")
    assert (done.status, "--compiler tcc" in done.err) == (2, True)


def test_glibc_and_the_compilers_headers_agree_with_gcc(tmp_path):
    if (
        ctypes.sizeof(ctypes.c_longdouble) != 16
        or not Path("/usr/include/x86_64-linux-gnu").is_dir()
    ):
        pytest.skip("needs glibc on x86-64")
    names = "stdio stdlib wchar pthread tgmath x86intrin emmintrin cpuid unwind omp quadmath"
    members = "__m64 __m128i __m256d __m512 omp_lock_t omp_nest_lock_t omp_sched_t _Float64x"
    types = [*members.split(), "struct _Unwind_Exception", "_Float128"]
    header = "#define _GNU_SOURCE\n" + "".join(f"#include <{name}.h>\n" for name in names.split())
    header += "".join(f"struct s{n} {{ char tag; {each} x; }};\n" for n, each in enumerate(types))
    m = bind(tmp_path, header + "#define PI M_PIf32\n")
    assert ctypes.c_float(math.pi).value == m.PI
    prints = "".join(f'printf("%zu\\n", sizeof(struct s{n}));' for n in range(len(types)))
    sizes = [str(ctypes.sizeof(getattr(m, f"s{n}"))) for n in range(len(types))]
    assert sizes == c_prints(tmp_path, f'#include "api.h"\nint main(void) {{ {prints} }}')


@pytest.mark.parametrize(("target", "size"), [("linux-arm64", 48), ("linux-armv7", 40)])
def test_neon_vectors_have_the_alignment_of_arms_abi(tmp_path, target, size):
    header = "#include <arm_neon.h>\nstruct s { char tag; float32x4x2_t pair; };"
    assert parsed(tmp_path, header, target)["struct s"].layout.size == size


@pytest.mark.parametrize("frontend", ["clang", "pycparser"])
def test_a_header_that_only_includes_stands_for_the_library(tmp_path, frontend):
    if not Path("/usr/include/zlib.h").is_file():
        pytest.skip("zlib.h is not installed")
    header = "\ufeff/* wrapper */\n#include <stdio.h>\n#include <zlib.h> // all of it\n"
    m = bind(tmp_path, header, None, None, "--library", "z", "--frontend", frontend)
    assert (m.compressBound(100), m.MAX_WBITS, hasattr(m, "puts")) == (113, 15, False)


def test_the_c_librarys_constants_come_with_its_headers(tmp_path):
    m = bind(tmp_path, "#include <sys/resource.h>\n#include <errno.h>\n")
    assert (m.RLIMIT_NOFILE, m.ENOENT) == (resource.RLIMIT_NOFILE, errno.ENOENT)
    assert not hasattr(bind(tmp_path, "#include <errno.h>\n#define MINE ENOENT\n"), "ENOENT")


def test_a_header_in_a_sibling_folder_is_bound(tmp_path):
    files = {
        "common/base.h": "#define BASE 7\nstruct base { int x; };",
        "lib/common/base.h": "#define INNER 8",
        "lib/api.h": '#include "../common/base.h"\n#include "common/base.h"\nint f(struct base);',
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    m = generate(tmp_path, tmp_path / "lib/api.h")
    assert (m.BASE, m.INNER, m.base(x=3).x) == (7, 8, 3)


def test_c23(tmp_path):
    m = bind(
        tmp_path,
        """
        #include <stddef.h>
        #include <stdint.h>
        constexpr int COUNT = 1'0;
        static constexpr double HALF = 0.5;
        static_assert(COUNT == 10);
        enum small : uint8_t { LAST = COUNT + 1 };
        struct s { bool on; enum small kind; char name[COUNT]; };
        [[nodiscard]] bool f([[maybe_unused]] int x);
        #define NOTHING nullptr
        #define MASK (0b1'01 + COUNT)
        """,
    )
    assert (m.COUNT, m.HALF, m.LAST, m.NOTHING, m.MASK) == (10, 0.5, 11, 0, 15)
    assert ctypes.sizeof(m.s) == 12


def test_c23_in_macros_alone(tmp_path):
    header = "#define A (1'000)\n#define B (A + 1'0'0)\n#define ON true\n#define C 3\nint f();"
    m = bind(tmp_path, header)
    assert (m.A, m.B, m.ON, m.C) == (1000, 1100, 1, 3)


def test_an_older_header_keeps_its_own_bool(tmp_path):
    header = "typedef enum { false, true } bool;\nstruct s { bool on; };\n#define ON true\n"
    m = bind(tmp_path, header + "int f();\nint f(int nullptr);")
    assert (ctypes.sizeof(m.s), m.ON) == (4, 1)


def test_wide_literals_are_text_and_survive_api_json(tmp_path):
    (tmp_path / "api.h").write_text(
        r"""
        #include <stddef.h>
        #define WIDE L"Malm\u00f6 €1\0\n\"\\" "😀"
        #define SHORT u"é😀a"
        #define LONG U"😀"
        #define NARROW u8"é"
        #define LETTERS (L'Å' + u'€' + U'😀')
        static const wchar_t NAME[] = L"";
        """,
        encoding="utf-8",
    )
    assert bindgen("parse", tmp_path / "api.h", "-o", tmp_path / "api.json").status == 0
    m = generate(tmp_path, tmp_path / "api.json")
    assert (m.WIDE, m.SHORT, m.LONG, m.NAME) == ('Malmö €1\0\n"\\😀', "é😀a", "😀", "")
    assert (m.NARROW, m.LETTERS) == ("é".encode(), sum(map(ord, "Å€😀")))
