"""The Python name of every declaration, enumerator and field of one API."""

from __future__ import annotations

from ..model import ir
from ..model.type_index import TypeIndex
from .identifiers import Namespace, field_identifier, identifier

RUNTIME_CLASSES = (
    "BoolPointer",
    "BytePointer",
    "CLongPointer",
    "CharPointer",
    "ClosedError",
    "DoublePointer",
    "FloatPointer",
    "FunctionPointer",
    "IncompatibleLibraryError",
    "IntPointer",
    "LibraryNotFoundError",
    "LibraryVersionWarning",
    "LongPointer",
    "MissingSymbolError",
    "Pointer",
    "PointerPointer",
    "PointerScope",
    "SBytePointer",
    "ShortPointer",
    "SizeTPointer",
    "SkippedError",
    "UBytePointer",
    "UIntPointer",
    "ULongPointer",
    "UShortPointer",
    "VaList",
    "VoidPointer",
)
PACKAGE_NAMES = (*RUNTIME_CLASSES, "load")
"""What every package offers besides its C names. A C name wins a clash with one of these."""


class Names:
    def __init__(self, index: TypeIndex) -> None:
        self._index = index
        self._fields: dict[str, dict[str, str]] = {}
        self.top = Namespace()
        declarations = index.declared.values()
        ordinary = [each.name for each in declarations if " " not in each.name]
        # A macro that has an enumerator's name is what C code sees under it.
        self.enumerators = ir.enumerators(declarations).keys() - ordinary
        wanted = {name: identifier(name) for name in [*ordinary, *sorted(self.enumerators)]}
        self.of = self.top.claim_all(wanted)
        """The Python name for each C name; for a record or enum, that of its class."""
        self.tag_aliases: dict[str, str] = {}
        """For each class that is named after a typedef, the alias that its tag gives it."""
        self.inline = self._inline_types()
        """The types that get no class: anonymous members, and enums with no name."""
        self._name_tags()

    def _inline_types(self) -> set[str]:
        inline = {name for name in self._index.declared if name.startswith("enum .")}
        for each in self._index.declared.values():
            for field in each.fields if isinstance(each, ir.Record) else ():
                name = field.type.name if isinstance(field.type, ir.Named) else ""
                if not field.name and ir.is_unnamed(name):
                    inline.add(name)
        return inline

    def _name_tags(self) -> None:
        typedefs: dict[str, list[str]] = {}
        for each in self._index.declared.values():
            if isinstance(each, ir.Typedef) and isinstance(each.type, ir.Named):
                typedefs.setdefault(each.type.name, []).append(each.name)
        tagged = [name for name in self._index.declared if " " in name and name not in self.inline]
        for name in sorted(tagged, key=ir.is_unnamed):
            keyword, tag = name.split(" ", 1)
            named_by = typedefs.get(name, [])
            if tag in named_by or (named_by and ir.is_unnamed(name)):
                self.of[name] = self.of[tag if tag in named_by else named_by[0]]
                continue
            # The parts of a place that are numbers stand for anonymous members.
            wanted = identifier("_".join(part for part in tag.split(".") if not part.isdigit()))
            if self._is_alias_of(tag, name):
                self.of[name] = self.of[tag]
                continue
            if wanted in self.top.taken:
                wanted = identifier(f"{keyword}_{wanted if ir.is_unnamed(name) else tag}")
            self.of[name] = self.top.claim(wanted)
            if named_by:
                self.tag_aliases[name], self.of[name] = self.of[name], self.of[named_by[0]]

    def _is_alias_of(self, typedef: str, name: str) -> bool:
        """Whether a typedef stands for a type, through other typedefs."""
        if not isinstance(self._index.declared.get(typedef), ir.Typedef):
            return False
        found = self._index.declaration(ir.Named(typedef))
        return found is not None and found.name == name

    def fields(self, record: ir.Record) -> dict[str, str]:
        """Return the attribute of each field, those of anonymous members included."""
        if record.name not in self._fields:
            names = [member.field.name for member in self._index.members(record)]
            wanted = {name: field_identifier(name) for name in names if name}
            self._fields[record.name] = Namespace().claim_all(wanted)
        return self._fields[record.name]
