"""What a generated package claims about its headers, as conditions in C for gcc to judge."""

import ctypes
import math
import re

from c_view import records
from tflite_bindgen.model import ir
from tflite_ffi import FunctionPointer
from toolkit import gcc, run

_BITS_SET = """
static int bits_set_(const void *bytes_, long size_, long first_, long count_) {
    for (long bit_ = 0; bit_ < size_ * 8; bit_++)
        if ((((const char *)bytes_)[bit_ / 8] >> bit_ % 8 & 1)
            != (first_ <= bit_ && bit_ < first_ + count_))
            return 0;
    return 1;
}
"""


def constants(view):
    enums = [each for each in view.declarations if isinstance(each, ir.Enum)]
    names = [member.name for each in enums for member in each.members]
    names += [each.name for each in view.declarations if isinstance(each, ir.Constant)]
    return {
        name: _equals(name, view[name]) + _and_is_typed(name, view[name])
        for name in names
        if name in view
    }


def _and_is_typed(name, value):
    if not (found := re.fullmatch(r"(u?int|float)(\d+)", getattr(value, "_c_type_", ""))):
        return ""
    is_signed = found[1] != "uint"
    return f" && sizeof({name}) * 8 == {found[2]} && ((__typeof__({name}))-1 < 0) == {is_signed:d}"


def _equals(name, value):
    if isinstance(value, bytes | str):
        units = enumerate([*(map(ord, value) if isinstance(value, str) else value), 0])
        cast = "(unsigned char)" * isinstance(value, bytes)
        return " && ".join(f"{cast}({name})[{place}] == {unit}" for place, unit in units)
    if not isinstance(value, float):
        number = value if isinstance(value, int) else value.address
        return f"(({name}) < 0) == {number < 0:d} && (long long)({name}) == {number % 2**64}ULL"
    if math.isnan(value):
        return f"__builtin_isnan({name})"
    return f"(double)({name}) == {value.hex().replace('inf', '__builtin_inf()')}"


def layouts(view):
    found = {}
    for record, c_type, fields in records(view.declarations):
        if record.name not in view:
            continue
        cls = view[record.name]
        found[f"size of {record.name}"] = f"sizeof({c_type}) == {ctypes.sizeof(cls)}"
        # ctypes has none above 16 before Python 3.13, nor one that does not divide the size.
        allocated = cls._kind_.alignment
        is_beyond_ctypes = allocated > 16 or ctypes.sizeof(cls) % allocated
        alignment = allocated if is_beyond_ctypes else ctypes.alignment(cls)
        found[f"alignment of {record.name}"] = f"_Alignof({c_type}) == {alignment}"
        for field in fields:
            ours = view.field(record, field)
            found[f"offset of {record.name}.{field.name}"] = (
                f"__builtin_offsetof({c_type}, {field.name}) == {ours.offset}"
                if field.bits is None
                else f"({{ static const {c_type} one_ = {{.{field.name} = -1}}; "
                f"bits_set_(&one_, sizeof one_, {ours.offset * 8 + ours.shift}, {ours.bits}); }})"
            )
    return found


def prototypes(view, functions):
    return {
        name: _has_type(name, view.function_type(name))
        for name in sorted(functions)
        if _is_exact(view, name)
    }


def other_types(view):
    """Claim the type of each field and callback typedef."""
    found = {}
    for record, c_type, fields in records(view.declarations):
        for field in fields if record.name in view else ():
            if field.bits is None and not _has_stand_in(view.index, field.type):
                ours = view.type(view.field(record, field).kind)
                value = f"(({c_type}*)0)->{field.name}"
                found[f"type of {record.name}.{field.name}"] = _has_type(value, ours)
    for each in view.declarations:
        if isinstance(each, ir.Typedef) and each.name in view and _is_exact(view, each.name):
            cls = view[each.name]
            if isinstance(cls, type) and issubclass(cls, FunctionPointer):
                # Two stars reach the function, whether the typedef is of it or of a pointer to it.
                found[each.name] = _has_type(f"**({each.name}*)0", view.type(cls))
    return found


def _has_type(value, c_type):
    return f"__builtin_types_compatible_p(__typeof__({value}), {c_type})"


def _is_exact(view, name):
    declaration = view.index.declared[name]
    if isinstance(declaration, ir.Skipped):
        return False
    return not _has_stand_in(view.index, declaration.type)


def _has_stand_in(index, type_):
    """Whether a type has a part that ctypes cannot hold: it is skipped, or behind a `void*`."""
    type_ = index.resolve(type_)
    if isinstance(type_, ir.Unsupported) or isinstance(index.declaration(type_), ir.Skipped):
        return True
    if isinstance(type_, ir.Pointer) and getattr(index.resolve(type_.to), "name", "") == "va_list":
        return True
    return any(_has_stand_in(index, each) for each in ir.inner_types(type_))


def functions_in(root, source, flags, scratch):
    """Return the exported functions that gcc finds in a header, or in those below a folder."""
    (scratch / "functions.c").write_text(source)
    gcc(*flags, "-fsyntax-only", "-aux-info", scratch / "functions.txt", scratch / "functions.c")
    line = rf"^/\* {re.escape(str(root))}[/:].*? \*/ extern .*?(\w+) \((?!\*)"
    return set(re.findall(line, (scratch / "functions.txt").read_text(), re.MULTILINE))


def disputed_values(claims, source, flags, scratch):
    """Return those of the claims about `constants` that gcc does not share."""
    # A macro may be `true` or `false`, which C23 has built in.
    keywords = "" if claims.keys() & {"true", "false"} else "#include <stdbool.h>\n"
    return _disputed(claims, source + keywords, flags, scratch)


def disputed_layouts(claims, source, flags, scratch):
    return _disputed(claims, source + _BITS_SET + _without_macros(claims), flags, scratch)


def disputed_types(claims, source, flags, scratch):
    def unqualified(text):
        # A preset may add `const`; the runtime has one 64-bit integer for `long` and `long long`.
        return re.sub(
            r"\b_*(const|volatile|restrict|noreturn)_*\b|\blong(?=( unsigned)? long\b)", "", text
        )

    return _disputed(claims, source + _without_macros(claims), flags, scratch, unqualified)


def _without_macros(claims):
    """A header may define a macro over the name of a field or function that it has declared."""
    words = set(re.findall(r"\b(?!__\w+__\b|defined\b)[A-Za-z_]\w*", " ".join(claims.values())))
    return "".join(f"#undef {word}\n" for word in sorted(words))


def _disputed(claims, source, flags, scratch, edit=str):
    if not claims:
        return {}
    answers = "".join(f"__builtin_putchar('0' + !!({each}));\n" for each in claims.values())
    program = scratch / "claims.c"
    program.write_text(f"{source}#undef main\nint main(void) {{\n{answers}}}")
    gcc(*flags, "-E", "-P", program, "-o", program.with_suffix(".i"))
    text = program.with_suffix(".i").read_text("latin-1")
    program.with_suffix(".i").write_text(edit(text), "latin-1")
    # What a header defines may call into its library, which the claims do not need.
    unused = "-ffunction-sections", "-fdata-sections", "-Wl,--gc-sections"
    gcc(*unused, program.with_suffix(".i"), "-o", scratch / "claims")
    said = run(scratch / "claims").out
    return {key: claims[key] for key, answer in zip(claims, said, strict=True) if answer != "1"}
