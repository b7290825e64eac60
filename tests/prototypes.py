"""Asks gcc whether the types that a generated package declares are those of the headers."""

import inspect
import re

from tflite_bindgen.model import ir
from tflite_bindgen.model.targets import host_name
from tflite_bindgen.model.type_index import TypeIndex
from tflite_ffi import FunctionPointer
from toolkit import gcc, run

STANDARD = "".join(f"#include <{each}.h>\n" for each in ("stdint", "stdio", "stdlib"))
BUILT_IN = {"bool": "_Bool", "va_list": "__builtin_va_list"}


def kind_of(spelling):
    return getattr(spelling, "_kind_", spelling)


def c_name(declaration):
    """Return how C spells a record or enum, even one that has no name."""
    if not ir.is_unnamed(declaration.name):
        return declaration.name
    return "__typeof__((({}*)0)->{})".format(*ir.bare_name(declaration.name).split(".", 1))


def class_of(package, declaration):
    name = ir.bare_name(declaration.name).replace(".", "_")
    with_keyword = f"{declaration.name.split()[0]}_{name}"  # for a tag that clashes: struct_stat
    return getattr(package, with_keyword, None) or getattr(package, name, None)


def records(declarations):
    """Yield each record that has a body, with the names of the fields that have an address.

    An anonymous member counts as fields of the record around it.
    """
    index = TypeIndex(host_name(), declarations)
    bodies = [each for each in declarations if isinstance(each, ir.Record) and each.layout]
    anonymous = [index.declaration(f.type) for each in bodies for f in each.fields if not f.name]
    for each in bodies:
        if each not in anonymous:
            yield each, [f.name for f, _ in index.members(each) if f.name and f.bits is None]


class Speller:
    """Writes the runtime's kinds as C types, without `const`."""

    def __init__(self, package, declarations):
        self.names = BUILT_IN | {
            kind_of(cls).name: c_name(each)
            for each in declarations
            if isinstance(each, ir.Record | ir.Enum)
            and isinstance(cls := class_of(package, each), type)
        }
        # gcc does not let a program name the record behind x86-64's va_list.
        self.names["__va_list_tag"] = "__typeof__(**(__builtin_va_list*)0)"

    def __call__(self, spelling):
        kind = kind_of(spelling)
        if hasattr(kind, "signature"):
            signature = kind.signature
            return self.prototype(signature.result, signature.parameters, signature.variadic)
        if hasattr(kind, "target"):
            return f"__typeof__({self(kind.target)}*)"
        if hasattr(kind, "element"):
            return f"__typeof__({self(kind.element)}[{'' if kind.length is None else kind.length}])"
        return self.names.get(kind.name, kind.name)

    def prototype(self, result, parameters, variadic):
        listed = [*map(self, parameters), *["..."] * variadic]
        return f"__typeof__({self(result)}({', '.join(listed) or 'void'}))"

    def function(self, function):
        declared = inspect.unwrap(function)
        given = inspect.signature(declared).parameters.values()
        fixed = [each.name for each in given if each.kind is not each.VAR_POSITIONAL]
        types = declared.__annotations__
        return self.prototype(types["return"], map(types.get, fixed), len(fixed) < len(given))


def functions_in(root, source, flags, scratch):
    """Return the exported functions that gcc finds in the headers below `root`."""
    (scratch / "functions.c").write_text(source)
    gcc(*flags, "-fsyntax-only", "-aux-info", scratch / "functions.txt", scratch / "functions.c")
    line = rf"^/\* {re.escape(str(root))}/.*? \*/ extern .*?(\w+) \((?!\*)"
    return set(re.findall(line, (scratch / "functions.txt").read_text(), re.MULTILINE))


def claims(package, declarations, functions):
    """Return the package's type for each function, field and callback typedef, by C expression."""
    spell = Speller(package, declarations)
    skipped = {each.name for each in declarations if isinstance(each, ir.Skipped)}
    found = {name: spell.function(getattr(package, name)) for name in sorted(functions - skipped)}
    for record, fields in records(declarations):
        for name in fields:
            kind = getattr(class_of(package, record), name).kind
            found[f"(({c_name(record)}*)0)->{name}"] = spell(kind)
    for each in declarations:
        if isinstance(each, ir.Typedef):
            cls = class_of(package, each)
            if isinstance(cls, type) and issubclass(cls, FunctionPointer):
                # Two stars reach the function, whether the typedef is of it or of a pointer to it.
                found[f"**({each.name}*)0"] = spell(cls)
    return found


def disputed(claimed, source, flags, scratch):
    """Return the claims that gcc does not share."""
    answers = "".join(
        f'puts(__builtin_types_compatible_p(__typeof__({expression}), {ours}) ? "yes" : "no");\n'
        for expression, ours in claimed.items()
    )
    (scratch / "types.c").write_text(f"{source}{STANDARD}int main(void) {{\n{answers}}}")
    gcc(*flags, "-E", "-P", scratch / "types.c", "-o", scratch / "types.i")
    # A preset may add `const`, and the runtime has one 64-bit integer for `long` and `long long`.
    text = re.sub(r"\bconst\b|\blong(?= long\b)", "", (scratch / "types.i").read_text())
    (scratch / "types.i").write_text(text)
    gcc(scratch / "types.i", "-o", scratch / "types")
    said = run(scratch / "types").out.split()
    return {key: claimed[key] for key, word in zip(claimed, said, strict=True) if word != "yes"}
