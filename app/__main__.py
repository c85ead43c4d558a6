"""`python -m app` serves, and `python -m app backup FILE` backs up, with settings from the environment."""

import sys
from pathlib import Path

from pydantic import ValidationError

from app.errors import StartupError
from app.settings import Settings
from shaining.errors import InputError

try:
    match sys.argv[1:]:
        case []:
            from app.server import serve

            serve(Settings())
        case ["backup", target]:
            from app.storage.database import back_up

            back_up(Settings().data_dir, Path(target))
        case _:
            sys.exit(__doc__)
except (StartupError, InputError, ValidationError) as error:
    sys.exit(str(error))
