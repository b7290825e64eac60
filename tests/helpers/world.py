"""What the sweep needs of a package: valid arguments for any function, made of real objects.

A world's tables are written for one release. For a function that came or changed later, what they
lack is derived from its contract, so an upgrade needs no edit here.
"""

import contextlib
import fnmatch
import functools
import re
import types

from contracts import contract_of, makers_of, parameters
from tflite_bindgen.model import ir
from tflite_bindgen.releases.catalog import Catalog
from tflite_ffi import BytePointer, ClosedError, Pointer, PointerPointer
from tflite_ffi.calling.contract import Count
from tflite_ffi.memory.view import FUNCTION
from tflite_ffi.types.derived import PointerKind, String
from tflite_ffi.types.record_kind import RecordKind
from tflite_ffi.types.scalars import Scalar

REFUSALS = (TypeError, ValueError, IndexError, OverflowError, ClosedError)
ELEMENTS = 2
"""How many a counted pointer gets, so that it can be made too short."""


class NoArgumentError(Exception):
    """No valid argument can be made. The message says why."""


@functools.cache
def functions_since(preset, release):
    """Return the checked-in functions that an earlier release lacks, or declares otherwise."""
    catalog = Catalog(preset)
    if release == catalog.current_name:
        return frozenset()
    old, new = (
        {
            (e.name, e.type)
            for e in ir.primary(each.recording()).declarations
            if isinstance(e, ir.Function)
        }
        for each in (catalog.get(release), catalog.get())
    )
    return frozenset(name for name, _ in new - old)


def is_record(kind):
    return isinstance(kind, RecordKind)


def lookup(table, name):
    """Return the first entry for `name`. A key is glob patterns, between commas."""
    for patterns, entry in table.items():
        if matcher(patterns)(name):
            return entry
    return None


@functools.cache
def matcher(patterns):
    return re.compile("|".join(map(fnmatch.translate, patterns.split(", ")))).match


def aligned(size):
    return memoryview(BytePointer.array(size, alignment=64).asByteBuffer()).cast("B")


