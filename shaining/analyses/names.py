"""The one table of plain names and colours. The figures, LaTeX tables, report and dashboard all read it.

A name that it lacks is the user's own, and stays as they wrote it.
"""

from collections.abc import Callable, Mapping
from functools import partial
from math import ceil, floor
from typing import Any, Literal, NamedTuple

from shaining.analyses.rows import OTHER_FEATURES
from shaining.features import FEATURES
from shaining.specs.spec import StudySpec
from shaining.studies.kinds import kind_of
from shaining.studies.kinds.words import value_name

Tone = Literal["better", "worse", "neutral"]

MINUS = " minus "
BASELINE_NAMES = {"prior": "an average log", "zero": "zero"}
ATTRIBUTION_NAMES = {"marginal": "own effect, other features held equal", "conditional": "as in the paper"}
ATTRIBUTION_MEANINGS = {
    "marginal": "A feature gets credit only for its own effect, with the study's other features held equal.",
    "conditional": "As in the paper, a feature also gets credit for those that occur together with it.",
}
# Why a significant trend gets no direction, by its `held_equal`.
WITHHELD_TRENDS = {
    "vanishes": "is no longer clear with the other features held equal",
    "reverses": "runs the other way with the other features held equal",
    "entangled": "cannot be told from the effects of the other features",
}

FEATURE_NAMES = {
    "activities_q1": "Rare activity frequency",
    "n_unique_start_activities": "Number of start activities",
    "start_activities_q1": "Rare start frequency",
    "eventropy_k_block_ratio_3": "Order entropy",
    "ratio_top_5_variants": "Share of top variants",
    "skewness_variant_occurrence": "Variant skewness",
    "trace_len_kurtosis": "Trace length kurtosis",
    "trace_len_variance": "Trace length variance",
    "n_unique_activities": "Number of activities",
    "n_traces": "Number of cases",
    "rare_activity_share": "Rare activities",
    "mandatory_activity_share": "Mandatory activities",
    "mean_branching": "Branching",
    "detour_share": "Detours",
    "either_order_share": "Free ordering",
    "rework_share": "Rework",
    "self_loop_activity_share": "Self-repeating activities",
    "derived_activity_share": "Dependent activities",
    "untied_activity_share": "Independent activities",
    "minor_detour_share": "Minor detours",
    "main_out_degree": "Branching on the main paths",
    "mean_out_degree": "Successors per activity",
    "weighted_out_degree": "Successors per event",
    "mean_later_activities": "Activities that can come later",
    "mean_cyclic_part": "Usual loop size",
    "largest_cyclic_part": "Largest loop size",
    "self_loop_share": "Immediate repeats",
    "two_way_edge_share": "Two-way connections",
    "rare_edge_share": "Rare connections",
    "trace_len_mean": "Mean trace length",
    "trace_len_coefficient_variation": "Relative spread of trace lengths",
    OTHER_FEATURES: "Other features",
}
METRIC_NAMES = {
    "fitness": "Fitness",
    "fitting": "Fitting cases",
    "precision": "Precision",
    "fscore": "F-score",
    "prefix_precision": "Prefix precision",
    "prefix_fscore": "Prefix F-score",
    "size": "Model size",
    "cfc": "Complexity",
    "exec_time": "Run time",
    "soundness": "Soundness",
    "model_quality": "Quality",
    "rejecting": "Altered cases rejected",
    "generalization": "Generalization",
    "true_fitness": "True fitness",
    "true_precision": "True precision",
    "true_fscore": "True F-score",
    "true_accuracy": "True accuracy",
}
MINER_NAMES = {
    "inductive": "Inductive",
    "inductive-infrequent": "Inductive infrequent",
    "inductive-robust": "Inductive robust",
    "ilp": "ILP",
    "ilp-pm4py": "ILP (pm4py)",
    "split": "Split",
    "heuristics": "Heuristics",
    "alpha": "Alpha",
    "directly-follows": "Directly-follows",
    "directly-follows:keep=1": "Directly-follows, all cases",
    "history": "History",
    "refined": "Refined",
    "top-variant": "Top variant",
    "flower": "Flower",
    "prefix-tree": "Prefix tree",
}

# On a light page, such as paper, and on a dark one. The n-th miner of a study has `series-n`.
COLOURS = {
    "better": ("#12917c", "#3fc4ad"),
    "worse": ("#d6455d", "#f57f92"),
    "neutral": ("#7f8aa8", "#7f8aa8"),
    "pale": ("#c9ceda", "#4a5168"),
    "series-0": ("#4f5fd9", "#8794ff"),
    "series-1": ("#e8962a", "#e8962a"),
    "series-2": ("#1c9fd0", "#4cc2ee"),
    "series-3": ("#b552c4", "#b552c4"),
    "series-4": ("#86a21c", "#86a21c"),
    "series-5": ("#de6040", "#de6040"),
    "series-6": ("#96705a", "#96705a"),
    "series-7": ("#62748a", "#62748a"),
}


