"""Our stand-ins for the headers of ISO C that a compiler ships, against gcc's own."""

import re

import pytest

from toolkit import bind, c_prints, need, report_of, run

HEADERS = [
    "float",
    "iso646",
    "limits",
    "stdalign",
    "stdarg",
    "stdatomic",
    "stdbool",
    "stddef",
    "stdnoreturn",
]
MARKS = [
    "__GNUC_VA_LIST",
    "_STDARG_H",
    "_VA_LIST",
    "_STDDEF_H",
    "_SIZE_T",
    "_WCHAR_T",
    "_PTRDIFF_T",
]


def macros_of(source):
    text = run(need("gcc"), "-E", "-dM", "-", input=source).out
    return set(re.findall(r"(?m)^#define (\w+)", text))


@pytest.mark.parametrize("header", [*HEADERS, "stdio", "stdlib", "wchar"])
def test_a_header_sees_the_macros_that_gcc_defines(header, tmp_path):
    include = f"#include <{header}.h>\n"
    defined = macros_of(include)
    asked = {each for each in defined - macros_of("") if not each.startswith("_")}
    asked |= {*MARKS, "va_start", "offsetof", "NULL"}
    tests = "".join(f"#ifdef {each}\n#define HAS_{each} 1\n#endif\n" for each in asked)
    package = bind(tmp_path, f"{include}{tests}int f(void);")
    assert {each for each in asked if hasattr(package, f"HAS_{each}")} == asked & defined


def test_conditions_on_floats_and_atomics_follow_gcc(tmp_path):
    header = """
        #include <float.h>
        #include <stdatomic.h>
        #if ATOMIC_POINTER_LOCK_FREE == 2 && DBL_HAS_SUBNORM && DBL_DECIMAL_DIG == 17
        typedef long long counter;
        #else
        typedef char counter;
        #endif
        struct tally { counter count; memory_order order; };
        static inline int bump(atomic_uint_fast32_t *total, atomic_flag *flag) {
            __UINT_FAST32_TYPE__ expected = 0;
            atomic_flag_clear(flag);
            atomic_compare_exchange_weak(total, &expected, atomic_load(total));
            return atomic_fetch_add_explicit(total, 1, memory_order_relaxed);
        }
    """
    package = bind(tmp_path, header)
    size = c_prints(tmp_path, header + 'int main(void) { printf("%zu", sizeof(struct tally)); }')
    assert [str(package.tally.sizeof())] == size == ["16"]
    assert "bump" in report_of(package)
