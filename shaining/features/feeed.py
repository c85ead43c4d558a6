"""The features that FEEED itself computes. Their names stand here, since importing FEEED takes seconds."""

import warnings

from shaining.logs import Log

TIME_PREFIXES = ("accumulated_time", "execution_time", "remaining_time", "within_day")

FAMILIES: dict[str, tuple[str, ...]] = {
    "trace_variant": ("coverage_variants", "rel_coverage_variants", "similarity_rate_variants"),
    "trace_diversity": ("advanced_trace_diversity", "simple_trace_diversity"),
    "distinct_activities": (
        "complexity_factor",
        "event_density",
        *(f"distinct_activities_{end}" for end in ("max", "mean", "min", "non_overlap", "std")),
    ),
    "repetitions": (
        *(f"{start}_{end}_per_trace" for start in ("avg", "max") for end in ("loop_size", "loops")),
        *(f"{start}_traces_with_{end}" for start in ("avg", "n") for end in ("loop", "repetition")),
    ),
    "comparison_based": (
        "average_affinity",
        "average_edit_distance",
        "deviation_from_random",
        "lempel_ziv_complexity",
        "structure",
    ),
    "eventropies": (
        *(
            f"eventropy_{kind}{end}"
            for kind in ("global_block", "lempel_ziv", "prefix")
            for end in ("", "_flattened")
        ),
        *(f"eventropy_k_block_diff_{k}" for k in (1, 3, 5)),
        "eventropy_k_block_ratio_5",
        *(f"eventropy_knn_{k}" for k in (3, 5, 7)),
    ),
    "epa_based": tuple(
        f"epa_{start}{kind}"
        for start in ("", "normalized_")
        for kind in (
            "variant_entropy",
            "sequence_entropy",
            "sequence_entropy_linear_forgetting",
            "sequence_entropy_exponential_forgetting",
        )
    ),
}


def feeed_feature(family: str, name: str, log: Log) -> float | None:
    from feeed import feature_extractor

    from shaining.logs.pm4py import to_pm4py

    extractor = getattr(feature_extractor, family)(feature_names=[name])
    try:
        with warnings.catch_warnings(action="ignore"):
            value: float | None = extractor.extract(to_pm4py(log))[name]
    except (ArithmeticError, IndexError, ValueError):
        # FEEED's way to say undefined: the third neighbour among two variants, a mean over no pairs.
        return None
    return value
