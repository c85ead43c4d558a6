"""Named requests. Other keys beside `preset` override theirs."""

from typing import Any

from shaining.features import FEATURES

PRESETS: dict[str, dict[str, Any]] = {
    "quick": {"features": {"aq1": {"min": 5, "max": 45, "steps": 3}, "tlv": [2, 10, 18], "nusa": [1, 2, 3]}},
    "paper": {
        "features": {
            feature.short: {"min": feature.paper_range[0], "max": feature.paper_range[1], "steps": 10}
            for feature in FEATURES
            if feature.paper_range
        },
        "replicates": 1,
        # A tenth of the default. The rest would go to unbounded models of `split`, and decide few of them.
        "limits": {"states": 500_000},
    },
}
