"""The ways in which evalgate stops short of an answer."""


class FatalError(Exception):
    """Nothing can be checked. The message is one line with cause and remedy, and the exit code is 2."""


class UndecidedError(Exception):
    """One question cannot be answered. The message completes "not checked, because ..."."""


class TooLargeError(UndecidedError):
    """A file passes one of the documented limits."""
