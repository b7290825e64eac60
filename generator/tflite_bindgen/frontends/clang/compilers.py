"""The options with which clang passes for the compiler that built a library."""

from __future__ import annotations

import functools
from typing import NamedTuple

from ...model.targets import Compiler, Target
from ..gcc_facts import USUAL_GCC, gcc_facts, predefined

_CLANG_ONLY = """
    __clang__ __clang_major__ __clang_minor__ __clang_patchlevel__ __clang_version__ __llvm__
    __clang_literal_encoding__ __clang_wide_literal_encoding__ __has_warning __is_identifier
    __building_module __has_declspec_attribute __has_constexpr_builtin __is_target_arch
    __is_target_vendor __is_target_os __is_target_environment __is_target_variant_os
    __is_target_variant_environment __has_feature __has_extension __has_attribute __has_builtin
    __has_c_attribute
"""
# For each operator: the first gcc that has it, the section of gcc.txt with its answers, and
# whether it also takes `gnu::name`.
_OPERATORS = {
    "__has_attribute": (5, "attribute", True),
    "__has_cpp_attribute": (5, "attribute", True),
    "__has_builtin": (10, "builtin", False),
    "__has_c_attribute": (11, "c_attribute", True),
    "__has_feature": (14, "feature", False),
    "__has_extension": (14, "extension", False),
}
# The type that stands for each _FloatN: keywords since gcc 7, which glibc uses and clang lacks.
_FLOATS = {"32": "float", "64": "double", "32x": "double", "64x": "long double"}


class Disguise(NamedTuple):
    flags: list[str]
    answers: str = ""
    """A header that defines what `__has_attribute` and its kin answer, one macro to a line."""


@functools.cache
def disguise_as(compiler: Compiler, target: Target) -> Disguise:
    family, version = compiler
    if family == "clang":
        return Disguise(["-U__clang_major__", f"-D__clang_major__={version[0]}"] if version else [])
    flags = [f"-U{name}" for name in _CLANG_ONLY.split()]
    if family == "msvc":
        flags += [f"-fms-compatibility-version={_dotted(version)}"] if version else []
        return Disguise(flags)
    version = version or USUAL_GCC
    facts = gcc_facts(target, version[0])
    macros = [*_gcc_types(version, target), *_operators(version[0])]
    if "macro" in facts:
        flags.append("-undef")
        macros += predefined(facts, version)
    flags += [f"-fgnuc-version={_dotted(version)}", *(f"-D{macro}" for macro in macros)]
    return Disguise(flags, _answers(facts))


def _dotted(version: tuple[int, ...]) -> str:
    return ".".join(map(str, version))


def _operators(major: int) -> list[str]:
    """Define `__has_attribute` and its kin, which paste a name into that of its answer's macro.

    An answer expands to `,VALUE,`, which makes VALUE the second argument in place of the 0.
    """
    macros = [
        "__bindgen_second(first, second, ...)=second",
        "__bindgen_answer(name)=__bindgen_second(name, 0,)",
        "__bindgen_scope_gnu=,1,",
        "__bindgen_scope___gnu__=,1,",
    ]
    # Of `gnu::name`, pasting reaches the scope from the left, and the name from the right.
    scoped = " + __bindgen_answer(__bindgen_scope_##x) * __bindgen_answer(x##__bindgen_gnu)"
    for operator, (since, kind, has_scopes) in _OPERATORS.items():
        if major >= since:
            answer = f"(__bindgen_answer(__bindgen_{kind}_##x){scoped if has_scopes else ''})"
            macros += [
                f"{operator}(x)=__bindgen{operator}(x)",  # so that a macro in x is expanded
                f"__bindgen{operator}(x)={answer}",
            ]
    return macros


def _answers(facts: dict[str, list[str]]) -> str:
    lines = [f"#define __bindgen_builtin_{name} ,1,\n" for name in facts.get("builtin", ())]
    for kind in ("attribute", "c_attribute", "feature", "extension", "gnu_attribute"):
        key = "{}__bindgen_gnu" if kind == "gnu_attribute" else f"__bindgen_{kind}_{{}}"
        for entry in facts.get(kind, ()):
            name, _, value = entry.partition("=")
            lines += [f"#define {key.format(e)} ,{value or 1},\n" for e in (name, f"__{name}__")]
    return "".join(lines)


def _gcc_types(version: tuple[int, ...], target: Target) -> list[str]:
    is_x86 = target.processor.name == "x86_64"
    macros = ["__float80=long double"] if is_x86 else []
    # clang has no decimal floats. A vector has their size and alignment, and is not bound either.
    for size in (4, 8, 16) if is_x86 or version >= (14,) else ():
        vector = f"int __attribute__((__vector_size__({size})))"
        macros.append(f"_Decimal{size * 8}=__typeof__({vector})")
    floats = _FLOATS | {"128": "__float128" if is_x86 else "long double"}
    for bits, type_ in floats.items() if version >= (7,) else ():
        macros += [
            f"_Float{bits}={type_}",
            f"__builtin_huge_valf{bits}()=(({type_})__builtin_huge_val())",
            f"__builtin_inff{bits}()=(({type_})__builtin_inf())",
        ]
    return macros
