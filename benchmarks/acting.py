"""How often an explanation by features holds on public logs, and when a mask acts on a feature.

python -m benchmarks.acting
"""

import pandas as pd

import shaining
from benchmarks.prediction import HELD_BACK, MOST_ACTIVITIES, public_logs
from shaining.execution import LocalExecutor

NOT_WHOLE_REAL_LOGS = "pdc2019", "repair_example", "running_example", "road_traffic_100"
ASKED = {"miners": ["inductive", "inductive-infrequent", "split"], "metrics": ["precision"]}


def explained_rows(name, log, workers):
    """Return a row for each attribution, miner and feature that a mask changes in this log."""
    results = shaining.explain(log, "features", workers=workers, progress=False, **ASKED)
    return [
        {"attribution": attribution, "log": name, "miner": one.miner, "holds": one.holds, "feature": feature}
        | {"contribution": one.contributions[feature], **check.model_dump(exclude={"sentence"})}
        for attribution in ("conditional", "marginal")
        for one in results.explanation_with(attribution=attribution).results
        for feature, check in one.checks.items()
    ]


def main():
    logs = {
        name: log
        for name, log in public_logs().items()
        if len(log.activities) <= MOST_ACTIVITIES and not name.startswith(NOT_WHOLE_REAL_LOGS)
    }
    with LocalExecutor() as workers:
        rows = pd.DataFrame(row for name, log in logs.items() for row in explained_rows(name, log, workers))
    rows["held back"] = rows["log"].str.startswith(HELD_BACK)
    models = rows.drop_duplicates(["log", "miner"])
    print(f"{len(logs)} logs. The measured precision lies in the expected interval:")
    print(pd.crosstab(models["held back"], models["holds"].astype(str)), end="\n\n")

    masks = rows.drop_duplicates(["log", "miner", "mask"]).query("abs(expected_change) > 0.01")
    agree = (masks["change"] * masks["expected_change"] > 0).sum()
    print(
        f"Of {len(masks)} masks that are expected to change it by over 0.01, {agree} do so in that direction."
    )
    print(pd.crosstab(rows["verdict"], rows["attribution"], margins=True), end="\n\n")

    examples = rows.query("log in ('sepsis', 'receipt') and feature == 'self_loop_activity_share'")
    shown = ["attribution", "log", "miner", "contribution", "contribution_change", "change", "verdict"]
    print("Self-loops, and the mask `repeats`:", examples[shown].round(3).to_string(index=False), sep="\n")


if __name__ == "__main__":
    main()
