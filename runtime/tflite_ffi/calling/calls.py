"""Compiles the Python function that checks arguments and calls C.

Each signature gets its own code, with the usual case of every argument inline. That makes a
checked call cost about what ctypes' `argtypes` alone do.
"""

from __future__ import annotations

import ctypes
from collections.abc import Callable
from typing import Any

from ..memory.frames import CALL_FILE, pending, raise_pending
from ..memory.kind import FUNCTION, Kind, reaches_callback
from ..memory.view import View, view_of
from ..types import by_value
from ..types.derived import Argument, PointerKind, String
from ..types.record_kind import RecordKind
from ..types.records import Opaque
from ..types.scalars import EnumKind, Integer, Scalar
from ..types.varargs import promote
from .ownership import Functions, Ownership, pin_callbacks
from .signature import Signature

_SMALL = "-0x3FFFFFFF <= {0} <= 0x3FFFFFFF"  # one digit of a Python int, so quick to compare


class _Unchanged:
    from_param = staticmethod(lambda argument: argument)


def c_function(signature: Signature, address: int) -> Any:
    """Return the unchecked ctypes function at an address."""
    result = ctypes.c_char_p if signature.result is String else signature.result.wire
    # ctypes learns where the variable arguments start, which matters on macOS, from argtypes.
    fixed: list[Any] = [_Unchanged] * len(signature.parameters) if signature.variadic else []
    return ctypes.CFUNCTYPE(result, *fixed)(address)


def compile_call(
    signature: Signature, functions: Functions, namespace: dict[str, Any], *, indirect: bool = False
) -> Any:
    """Return a function that calls `namespace["_c"]` or, if indirect, its own first argument."""
    ownership = Ownership(signature, functions)
    names, kinds = signature.names, signature.parameters
    split = by_value.split_in_last_register(signature.result.wire, [kind.wire for kind in kinds])
    namespace.update(_type=type, _int=int, _float=float, _bytes=bytes, _rules=ownership)
    namespace.update(_pending=pending, _raise_pending=raise_pending, _promote=promote)
    namespace.update(_halves=by_value.halves, _receive=_receive)

    lines, passed, received = [], [], []
    for index, (name, kind) in enumerate(zip(names, kinds, strict=True)):
        namespace[f"_check{index}"] = _checker(signature, index, name in ownership.described)
        quick = None if name in ownership.tracked else _quick(kind, name, index, namespace)
        lines.append(f"_{index} = {quick or f'_check{index}({name})'}")
        passed.append(f"*_halves(_{index})" if index == split else f"_{index}")
        if _handle_class(kind):
            received.append(f"_receive(_{index})")
    if any("._argument_" in line for line in lines):
        # A record that ctypes itself made has no `_argument_`.
        slowly = [f"_{index} = _check{index}({name})" for index, name in enumerate(names)]
        lines = ["try:", *_indent(lines), "except _AttributeError:", *_indent(slowly)]
        namespace["_AttributeError"] = AttributeError
    if signature.variadic:
        lines.append("_more = [_promote(_each) for _each in _rest]")
        passed.append("*_more")

    state = f"[{', '.join(names)}], [{', '.join(f'_{index}' for index in range(len(names)))}]"
    if ownership.has_before:
        lines.append(f"_rules.before({state})")
    if ownership.has_after:
        result = f"_rules.after(_raw, {state})"
    else:
        result = _result(signature.result, namespace)
    call = f"_c({', '.join(passed)})"
    body = [f"_raw = {call}", *received, f"return {result}"]
    if result == "_raw" and not received:
        body = [f"return {call}"]
    lines += ["try:", *_indent(body), "finally:", "    if _pending: _raise_pending()"]

    fixed = ["_c"] * indirect + list(names)
    parameters = fixed + ["/"] * bool(fixed) + ["*_rest"] * signature.variadic
    source = "\n".join([f"def _call({', '.join(parameters)}):", *_indent(lines)])
    exec(compile(source, CALL_FILE, "exec"), namespace)  # noqa: S102
    function = namespace.pop("_call")
    function.__code__ = function.__code__.replace(co_name=signature.name)
    function.__qualname__ = signature.name
    return function


def _indent(lines: list[str]) -> list[str]:
    return ["    " + line for line in lines]


def _quick(kind: Kind, name: str, index: int, namespace: dict[str, Any]) -> str | None:
    """Return an expression for an argument that handles its usual type inline."""
    slow, helper = f"_check{index}({name})", f"_quick{index}"
    if kind is String:
        return f"{name} if _type({name}) is _bytes else {slow}"
    if isinstance(kind, PointerKind) and isinstance(kind.target, RecordKind):
        namespace[helper] = kind.target.storage
        return f"_type({name}) is {helper} and {name}._argument_ or {slow}"
    if isinstance(kind, EnumKind) and kind.size == 4:
        namespace[helper] = kind.cls
        return f"{name} if _type({name}) is {helper} else {slow}"
    if not isinstance(kind, Scalar):
        return None
    namespace[helper] = kind.storage
    if isinstance(kind, Integer) and kind.size >= 4:
        usual = name if kind.size == 4 else f"{helper}({name})"
        return f"{usual} if _type({name}) is _int and {_SMALL.format(name)} else {slow}"
    if kind.item[0] == "float":
        return f"{helper}({name}) if _type({name}) is _float else {slow}"
    return None


def _result(kind: Kind, namespace: dict[str, Any]) -> str:
    if isinstance(kind, EnumKind):
        namespace.update(_member=kind.members.get, _zero=kind.from_c(0))
        return "_member(_raw, _raw) if _raw else _zero"
    if kind is String or isinstance(kind, Scalar) or kind.wire is None:
        return "_raw"
    namespace["_from_c"] = kind.from_c
    return "_from_c(_raw)"


def _checker(signature: Signature, index: int, described: bool) -> Callable[[Any], Any]:
    """Return the full conversion of one argument."""
    kind: Any = signature.parameters[index]
    place = f"{signature.name}() argument {index + 1} ({signature.names[index]})"
    handle_class = _handle_class(kind)
    # With no word from the preset, C may call a callback at any later time.
    pin = not described and reaches_callback(kind)
    pin_function = pin and isinstance(kind, PointerKind) and kind.target.item == FUNCTION

    def check(value: Any) -> Any:
        try:
            if handle_class and isinstance(handle := getattr(value, "_obj", value), handle_class):
                return _OutArgument.of(handle)
            argument = kind.to_c(kind.target.pinned(value) if pin_function else value)
        except (TypeError, OverflowError) as error:
            raise type(error)(f"{place}: {error}") from None
        if pin:
            pin_callbacks(argument.owner)
        return argument

    return check


class _OutArgument(Argument):
    """A pointer to a slot that holds a handle's address."""

    __slots__ = ("handle", "slot")
    handle: Opaque
    slot: ctypes.c_void_p

    @classmethod
    def of(cls, handle: Opaque) -> _OutArgument:
        slot = ctypes.c_void_p(view_of(handle).here())
        argument = cls(ctypes.addressof(slot))
        argument.handle, argument.slot, argument.owner = handle, slot, None
        return argument


def _handle_class(kind: Kind) -> Any:
    """Return T if the type is `T**` and T is opaque."""
    if isinstance(kind, PointerKind) and isinstance(kind.target, PointerKind):
        record = kind.target.target
        if isinstance(record, RecordKind) and record.is_opaque:
            return record.storage
    return None


def _receive(argument: Argument) -> None:
    if isinstance(argument, _OutArgument):
        handle, address = argument.handle, argument.slot.value or 0
        if address != view_of(handle).address:
            handle._attach_(View(address, handle._kind_))
