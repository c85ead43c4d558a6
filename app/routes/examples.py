"""The requests that the API docs offer. The tests send each of them."""

from fastapi.openapi.models import Example

LOG_ID = "9c1f0e6b2a7d4c35e8b1a0f4"

STUDIES = {
    "quick": Example(summary="A preset", value={"preset": "quick"}),
    "grid": Example(
        summary="A grid of your own",
        value={
            "features": {"aq1": {"min": 5, "max": 45, "steps": 3}, "tlv": [2, 10, 18], "nusa": [1, 2, 3]},
            "max_players": 3,
            "miners": ["inductive", {"name": "split", "params": {"eta": 0.6}, "label": "split-0.6"}],
            "metrics": ["precision", "size"],
            "replicates": 3,
            "seed": 7,
            "generator": {"name": "native", "traces": [10, 300], "activities": [5, 30]},
        },
    ),
    "factors": Example(
        summary="Causes: set the noise and the size of the logs",
        value={"kind": "factors", "factors": {"noise": [0, 0.05, 0.2], "traces": [100, 1000]}},
    ),
    "masks": Example(summary="Explain a log by masking it", value={"kind": "masks", "log_id": LOG_ID}),
    "activities": Example(
        summary="Explain a log by its activities",
        value={"kind": "activities", "log_id": LOG_ID, "miners": ["inductive"]},
    ),
    "features": Example(
        summary="Explain a log by its features",
        value={"kind": "features", "log_id": LOG_ID, "miners": ["inductive-infrequent", "split"]},
    ),
    "stored": Example(
        summary="A grid over your own logs",
        value={"features": {"nusa": [1, 2, 3]}, "generator": {"name": "stored", "log_ids": [LOG_ID]}},
    ),
    "external": Example(
        summary="With a miner that runs elsewhere",
        value={"preset": "quick", "miners": ["inductive", {"name": "mine", "external": True}]},
    ),
    "authors": Example(
        summary="In the form of the authors' config",
        value=[
            {
                "pipeline_step": "shaining_task",
                "contestants": ["inductive", "sm1"],
                "feature_names": ["activities_q1", "trace_len_kurtosis_hist"],
                "feature_values": [[1, 16.78], [-0.97, 0.81]],
            }
        ],
    ),
}

EVALUATIONS = {
    "default": Example(summary="Three miners, all metrics", value={"log_id": LOG_ID}),
    "weighted": Example(
        summary="Ranked by your weights",
        value={
            "log_id": LOG_ID,
            "miners": ["inductive", "inductive-infrequent", "split"],
            "metrics": ["fitness", "precision", "size"],
            "weights": {"fitness": 2, "precision": 2, "size": 1},
        },
    ),
    "masked": Example(
        summary="Mined from the most frequent variants",
        value={"log_id": LOG_ID, "miners": ["split"], "masks": {"top_variants": 20}},
    ),
}

ADVICE = {
    "default": Example(summary="The highest F-score", value={"log_id": LOG_ID}),
    "narrow": Example(
        summary="A small model from one miner, by two masks",
        value={
            "log_id": LOG_ID,
            "miners": ["split"],
            "masks": ["top_variants", "rare_activities"],
            "min_fitness": 0.8,
            "max_size": 30,
            "trials": 40,
        },
    ),
}

LOOKUPS = {
    "values": Example(summary="By feature values", value={"features": {"aq1": 20, "tlv": 12, "nusa": 2}}),
    "log": Example(summary="By a log", value={"log_id": LOG_ID}),
}
