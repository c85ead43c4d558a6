"""Which of the two measures of precision a study, an evaluation or advice holds under that name."""

from collections.abc import Iterable
from typing import Annotated, Final, Literal

from pydantic import Field

WHOLE_CASES: Final = "whole_cases"
PREFIXES: Final = "prefixes"
UNKNOWN: Final = "unknown"

Precision = Literal["whole_cases", "prefixes"]
# An imported table does not say how it was measured.
HeldPrecision = Literal[Precision, "unknown"]
PrecisionChoice = Annotated[
    Precision,
    Field(
        description="What `precision`, `fscore`, `true_precision` and `true_fscore` rest on. `prefixes` is "
        "the measure of `prefix_precision`, which sees a case only up to its first deviation."
    ),
]

FOLLOW_PRECISION = ("precision", "fscore", "model_quality", "true_precision", "true_fscore")
NOTES: dict[HeldPrecision, str] = {
    PREFIXES: "Precision and F-score here rest on prefix precision, which sees a case only up to its first "
    "deviation. Do not compare them with those over whole cases.",
    UNKNOWN: "The imported table does not say whether its precision is over whole cases or over prefixes.",
}


def precision_notes(precision: HeldPrecision, metrics: Iterable[str]) -> list[str]:
    """Return what a reader must be told if one of these metrics is not measured over whole cases."""
    return [NOTES[precision]] if precision in NOTES and set(metrics) & set(FOLLOW_PRECISION) else []
