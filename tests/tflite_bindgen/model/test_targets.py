"""The two tables of targets, against each other and against clang for each triple."""

import ctypes
import os
import sys
from types import SimpleNamespace

import pytest

from tflite_bindgen import frontends
from tflite_bindgen.model import ir
from tflite_bindgen.model.targets import TARGETS, Number, host_name
from tflite_bindgen.model.type_index import TypeIndex
from tflite_bindgen.releases.catalog import Catalog
from tflite_bindgen.releases.layout import preset_names
from tflite_bindgen.releases.tree import request_for
from tflite_ffi import target as runtime
from toolkit import fetched, need, run

each_target = pytest.mark.parametrize("name", TARGETS)


def number(ctype):
    return Number("signed" if ctype(-1).value < 0 else "unsigned", ctypes.sizeof(ctype))


def test_the_generator_and_the_runtime_have_the_same_rows():
    assert {
        name: (row.convention, number(row.char), number(row.wchar), number(row.enum), row.compiler)
        for name, row in runtime.TARGETS.items()
    } == {
        name: (
            row.convention,
            *(row.numbers[each] for each in ("char", "wchar_t", row.enum)),
            row.os.compilers[0],
        )
        for name, row in TARGETS.items()
    }
    assert host_name() == runtime.TARGET


