"""The service's own log: one JSON object a line, with the request or job that it belongs to."""

import logging
from contextvars import ContextVar

from pythonjsonlogger.json import JsonFormatter

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)
job_id: ContextVar[str | None] = ContextVar("job_id", default=None)


def _add_ids(record: logging.LogRecord) -> bool:
    for variable in (request_id, job_id):
        if value := variable.get():
            setattr(record, variable.name, value)
    return True


def log_as_json(level: str) -> None:
    """Send the process's log, and its warnings, to standard error."""
    handler = logging.StreamHandler()
    handler.addFilter(_add_ids)
    handler.setFormatter(
        JsonFormatter(
            ["levelname", "name", "message"],
            rename_fields={"levelname": "level", "name": "logger"},
            reserved_attrs=[*vars(logging.makeLogRecord({})), "color_message"],
            timestamp="time",
        )
    )
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.captureWarnings(True)
    for name in ("shaining", "uvicorn"):
        logging.getLogger(name).setLevel(level.upper())
