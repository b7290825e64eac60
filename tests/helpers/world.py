"""What the sweep needs of a package: valid arguments for any function, made of real objects."""

import fnmatch
import functools
import re
import types

from tflite_ffi import BytePointer, Pointer, PointerPointer
from tflite_ffi.memory.view import FUNCTION
from tflite_ffi.types.derived import PointerKind, String
from tflite_ffi.types.record_kind import RecordKind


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
    VALUES = {}
    """By `function.parameter`, where the type does not tell: a value, or what makes one."""
    COUNTS = {}
    """By `function.parameter`, the first index that is too large; 0 if any number will do."""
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

    def arguments(self, parameters):
        self.given = {name: self._value(name, kind) for name, kind in parameters.items()}
        return dict(self.given)

    def _value(self, name, kind):
        if (value := lookup(self.VALUES, f"{self.name}.{name}")) is not None:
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
            return lambda *_: None
        if isinstance(target, PointerKind):
            is_handle = hasattr(target.target.storage, "_opaque_")
            return target.target.storage() if is_handle else PointerPointer(1)
        if target.name == "void":
            return BytePointer(1)
        return target.pointer_class(1)

    def real(self, type_name):
        return getattr(self, type_name)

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