@pytest.mark.parametrize(
    ("platform", "built_for", "kernel", "bits", "expected"),
    [
        ("linux", "x86_64-linux-gnu", "x86_64", 64, "linux-x86_64"),
        ("linux", "x86_64-linux-gnu", "i686", 64, "linux-x86_64"),  # under linux32
        ("linux", "i386-linux-gnu", "x86_64", 32, "linux-i386-32bit"),
        ("linux", "x86_64-linux-gnux32", "x86_64", 32, "linux-x86_64-32bit"),
        ("linux", "aarch64-linux-musl", "aarch64", 64, "linux-arm64"),
        ("linux", "aarch64_be-linux-gnu", "aarch64_be", 64, "linux-aarch64_be-64bit"),
        ("linux", "arm-linux-gnueabihf", "aarch64", 32, "linux-armv7"),
        ("linux", "arm-linux-gnueabi", "armv7l", 32, "linux-arm-32bit"),  # floats go otherwise
        ("linux", "", "aarch64", 32, "linux-armv7"),
        ("linux", "", "riscv64", 64, "linux-riscv64-64bit"),
        ("android", "aarch64-linux-android", "aarch64", 64, "android-arm64"),
        ("android", "x86_64-linux-android", "x86_64", 64, "android-x86_64"),
        ("android", "aarch64-linux-android", "x86_64", 64, "android-arm64"),  # translated
        ("linux on android", "", "aarch64", 64, "android-arm64"),
        ("linux on android", "arm-linux-androideabi", "armv8l", 32, "android-arm-32bit"),
        ("darwin", "darwin", "arm64", 64, "macos-arm64"),
        ("darwin", "darwin", "x86_64", 64, "macos-x86_64"),  # as Rosetta answers too
        ("ios", "arm64-iphoneos", "arm64", 64, "ios-arm64"),
        ("win32", "[MSC v.1938 64 bit (AMD64)]", "ARM64", 64, "windows-x86_64"),
        ("win32", "[MSC v.1938 64 bit (ARM64)]", "ARM64", 64, "windows-arm64"),
        ("win32", "[MSC v.1938 32 bit (Intel)]", "AMD64", 32, "windows-other-32bit"),
    ],
)
def test_the_process_decides_the_target(platform, built_for, kernel, bits, expected, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", platform.split()[0])
        patch.setattr(sys, "maxsize", 2 ** (bits - 1) - 1)
        patch.setattr(sys, "version", f"3.12.1 (main) {built_for}")
        patch.setattr(sys.implementation, "_multiarch", built_for, raising=False)
        patch.setattr(os, "uname", lambda: SimpleNamespace(machine=kernel), raising=False)
        if "android" in platform:
            patch.setattr(sys, "getandroidapilevel", lambda: 24, raising=False)
        found = host_name(), runtime.running_target()
    assert found == (expected, expected)


def hold(name, request, claims, folder):
    """Have clang compile a static assertion of each claim."""
    source = folder / "claims.c"
    # In this form, clang also folds floats, strings and addresses.
    lines = [f'_Static_assert(__builtin_constant_p(0) ? ({each}) : 0, "");\n' for each in claims]
    source.write_text(request.main_file() + "".join(lines))
    flags = [f"--target={TARGETS[name].triple}", *request.options(TARGETS[name])]
    done = run(need("clang"), "-fsyntax-only", "-w", *flags, source)
    assert done.status == 0, done.err


@each_target
def test_a_row_says_what_clang_does(name, tmp_path):
    row, header = TARGETS[name], tmp_path / "types.h"
    includes = ("stdarg.h", "stdbool.h", "stdint.h", "sys/types.h")
    macros = f"{row.os.macros} {row.processor.macros} {row.macros}".split()
    header.write_text(
        "".join(f"#include <{each}>\n" for each in includes)
        + "".join(f"#if !{e.partition('=')[0]}\n#error {e}\n#endif\n" for e in macros)
        + "enum small { ONE };\n"
    )
    va_list, is_quad = runtime.TARGETS[name].va_list, row.convention == "system-v-quad"
    claims = [
        f"sizeof(void *) == {row.pointer}",
        f"sizeof(va_list) == {va_list or row.pointer}",
        f"__builtin_types_compatible_p(enum small, {row.enum})",
        f'sizeof("{row.os.symbol_prefix}") == sizeof(TEXT(__USER_LABEL_PREFIX__))',
        *([f"(__LDBL_MANT_DIG__ == 113) == {is_quad:d}"] if "x86_64" in name else []),
    ]
    for type_, (family, size) in row.numbers.items():
        claims += [f"sizeof({type_}) == {size} && _Alignof({type_}) == {size}"]
        claims += [f"(({type_})-1 < 0) == {family in ('signed', 'float'):d}"]
    defines = "QUOTED(x)=#x", "TEXT(x)=QUOTED(x)"
    hold(name, frontends.Request((header,), defines=defines, hosted=False), claims, tmp_path)


def claims_of(api):
    """Yield C that is true if each record, enum and constant is as recorded."""
    index = TypeIndex(api.target, api.declarations)

    def inside(record, value):
        """`value` is an expression of the record's type, which may have no name."""
        type_ = f"__typeof__({value})"
        yield f"sizeof({type_}) == {record.layout.size}"
        yield f"_Alignof({type_}) == {record.layout.alignment}"
        for field, offset in index.members(record):
            if field.name and field.bits is None:
                yield f"__builtin_offsetof({type_}, {field.name}) * 8 == {offset}"
                inner = index.declaration(field.type)
                if isinstance(inner, ir.Record) and not is_spelled(inner):
                    yield from inside(inner, f"{value}.{field.name}")

    def is_spelled(declaration):
        return all(word.isidentifier() for word in declaration.name.split())

    for each in api.declarations:
        if isinstance(each, ir.Record) and each.layout and is_spelled(each):
            yield from inside(each, f"(*({each.name} *)0)")
        elif isinstance(each, ir.Enum):
            yield from (f"{member.name} == {member.value}" for member in each.members)
            if is_spelled(each):
                family, size = index.numbers[each.base]
                yield f"sizeof({each.name}) == {size}"
                yield f"(({each.name})-1 < 0) == {family == 'signed':d}"
        elif isinstance(each, ir.Constant):
            if isinstance(each.value, bytes):
                text = "".join(f"\\{byte:03o}" for byte in each.value)
                yield f'!__builtin_strcmp({each.name}, "{text}")'
            else:
                cast = "(__UINTPTR_TYPE__)" if each.address else ""
                yield f"{cast}({each.name}) == {each.value!r}"


@each_target
@pytest.mark.parametrize("preset", preset_names())
def test_the_checked_in_records_are_what_clang_compiles(name, preset, tmp_path):
    catalog = Catalog(preset)
    release = fetched(catalog.current_name, catalog)
    claims = list(claims_of(release.recording()[name]))
    assert len(claims) > 300
    hold(
        name,
        request_for(release.include_dir, release.pin.entries, catalog.preset),
        claims,
        tmp_path,
    )


@each_target
def test_bit_fields_and_odd_members_lie_where_clang_puts_them(name, tmp_path):
    (tmp_path / "odd.h").write_text("""
        #include <stddef.h>
        struct mixed { char a : 3; int b : 5; short c : 9; char after; };
        struct gap { char a; long long : 0; char after; };
        struct unnamed { char a; int : 3; char after; };
        struct wide { char a; long double b; wchar_t c; long d; char after; };
        enum negative { BELOW = -1 };
        #define HIGH '\\xff'
        #define WIDE L'\\xffff'
    """)
    request = frontends.Request((tmp_path / "odd.h",), hosted=False)
    hold(name, request, claims_of(frontends.parse(request, [name])[name]), tmp_path)
