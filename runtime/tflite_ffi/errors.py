"""The exceptions and warnings that generated packages raise."""


class LibraryNotFoundError(OSError):
    """No shared library could be loaded."""

    failures: dict[str, str]
    """Each place that was tried, and why it did not serve."""


class MissingSymbolError(AttributeError, NotImplementedError):
    """The loaded library does not export a function or variable."""


class IncompatibleLibraryError(AttributeError, NotImplementedError):
    """The bindings do not know how the loaded library declares something, or it differs."""


class SkippedError(AttributeError, NotImplementedError):
    """The generator refused to bind a declaration."""


class LayoutError(ImportError):
    """The bindings do not describe the running target."""


class ClosedError(ValueError):
    """A pointer, a model or another object was used after it was closed or freed."""


class LibraryVersionWarning(RuntimeWarning):
    """The loaded library is not one that the bindings are known to fit."""
