"""The service's errors, beside the library's `InputError`. Each message says what the user can do."""

import errno
import sqlite3

from shaining.errors import UnknownId

DISK_FULL = (
    "The server cannot write to its disk, which is probably full. Nothing that was stored is lost. "
    "Free some space there."
)


class Refusal(Exception):
    """A request that cannot be served, with its HTTP status."""

    status = 400


class NotFound(UnknownId):
    def __init__(self, kind: str, name: str, listed_at: str) -> None:
        super().__init__(kind, name[:100], listed_at)

    def __str__(self) -> str:
        return "There is no {} {!r}. It may have been deleted: see GET {}.".format(*self.args)


class Abandoned(Refusal):
    """The client has gone, so only the server's log sees this answer."""

    status = 408


class Conflict(Refusal):
    status = 409


class TooLarge(Refusal):
    status = 413


class QueueFull(Refusal):
    status = 429


class StartupError(Exception):
    """The service cannot start with these settings or on this data directory."""


def is_disk_full(error: BaseException | None) -> bool:
    """Tell whether this error, or one that caused it, comes from writing to a full disk."""
    while error is not None:
        # SQLite reports a quota or a file size limit as an I/O error.
        if getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
            return True
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            return True
        error = error.__cause__
    return False
