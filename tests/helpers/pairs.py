"""Takes every view of a world's objects, makes one call, and looks at each view again.

A view must be unchanged, or closed. With an array on it, the call must leave the array as it was;
or raise BufferError and do nothing, but only for a view that it would close. Views and calls come
from C's types, never from the contracts under test.
To try some calls: `python tests/helpers/pairs.py tflite_pairs '*Resize*'`.
"""

import ctypes
import fnmatch
import functools
import gc
import importlib
import inspect
import itertools
import os
import re
import resource
import signal
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from contracts import parameters
from sweeper import INDEX, PASSED_OVER
from tflite_ffi import BytePointer, Pointer, PointerPointer, String
from tflite_ffi.memory.view import FUNCTION, kind_of, view_of
from tflite_ffi.types.derived import PointerKind
from world import REFUSALS, NoArgumentError, is_record, lookup

DEPTH = 7
LIBC, PIPE, SPOILED = ctypes.CDLL(None), os.pipe(), 165
# glibc reuses what is freed at once, and MALLOC_PERTURB_ misses the smallest blocks.
ALLOCATOR = f"""
#include <malloc.h>
#include <string.h>
void __libc_free(void *), *__libc_realloc(void *, size_t);
int spoiling;
void free(void *p) {{
    if (p && spoiling) memset(p, {SPOILED}, malloc_usable_size(p));
    else __libc_free(p);
}}
void *realloc(void *p, size_t size) {{
    if (!p || !spoiling) return __libc_realloc(p, size);
    size_t had = malloc_usable_size(p);
    void *moved = size ? malloc(size) : 0;
    if (size && !moved) return 0;
    memcpy(moved, p, had < size ? had : size);
    free(p);
    return moved;
}}
"""


class Pairs:
    """What a world adds for this sweep. List it before the world among the bases."""

    SCENES = {"*": [""]}
    """By function, the states of the world to call it in; each becomes `self.scene`."""
    TABLES = ()
    """Records whose function pointers are called too, as `Record.field`."""
    NOT_GETTERS = {"*Create*, *Copy*, *Clone*, *Set*, *Serialize*, *Append*, *Pop*, *Join*": True}
    """Functions that give a pointer, but no view."""
    WRITES = {}
    """By `function: way to the view`, why the call may write there. It still may not free it."""
    UNKNOWN = {}
    """By `function: way to the view`, why no contract can know what the call does to it."""
    LATE = {}
    """By the same, why only the call shows whether it moves that, so BufferError follows it."""
    scene = ""

    def roots(self):
        """Return, by name, the objects whose views are taken."""
        found = {**self.given, **vars(self)}
        return {name: each for name, each in found.items() if isinstance(each, Pointer)}


class Function(NamedTuple):
    name: str
    parameters: dict
    result: object
    find: object
    """Gives what to call, in a world."""


class Seen(NamedTuple):
    way: str
    pointer: Pointer
    address: int
    content: bytes

    @property
    def is_memory(self):
        return self.pointer and view_of(self.pointer).element.size

    def fate(self):
        now = peek(self.address, len(self.content))
        if now == self.content:
            return None
        return "freed" if is_spoiled(now) else "changed"


def peek(address, size):
    """Read memory through a pipe, so that what is not mapped reads as freed."""
    count = LIBC.write(PIPE[1], ctypes.c_void_p(address), size)
    return os.read(PIPE[0], count) if count > 0 else bytes([SPOILED] * size)


def is_spoiled(content):
    return set(content) == {SPOILED}


@functools.cache
def functions_of(World):
    package, found = World.package, []
    for name in package.__all__:
        if inspect.isfunction(each := getattr(package, name)) and package.load().exports(name):
            result = kind_of(each.__annotations__["return"])
            found.append(Function(name, parameters(each), result, lambda _, each=each: each))
    for table in World.TABLES:
        for name, field in getattr(package, table)._kind_.fields.items():
            if isinstance(field.kind, PointerKind) and field.kind.target.item == FUNCTION:
                signature = field.kind.target.signature
                kinds = dict(zip(signature.names, signature.parameters, strict=True))
                find = functools.partial(member, table, name)
                found.append(Function(f"{table}.{name}", kinds, signature.result, find))
    return [each for each in found if not lookup(World.LEFT_OUT, each.name)]


def member(table, name, world):
    return getattr(world.real(table), name)


def takes_record(kind):
    return isinstance(kind, PointerKind) and is_record(kind.target)


