"""`python -m app` serves, with the settings of the environment."""

import sys

from pydantic import ValidationError

from app.errors import StartupError
from app.server import serve

try:
    serve()
except (StartupError, ValidationError) as error:
    sys.exit(str(error))
