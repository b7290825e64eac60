"""Compiles the Python function that checks arguments and calls C.

At its first call, a function gets Python source of its own, with the usual case of each argument
written out and no step that its contract does not ask for. Such a call is about three times as
quick as one that loops over the arguments. Compiling takes about 0.4 ms. docs/runtime.md shows an
example.
"""

from __future__ import annotations

import ctypes
import functools
from typing import Any

from ..errors import IncompatibleLibraryError
from ..memory.arrays import ArrayPointer
from ..memory.leases import LIVE
from ..memory.owner import NOBODY
from ..memory.pointer import VoidPointer, void
from ..memory.view import Kind, reaches_callback, unwrapped
from ..target import ABI, IS_32_BIT
from ..types import by_value
from ..types.derived import PointerKind, PointerPointer, String
from ..types.record_kind import RecordKind
from ..types.scalars import EnumKind, Integer, Scalar
from ..types.varargs import check_format, promote, promote_to_integer
from .arguments import converter
from .checks import checks_of
from .contract import RESULT, Count
from .moving import Moving
from .ownership import Ownership
from .signature import Functions, Signature
from .threads import NULL_ON_ERROR, calls_of_this_thread, threads

_SMALL = "{lowest} <= {name} <= 0x3FFFFFFF"  # one digit of a Python int, so quick to compare
_MADE = 32  # the 64-bit arguments below this have ready-made ctypes objects
# The globals of every compiled call. No parameter starts with an underscore, so none hides these.
_SHARED = {
    "_type": type,
    "_int": int,
    "_float": float,
    "_bytes": bytes,
    "_EnumKind": EnumKind,
    "_AttributeError": AttributeError,
    "_BaseException": BaseException,
    "_nobody": NOBODY,
    "_unwrapped": unwrapped,
    "_leases": LIVE,
    "_threads": threads,
    "_calls_of_this_thread": calls_of_this_thread,
    "_check_format": check_format,
    "_promote": promote_to_integer if ABI.convention == "windows-arm" else promote,
    "_halves": by_value.halves,
}
# Python runs no signal handler and no other thread between plain assignments, so the counts of
# calls in this source need no lock, and survive Ctrl-C.
_CALL = """\
def _call({parameters}):
    {convert}
    try:
        _calls = _threads.calls
    except _AttributeError:
        _calls = _calls_of_this_thread()
    _is_nested = _calls.in_call
    _calls.in_call = {in_call}
    {enter}
    try:
        {call}
    finally:
        {leave}
        _calls.in_call = _is_nested
        if _calls.error is not None and not _is_nested:
            try:
                raise _calls.error
            finally:
                _calls.error, _calls.entering = None, 0
"""


class _Unchanged:
    """An entry of ctypes' `argtypes` that takes an argument as it is."""

    from_param = staticmethod(lambda argument: argument)


def c_function(signature: Signature, address: int) -> Any:
    """Return the unchecked ctypes function at an address."""
    ends_in_nul = (
        signature.result is String and type(signature.contract[RESULT].extent) is not Count
    )
    result = ctypes.c_char_p if ends_in_nul else signature.result.wire
    # ctypes learns where the variable arguments start, which matters on macOS, from argtypes.
    fixed: list[Any] = [_Unchanged] * len(signature.parameters) if signature.variadic else []
    return signature.function_type(result, *fixed)(address)


def compile_call(signature: Signature, functions: Functions, address: int | None) -> Any:
    """Return the checked function for an address. With None, its first argument is the callee."""
    names, kinds = signature.names, signature.parameters
    ownership, checks = Ownership(signature, functions), list(checks_of(signature, functions))
    namespace: dict[str, Any] = {**_SHARED, "_ownership": ownership, "_name": signature.name}
    if address is not None:
        namespace["_c"] = c_function(signature, address)

    split = by_value.split_in_last_register(signature.result.wire, [kind.wire for kind in kinds])
    _refuse_to_shift_arguments(kinds)
    convert, passed, guards = [], [], []
    for index, (name, kind) in enumerate(zip(names, kinds, strict=True)):
        namespace[f"_convert{index}"] = converter(signature, index)
        if isinstance(kind, PointerKind):
            is_counted = isinstance(signature.contract[name].extent, Count)
            is_bare_text = kind is String and not (is_counted or ownership.needs_owner_of(name))
            convert += (_text if is_bare_text else _pointer)(signature, index, namespace)
            passed.append(f"_{index}" if is_bare_text else f"_{index}.wire")
            guards.append(f"_guard{index}")
        else:
            convert += [f"{name} = _unwrapped({name})"] if isinstance(kind, RecordKind) else []
            convert.append(f"_{index} = {_value(kind, name, index, namespace)}")
            passed.append(f"*_halves(_{index})" if index == split else f"_{index}")
    if signature.variadic:
        for name in (each for each in names if signature.contract[each].printf):
            convert.append(f"_check_format(_name, {name}, _rest)")
        convert.append("_more = [_promote(_each) for _each in _rest]")
        passed.append("*_more")

    call = [f"if {guard}.closed: {guard}.check('argument of ' + _name + '()')" for guard in guards]
    state = f"[{', '.join(names)}], [{''.join(f'_{index}, ' for index in range(len(names)))}_c]"
    for number, (check, shortcut) in enumerate(checks):
        namespace[f"_check{number}"] = check
        call.append(f"{f'if not ({shortcut}): ' if shortcut else ''}_check{number}({state})")
    namespace["_moving"] = moving = Moving(signature, functions)
    if moving.arguments:
        call.append(f"_moves = _moving.before({state}) if _leases else None")
    if ownership.has_before:
        call.append(f"_plan = _ownership.before({state})")
        state += ", _plan"
    raw, after = f"_c({', '.join(passed)})", f"_ownership.after(_raw, {state})"
    result = after if ownership.has_after else _result(signature.result, namespace)
    run = [f"_raw = {raw}", f"return {result}"]
    if moving.arguments:  # even after Ctrl-C, and before the call's own views are made
        run[:1] = [f"try: {run[0]}", "finally: _moves and _moving.after(_moves)"]
    elif result == "_raw":
        run = [f"return {raw}"]
    if ownership.gives_away:
        interrupted = f"except _BaseException: _ownership.interrupted({state}); raise"
        run = ["try:", *(f"    {line}" for line in run), interrupted]
    call += run

    parameters = ["_c", *names] if address is None else list(names)
    if parameters:
        parameters.append("/")
    if signature.variadic:
        parameters.append("*_rest")
    source = _CALL.format(
        parameters=", ".join(parameters),
        convert="\n    ".join(convert),
        in_call=NULL_ON_ERROR if signature.contract.null_on_error else True,
        enter="; ".join(f"{guard}.calls += 1; {guard}.caller = _name" for guard in guards),
        call="\n        ".join(call),
        leave="; ".join(f"{guard}.calls -= 1" for guard in guards),
    )
    exec(compile(source, f"<call of {signature.name}>", "exec"), namespace)  # noqa: S102
    function = namespace.pop("_call")
    function.__qualname__ = signature.name
    return function