@functools.cache
def holds_pointer(kind):
    if is_record(kind):
        return any(each.spelling and holds_pointer(each.kind) for each in kind.fields.values())
    return isinstance(kind, PointerKind) and kind is not String and kind.target.item != FUNCTION


@functools.cache
def pointer_fields(record):
    """Of a union's members the first is taken, and none if one may hold a number instead."""
    places = {}
    for each in record.fields.values():
        if each.spelling:
            places.setdefault(each.offset, []).append(each)
    return [
        first.name
        for first, *others in places.values()
        if holds_pointer(first.kind) and all(isinstance(e.kind, PointerKind) for e in others)
    ]


@functools.cache
def getters_of(World):
    """Return, by the class that they are asked of, getters with that parameter and their outs."""
    found = {}
    for function in functions_of(World):
        outs = [
            name
            for place, (name, kind) in enumerate(function.parameters.items())
            if place and isinstance(kind, PointerKind) and not kind.const
            if isinstance(kind.target, PointerKind)
            or ("Get" in function.name and holds_pointer(kind.target))
        ]
        if (outs or holds_pointer(function.result)) and not lookup(
            World.NOT_GETTERS, function.name
        ):
            given = function.parameters.items()
            records = [(n, k.target) for n, k in given if takes_record(k) and n not in outs]
            handles = [each for each in records if each[1].is_opaque]
            for name, record in handles[-1:] or records[:1]:
                found.setdefault(record.storage, []).append((function, name, outs))
    return found


def ask(world, getter, subject, source, outs):
    """Yield what a getter gives for each of its first indices."""
    name, given, rest = world.name, world.given, dict(getter.parameters)
    del rest[subject]
    indices = [each for each, kind in rest.items() if INDEX.search(each) and each not in outs]
    counts = [world.count(getter.name, each) or 1 for each in indices]
    for numbers in itertools.product(*map(range, counts)):
        world.name = getter.name
        try:
            arguments = world.arguments(rest) | dict(zip(indices, numbers, strict=True))
            arguments[subject] = source
            for each in outs:
                if is_record(kind := rest[each].target) and len(arguments[each]) == 1:
                    arguments[each] = kind.storage()
            function = getter.find(world)
            result = function and function(*(arguments[each] for each in getter.parameters))
        except (NoArgumentError, *REFUSALS) as error:
            if isinstance(error, NoArgumentError) and not world.is_later(getter.name):
                raise
            continue
        finally:
            world.name, world.given = name, given
        label = f"{getter.name}({', '.join(map(str, numbers))})"
        yield label, result
        for each in outs if isinstance(result, Pointer) or not result else ():
            out, target = arguments[each], getattr(rest[each].target, "target", None)
            if isinstance(out, PointerPointer):
                out = out.get(target.storage if is_record(target) else BytePointer)
            yield f"{label}:{each}", out


def parts(world, pointer):
    """Yield each step that leads from a pointer to another."""
    view = view_of(pointer)
    if not is_record(view.element) or view.remaining == 0:
        return
    if (view.remaining or 1) > 1:
        yield from ((f"[{index}]", pointer[index]) for index in range(min(view.remaining, 8)))
        return
    yield from ((name, getattr(pointer, name)) for name in pointer_fields(view.element))
    for getter, subject, outs in getters_of(type(world)).get(type(pointer), ()):
        yield from ask(world, getter, subject, pointer, outs)


def views_of(world):
    """Return the views that any way leads to. Two ways from a root are one if they end alike."""
    found, known = [], set()
    waiting = [((name,), root) for name, root in world.roots().items()]
    for way, pointer in waiting:
        if not isinstance(pointer, Pointer) or not pointer:
            continue
        view = view_of(pointer)
        key = (way[0], *(re.sub(r"\d", "", step) for step in way[-2:]), view.address)
        if key in known or view.element.item == FUNCTION or view.remaining == 0:
            continue
        known.add(key)
        size = (view.element.size * (view.remaining or 1)) or 8
        if size == 1 and view.remaining is None:
            size = len(peek(view.address, 16).partition(b"\0")[0]) or 1
        found.append((way, pointer, view.address, min(size, 256)))
        if len(way) < DEPTH and not is_spoiled(peek(view.address, min(size, 8))):
            waiting += [((*way, step), part) for step, part in parts(world, pointer)]
    return [
        Seen(" > ".join(way), pointer, address, peek(address, size))
        for way, pointer, address, size in found
        if pointer and len(way) > 1
    ]


