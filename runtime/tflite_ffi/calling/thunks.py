"""Makes the machine code through which C calls a Python function."""

from __future__ import annotations

import ctypes
import functools
import inspect
from collections.abc import Callable
from typing import Any

from ..memory.owner import Owner
from ..memory.pointer import Pointer, void
from ..memory.view import view_of
from ..types.derived import PointerKind, String
from ..types.record_kind import RecordKind
from ..types.scalars import Integer, Scalar
from ..types.varargs import va_list
from .arguments import Code
from .contract import RESULT, Count
from .counts import reader
from .signature import Functions, Signature
from .threads import NULL_ON_ERROR, entrance

RESULTS_KEPT = 64
"""How many of a callback's `brief` results stay alive."""


class Unconverted(functools.partial[Any]):
    """A kernel's callback on the unchecked path: each pointer arrives as an address, or None."""


def implement(
    signature: Signature, functions: Functions, function: Callable[..., Any], error: Any
) -> Owner:
    """Return the owner of a callback's machine code.

    If the function raises, C gets `error`. If that is a name, it gets that C function's result.
    """
    if isinstance(signature.result, RecordKind):
        raise TypeError(
            f"{signature.name}: ctypes cannot return {signature.result.name} by value from Python"
        )
    if signature.unprototyped and _may_take_arguments(function):
        raise TypeError(
            f"{signature.name} is declared with empty brackets, which do not say what C passes; "
            "give a function without parameters, or a ctypes.CFUNCTYPE with C's types"
        )
    prototype = signature.function_type(
        signature.result.wire, *(kind.wire for kind in signature.parameters)
    )

    if isinstance(error, int) and isinstance(signature.result, Integer):
        error = signature.result.storage(error).value  # a preset's value converts as in C

    def failure(in_call: int) -> Any:
        if not isinstance(error, str):
            return None if signature.result is void else error
        if in_call == NULL_ON_ERROR:
            return 0
        try:
            return int(functions.checked(error)() or 0)
        except (OSError, NotImplementedError):  # then the library does not look for the value
            return 0

    run, send = _runner(signature, functions, function), _sender(signature)
    thunk = prototype(functools.partial(entrance, lambda raw: send(run(raw)), failure))
    return Owner(Code(thunk), ctypes.c_void_p.from_buffer(thunk).value or 0)


def _may_take_arguments(function: Callable[..., Any]) -> bool:
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:  # a built-in that does not say
        return True
    return any(each.kind not in (each.KEYWORD_ONLY, each.VAR_KEYWORD) for each in parameters)


def _runner(
    signature: Signature, functions: Functions, function: Callable[..., Any]
) -> Callable[[Any], Any]:
    if isinstance(function, Unconverted):
        return lambda raw: function(*raw)
    sized = [
        (place, reader(use.extent, signature, functions), use.extent.in_bytes)
        for place, use in enumerate(map(signature.contract.__getitem__, signature.names))
        if isinstance(use.extent, Count)
    ]
    converters: list[Callable[[Any], Any]] = [kind.from_c for kind in signature.parameters]
    texts = {place for place, _, _ in sized if signature.parameters[place] is String}
    for place in texts:  # counted text may have no NUL, so it is read once its count is known
        converters[place] = bool
    lists = [index for index, kind in enumerate(signature.parameters) if kind is va_list]

    def run(raw: tuple[Any, ...]) -> Any:
        values = [convert(each) for convert, each in zip(converters, raw, strict=True)]
        for place, count_of, in_bytes in sized:
            if place in texts:
                values[place] = String.counted(raw[place], count_of(values, raw))
            elif isinstance(values[place], Pointer) and (count := count_of(values, raw)) > 0:
                view = view_of(values[place])
                view.limit = view.capacity = count // view.element.size if in_bytes else count
        try:
            return function(*values)
        finally:
            for index in lists:
                values[index].expire()

    return run


def _sender(signature: Signature) -> Callable[[Any], Any]:
    """Return a function that converts a callback's result, and keeps alive what that points to."""
    kind, keeper = signature.result, Owner()
    use, sweep_at = signature.contract[RESULT], RESULTS_KEPT

    def send_pointer(value: Any) -> int:
        nonlocal sweep_at
        assert isinstance(kind, PointerKind)
        text = value if isinstance(value, str | bytes) and kind.const else None
        if text in keeper.held:
            keeper.held[text] = keeper.held.pop(text)
            return keeper.held[text][0].address
        source = kind.locate(value)
        if source.owner is not None:
            keeper.hold(source.owner.lasting if text is None else text, [source.owner])
            if use.brief and len(keeper.held) > RESULTS_KEPT:
                keeper.hold(next(iter(keeper.held)), ())
            elif not use.static and kind.target is void and len(keeper.held) > sweep_at:
                # A `void*` is the caller's state, which goes once that closes it.
                for key in [key for key, owners in keeper.held.items() if owners[0].closed]:
                    keeper.hold(key, ())
                sweep_at = max(2 * len(keeper.held), RESULTS_KEPT)
        return source.address

    convert = kind.check if isinstance(kind, Scalar) else send_pointer

    def send(value: Any) -> Any:
        try:
            return None if kind is void else convert(value)
        except (TypeError, OverflowError) as error:
            raise type(error)(f"the result of {signature.name}: {error}") from None

    return send
