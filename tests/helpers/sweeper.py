"""Calls each function of a package with valid arguments, and then with one of them spoiled.

The cases come from C's types and the parameters' names, never from the contracts under test.
A function that is later than the world's tables is passed over if no valid arguments can be made.
To see one function's cases: `python tests/helpers/sweeper.py litert_world 'LiteRtLock*'`.
"""

import fnmatch
import functools
import gc
import importlib
import inspect
import os
import re
import resource
import signal
import sys
import tempfile
from collections.abc import Callable
from typing import NamedTuple

from contracts import contract_of, parameters
from tflite_ffi import BytePointer, Pointer, cast
from tflite_ffi.types.derived import PointerKind
from tflite_ffi.types.scalars import Integer
from world import REFUSALS, NoArgumentError, is_record, lookup

INDEX = re.compile(r"(^|_)(index|idx)($|_)")
COUNT = re.compile(r"(^|_)(num|number|size|len|bytes|offset)($|_)")
PASSED_OVER = "passed over, since "
WORKS, SURVIVES, REACHES_C, REFUSED, RAISES = "work", "survive", "reach C", "be refused", "raise"


class Case(NamedTuple):
    parameter: str
    label: str
    must: str
    spoil: Callable = lambda value: value


def is_swept(function):
    return any(
        isinstance(kind, PointerKind) or is_record(kind) or INDEX.search(name)
        for name, kind in parameters(function).items()
    )


def closed(cls, value):
    """Close the real object. One that only C can end is replaced by a view of closed memory."""
    if isinstance(value, Pointer):
        Pointer.close(value)
        if not value:
            return value
    with BytePointer(4096) as memory:
        return cast(cls, memory)


def pointer_cases(world, function, name, kind, valid):
    use, is_later = contract_of(function)[name], world.is_later(function.__name__)
    allowed = use.nullable and not (is_later and use.valid_if)
    if lookup(world.NULL_NEEDS, f"{function.__name__}.{name}"):
        yield Case(name, "None without what that needs", RAISES, lambda _: None)
    yield Case(name, "None", REACHES_C if allowed else SURVIVES, lambda _: None)
    stranger = world.stranger_to(kind)
    if is_record(kind.target):
        cls = kind.target.storage
        yield Case(name, "NULL", REACHES_C if allowed else SURVIVES, lambda _: cast(cls, 0))
        # A deleter may be called twice.
        is_deleter = re.search("Destroy|Delete|Free$", function.__name__)
        must = SURVIVES if is_deleter or (is_later and use.deletes) else RAISES
        yield Case(name, "closed", must, functools.partial(closed, cls))
    elif isinstance(valid, Pointer) and valid:
        yield Case(name, "closed", RAISES, functools.partial(closed, type(valid)))
    if kind.target.name != "void":
        yield Case(name, "of another type", RAISES, lambda _: stranger())
    if isinstance(valid, list | bytes | bytearray | memoryview):
        missing = 2 if kind.name == "const char*" else 1  # C may count the NUL after text
        yield Case(name, "too short", REFUSED, lambda value: value[:-missing])
    elif isinstance(valid, Pointer) and not is_record(kind.target) and valid.limit > 1:
        yield Case(name, "too short", REFUSED, lambda value: value.limit(value.limit - 1))
    if isinstance(valid, list) and isinstance(kind.target, PointerKind):
        yield Case(name, "holding None", SURVIVES, lambda value: [None, *value[1:]])
        if isinstance(valid[0], Pointer):
            spoil = functools.partial(closed, type(valid[0]))
            yield Case(name, "holding a closed one", RAISES, lambda v: [spoil(v[0]), *v[1:]])


def wild_indices(world, function, name):
    count, bound = world.count(function.__name__, name), contract_of(function)[name].index_below
    if count:
        return (-1, count, 10**8), REFUSED
    if count is None and bound:
        return (-1, bound.of if isinstance(bound.of, int) else 10**8), REFUSED
    return (-1, 10**8), SURVIVES


def cases_of(world, function, valid):
    for name, kind in parameters(function).items():
        numbers, must = (), SURVIVES
        if isinstance(kind, PointerKind):
            yield from pointer_cases(world, function, name, kind, valid[name])
        elif is_record(kind):
            yield Case(name, "None", RAISES, lambda _: None)
            yield Case(name, "closed", RAISES, functools.partial(closed, kind.storage))
        elif type(kind) is Integer and INDEX.search(name):
            numbers, must = wild_indices(world, function, name)
        elif type(kind) is Integer and COUNT.search(name):
            numbers = (-1, 2**31 - 1 if kind.size == 4 else 2**40)
        for number in numbers:
            yield Case(name, str(number), must, lambda _, number=number: number)
        for label, spoil in world.MISTAKES.get(kind.name, {}).items():
            yield Case(name, label, REFUSED, spoil)
        if name == "format":
            yield Case(name, "without its arguments", RAISES, lambda _: "%s%s%s%s%s%n")


