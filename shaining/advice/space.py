"""The values that a search may give each parameter and each mask."""

from collections.abc import Iterable, Mapping
from math import floor, log10
from typing import NamedTuple

import numpy as np

from shaining.advice.request import AdviceRequest
from shaining.advice.trials import Setting
from shaining.logs import Log
from shaining.logs.masks import MASKS, Masks, Threshold
from shaining.measuring.choices import miner_of
from shaining.miners import Parameter
from shaining.specs.parts import Value

# More would be hard to explain, and each doubles the trials that share out the gain.
MOST_MASKS = 3

_STEPS = 20
# A range that goes this far, as to `sys.maxsize`, stands for one without an end.
_ENDLESS = 1e15
_COUNTS = [*range(1, 11), 12, 15, 20, 25, 30, 40, 50, 60, 80, 100, 150, 200, 300, 500, 1000, 2000, 5000]
_SHARES = [0.001, 0.002, 0.005, 0.01, 0.02, 0.03, 0.05, 0.075, 0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5, 0.6, 0.7]
# Round thresholds, from the mildest to the strictest.
_THRESHOLDS: dict[str | None, Iterable[Threshold]] = {
    "variant_count": _COUNTS,
    "top_variants": _COUNTS[::-1],
    "fence": [3.0, 1.5, 1.0, 0.5, 0.0],
    None: [True],
}


class SearchSpace(NamedTuple):
    """The values to try, in order. Each threshold of a mask removes another part of the log, but not all."""

    params: dict[str, dict[str, list[Value]]]  # by miner and parameter
    masks: dict[str, list[Threshold]]


def parameter_values(request: AdviceRequest) -> dict[str, dict[str, list[Value]]]:
    """Return the values of each miner's parameters. A miner that is listed twice gets those of both."""
    params: dict[str, dict[str, list[Value]]] = {}
    for spec in request.miner_specs():
        miner, tried = miner_of(spec), params.setdefault(spec.name, {})
        for name, value in miner.complete(spec.params).items():
            values = [value] if name in spec.params else _values_of(miner.parameters[name])
            tried[name] = tried.get(name, []) + [one for one in values if one not in tried.get(name, [])]
    return params


def is_allowed(request: AdviceRequest, setting: Setting) -> bool:
    """Tell whether the setting keeps to the parameters that the request fixes for its miner."""
    entries = [spec.params for spec in request.miner_specs() if spec.name == setting.miner]
    return all(
        any(entry.get(name, value) == value for entry in entries) for name, value in setting.params.items()
    )


def thresholds_on(log: Log, given: Mapping[str, Threshold | None]) -> dict[str, list[Threshold]]:
    """Return the thresholds to try for each mask that changes this log. In `given`, None allows any."""
    masks, thresholds = Masks(log), {}
    for name, fixed in given.items():
        wanted = _THRESHOLDS.get(MASKS[name].threshold, _SHARES) if fixed is None else [fixed]
        thresholds[name] = _effective(masks, name, wanted)
    return {name: values for name, values in thresholds.items() if values}


def _values_of(parameter: Parameter) -> list[Value]:
    """Spread values over the range, in equal steps or ratios, beside the default. An `int` stays whole."""
    default, reach = parameter.default, 4 * (abs(parameter.default) or 1)
    low = parameter.low if parameter.low > -_ENDLESS else max(default - reach, parameter.low)
    high = parameter.high if parameter.high < _ENDLESS else min(default + reach, parameter.high)
    # Equal steps from 0 would leap over all that is near a small default.
    start = default / 10 if low == 0 < default <= high / 100 else low
    if start > 0 and high / start >= 1000:
        steps = [low, *(float(f"{step:.3g}") for step in np.geomspace(start, high, _STEPS + 1))]
    else:
        digits = 2 - floor(log10(high - low or 1))
        steps = [round(step, digits) for step in np.linspace(low, high, _STEPS + 1).tolist()]
    # `Parameter(1)` is a share: its range, which is left as it is, has no other whole number inside.
    is_whole = isinstance(default, int) and (high - low > 1 or isinstance(high, int))
    values = [round(step) for step in steps] if is_whole else steps
    return [*sorted({default, *(value for value in values if low <= value <= high)})]


def _effective(masks: Masks, name: str, thresholds: Iterable[Threshold]) -> list[Threshold]:
    """Keep one of the thresholds that remove the same, and none that removes nothing or everything."""
    # A stricter threshold keeps a part of what a milder one keeps, so their counts tell them apart.
    by_count: dict[int, Threshold] = {}
    for threshold in thresholds:
        variants, events = masks.kept({name: threshold})
        if events.any() and not (variants.all() and events.all()):
            by_count.setdefault(int(variants.sum() + events.sum()), threshold)
    return list(by_count.values())