class BaseWorld:
    """The objects for one call. A subclass has a cached property for each type, by its name."""

    package: types.ModuleType
    WRITTEN_FOR = None
    """The preset and the release whose functions must all be called with success."""
    VALUES = {}
    """By `function.parameter`, where the type does not tell: a value, or what makes one."""
    COUNTS = {}
    """By `function.parameter`, the first index that is too large; 0 if any number will do.

    Without an entry, the contract says whether a wild index must be refused, or only survived.
    """
    NULL_NEEDS = {}
    """By `function.parameter`, what other arguments must be for it to be NULL."""
    MISTAKES = {}
    """By type, further ways to spoil a value."""
    FAILING = {}
    """Why a call with the best arguments that can be had still fails. It is swept all the same."""
    LEFT_OUT = {}
    """Why a function is not swept."""
    HARMLESS = {}
    """By `function: case`, why a spoiled argument need not be refused."""

    def __init__(self, function):
        self.function, self.name = function, function.__name__

    @classmethod
    def is_later(cls, name):
        """Whether the tables know nothing of a function."""
        return bool(cls.WRITTEN_FOR) and name in functions_since(*cls.WRITTEN_FOR)

    @classmethod
    def count(cls, function, parameter):
        return None if cls.is_later(function) else lookup(cls.COUNTS, f"{function}.{parameter}")

    def arguments(self, parameters):
        self.given = {}
        counted = self._counted(parameters) if self.is_later(self.name) else {}
        self.given = {
            name: counted[name] if name in counted else self._value(name, kind)
            for name, kind in parameters.items()
        }
        return dict(self.given)

    def _contract(self):
        return contract_of(getattr(self.package, self.name))

    def _counted(self, parameters):
        """Return the arrays that the contract asks for, and their counts."""
        contract, found = self._contract(), {}
        for name, kind in parameters.items():
            extent, length = contract[name].extent, ELEMENTS
            if not isinstance(extent, Count):
                continue
            if isinstance(extent.of, int):
                length = extent.of
            elif extent.fields or extent.function:
                length = 4096
            elif isinstance(count := parameters[extent.of], PointerKind):
                found[extent.of] = count.target.pointer_class([length])
            else:
                found[extent.of] = length * (kind.target.size or 1 if extent.in_bytes else 1)
            if isinstance(kind.target, PointerKind):
                is_out = contract[name].direction == "out"
                each = None if is_out else self._value(f"*{name}", kind.target)
                found[name] = PointerPointer(length) if is_out else [each] * length
            elif is_record(kind.target):
                found[name] = kind.target.storage.array(length)
            elif kind is String or kind.target.name == "void":
                found[name] = b"a" * length if kind.const else bytearray(length)
            else:
                found[name] = kind.target.pointer_class(length)
        return found

    def _value(self, name, kind):
        # The table's patterns were not meant for what a later function gives.
        is_result = self.is_later(self.name) and self._contract()[name].direction == "out"
        if not is_result and (value := lookup(self.VALUES, f"{self.name}.{name}")) is not None:
            return value(self) if callable(value) else value
        if kind is String:
            return "text"
        if is_record(kind):
            return self.real(kind.name) if hasattr(type(self), kind.name) else kind.storage()
        if not isinstance(kind, PointerKind):
            return 0
        target = kind.target
        if is_record(target):
            return self.real(target.name)
        if target.item == FUNCTION:
            return lambda *_: 0 if isinstance(target.signature.result, Scalar) else None
        if isinstance(target, PointerKind):
            is_handle = hasattr(target.target.storage, "_opaque_")
            return target.target.storage() if is_handle else PointerPointer(1)
        if target.name == "void":
            return BytePointer(1)
        return target.pointer_class(1)

    def real(self, type_name):
        return getattr(self, type_name) if hasattr(type(self), type_name) else self._make(type_name)

    def _make(self, type_name):
        """Get an object from a function whose contract gives one. A plain record is zeroed."""
        cls, making = getattr(self.package, type_name), vars(self).setdefault("making", set())
        if type_name in vars(self):
            return vars(self)[type_name]
        name, given = self.name, vars(self).get("given", {})
        for maker, place in () if type_name in making else makers_of(self.package, type_name):
            making.add(type_name)
            self.name = maker.__name__
            with contextlib.suppress(NoArgumentError, *REFUSALS):
                arguments = self.arguments(parameters(maker))
                result = maker(*arguments.values())
                made = arguments.get(place, result)
                made = made.get(cls) if isinstance(made, PointerPointer) else made
                if made and not self.is_failure(result, maker):
                    vars(self)[type_name] = made
            making.remove(type_name)
            self.name, self.given = name, given
            if type_name in vars(self):
                return vars(self)[type_name]
        if cls._kind_.is_opaque or (cls._kind_.pointers and not self._is_filled(type_name)):
            raise NoArgumentError(f"the world has no {type_name}, and no function gave one")
        return cls()

    def _is_filled(self, type_name):
        function = getattr(self.package, self.name)
        kinds = parameters(function).items()
        names = [name for name, kind in kinds if kind.name == f"{type_name}*"]
        return bool(names) and all(self._contract()[e].direction == "out" for e in names)

    def at_its_moment(self, call):
        """Make the call; from inside a callback, if its arguments exist only there."""
        return call()

    @classmethod
    def warm_up(cls):
        """Do once what every child would otherwise do for itself."""

    def use(self):
        """Run what the call may have damaged."""

    def made(self, name):
        """Return the object of a type, if the call needed one and it is still open."""
        return vars(self).get(name) or None

    def destroy(self):
        """Close parents first, which is the order that C would not forgive."""
        for each in [*vars(self).values(), *self.given.values()]:
            if isinstance(each, Pointer):
                Pointer.close(each)
        vars(self).clear()
