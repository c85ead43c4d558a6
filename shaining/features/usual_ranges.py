"""The usual values of features in each generator's logs. `benchmarks.usual_ranges` measures them."""

import json
from dataclasses import dataclass
from pathlib import Path

USUAL_RANGES = Path(__file__).resolve().parents[1] / "data" / "usual_ranges.json"


@dataclass(frozen=True)
class UsualRange:
    """The 5th to the 95th percentile of a feature, over the `draws` logs of a generator that had a value.

    A slow feature is measured on `small_logs` only, and larger ones may lie outside its range.
    """

    low: float
    high: float
    draws: int
    small_logs: bool = False


def read_usual_ranges() -> dict[str, dict[str, UsualRange]]:
    """The usual range of each feature, keyed by the generator's name and then by the feature's."""
    return {
        generator: {name: UsualRange(**span) for name, span in spans.items()}
        for generator, spans in json.loads(USUAL_RANGES.read_bytes()).items()
    }
