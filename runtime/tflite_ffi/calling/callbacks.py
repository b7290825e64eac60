"""FunctionPointer: Python functions that C calls, and C functions that Python calls."""

from __future__ import annotations

import copy
import ctypes
import functools
import weakref
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

from ..errors import IncompatibleLibraryError
from ..memory.kind import FUNCTION, Kind
from ..memory.owner import Owner
from ..memory.pointer import Pointer, cast, void
from ..memory.scope import take_charge
from ..memory.view import View, view_of
from ..types.derived import PointerKind
from ..types.record_kind import RecordKind
from ..types.scalars import Scalar
from ..types.varargs import va_list
from .arguments import Code
from .calls import c_function, compile_call
from .contract import RESULT, Count
from .counts import reader
from .signature import Functions, Signature
from .threads import NULL_ON_ERROR, entrance

if TYPE_CHECKING:
    from typing_extensions import Self

RESULTS_KEPT = 64
"""How many of the strings and records that a callback returned stay alive."""


class FunctionKind(Kind):
    """A function type. It is only ever used through a pointer."""

    storage = ctypes.c_char * 0
    item = FUNCTION
    cls: type[FunctionPointer]

    def __init__(self, signature: Signature, functions: Functions, error: Any) -> None:
        self.signature, self._functions, self._error = signature, functions, error
        self.declared = signature
        self._pinned: dict[Any, FunctionPointer] = {}
        self._built: weakref.WeakSet[Owner] = weakref.WeakSet()

    @property
    def name(self) -> str:  # type: ignore[override]
        return self.signature.name

    @functools.cached_property
    def invoke(self) -> Callable[..., Any]:
        if self.refusal:
            raise IncompatibleLibraryError(self.refusal)
        return compile_call(self.signature, self._functions, None)  # type: ignore[no-any-return]

    @functools.cached_property
    def invoke_python(self) -> Callable[..., Any]:
        lenient = copy.copy(self.signature)
        lenient.contract = lenient.contract.without_demands()
        return compile_call(lenient, self._functions, None)  # type: ignore[no-any-return]

    def _failure(self, in_call: int) -> Any:
        """Return what C gets from a callback that raises."""
        if not isinstance(self._error, str):
            return None if self.signature.result is void else self._error
        if in_call == NULL_ON_ERROR:
            return 0
        try:
            return int(self._functions.checked(self._error)() or 0)
        except (OSError, NotImplementedError):  # then the library does not look for the value
            return 0

    def adopt(self, variants: Sequence[Any], refusal: Callable[..., str]) -> None:
        """Take the signature that the loaded library has, if that is certain."""
        # Where it is absent, so is all that could hand a callback to C.
        known, before = [each for each in variants if each is not None], self.signature
        self.refusal = refusal(self.name) if len(known) > 1 else None
        self.signature = known[0]._kind_.declared if len(known) == 1 else self.declared
        self.forget_compiled()
        if self.refusal or self.signature is not before:
            self._pinned.clear()
            for owner in self._built:
                owner.closed = owner.closed or "was built for another library's signature"

    def forget_compiled(self) -> None:
        for name in ("invoke", "invoke_python"):
            vars(self).pop(name, None)

    def pointer(self, view: View) -> FunctionPointer:
        return self.cls._over_(view)

    def adapt(self, value: Any) -> Any:
        if isinstance(value, FunctionPointer):
            other = value._element_.signature
            if not self.signature.accepts(other):
                raise TypeError(f"expected {self.name}, not {other.name}: their signatures differ")
        elif _is_python_function(value):
            owner = self.implement(value)
            return self.pointer(View(owner.address, self, None, owner))
        return value

    def pinned(self, value: Any) -> Any:
        """Wrap a function that will live for good; only once, however often it is passed."""
        if not _is_python_function(value) or type(value).__hash__ is None:
            return value
        if value not in self._pinned:
            self._pinned[value] = self.adapt(value)
        return self._pinned[value]

    def implement(self, function: Callable[..., Any]) -> Owner:
        """Make machine code that calls a Python function."""
        signature = self.signature
        if self.refusal:
            raise IncompatibleLibraryError(self.refusal)
        if isinstance(signature.result, RecordKind):
            raise TypeError(
                f"{self.name}: ctypes cannot return {signature.result.name} by value from Python"
            )
        if signature.unprototyped and _may_take_arguments(function):
            raise TypeError(
                f"{self.name} is declared with empty brackets, which do not say what C passes; "
                "give a function without parameters, or a ctypes.CFUNCTYPE with C's types"
            )
        prototype = signature.function_type(
            signature.result.wire, *(kind.wire for kind in signature.parameters)
        )
        run, send = _runner(signature, self._functions, function), _sender(signature)
        thunk = prototype(functools.partial(entrance, lambda raw: send(run(raw)), self._failure))
        owner = Owner(Code(thunk), ctypes.c_void_p.from_buffer(thunk).value or 0)
        self._built.add(owner)
        return owner


def _is_python_function(value: Any) -> bool:
    return callable(value) and not isinstance(value, Pointer | ctypes._CFuncPtr | int)  # type: ignore[attr-defined]


