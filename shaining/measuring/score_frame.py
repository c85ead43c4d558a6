"""An evaluation as the frame that the library and the client both return."""

from collections.abc import Sequence

import pandas as pd

from shaining.measuring.evaluation import EvaluationResult, ScoredModel
from shaining.specs.precision import Precision

# The columns that follow the metrics.
COLUMNS = (
    *("score", "rank", "pareto", "causes", "error", "unmatched_labels", "unmatched_activities"),
    *("estimated", "bounds", "score_span", "shortfalls"),
)


def scores_frame(
    results: Sequence[EvaluationResult],
    names: Sequence[str | None],
    references: Sequence[ScoredModel],
    precision: Precision,
    **more: Sequence[object],
) -> pd.DataFrame:
    """A row per result, the best first, with `more` as its last columns.

    `attrs` has the `precision`, and the `references` as the API gives them.
    """
    frame = pd.DataFrame([result.metrics for result in results], pd.Index(names, name="miner"), dtype=float)
    rows = [result.model_dump() for result in results]
    frame.attrs = {"precision": precision, "references": [one.model_dump(mode="json") for one in references]}
    for column in COLUMNS:
        frame[column] = [row[column] for row in rows]
    frame = frame.assign(**more).astype({"score": float, "rank": "Int64"})
    return frame.sort_values(["rank", "score"], ascending=[True, False], kind="stable")
