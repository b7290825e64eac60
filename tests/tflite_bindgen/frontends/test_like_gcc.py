"""Read as gcc, a header sees what the real gcc shows it."""

import re
from pathlib import Path

import pytest

from tflite_bindgen import frontends
from tflite_bindgen.frontends.clang import native
from tflite_bindgen.frontends.clang.unit import Unit
from tflite_bindgen.model import ir
from tflite_bindgen.model.targets import TARGETS
from toolkit import bind, bindgen, need, run

GCC = {
    "linux-x86_64": "x86_64-linux-gnu-gcc-12",
    "linux-arm64": "aarch64-linux-gnu-gcc-12",
    "linux-armv7": "arm-linux-gnueabihf-gcc-12",
}
each_gcc = pytest.mark.parametrize("target", GCC)


def gcc_preprocesses(target, text, *flags):
    return run(need(GCC[target]), "-E", "-P", "-fPIC", *flags, "-xc", "-", input=text)


def parsed(folder, text, target, compiler=None):
    (folder / "api.h").write_text(text)
    chosen = {TARGETS[target].system: compiler} if compiler else {}
    request = frontends.Request((folder / "api.h",), compilers=chosen)
    return {each.name: each for each in frontends.parse(request, [target])[target].declarations}


@each_gcc
def test_questions_get_gccs_answers(tmp_path, target):
    attributes = """
        packed __packed__ access ext_vector_type overloadable enable_if noipa nonstring ms_abi pcs
        aarch64_vector_pcs fallthrough nodiscard __deprecated__ counted_by gnu gnu::packed ALIAS
        __gnu__::__access__ gnu::nodiscard clang::packed clang::overloadable gnu::nothing nothing
    """
    builtins = """
        __builtin_assume __builtin_expect __builtin_has_attribute __builtin_shuffle memcpy alloca
        __builtin_bitreverse8 __builtin_bswap128 __builtin_ia32_pause __builtin_ia32_addpd256 ALIAS
        __atomic_load_n __c11_atomic_load __sync_synchronize __builtin_va_arg __builtin_offsetof
        __builtin_types_compatible_p __builtin_aarch64_get_fpcr __builtin_clzg __builtin_fabsf128
    """
    questions = [f"__has_builtin({name})" for name in builtins.split()]
    for operator in ("__has_attribute", "__has_c_attribute", "__has_cpp_attribute"):
        questions += [f"{operator}({name})" for name in attributes.split()]
    answers = gcc_preprocesses(target, "#define ALIAS cold\n" + "\n".join(questions)).out.split()
    header = "#define ALIAS cold\n" + "".join(
        f"#define Q{n} {each}\n#if {each}\nint yes{n};\n#endif\n"
        for n, each in enumerate(questions)
    )
    found = parsed(tmp_path, header, target)
    for n, (question, answer) in enumerate(zip(questions, map(int, answers), strict=True)):
        assert (found[f"Q{n}"].value, f"yes{n}" in found) == (answer, answer > 0), question


@pytest.mark.parametrize(
    ("compiler", "condition"),
    [
        ("gcc-4.9", "!defined __has_attribute"),
        ("gcc-9", "!defined __has_builtin && !__has_attribute(access) && __has_attribute(copy)"),
        ("gcc-10", "!defined __has_c_attribute && __has_attribute(access)"),
        ("gcc-13", "!defined __has_feature && __has_attribute(assume)"),
        ("gcc-14", "__has_builtin(__builtin_clzg) && !__has_attribute(counted_by)"),
        ("gcc-14", "__has_feature(c_atomic) && !__has_extension(nullability)"),
        ("gcc-15.1", "__has_attribute(counted_by) && __GNUC_MINOR__ == 1"),
        ("clang", "__has_attribute(ext_vector_type) && __has_builtin(__builtin_assume)"),
    ],
)
def test_answers_follow_the_version(tmp_path, compiler, condition):
    assert "yes" in parsed(tmp_path, f"#if {condition}\nint yes;\n#endif", "linux-armv7", compiler)


@each_gcc
def test_predefined_macros_are_gccs(tmp_path, target):
    theirs = dict(re.findall(r"#define (\w+)(.*)", gcc_preprocesses(target, "", "-dM").out))
    del theirs["_STDC_PREDEF_H"]
    unit = Unit(frontends.Request(()), TARGETS[target])
    ours = {native.spelling(each): "".join(unit.tokens(each)[1:]) for each in unit.contents()[1]}
    for name, body in theirs.items():
        # The suffixes of _FloatN's literals are spelled as those of the standard types.
        if not re.search(r"\dF(32|64|128)x?$", body):
            assert ours.get(name) == body.replace(" ", ""), name
    keywords = (
        r"__bindgen_(second|answer|scope|_has)|__has_|_Float\d|_Decimal\d|__float80|__builtin_"
    )
    assert [name for name in ours.keys() - theirs if not re.match(keywords, name)] == []
    found = parsed(tmp_path, "#define A __FLT32_EPSILON__\n#define B __FLT64_EPSILON__", target)
    assert (found["A"].value, found["B"].value) == (2**-23, 2**-52)


