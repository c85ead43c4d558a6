"""Named requests. Other keys beside `preset` override theirs."""

from typing import Any

from shaining.features import FEATURES, REAL_LIFE_FEATURES
from shaining.generators.factors import SETTINGS, SPACE
from shaining.metrics import DEFAULT_METRICS
from shaining.miners import DEFAULT_MINERS

PRESETS: dict[str, dict[str, Any]] = {
    "quick": {"features": {"aq1": {"min": 5, "max": 45, "steps": 3}, "tlv": [2, 10, 18], "nusa": [1, 2, 3]}},
    "paper": {
        "features": {
            feature.short: {"min": feature.paper_range[0], "max": feature.paper_range[1], "steps": 10}
            for feature in FEATURES
            if feature.paper_range
        },
        "replicates": 1,
        "attribution": "conditional",
        # A tenth of the default. The rest would go to unbounded models of `split`, and decide few of them.
        "limits": {"states": 500_000},
    },
    "real-life": {
        "features": {name: {"bins": 5} for name in REAL_LIFE_FEATURES},
        "generator": {"name": "realistic"},
        "miners": [*DEFAULT_MINERS, "inductive-infrequent"],
        "metrics": [*DEFAULT_METRICS, "generalization"],
        "base_sample": 12_000,
        "replicates": 10,
        "max_draws": 120_000,
        # What these draws miss is too rare to matter, and its logs would take half as long again to measure.
        "search_draws": 0,
        # About one integer program in a thousand would take minutes.
        "limits": {"states": 500_000, "seconds": 15},
    },
    "factors": {
        "kind": "factors",
        "factors": {name: list(SETTINGS[name].suggested) for name in ("noise", "traces", "concurrency")},
        "generator": SPACE,
        # Where noise is a factor, a model that fits its log has learnt the noise too.
        "metrics": [*DEFAULT_METRICS, "true_accuracy"],
    },
}
