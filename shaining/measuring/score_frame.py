"""An evaluation as the frame that the library and the client both return."""

from collections.abc import Sequence

import pandas as pd

from shaining.measuring.evaluation import EvaluationResult

# The columns that follow the metrics.
COLUMNS = ("score", "rank", "pareto", "causes", "error", "unmatched_labels", "unmatched_activities")


def scores_frame(
    results: Sequence[EvaluationResult], names: Sequence[str | None], **more: Sequence[object]
) -> pd.DataFrame:
    """A row per result, the best first, with `more` as its last columns."""
    frame = pd.DataFrame([result.metrics for result in results], pd.Index(names, name="miner"), dtype=float)
    for column in COLUMNS:
        frame[column] = [getattr(result, column) for result in results]
    return frame.assign(**more).astype({"score": float, "rank": "Int64"}).sort_values("rank", kind="stable")