@pytest.mark.parametrize("target", TARGETS)
def test_pycparser_sees_the_same_of_each_target(tmp_path, target):
    (tmp_path / "api.h").write_text(
        "#include <stdatomic.h>\n#include <stdint.h>\n#define FAST sizeof(int_fast16_t)\n"
        "#if __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ && __BYTE_ORDER__\n#define LITTLE 1\n#endif"
    )
    need("gcc")
    for frontend in ("clang", "pycparser"):
        api = frontends.parse(frontends.Request((tmp_path / "api.h",)), [target], frontend)[target]
        row = TARGETS[target]
        fast = {"linux": row.long, "android": 8, "macos": 2, "windows": 4}[row.system]
        assert {each.name: each.value for each in api.declarations} == {"FAST": fast, "LITTLE": 1}


@each_gcc
def test_each_of_gccs_headers_can_be_included(tmp_path, target):
    folder = Path(run(need(GCC[target]), "-print-file-name=include").out.strip())
    names = [path.relative_to(folder).as_posix() for path in sorted(folder.rglob("*.h"))]
    # Objective-C's runtime, which comes with clang, installs its own headers there too.
    for name in (each for each in names if not each.startswith("objc/")):
        (tmp_path / "api.h").write_text(f"#include <{name}>\n")
        if Unit(frontends.Request((tmp_path / "api.h",)), TARGETS[target]).errors():
            assert gcc_preprocesses(target, f"#include <{name}>").status, name
    assert "openacc.h" in names


@pytest.mark.parametrize(
    ("target", "name", "declaration"),
    [
        ("windows-x86_64", "intrin.h", "__m128i f(unsigned __int64);"),
        ("windows-arm64", "intrin.h", "void f(float32x4_t *, unsigned __int64);"),
        ("linux-arm64", "arm_sve.h", "svint8x2_t f(svbool_t, svbfloat16_t *, float64_t);"),
        ("linux-armv7", "arm_neon.h", "void f(bfloat16x4_t *);"),
        ("linux-x86_64", "cross-stdarg.h", "void f(ms_va_list, sysv_va_list);"),
    ],
)
def test_a_targets_own_headers(tmp_path, target, name, declaration):
    header = f"#if __has_include(<{name}>)\n#include <{name}>\n{declaration}\n#endif\nint g(void);"
    assert {"f", "g"} <= parsed(tmp_path, header, target).keys()
    elsewhere = "linux-arm64" if target.endswith("x86_64") else "linux-x86_64"
    assert "f" not in parsed(tmp_path, header, elsewhere)


def test_what_gcc_says_it_has_does_not_stop_the_rest(tmp_path):
    header = """
        #ifdef __DEC64_MAX__
        struct money { char tag; _Decimal32 a; _Decimal64 b; _Decimal128 c; };
        #endif
        #if __has_attribute(access)
        __attribute__((access(read_only, 1))) int f(const int *);
        #endif
    """
    found = parsed(tmp_path, header, "linux-x86_64")
    assert found["struct money"].layout.bit_offsets == (0, 32, 64, 128)
    assert isinstance(found["f"], ir.Function)


WIDTH = "#ifdef __clang__\ntypedef int T;\n#else\ntypedef short T;\n#endif\nT f(void);"


@pytest.mark.parametrize("key", ['"clang"', '{ linux = "clang-17", macos = "clang" }'])
def test_a_preset_chooses_the_compiler_and_the_option_wins(tmp_path, key):
    header, preset = "#ifdef __clang__\n#define CLANG 1\n#endif", f"format = 2\ncompiler = {key}"
    assert bind(tmp_path, header, None, preset).CLANG == 1
    assert not hasattr(bind(tmp_path, header, None, preset, "--compiler", "gcc"), "CLANG")


@pytest.mark.parametrize("key", ['"tcc"', '"gcc-"', '{ linux = "msvc" }', '{ plan9 = "gcc" }', "3"])
def test_a_presets_unknown_compiler_is_named(tmp_path, key):
    (tmp_path / "p.toml").write_text(f"compiler = {key}")
    done = bindgen("parse", "api.h", "--config", tmp_path / "p.toml", "-o", tmp_path / "api.json")
    assert (done.status, bool(re.search("p.toml.*compiler", done.err))) == (2, True)


def test_diff_takes_the_compiler(tmp_path):
    old, new, preset = tmp_path / "old.h", tmp_path / "new.h", tmp_path / "p.toml"
    old.write_text("typedef int T;\nT f(void);")
    new.write_text(WIDTH)
    preset.write_text('compiler = "clang"')
    choices = [(), ("--compiler", "clang"), ("--config", preset)]
    assert [bindgen("diff", old, new, *each).status for each in choices] == [1, 0, 0]


def test_atomics_follow_the_compiler(tmp_path):
    header = "struct s { _Atomic struct { char b[3]; } v; char last; };"
    assert parsed(tmp_path, header, "linux-x86_64", "clang")["struct s"].layout.size == 8
    assert isinstance(parsed(tmp_path, header, "macos-arm64", "gcc")["struct s"], ir.Skipped)
