"""The commands for operators."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from app.cli.options import Workers
from app.cli.terminal import note
from shaining.errors import InputError

if TYPE_CHECKING:
    from app.settings import Settings

DataDir = Annotated[
    Path | None, Option(metavar="FOLDER", help="By default SHAINING_DATA_DIR, or else shaining-data.")
]


def serve(
    host: Annotated[str | None, Option(metavar="ADDRESS", help="By default 127.0.0.1.")] = None,
    port: Annotated[int | None, Option(min=0, max=65535, metavar="N", help="By default 8000.")] = None,
    data_dir: DataDir = None,
    workers: Workers = None,
) -> None:
    """Serve the dashboard and the API. SHAINING_* variables hold the other settings."""
    settings = settings_with(host=host, port=port, data_dir=data_dir, workers=workers)
    from app import server

    server.serve(settings)


def backup(
    file: Annotated[Path, Argument(metavar="FILE", help="A new file.")], data_dir: DataDir = None
) -> None:
    """Copy a service's database into one file. That is safe while the service runs."""
    from app.storage.database import back_up

    back_up(settings_with(data_dir=data_dir).data_dir, file)
    note(f"Wrote {file}. To restore it, put it into an empty data directory as shaining.db.")


def settings_with(**given: Any) -> "Settings":
    """Return the settings, of which those that are not given come from the environment."""
    from pydantic import ValidationError

    from app.settings import Settings

    try:
        return Settings(**{name: value for name, value in given.items() if value is not None})
    except ValidationError as error:
        mistakes = (f"SHAINING_{str(item['loc'][0]).upper()}: {item['msg']}." for item in error.errors())
        raise InputError(" ".join(mistakes)) from None
