"""NumPy arrays as compressed bytes, for a column of the database."""

import zlib
from typing import Any

import numpy as np


def packed(numbers: Any, dtype: str) -> bytes:
    return zlib.compress(np.ascontiguousarray(numbers, dtype).tobytes(), 1)


def unpacked(stored: bytes, dtype: str) -> np.ndarray:
    return np.frombuffer(zlib.decompress(stored), dtype).copy()
