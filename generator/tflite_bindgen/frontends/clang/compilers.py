"""The options with which clang passes for the compiler that built a library."""

from __future__ import annotations

from ...model.targets import Compiler, Target

_CLANG_ONLY = """
    __clang__ __clang_major__ __clang_minor__ __clang_patchlevel__ __clang_version__ __llvm__
    __clang_literal_encoding__ __clang_wide_literal_encoding__ __has_warning __is_identifier
    __building_module __has_declspec_attribute __has_constexpr_builtin __is_target_arch
    __is_target_vendor __is_target_os __is_target_environment
"""
_SINCE_GCC_14 = ["__has_feature", "__has_extension"]
# Keywords since gcc 7, which glibc then uses and clang lacks; by the suffix of their built-ins.
_FLOATS = {"32": "float", "64": "double", "32x": "double", "64x": "long double"}


def flags_for(compiler: Compiler, target: Target) -> list[str]:
    family, version = compiler
    if family == "clang":
        return ["-U__clang_major__", f"-D__clang_major__={version[0]}"] if version else []
    absent = _CLANG_ONLY.split()
    if family == "msvc":
        absent += [*_SINCE_GCC_14, "__has_attribute", "__has_builtin"]
        flags = [f"-fms-compatibility-version={_dotted(version)}"] if version else []
    else:
        version = version or (12, 2)
        absent += _SINCE_GCC_14 if version < (14,) else []
        flags = [f"-fgnuc-version={_dotted(version)}", *_gcc_types(version, target)]
    return flags + [f"-U{name}" for name in absent]


def _dotted(version: tuple[int, ...]) -> str:
    return ".".join(map(str, version))


def _gcc_types(version: tuple[int, ...], target: Target) -> list[str]:
    is_x86 = target.name.endswith("x86_64")
    flags = ["-D__float80=long double"] if is_x86 else []
    floats = _FLOATS | {"128": "__float128" if is_x86 else "long double"}
    for bits, type_ in floats.items() if version >= (7,) else ():
        flags += [
            f"-D_Float{bits}={type_}",
            f"-D__builtin_huge_valf{bits}()=(({type_})__builtin_huge_val())",
            f"-D__builtin_inff{bits}()=(({type_})__builtin_inf())",
        ]
    return flags