def _may_take_arguments(function: Callable[..., Any]) -> bool:
    import inspect  # slow to import, and seldom needed

    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:  # a built-in that does not say
        return True
    return any(each.kind not in (each.KEYWORD_ONLY, each.VAR_KEYWORD) for each in parameters)


def _runner(
    signature: Signature, functions: Functions, function: Callable[..., Any]
) -> Callable[[Any], Any]:
    converters = [kind.from_c for kind in signature.parameters]
    sized = [
        (place, reader(use.extent, signature, functions), use.in_bytes)
        for place, use in enumerate(map(signature.contract.__getitem__, signature.names))
        if isinstance(use.extent, Count)
    ]
    lists = [index for index, kind in enumerate(signature.parameters) if kind is va_list]

    def run(raw: tuple[Any, ...]) -> Any:
        values = [convert(each) for convert, each in zip(converters, raw, strict=True)]
        for place, count_of, in_bytes in sized:
            if isinstance(values[place], Pointer) and (count := count_of(values, raw)) > 0:
                view = view_of(values[place])
                view.limit = view.capacity = count // view.element.size if in_bytes else count
        try:
            return function(*values)
        finally:
            for index in lists:
                values[index].expire()

    return run


def _sender(signature: Signature) -> Callable[[Any], Any]:
    """Return what converts a callback's results, and keeps what they point to."""
    kind, keeper = signature.result, Owner()
    is_brief = not signature.contract[RESULT].static
    evicts = is_brief and isinstance(kind, PointerKind) and kind.target is not void

    def send_pointer(value: Any) -> int:
        assert isinstance(kind, PointerKind)
        text = value if isinstance(value, str | bytes) and kind.const else None
        if text in keeper.held:
            keeper.held[text] = keeper.held.pop(text)
            return keeper.held[text][0].address
        source = kind.locate(value)
        if source.owner is not None:
            keeper.hold(source.owner if text is None else text, [source.owner])
            if evicts and len(keeper.held) > RESULTS_KEPT:
                keeper.hold(next(iter(keeper.held)), ())
            elif is_brief and not evicts and len(keeper.held) % RESULTS_KEPT == 0:
                # A `void*` is state that C keeps for long, so only what was closed may go.
                for key in [key for key, owners in keeper.held.items() if owners[0].closed]:
                    keeper.hold(key, ())
        return source.address

    convert = kind.check if isinstance(kind, Scalar) else send_pointer

    def send(value: Any) -> Any:
        try:
            return None if kind is void else convert(value)
        except (TypeError, OverflowError) as error:
            raise type(error)(f"the result of {signature.name}: {error}") from None

    return send


def prototype(
    declaration: Callable[..., Any], signature: Signature, functions: Functions, error: Any
) -> Callable[..., Any]:
    """Turn the declaration of `call` into the method that calls through the pointer."""
    kind = FunctionKind(signature, functions, error)

    @functools.wraps(declaration)
    def call(self: FunctionPointer, /, *arguments: Any) -> Any:
        view = view_of(self)
        is_python = view.owner is not None and isinstance(view.owner.storage, Code)
        invoke = kind.invoke_python if is_python else kind.invoke
        return invoke(c_function(kind.signature, view.at(0)), *arguments)

    call.kind = kind  # type: ignore[attr-defined]
    return call


class FunctionPointer(Pointer):
    """A callback: `T(function)`, `@T`, or a subclass with a `call` method.

    `T.cast(address)` wraps a C function. Either sort can be called from Python.
    """

    __slots__ = ("__dict__", "__weakref__", "_argument_", "_view_")
    _element_: ClassVar[FunctionKind]
    _kind_: ClassVar[FunctionKind]
    call: Callable[..., Any]

    def __init_subclass__(cls) -> None:
        kind = getattr(vars(cls).get("call"), "kind", None)
        if isinstance(kind, FunctionKind):
            cls._element_ = cls._kind_ = kind
            kind.cls = cls

    def __new__(cls, /, *arguments: Any, **options: Any) -> Self:
        kind, pointer = cls._kind_, object.__new__(cls)
        if cls.call is not kind.cls.call:
            function = pointer.call
        elif len(arguments) != 1 or options:
            raise TypeError(f"{cls.__name__}() takes a function, or is subclassed with call()")
        elif _is_python_function(function := arguments[0]):
            pointer.__doc__ = function.__doc__
        elif isinstance(function, Pointer | ctypes.c_void_p | ctypes._CFuncPtr):  # type: ignore[attr-defined]
            return cast(cls, function)
        else:
            raise TypeError(f"{cls.__name__}() takes a function, not {type(function).__name__}")
        owner = kind.implement(function)
        pointer._view_ = View(owner.address, kind, None, owner)
        take_charge(pointer)
        return pointer

    @classmethod
    def sizeof(cls) -> int:
        return ctypes.sizeof(ctypes.c_void_p)

    def __call__(self, /, *arguments: Any) -> Any:
        return self.call(*arguments)
