"""PointerScope: releases, at the end of a block, the pointers allocated in it."""

from __future__ import annotations

import contextlib
import threading
from typing import TYPE_CHECKING

from .view import View, Viewed, view_of

if TYPE_CHECKING:
    from typing_extensions import Self


class _Open(threading.local):
    def __init__(self) -> None:
        self.scopes: list[PointerScope] = []


_open = _Open()


class PointerScope:
    """Retains each new owner on this thread, or only those of the given classes."""

    def __init__(self, *classes: type[Viewed]) -> None:
        self._classes = classes
        self._attached: list[Viewed] = []
        self._extended = False

    @staticmethod
    def getInnerScope() -> PointerScope | None:
        return _open.scopes[-1] if _open.scopes else None

    def accepts(self, pointer: Viewed) -> bool:
        return not self._classes or isinstance(pointer, self._classes)

    def attach(self, pointer: Viewed) -> Self:
        """Retain a pointer until the scope closes."""
        if not self.accepts(pointer):
            raise TypeError(f"this scope does not take a {type(pointer).__name__}")
        retain(view_of(pointer))
        self._attached.append(pointer)
        return self

    def detach(self, pointer: Viewed) -> Self:
        """Release a pointer now."""
        others = [attached for attached in self._attached if attached is not pointer]
        released, self._attached = len(self._attached) - len(others), others
        for _ in range(released):
            release(view_of(pointer))
        return self

    def extend(self) -> Self:
        """Skip the release at the next close."""
        self._extended = True
        return self

    def close(self) -> None:
        """Leave the scope and release its pointers, newest first."""
        if self in _open.scopes:
            _open.scopes.remove(self)
        if self._extended:
            self._extended = False
        else:
            self._empty(force=False)

    def deallocate(self) -> None:
        """Free the scope's pointers whatever their counts."""
        self._empty(force=True)

    def _empty(self, force: bool) -> None:
        attached, self._attached = self._attached, []
        with contextlib.ExitStack() as releases:
            for pointer in attached:
                releases.callback(release, view_of(pointer), force)

    def __enter__(self) -> Self:
        _open.scopes.append(self)
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def take_charge(pointer: Viewed) -> None:
    """Let closing a new pointer close its owner, and attach it to the innermost scope that fits."""
    view = view_of(pointer)
    assert view.owner is not None
    view.owns = True
    view.owner.count()
    for scope in reversed(_open.scopes):
        if scope.accepts(pointer):
            scope.attach(pointer)
            break


def retain(view: View) -> None:
    if view.owns and view.owner is not None:
        view.owner.references += 1


def release(view: View, force: bool = False) -> bool:
    """Drop one reference, or all; return whether that closed the owner."""
    owner = view.owner
    if not view.owns or owner is None or owner.closed:
        return False
    if owner.references > 1 and not force:
        owner.references -= 1
        return False
    owner.refuse_if_in_use(view.element.name)
    owner.close()
    return True
