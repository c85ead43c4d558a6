from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The reference logs and tables, which lie beside the checkout and are not part of the project."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not (folder / "logs").is_dir():
        pytest.skip("the reference data is absent")
    return folder
