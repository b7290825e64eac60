"""The uses of a package's raw names."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ...emit.lowering.module_names import module_names
from ...model import ir
from ...surface.surface import Surface
from ..change import Change
from ..handles import handle_record
from ..rules import BREAK, SAFE
from .calls import Calls, Instance
from .meaning import PLAIN, UNKNOWN, Call, Meaning, Site

_REORDERING = ("field-inserted", "field-moved", "field-removed")


class RawNames:
    """The changes, by the raw names that they break."""

    def __init__(self, package: str, changes: Sequence[Change], old: Surface, new: Surface) -> None:
        self.package, self.old, self.paths = package, old, _paths(old)
        self.new, self.new_paths, self.calls = new, _paths(new), Calls(old, new)
        self.modules, self.records = _modules(old), old.records
        self.fields: dict[tuple[str, str], Change] = {}
        self.reordered = {each.symbol: each for each in changes if each.kind in _REORDERING}
        self.opaque = {each.symbol: each for each in changes if each.kind == "record-made-opaque"}
        self.names: dict[str, list[tuple[Change | None, str]]] = {}
        """What breaks each name, with a detail if the change's own does not say it."""
        self.of_calls: dict[str, list[tuple[Change, str]]] = {}
        """Likewise for the functions that are still there, and break only where they are called."""
        # Taking reserved room is safe, except for code that names that room.
        for change in (e for e in changes if e.python == BREAK or e.kind == "reserved-room-used"):
            if not change.kind.startswith("object-"):
                self._add(change)
        gone = (self.paths.keys() - self.new_paths.keys()) | (self.modules - _modules(new))
        by_symbol = {each.symbol: each for each in changes if each.python != SAFE}
        by_handle = {
            record: each
            for each in changes
            if each.kind == "type-removed" and (declaration := self.paths.get(each.symbol))
            if (record := handle_record(old, declaration)) and record not in new.index.declared
        }
        for path in gone - self.names.keys():
            # A member goes with its enum, and a further name of a record with that record.
            owners, handle = path.split(".")[::-1], None
            if declaration := self.paths.get(path):
                behind = old.index.declaration(ir.Named(declaration.name)) or declaration
                owners.append(old.names.of.get(behind.name, ""))
                handle = by_handle.get(handle_record(old, declaration) or "")
            cause = next((by_symbol[each] for each in owners if each in by_symbol), handle)
            self.names[path] = [(cause, "the new package has no such name")]

    def _add(self, change: Change) -> None:
        old = self.old
        if change.symbol in self.records and (change.members or change.symbol in self.opaque):
            fields = old.names.fields(self.records[change.symbol])
            self.fields |= {
                (change.symbol, fields[each]): change
                for each in change.members or fields
                if each in fields
            }
            return
        self._break(change.symbol, change, "")
        is_typedef = isinstance(old.index.declared.get(change.symbol), ir.Typedef)
        if is_typedef and change.kind.endswith(("changed", "grew")):
            for each in change.reaches:
                self._break(each, change, f"{change.symbol}: {change.detail}")

    def _break(self, symbol: str, change: Change, detail: str) -> None:
        path = self.old.names.of.get(symbol, symbol)
        if self.signatures(path) and "name" not in change.kind:
            self.of_calls.setdefault(path, []).append((change, detail))
        else:
            self.names.setdefault(path, []).append((change, detail))

    def signatures(self, path: str) -> tuple[ir.Signature, ir.Signature] | None:
        """Return the old and the new signature, if a name is a function in both packages."""
        old, new = (
            _function(self.old, self.paths.get(path)),
            _function(self.new, self.new_paths.get(path)),
        )
        return (old.type, new.type) if old and new else None

    def keeps_first_fields(self, record: str, count: int) -> bool:
        """Whether so many positional arguments fill the same fields, or only fit the new record."""
        if record not in self.new.records:
            return False
        old, new = (list(e.names.fields(e.records[record]).values()) for e in (self.old, self.new))
        is_retyped = any((record, each) in self.fields for each in old[:count])
        return len(old) < count <= len(new) or (old[:count] == new[:count] and not is_retyped)

    def named(self, path: str, site: Site) -> Meaning:
        """Return what a dotted name in the package stands for, and check it."""
        Name(self, path).mention(site)
        return Name(self, "" if path in self.modules else path)

    def value_of(self, type_: ir.Type) -> Meaning:
        index = self.old.index
        type_ = index.resolve(type_)
        found = index.held_by_value(type_.to if isinstance(type_, ir.Pointer) else type_)
        if isinstance(found, ir.Record):
            return Record(self.old.names.of[found.name], self)
        return UNKNOWN if isinstance(type_, ir.Pointer | ir.Array) else PLAIN

    def check_field(self, record: str, name: str | None, site: Site) -> None:
        if change := self.fields.get((record, name or "")):
            site.note(self.package, f"{record}.{name}", change)

    def check_unknown(self, name: str, site: Site) -> None:
        """Check an attribute of an object whose class is not evident."""
        for record, field in self.fields:
            if field == name:
                self.check_field(record, name, site.doubted())


