"""The root of every error that is meant for a user."""


class CbhError(Exception):
    """Something that the user can act on. The message names the cause, the place and the next step."""

    exit_status = 1


class InputError(CbhError):
    """A wrong call, a refused command or unreadable input."""

    exit_status = 2
