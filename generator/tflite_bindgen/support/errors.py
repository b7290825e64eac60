"""The one exception that the command line turns into a message and exit status 2."""


class BindgenError(Exception):
    """Bad input, or something out of reach. The message names the place and the cause."""


class UnreachableError(BindgenError):
    """A release's source cannot be reached from this machine."""
