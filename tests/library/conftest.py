import pytest

from shaining.execution import LocalExecutor


@pytest.fixture(scope="session")
def quiet():
    """Options for a library call: no bar, and one worker that stays warm."""
    with LocalExecutor(1) as executor:
        yield {"workers": executor, "progress": False}
