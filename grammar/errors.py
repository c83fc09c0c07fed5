"""The root of every error that is meant for a user."""


class CbhError(Exception):
    """Something that the user can act on. The message names the cause, the place and the next step."""

    __slots__ = ()  # no __weakref__: mypyc gives a compiled subclass's __dict__ that same place

    exit_status = 1


class InputError(CbhError):
    """A wrong call, a refused command or unreadable input."""

    __slots__ = ()

    exit_status = 2
