"""Why a metric has no value."""

from enum import StrEnum


class Cause(StrEnum):
    """Why a metric is absent. A study stores it as its position in `specs.study.CAUSE_OF`."""

    TIMEOUT = "timeout"
    MEMORY = "memory"
    BUDGET = "budget"
    NO_FINAL_MARKING = "no_final_marking"
    MINER_ERROR = "miner_error"
    METRIC_ERROR = "metric_error"
    NOT_MEASURED = "not_measured"
