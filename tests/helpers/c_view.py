"""A generated package in C's words: what C calls each of its classes, fields and types."""

import inspect

from tflite_bindgen.model import ir
from tflite_bindgen.model.targets import host_name
from tflite_bindgen.model.type_index import TypeIndex
from tflite_bindgen.surface.naming import Names

# Spelled so that they need no include, which might clash with the header in question.
BUILT_IN = {
    "bool": "_Bool",
    "va_list": "__builtin_va_list",
    "int64_t": "__INT64_TYPE__",
    "uint64_t": "__UINT64_TYPE__",
    "size_t": "__SIZE_TYPE__",
    "ssize_t": "__PTRDIFF_TYPE__",
    "wchar_t": "__WCHAR_TYPE__",
}


def type_names(index):
    """Return how C can spell each record and enum, even one that has no name of its own."""
    spelled, waiting = {}, []
    for each in index.declared.values():
        if isinstance(each, ir.Record | ir.Enum) and not ir.is_unnamed(each.name):
            waiting.append((f"(*({each.name}*)0)", ir.Named(each.name)))
        elif isinstance(each, ir.Typedef):
            waiting.append((f"(*({each.name}*)0)", each.type))
        elif isinstance(each, ir.Variable):
            waiting.append((each.name, each.type))
    while waiting:
        value, type_ = waiting.pop()
        if isinstance(type_, ir.Pointer | ir.Array):
            waiting.append((f"(*{value})", ir.inner_types(type_)[0]))
        elif isinstance(type_, ir.Named) and type_.name not in spelled:
            found = index.declared[type_.name]
            if isinstance(found, ir.Record | ir.Enum):
                unnamed = ir.is_unnamed(found.name)
                spelled[found.name] = f"__typeof__({value})" if unnamed else found.name
            if isinstance(found, ir.Record):
                waiting += [
                    (f"{value}.{field.name}", field.type)
                    for field, _ in index.members(found)
                    if field.name and field.bits is None
                ]
    # gcc does not let a program name the record behind x86-64's va_list.
    if "struct __va_list_tag" in spelled:
        spelled["struct __va_list_tag"] = "__typeof__(**(__builtin_va_list*)0)"
    return spelled


def records(declarations):
    """Yield each record that has a body, how C spells it, and its named fields.

    An anonymous member counts as fields of the record around it.
    """
    index = TypeIndex(host_name(), declarations)
    for name, c_type in type_names(index).items():
        if isinstance(record := index.declared[name], ir.Record) and record.layout:
            yield record, c_type, [field for field, _ in index.members(record) if field.name]


def kind_of(spelling):
    return getattr(spelling, "_kind_", spelling)


class CView:
    def __init__(self, package, declarations):
        self.package, self.declarations = package, declarations
        self.index = TypeIndex(host_name(), declarations)
        self.names = Names(self.index)
        self._spelled = BUILT_IN | {
            kind_of(self[name]).name: c_type
            for name, c_type in type_names(self.index).items()
            if name in self
        }

    def __contains__(self, c_name):
        return self.names.of.get(c_name) in self.package.__all__

    def __getitem__(self, c_name):
        return getattr(self.package, self.names.of[c_name])

    def field(self, record, field):
        return getattr(self[record.name], self.names.fields(record)[field.name])

    def type(self, spelling):
        """Write one of the runtime's kinds as a C type, without `const`."""
        kind = kind_of(spelling)
        if hasattr(kind, "signature"):
            signature = kind.signature
            return self._prototype(signature.result, signature.parameters, signature.variadic)
        if hasattr(kind, "target"):
            return f"__typeof__({self.type(kind.target)}*)"
        if hasattr(kind, "element"):
            length = "" if kind.length is None else kind.length
            return f"__typeof__({self.type(kind.element)}[{length}])"
        return self._spelled.get(kind.name, kind.name)

    def function_type(self, c_name):
        declared = inspect.unwrap(self[c_name])
        given = inspect.signature(declared).parameters.values()
        fixed = [each.name for each in given if each.kind is not each.VAR_POSITIONAL]
        types = declared.__annotations__
        return self._prototype(types["return"], map(types.get, fixed), len(fixed) < len(given))

    def _prototype(self, result, parameters, variadic):
        listed = ", ".join(map(self.type, parameters))
        # `f(...)` is how the runtime sees C17's `f()`.
        listed = (listed and f"{listed}, ...") if variadic else listed or "void"
        return f"__typeof__({self.type(result)}({listed}))"
