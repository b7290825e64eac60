"""The one exception that the command line turns into a message and exit status 2."""


class BindgenError(Exception):
    """Bad input, or something out of reach. The message names the place and the cause."""

    def __init__(self, message: str, header: str = "") -> None:
        super().__init__(message)
        self.header = header
        """The header that is at fault, if one is: its path, or its name on the include path."""


class UnreachableError(BindgenError):
    """A release's source cannot be reached from this machine."""
