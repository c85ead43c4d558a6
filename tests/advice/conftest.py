from tests.library.conftest import quiet

__all__ = ["quiet"]