def complaint(world, function, case):
    """Make the call in a world of its own, use what is left, and destroy it all."""
    is_later = world.is_later(function.__name__)

    def call():
        arguments = world.arguments(parameters(function))
        if case.parameter:
            arguments[case.parameter] = case.spoil(arguments[case.parameter])
        if case.must == REACHES_C:
            arguments |= lookup(world.NULL_NEEDS, f"{function.__name__}.{case.parameter}") or {}
        try:
            result = function(*arguments.values())
        except REFUSALS as error:
            if is_later and case.must == WORKS:
                raise NoArgumentError(f"its best arguments raise {error!r}") from None
            return f"raised {error!r}" if case.must in (WORKS, REACHES_C) else None
        failed = world.is_failure(result, function)
        # A later function may fail, as for an index into a list that the world leaves empty.
        is_listed = failed if is_later else bool(lookup(world.FAILING, function.__name__))
        if case.must == WORKS and failed != is_listed:
            return f"gave {result!r}" + ", but is listed as FAILING" * (not failed)
        if case.must == RAISES or (case.must == REFUSED and not failed):
            return f"gave {result!r}"
        return None

    found = world.at_its_moment(call)
    world.use()
    world.destroy()
    gc.collect()
    return found


def run_cases(World, function, start, report):
    world = World(function)
    valid = world.at_its_moment(lambda: world.arguments(parameters(function)))
    cases = [Case("", "valid arguments", WORKS), *cases_of(world, function, valid)]
    for number, case in list(enumerate(cases))[start:]:
        title = f"{case.parameter} {case.label}".strip()
        if lookup(World.HARMLESS, f"{function.__name__}: {title}"):
            continue
        print("start", number, title, file=report, flush=True)
        if found := complaint(World(function), function, case):
            print("fault", number, f"{title} must {case.must}, but {found}", file=report)


def sweep(World, function):
    """Yield each fault. The cases run in a child, and in another after one that ends it."""
    start = 0
    while True:
        with tempfile.TemporaryFile("w+") as report:
            if not (child := os.fork()):
                signal.alarm(60)
                os.dup2(2, 1)  # what a library prints is no fault
                try:
                    run_cases(World, function, start, report)
                    print("done 0 -", file=report)
                except Exception as error:  # noqa: BLE001
                    if isinstance(error, NoArgumentError) and World.is_later(function.__name__):
                        print(f"fault 0 {PASSED_OVER}{error}\ndone 0 -", file=report)
                    else:
                        print("error 0", repr(error), file=report)
                finally:
                    report.flush()
                    os._exit(0)
            status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
            report.seek(0)
            lines = [line.rstrip().split(" ", 2) for line in report]
        yield from (text for word, _, text in lines if word == "fault")
        started = [line for line in lines if line[0] == "start"]
        _, number, title = started[-1] if started else ("", 0, "building the arguments")
        if not status and lines and lines[-1][0] == "done":
            return
        is_error = lines and lines[-1][0] == "error"
        yield f"{title}: {lines[-1][2] if is_error else f'ended the process with {status}'}"
        if not started:
            return
        start = int(number) + 1


def main(module, *patterns):
    """Print each fault and each function that is passed over, and then how many were tried."""
    World = importlib.import_module(module).World
    package, swept = World.package, 0
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    library = package.load()
    functions = {name: getattr(package, name) for name in package.__all__}
    World.warm_up()
    for table in (World.VALUES, World.COUNTS, World.NULL_NEEDS, World.FAILING, World.HARMLESS):
        lookup(table, "")  # compiles its patterns, which each child would do again
    World.is_later("")  # reads the releases
    gc.freeze()  # so that a child's collections are quick
    for name, function in functions.items():
        is_chosen = any(fnmatch.fnmatchcase(name, each) for each in patterns)
        if not (is_chosen and inspect.isfunction(function) and library.exports(name)):
            continue
        if is_swept(function) and not lookup(World.LEFT_OUT, name):
            swept += 1
            for fault in sweep(World, function):
                print(f"{name}: {fault}", flush=True)
    print(swept)


if __name__ == "__main__":
    main(*sys.argv[1:])
