"""The two ways in which a download fails."""

from grammar.errors import CbhError


class NotFound(CbhError):
    """The server has no such thing."""


class DownloadFailed(CbhError):
    """What was asked for may well exist, but the server or the way to it failed."""
