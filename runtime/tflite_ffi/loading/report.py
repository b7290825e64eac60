"""Lists what becomes of each of a package's declarations with one library."""

from __future__ import annotations

import types
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

from ..calling.callbacks import FunctionKind
from ..calling.signature import Signature
from ..errors import IncompatibleLibraryError
from ..types.record_kind import RecordKind, shape_of
from .adapting import Variants, newest_of
from .declarations import Declarations, Function
from .functions import records_of
from .in_use import InUse

WORKS, ADAPTED, REFUSED, ABSENT = "works", "adapted", "refused", "absent"
_UNLIKE = "the releases that the library may be of do not all declare it alike"
_UNDECLARED = "the library's release does not declare it"


class Entry(NamedTuple):
    kind: str
    name: str
    status: str
    reason: str = ""


def report(
    in_use: InUse, path: str, version: str | None, exports: Collection[str]
) -> dict[str, Any]:
    """Return the report as plain data. This adapts the package's classes, so run it in a child."""
    variants = in_use.variants_for(version, exports.__contains__, "the library")
    assert variants is not None, "only a package of a release has releases to fit"
    listing = _Listing(in_use.declarations, variants, exports)
    entries = list(listing.entries())
    unmet = in_use.library.unmet_need(path)
    return {
        "has_api": in_use.declarations.are_in(exports.__contains__),
        "cannot_run": unmet and unmet[0],
        "relation": variants.fit.relation,
        "releases": variants.fit.releases,
        "fit": str(variants.fit),
        "declarations": [each._asdict() for each in entries],
        "bound": sorted(listing.symbols),
    }


class _Listing:
    def __init__(
        self, declarations: Declarations, variants: Variants, exports: Collection[str]
    ) -> None:
        self._declarations, self._variants, self._exports = declarations, variants, exports
        self.symbols: set[str] = set()
        """The symbols that some declaration is bound to."""
        variants.adapt(None)

    def entries(self) -> Iterator[Entry]:
        declarations, releases = self._declarations, self._variants.releases
        for name in sorted(declarations.modules):
            found = declarations.definition(None, name)
            kind = getattr(found, "_kind_", None)
            if name in declarations.variables:
                yield Entry("variable", name, *self._variable(name))
            elif getattr(found, "__name__", None) != name:
                continue  # a constant, or a second name for something
            elif isinstance(found, types.FunctionType) and found in declarations.functions:
                yield Entry("function", name, *self._function(name, declarations.functions[found]))
            elif isinstance(kind, RecordKind) and not kind.is_opaque:
                yield from self._record(name, found, kind)
            elif isinstance(kind, FunctionKind):
                yield Entry("callback", name, *self._callback(name, kind))
        members = {k: v for each in releases.enumerators.values() for k, v in each.items()}
        for name, values in sorted({**releases.constants, **members}.items()):
            yield Entry("enumerator" if name in members else "constant", name, *self._value(values))

    def _doubt(self, name: str) -> str:
        return _UNLIKE if self._variants.modules_of(name) else _UNDECLARED

    def _variable(self, name: str) -> tuple[str, str]:
        self.symbols.add(symbol := self._declarations.variables[name].symbol)
        if symbol not in self._exports:
            return ABSENT, "not exported"
        return (WORKS, "") if self._variants.is_known(name) else (REFUSED, self._doubt(name))

    def _function(self, name: str, shown: Function) -> tuple[str, str]:
        modules = self._variants.modules_of(name)
        possible = [self._declarations.function(each, name) or shown for each in modules]
        is_known = self._variants.is_known(name)
        symbols = {each.symbol for each in [*possible, shown]}
        self.symbols |= symbols
        if not any(
            each in self._exports for each in ([possible[0].symbol] if is_known else symbols)
        ):
            return ABSENT, "not exported"
        if not is_known:
            return REFUSED, self._doubt(name)
        symbol, signature, _ = possible[0]
        for kind in (signature.result, *signature.parameters):
            if isinstance(kind, RecordKind) and kind.doubt:
                if kind in signature.parameters or not kind.is_returnable:
                    return REFUSED, f"it passes {kind.name} by value, whose size is not certain"
            elif isinstance(kind, FunctionKind) and kind.refusal:
                return REFUSED, f"it passes {kind.name}, whose signature is not certain"
        ways = [f"bound to {symbol}"] if symbol != shown.symbol else []
        if modules[0] and (not ways or signature.names != shown.signature.names):
            ways.append(f"called as {_spelled(signature)}")
        values = {each.name for each in (signature.result, *signature.parameters)}
        ways += [
            f"passes the library's own {record}"
            for record in sorted(records_of(signature) & values)
            if self._variants.modules_of(record) != [None]
        ]
        return ADAPTED if ways else WORKS, "; ".join(ways)

    def _callback(self, name: str, kind: FunctionKind) -> tuple[str, str]:
        if not self._variants.modules_of(name):
            return ABSENT, _UNDECLARED
        if kind.refusal:
            return REFUSED, _UNLIKE
        if kind.signature is kind.declared:
            return WORKS, ""
        return ADAPTED, f"called as {_spelled(kind.signature)}"

    def _record(self, name: str, shown: Any, kind: RecordKind) -> Iterator[Entry]:
        modules = self._variants.modules_of(name)
        is_known = self._variants.is_known(name)
        if not modules:
            yield Entry("record", name, ABSENT, _UNDECLARED)
            return
        if is_known and modules == [None]:
            yield Entry("record", name, WORKS)
            return
        members, size = shape_of(shown)
        if kind.refusal:
            yield Entry("record", name, REFUSED, _UNLIKE)
        else:
            how = "only the fields that all its releases have" if kind.doubt else "its own layout"
            yield Entry("record", name, ADAPTED, f"{how}, {kind.size} bytes (shown: {size})")
        fields = {each.name: each for each in members if each.name}
        for field in {**fields, **kind.fields}:
            own, label = kind.fields.get(field), f"{name}.{field}"
            if own is None:
                yield Entry(
                    "field", label, *((ABSENT, _UNDECLARED) if is_known else (REFUSED, _UNLIKE))
                )
            elif field not in fields or own.identity != fields[field].identity:
                type_ = f"{own.identity[-1]} " if own.identity[-1] else ""
                yield Entry("field", label, ADAPTED, f"{type_}at offset {own.offset}")

    def _value(self, values: Sequence[Any]) -> tuple[str, str]:
        if all(values[place] is None for place in self._variants.fit.candidates):
            return ABSENT, _UNDECLARED
        try:
            value = self._variants.value("", values)
        except IncompatibleLibraryError:
            return REFUSED, _UNLIKE
        newest = newest_of(values)
        return (WORKS, "") if value == newest else (ADAPTED, f"{value!r} (shown: {newest!r})")


def _spelled(signature: Signature) -> str:
    parameters = zip(signature.parameters, signature.names, strict=True)
    return f"{signature.result.name} ({', '.join(f'{k.name} {name}' for k, name in parameters)})"