@dataclass
class Name(Meaning):
    """A dotted name in the package; "" is the package, or one of its headers' modules."""

    is_followed = is_name = True
    raw: RawNames
    path: str

    def __post_init__(self) -> None:
        self.is_module = not self.path

    @property
    def package(self) -> str:
        return self.raw.package

    def everything(self) -> Iterable[tuple[str, Meaning]]:
        paths = self.raw.paths | self.raw.new_paths
        return ((each, Name(self.raw, each)) for each in paths if "." not in each)

    def escape(self, site: Site) -> None:
        for cause in self.raw.of_calls.get(self.path, ()):
            site.doubted().note(self.raw.package, self.path, *cause)

    def mention(self, site: Site) -> None:
        for cause in self.raw.names.get(self.path, ()):
            site.note(self.raw.package, self.path, *cause)

    def attribute(self, name: str, site: Site) -> Meaning:
        if not self.path:
            return self.raw.named(name, site)
        made = self.instance()
        cls = made.name if isinstance(made, Record) else self.path
        self.raw.check_field(cls, name, site)
        return self.raw.named(f"{cls}.{name}", site)

    def instance(self) -> Meaning:
        declaration = self.raw.paths.get(self.path)
        if isinstance(declaration, ir.Record | ir.Typedef | ir.Enum):
            return self.raw.value_of(ir.Named(declaration.name))
        if isinstance(fresh := self.raw.new_paths.get(self.path), ir.Record | ir.Typedef):
            record = self.raw.new.index.declaration(ir.Named(fresh.name))
            if isinstance(record, ir.Record):
                return Instance(self.raw.new.names.of[record.name])
        return UNKNOWN

    def call(self, call: Call, site: Site) -> Meaning:
        raw, made = self.raw, self.instance()
        if isinstance(made, Record):
            for keyword, (_, place) in call.keywords.items():
                raw.check_field(made.name, keyword, place)
            change, count = raw.reordered.get(made.name), len(call.positional)
            if change and count and (call.is_open or not raw.keeps_first_fields(made.name, count)):
                detail = f"built with positional arguments, and {change.detail}"
                site.note(raw.package, made.name, change, detail)
            elif change := raw.opaque.get(made.name):
                site.note(raw.package, made.name, change)
            return made
        cls, _, method = self.path.rpartition(".")
        if method in ("cast", "array"):
            return Name(raw, cls).instance()
        self._check_call(call, site.doubted() if call.is_open else site)
        if function := _function(raw.old, raw.paths.get(self.path)):
            return raw.value_of(function.type.result)
        return made

    def _check_call(self, call: Call, site: Site) -> None:
        raw = self.raw
        for change, detail in raw.of_calls.get(self.path, ()):
            signatures = raw.signatures(self.path)
            if not (signatures and raw.calls.fits(*signatures, call, change.members)):
                site.note(raw.package, self.path, change, detail)


@dataclass
class Record(Instance):
    """An instance of a record's class, which is also a pointer to more of them."""

    raw: RawNames

    def attribute(self, name: str, site: Site) -> Meaning:
        self.raw.check_field(self.name, name, site)
        members = self.raw.old.index.members(self.raw.records[self.name])
        types = (each.field.type for each in members if each.field.name == name)
        return next(map(self.raw.value_of, types), UNKNOWN)

    def item(self, site: Site, place: int | None = None) -> Meaning:
        return self


def _function(surface: Surface, declaration: ir.Declaration | None) -> ir.Function | None:
    if isinstance(declaration, ir.Alias):
        declaration = surface.index.declared[declaration.target]
    return declaration if isinstance(declaration, ir.Function) else None


def _modules(surface: Surface) -> set[str]:
    return set(module_names(surface.api.headers, surface.names.top.taken, surface.preset).values())


def _paths(surface: Surface) -> dict[str, ir.Declaration | None]:
    """Return every dotted name of a package, with the declaration behind it if it has one."""
    names, declared = surface.names, surface.index.declared
    found: dict[str, ir.Declaration | None] = {
        alias: declared[name] for name, alias in names.tag_aliases.items()
    }
    for name, spelled in names.of.items():
        each = declared.get(name)
        if each is None or not surface.refusal(each):
            found[spelled] = each
        if isinstance(each, ir.Enum):
            found |= dict.fromkeys(f"{spelled}.{member.name}" for member in each.members)
    for callback in surface.callbacks.all:
        scope = callback.path.removesuffix(callback.name)
        found |= {
            scope + name: found.get(scope + name) for name in (callback.name, *callback.aliases)
        }
    return found
