"""What can go wrong with a server. Each error's text is the server's own, where it gave one."""

from shaining.errors import FieldPath, InputError, Mistake


class ApiError(Exception):
    """A request has failed. `status` is its HTTP status, and `request_id` its name in the server's log.

    `type` is the problem's stable name, and `errors` has a `pointer` and a `detail` for each wrong field.
    """

    def __init__(
        self,
        detail: str,
        status: int | None = None,
        request_id: str | None = None,
        type: str | None = None,
        errors: list[dict[str, str]] | None = None,
    ) -> None:
        super().__init__(detail)
        self.detail = detail
        self.status = status
        self.request_id = request_id
        self.type = type
        self.errors = errors or []


class Refused(ApiError, InputError):
    """A mistake in the request. It is an `InputError`, as the same mistake is without a server."""

    @property
    def mistakes(self) -> tuple[Mistake, ...]:  # type: ignore[override]
        return tuple(Mistake(_path(error["pointer"]), error["detail"]) for error in self.errors)


class Unreachable(ApiError):
    """The server did not answer, even after retries."""


class JobFailed(ApiError):
    """The job that was waited for has failed, or was cancelled. It can be resumed."""


def _path(pointer: str) -> FieldPath:
    parts = (part.replace("~1", "/").replace("~0", "~") for part in pointer.split("/")[1:])
    return tuple(int(part) if part.isdecimal() else part for part in parts)