class CauseName(NamedTuple):
    name: str
    meaning: str
    colour: str


CAUSE_NAMES = {
    "unreached": CauseName("No log found", "No generated log met these feature values.", "pale"),
    "pending": CauseName("Still to come", "It has not been measured yet.", "series-1"),
    "timeout": CauseName("Out of time", "The miner or the metric passed the time limit.", "series-2"),
    "memory": CauseName("Out of memory", "The miner or the metric passed the memory limit.", "series-3"),
    "budget": CauseName("Search too large", "The metric passed its limit of searched states.", "series-4"),
    "no_final_marking": CauseName(
        "Model cannot finish", "The model cannot reach its final marking.", "series-5"
    ),
    "miner_error": CauseName("Miner failed", "The miner ended with an error.", "series-6"),
    "metric_error": CauseName("Metric failed", "The metric ended with an error.", "series-7"),
    "not_measured": CauseName(
        "Not measured", "No value was given for it, or the metric does not apply here.", "series-0"
    ),
}


def metric_name(metric: str) -> str:
    return METRIC_NAMES.get(metric, metric)


def miner_name(label: str) -> str:
    return MINUS.join(MINER_NAMES.get(side, side) for side in label.split(MINUS))


def feature_name(feature: str, spec: StudySpec) -> str:
    miner, _, parameter = feature.rpartition(".")
    if spec.causal and miner:
        return f"{miner_name(miner)}: {parameter}"
    spaced = feature.replace("_", " ")
    name = kind_of(spec).names.get(feature) or FEATURE_NAMES.get(feature)
    return name or (spaced[0].upper() + spaced[1:] if feature in FEATURES else feature)


def baseline_name(baseline: str, spec: StudySpec) -> str:
    """Name what the contributions count from. Only a study of sampled logs has an average log."""
    return BASELINE_NAMES[baseline] if spec.sampled or baseline == "zero" else kind_of(spec).words.baseline


def cause_name(cause: str) -> str:
    return CAUSE_NAMES[cause].name if cause in CAUSE_NAMES else cause.replace("_", " ").capitalize()


def tone(spec: StudySpec, metric: str, change: float) -> Tone:
    """Say whether a change is better or worse. It is neutral if the metric's direction is unknown."""
    if metric not in spec.scales or not change:
        return "neutral"
    return "better" if change * spec.direction(metric) > 0 else "worse"


def player_name(feature: str, value: float, spec: StudySpec, digits: int = 5) -> str:
    """Name a player by its value. A bin is named by its interval, since its value is only its median."""
    if feature not in spec.edges:
        return value_name(feature, value, digits=digits)
    at = sorted(spec.features[feature]).index(value)
    low, high = spec.edges[feature][at : at + 2]
    is_last = at == len(spec.features[feature]) - 1
    if high is None:
        return "any" if low is None else f"{value_name(feature, low)} or more"
    if low is None:
        return f"{'up to' if is_last else 'under'} {value_name(feature, high)}"
    # Only the last bin holds its upper edge.
    whole = ceil(low), floor(high) if is_last else ceil(high) - 1
    is_count = feature in FEATURES and FEATURES[feature].is_count and whole[0] <= whole[1]
    return value_name(feature, *(whole if is_count else (low, high)))


def player_names(feature: str, spec: StudySpec) -> dict[float, str]:
    """Name each value of a feature, in ascending order, with as few digits as tell them apart."""
    for digits in (3, 5, 17):
        names = {value: player_name(feature, value, spec, digits) for value in sorted(spec.features[feature])}
        if len(set(names.values())) == len(names):
            break
    return names


def in_plain_names(row: Mapping[str, Any], spec: StudySpec) -> dict[str, Any]:
    """Return a table's row with plain names in place of its identifiers."""
    namers: dict[str, Callable[[Any], str]] = {
        **dict.fromkeys(("miner", "miners", "versus", "runner_up", "better"), miner_name),
        **dict.fromkeys(
            ("feature", "other_feature", "tied_with", "reversed_by"), partial(feature_name, spec=spec)
        ),
        "metric": metric_name,
        "cause": cause_name,
        "feature_value": lambda value: player_name(row["feature"], value, spec),
    }
    named = {
        column: list(map(namer, value)) if isinstance(value, list) else namer(value)
        for column, namer in namers.items()
        if (value := row.get(column)) is not None
    }
    return {**row, **named}


def attribution_text(spec: StudySpec, method: str) -> str:
    """Return a sentence that names the attribution. A study that sets its players needs none."""
    return "" if spec.has_logs and not spec.drifts else f"Attribution: {ATTRIBUTION_NAMES[method]}."
