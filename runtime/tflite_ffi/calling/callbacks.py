"""FunctionPointer: Python functions that C calls, and C functions that Python calls."""

from __future__ import annotations

import ctypes
import functools
import weakref
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

from ..errors import IncompatibleLibraryError
from ..memory.owner import Owner
from ..memory.pointer import Pointer, cast
from ..memory.scope import take_charge
from ..memory.view import FUNCTION, Kind, View, view_of
from .arguments import Code
from .calls import c_function, compile_call
from .contract import Contract
from .deleting import with_bookkeeping
from .signature import Functions, Signature
from .thunks import Unconverted, implement

if TYPE_CHECKING:
    from typing_extensions import Self


class FunctionKind(Kind):
    """A function type. It is only ever used through a pointer."""

    storage = ctypes.c_char * 0
    item = FUNCTION
    cls: type[FunctionPointer]

    def __init__(self, signature: Signature, functions: Functions, error: Any) -> None:
        self.signature, self._functions, self._error = signature, functions, error
        self.declared = signature
        self._pinned: dict[Any, FunctionPointer] = {}
        self._members: list[tuple[FunctionKind, str, Contract]] = []
        self._compiled: dict[bool, Callable[..., Any]] = {}
        """The compiled call through a pointer, by whether the callee is written in Python."""

    @property
    def name(self) -> str:  # type: ignore[override]
        return self.signature.declared_name

    @functools.cached_property
    def _built(self) -> weakref.WeakSet[Owner]:
        return weakref.WeakSet()

    def method(self, declaration: Callable[..., Any]) -> Callable[..., Any]:
        """Turn the declaration of `call` into the method that calls through the pointer."""

        @functools.wraps(declaration)
        def call(pointer: FunctionPointer, /, *arguments: Any) -> Any:
            view = view_of(pointer)
            kind = view.element if isinstance(view.element, FunctionKind) else self
            return kind._call(view, arguments)

        call.kind = self  # type: ignore[attr-defined]
        return call

    def _call(self, view: View, arguments: Sequence[Any]) -> Any:
        call = self.bare(view)
        return (call if _is_python(view) else with_bookkeeping(self.signature, call))(*arguments)

    def bare(self, view: View) -> Callable[..., Any]:
        """Return the checked call through a pointer, without what it means to be a deleter."""
        is_python = _is_python(view)
        signature = self.signature
        if is_python not in self._compiled:
            if self.refusal and not is_python:
                raise IncompatibleLibraryError(self.refusal)
            if is_python:
                signature = signature.under(signature.contract.without_demands())
            self._compiled[is_python] = compile_call(signature, self._functions, None)
        function = c_function(signature, view.at(0))
        function.table = view.outer and view.outer[0]
        return functools.partial(self._compiled[is_python], function)

    def adopt(self, variants: Sequence[Any], refusal: Callable[..., str]) -> None:
        """Take the signature that the loaded library has, if that is certain."""
        # Ignore releases that lack the class: they have no function that takes such a callback.
        known, before = [each for each in variants if each is not None], self.signature
        self.refusal = refusal(self.name) if len(known) > 1 else None
        self.signature = known[0]._kind_.declared if len(known) == 1 else self.declared
        self.forget_compiled()
        if self.refusal or self.signature is not before:
            self._pinned.clear()
            for owner in self._built:
                owner.closed = owner.closed or "was built for another library's signature"
        for member, name, contract in self._members:
            self._update(member, name, contract)

    def forget_compiled(self) -> None:
        for kind in [self, *(member for member, _, _ in self._members)]:
            kind._compiled.clear()

    def as_member(self, name: str, contract: Contract, error: Any) -> FunctionKind:
        """Return this type with the contract that it has in one field of a record."""
        member = FunctionKind(self.declared, self._functions, error)
        member.cls, member._built = self.cls, self._built
        self._members.append((member, name, contract))
        self._update(member, name, contract)
        return member

    def _update(self, member: FunctionKind, name: str, contract: Contract) -> None:
        signature, member.refusal = self.signature, self.refusal
        member.signature = signature.under(
            contract if signature is self.declared else signature.contract, name
        )

    def pointer(self, view: View) -> FunctionPointer:
        return self.cls._over_(view)

    def adapt(self, value: Any) -> Any:
        if isinstance(value, FunctionPointer):
            other = value._element_.signature
            if not self.signature.accepts(other):
                raise TypeError(
                    f"expected {self.name}, not {other.declared_name}: their signatures differ"
                )
        elif is_python_function(value):
            owner = self.implement(value)
            return self.pointer(View(owner.address, self, None, owner))
        return value

    def pinned(self, value: Any) -> Any:
        """Wrap a function that will live for good; only once, however often it is passed."""
        if not is_python_function(value) or type(value).__hash__ is None:
            return value
        if value not in self._pinned:
            self._pinned[value] = self.adapt(value)
        return self._pinned[value]

    def implement(self, function: Callable[..., Any]) -> Owner:
        """Make machine code that calls a Python function."""
        if self.refusal:
            raise IncompatibleLibraryError(self.refusal)
        owner = implement(self.signature, self._functions, function, self._error)
        self._built.add(owner)
        return owner


def _is_python(function: View) -> bool:
    return function.owner is not None and isinstance(function.owner.storage, Code)


def is_python_function(value: Any) -> bool:
    return callable(value) and not isinstance(value, Pointer | ctypes._CFuncPtr | int)  # type: ignore[attr-defined]


class FunctionPointer(Pointer):
    """A callback: `T(function)`, `@T`, or a subclass with a `call` method.

    `T.cast(address)` wraps a C function. Either sort can be called from Python.
    """

    __slots__ = ("__dict__", "__weakref__", "_argument_", "_view_")
    _element_: ClassVar[FunctionKind]
    _kind_: ClassVar[FunctionKind]
    call: Callable[..., Any]
    _unchecked_ = Unconverted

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
        elif is_python_function(function := arguments[0]):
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