def _refuse_to_shift_arguments(kinds: list[Kind]) -> None:
    """Raise if a record's spare room would displace an argument that follows it on the stack."""
    for place, kind in enumerate(kinds):
        if isinstance(kind, RecordKind) and kind.may_be_larger and (later := kinds[place + 1 :]):
            in_registers = len(kinds) <= 6 and all(each.size <= 8 for each in later)
            if not in_registers or IS_32_BIT:
                raise IncompatibleLibraryError(kind.may_be_larger)


def _text(signature: Signature, index: int, namespace: dict[str, Any]) -> list[str]:
    name = signature.names[index]
    return [
        f"_{index} = {name} if _type({name}) is _bytes else _convert{index}({name})",
        f"_guard{index} = _nobody if _type({name}) is _bytes else _{index}.guard",
    ]


def _pointer(signature: Signature, index: int, namespace: dict[str, Any]) -> list[str]:
    name, usual = signature.names[index], _usual_class(signature.parameters[index])
    namespace[f"_usual{index}"] = usual
    kind: Any = signature.parameters[index]
    or_unfit = f" or _{index}.readonly" if kind.target.size and not kind.const else ""
    if isinstance(kind.target, Integer) and signature.contract[name].direction in ("out", "in_out"):
        # The converter gives such a pointer the enum that it is to read as, or takes that back.
        namespace[f"_target{index}"], element = kind.target, f"{name}._view_.element"
        or_unfit += (
            f" or {element} is not _target{index}"
            if isinstance(kind.target, EnumKind)
            else f" or _type({element}) is _EnumKind"
        )
    slowly = f"_{index} = _convert{index}({name} := _unwrapped({name}))"
    lines = [
        f"try: _{index} = {name}._argument_ if _type({name}) is _usual{index} else None",
        f"except _AttributeError: _{index} = None",  # a record that ctypes itself made
        f"if _{index} is None{or_unfit}: {slowly}",
    ]
    return [*(lines if usual else [slowly]), f"_guard{index} = _{index}.guard"]


def _usual_class(kind: Any) -> type | None:
    """Return the pointer class whose instances need no type check for a parameter, if any."""
    target = kind.target
    if isinstance(target, RecordKind):
        return target.storage  # type: ignore[no-any-return]
    if kind is String or reaches_callback(kind):
        return None
    if isinstance(target, Scalar) and target.pointer_class is not ArrayPointer:
        return target.pointer_class  # type: ignore[no-any-return]
    if isinstance(target, PointerKind):
        return PointerPointer
    return VoidPointer if target is void else None


@functools.cache
def _small_numbers(storage: Any) -> tuple[Any, ...]:
    """ctypes needs an object for a 64-bit number, and most are small counts and indices."""
    return tuple(map(storage, range(_MADE)))


def _value(kind: Kind, name: str, index: int, namespace: dict[str, Any]) -> str:
    """Return an expression for an argument that is not a pointer."""
    slow, usual = f"_convert{index}({name})", f"_usual{index}"
    if isinstance(kind, EnumKind) and kind.size == 4 and not kind.changed:
        namespace[usual] = kind.cls
        return f"{name} if _type({name}) is {usual} else {slow}"
    namespace[usual] = kind.storage
    if isinstance(kind, Integer) and kind.size >= 4:
        is_int, is_small = (
            f"_type({name}) is _int",
            _SMALL.format(name=name, lowest="-0x3FFFFFFF" if kind.signed else 0),
        )
        if kind.size == 4:
            return f"{name} if {is_int} and {is_small} else {slow}"
        namespace[f"_made{index}"] = _small_numbers(kind.storage)
        made = f"_made{index}[{name}] if {is_int} and 0 <= {name} < {_MADE}"
        return f"{made} else {usual}({name}) if {is_int} and {is_small} else {slow}"
    if isinstance(kind, Scalar) and kind.item[0] == "float":
        return f"{usual}({name}) if _type({name}) is _float else {slow}"
    return slow


def _result(kind: Kind, namespace: dict[str, Any]) -> str:
    if isinstance(kind, EnumKind):
        namespace.update(_member=kind.members.get, _zero=kind.from_c(0))
        return "_member(_raw, _raw) if _raw else _zero"
    if kind is String or isinstance(kind, Scalar) or kind.wire is None:
        return "_raw"
    namespace["_from_c"] = kind.from_c
    return "_from_c(_raw)"
