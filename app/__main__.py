"""`python -m app` starts the server, with its settings from the environment."""

import sys

from pydantic import ValidationError

from app.errors import StartupError
from app.server import serve

try:
    serve()
except (StartupError, ValidationError) as error:
    sys.exit(str(error))