def try_pair(World, function, scene, report, closing=None):
    """Make the call without arrays and return the ways that it closes; or, given those, with."""
    world = World(type(function.name, (), {}))
    world.scene = scene

    def damage(views, what):
        for each in views:
            if fate := each.fate():
                key = f"{function.name}: {each.way}"
                if not (
                    lookup(World.UNKNOWN, key) or fate == "changed" and lookup(World.WRITES, key)
                ):
                    report(f"{fate} {what}", each.way)

    def at_the_moment():
        arguments = world.arguments(function.parameters).values()
        views, target = views_of(world), function.find(world)

        def call(held):
            held = [each for each in held if each.is_memory]
            arrays = [Pointer.asByteBuffer(each.pointer) for each in held]  # noqa: F841
            try:
                target and target(*arguments)
            except REFUSALS:
                pass
            except BufferError as error:
                is_late = len(held) == 1 and "has run" in str(error)
                if is_late and lookup(World.LATE, f"{function.name}: {held[0].way}"):
                    return True
                for each in views:
                    if not each.pointer or each.fate():
                        report("raised BufferError, but did something to", each.way)
                return False
            damage(held, "under an array")
            return True

        if closing is None:
            for each in views:
                if is_spoiled(each.content):
                    report("before the call, nothing is behind", each.way)
            if not call([]):
                report("raised BufferError with no array on", "any view")
            damage([each for each in views if each.pointer], "the open view")
            return {each.way for each in views if not each.pointer}
        for each in views:
            if each.way in closing and each.is_memory and call([each]):
                return None
        if not call([each for each in views if each.way not in closing]):
            report("raised BufferError for an array on", "a view that it does not close")
        return None

    return world.at_its_moment(at_the_moment)


def sweep(World, function, scene):
    """Return the faults of one call, each by the shortest way to a view that has it."""
    with tempfile.TemporaryFile("w+") as file:
        if not (child := os.fork()):
            signal.alarm(20)
            os.dup2(2, 1)  # what a library prints is no fault
            ctypes.c_int.in_dll(LIBC, "spoiling").value = 1
            said = set()

            def report(what, way):
                if (key := (what, re.sub(r"\d", "", way.rpartition(" > ")[2]))) not in said:
                    said.add(key)
                    print(what, way, file=file, flush=True)

            try:
                if closing := try_pair(World, function, scene, report):
                    try_pair(World, function, scene, report, closing)
            except Exception as error:  # noqa: BLE001
                if isinstance(error, NoArgumentError) and World.is_later(function.name):
                    print(f"{function.name}: {PASSED_OVER}{error}", file=sys.stderr, flush=True)
                else:
                    report("failed with", repr(error))
            finally:
                os._exit(0)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        file.seek(0)
        return [*file.read().splitlines(), *[f"ended the process with {status}"] * bool(status)]


def environment(folder):
    """Build the allocator, and return the variables that `main` must run under."""
    from toolkit import gcc

    (folder / "spoil.c").write_text(ALLOCATOR)
    gcc("-shared", "-fPIC", folder / "spoil.c", "-o", folder / "spoil.so")
    # glibc hands out some blocks with its own filling still in them, which must not look freed.
    return {"LD_PRELOAD": str(folder / "spoil.so"), "MALLOC_PERTURB_": str(SPOILED + 1)}


def main(module, *patterns):
    """Print each fault, and then how many calls were swept."""
    World, swept = importlib.import_module(module).World, 0
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    World.warm_up()
    World.is_later("")  # reads the releases
    getters_of(World)
    gc.freeze()
    for function in functions_of(World):
        is_chosen = any(fnmatch.fnmatchcase(function.name, each) for each in patterns)
        if is_chosen and any(map(takes_record, function.parameters.values())):
            for scene in lookup(World.SCENES, function.name) or ():
                swept += 1
                for fault in sweep(World, function, scene):
                    print(f"{function.name}{scene and f' ({scene})'}: {fault}", flush=True)
    print(swept)


if __name__ == "__main__":
    if "spoil" in os.environ.get("LD_PRELOAD", ""):
        main(*sys.argv[1:])
    else:
        with tempfile.TemporaryDirectory() as temporary:
            variables = os.environ | environment(Path(temporary))
            os.spawnve(os.P_WAIT, sys.executable, sys.orig_argv, variables)
