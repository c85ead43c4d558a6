"""Our side of the comparisons."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

from shaining.logs import Log
from shaining.metrics import METRICS, Absent, Run
from shaining.miners import MINERS
from shaining.models import Model, as_model
from shaining.registry import load


def discovery(miner: str, log: Log) -> Callable[[], Any]:
    return partial(load(MINERS[miner].discover), log, **MINERS[miner].complete({}))


@cache
def model(miner: str, log: Log) -> Model:
    return as_model(discovery(miner, log)())


def with_plain_net(miner: str, logs: list[Log]) -> list[Log]:
    """Those whose model has no inclusive join. Its net would count to millions, which peers cannot."""
    return [log for log in logs if model(miner, log).inclusive is None]


def scoring(metric: str, miner: str, log: Log) -> Callable[[], float | None]:
    # Both sides start from the net. A copy has none of the other forms that an earlier call left.
    mined = model(miner, log)
    fresh = Model(mined.net, mined.from_tree, mined.tree)

    def call() -> float | None:
        try:
            return Run(log, fresh).value(METRICS[metric])
        except Absent:
            return None

    return call


def close(ours: float, theirs: float) -> bool:
    return abs(ours - theirs) < 1e-9
