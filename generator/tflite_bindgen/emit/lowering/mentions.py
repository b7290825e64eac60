"""Notes which helpers an item's text uses, so that its module imports just those."""

from __future__ import annotations

from .view import Helpers


class Mentions:
    """Gives the name of each helper, and notes the use. Ask only for names that go into code."""

    def __init__(self, helpers: Helpers) -> None:
        self._helpers, self._used = helpers, set[str]()

    def _use(self, name: str) -> str:
        self._used.add(name)
        return name

    @property
    def ffi(self) -> str:
        return self._use(self._helpers.ffi)

    @property
    def api(self) -> str:
        return self._use(self._helpers.api)

    @property
    def calls(self) -> str:
        return self._use(self._helpers.calls)

    @property
    def layouts(self) -> str:
        return self._use(self._helpers.layouts)

    @property
    def hints(self) -> str:
        return self._use(self._helpers.hints)

    def add(self, names: frozenset[str]) -> None:
        self._used |= names

    def take(self) -> frozenset[str]:
        """Return the names that were handed out since the last time."""
        used, self._used = self._used, set()
        return frozenset(used)
