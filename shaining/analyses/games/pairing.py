"""A study of differences: on each log, what a miner scored minus what another scored.

It is a study like any other, so each analysis of it is paired by log.
"""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from shaining.analyses.games.arrays import CAUSES
from shaining.analyses.names import MINUS, cause_name, metric_name, miner_name
from shaining.numerics.arrays import Bools, Floats, Ints
from shaining.specs.causes import Cause
from shaining.specs.kinds import FeaturesSpec
from shaining.specs.parts import Scale
from shaining.specs.study import CAUSE_CODES, MEASURED, PENDING, Study
from shaining.studies.kinds import kind_of
from shaining.studies.kinds.words import in_sentence
from shaining.studies.miner_removal import remove_miners

# Scores this close, relative to their size, differ only by rounding.
_ROUNDING = 1e-12
_NOT_MEASURED = CAUSE_CODES[Cause.NOT_MEASURED]
_MOST_NOTES = 8
TIMED_APART = (
    "Shipped run times are from another machine, so they are not compared with those of an added miner. "
    "To time all on one, join the shipped study with the metric exec_time."
)


@dataclass(kw_only=True)
class PairedStudy(Study):
    """A study with a miner `A minus B` for each A. `miners` and `versus` are positions in `original`."""

    original: Study
    miners: tuple[int, ...]
    versus: int

    def sides(self) -> Study:
        """Return a study of the compared miners themselves."""
        labels = self.original.spec.labels
        others = [label for at, label in enumerate(labels) if at not in (*self.miners, self.versus)]
        return remove_miners(self.original, others)


def on_shared_logs(study: Study) -> Study:
    """Return the study with only the values of the logs that all its miners have one for."""
    values = np.where((study.states == MEASURED).all(axis=1, keepdims=True), study.values, np.nan)
    return replace(study, values=values, states=np.where(np.isnan(values), _NOT_MEASURED, MEASURED))


def paired_study(study: Study, miners: tuple[int, ...], versus: int) -> PairedStudy:
    spec = study.spec
    labels = [spec.labels[at] + MINUS + spec.labels[versus] for at in miners]
    changes: dict[str, Any] = {
        "miners": [
            spec.miners[at].model_copy(update={"label": label})
            for at, label in zip(miners, labels, strict=True)
        ],
        "scales": {metric: _of_differences(scale) for metric, scale in spec.scales.items()},
    }
    if isinstance(spec, FeaturesSpec):
        changes["forecast"] = None  # it is about single miners
    scores = [comparable_scores(study, at, versus) for at in miners]
    return PairedStudy(
        spec.model_copy(update=changes),
        study.sample,
        np.stack([subtract(values, study.values[:, versus]) for values, _ in scores], axis=1),
        np.stack([_joint_states(states, study.states[:, versus]) for _, states in scores], axis=1),
        provenance=study.provenance,
        validation=[row for at in miners for row in _validation(study, at, versus)],
        bounds=_bounds_of_differences(study, miners, versus),
        original=study,
        miners=miners,
        versus=versus,
    )


def comparable_scores(study: Study, miner: int, versus: int) -> tuple[Floats, Ints]:
    """Return the miner's values and states as [log, metric], without run times from another machine."""
    apart = np.equal(study.spec.metrics, "exec_time") & study.timed_apart(miner, versus)
    values, states = study.values[:, miner], study.states[:, miner]
    return np.where(apart, np.nan, values), np.where(apart, _NOT_MEASURED, states)


def subtract(first: Floats, other: Floats) -> Floats:
    """Subtract arrays of [log, metric], so that rounding neither breaks a tie nor makes a constant vary."""
    differences, slack = first - other, _ROUNDING * np.maximum(np.abs(first), np.abs(other))
    differences[np.abs(differences) <= slack] = 0
    lows = np.fmax.reduce(differences - slack, initial=-np.inf)
    highs = np.fmin.reduce(differences + slack, initial=np.inf)
    for metric in np.flatnonzero(np.isfinite(lows) & (lows <= highs)):
        scored = ~np.isnan(differences[:, metric])
        differences[scored, metric] = np.median(differences[scored, metric])
    return differences


def _bounds_of_differences(study: Study, miners: tuple[int, ...], versus: int) -> Floats | None:
    """Return the bounds of each difference, which is an estimate if one of its two sides is."""
    if study.bounds is None:
        return None
    estimated = study.estimated[..., None]
    ends = np.where(estimated, study.bounds, study.values[..., None])
    either = estimated[:, miners] | estimated[:, [versus]]
    return np.where(either, ends[:, miners] - ends[:, [versus], :, ::-1], np.nan)


def _joint_states(first: Ints, other: Ints) -> Ints:
    """Return the states of a difference. A log that one of the miners was not tried on is no failure."""
    states = np.where(first == MEASURED, other, first)
    for code in (PENDING, _NOT_MEASURED):
        states[(first == code) | (other == code)] = code
    return states


def _of_differences(scale: Scale) -> Scale:
    width = None if scale.low is None or scale.high is None else scale.high - scale.low
    return Scale(higher_is_better=scale.higher_is_better, low=width and -width, high=width)


def _validation(study: Study, miner: int, versus: int) -> list[dict[str, Any]]:
    """Return the rows of `validation` for a difference. Two intervals give none for their difference."""
    first_label, other_label = study.spec.labels[miner], study.spec.labels[versus]
    others = {(row["log"], row["metric"]): row for row in study.validation if row["miner"] == other_label}
    rows = []
    for first in study.validation:
        if first["miner"] == first_label and (other := others.get((first["log"], first["metric"]))):
            numbers = {
                name: None if None in (first[name], other[name]) else first[name] - other[name]
                for name in ("measured", "expected")
            }
            cause = (other if other["expected"] is None else first)["cause"] or other["cause"]
            about = {"miner": first_label + MINUS + other_label, "low": None, "high": None, "cause": cause}
            about["estimated"] = first.get("estimated", False) or other.get("estimated", False)
            rows.append(first | numbers | about)
    return rows


class Failures(NamedTuple):
    """How often two miners failed on one metric, or could not be scored, where both were tried."""

    n_logs: int
    n_only_miner_failed: int
    n_only_versus_failed: int
    n_both_failed: int
    n_unscored: int
    miner_causes: dict[str, int]
    versus_causes: dict[str, int]
    miner_unscored: dict[str, int]
    versus_unscored: dict[str, int]


def count_failures(states: Ints, miner_failed: Bools) -> Failures:
    """Count the failures of two miners. Both arrays are [miner, log], and as in a `Study`."""
    tried = ~np.isin(_joint_states(*states), (PENDING, _NOT_MEASURED))
    states, failed = states[:, tried], miner_failed[:, tried]
    unscored = (states != MEASURED) & ~failed

    def causes(side: int, among: Bools) -> dict[str, int]:
        counts = Counter(CAUSES[states[side, among[side]]])
        return {str(cause): counts[cause] for cause in Cause if counts[cause]}

    first, other = failed
    groups = first & ~other, other & ~first, first & other, unscored.any(axis=0) & ~first & ~other
    only_first, only_other, both, neither = (int(np.count_nonzero(logs)) for logs in groups)
    named = causes(0, failed), causes(1, failed), causes(0, unscored), causes(1, unscored)
    return Failures(len(first), only_first, only_other, both, neither, *named)


def meaning_notes(study: PairedStudy) -> list[str]:
    names = list(map(miner_name, study.original.spec.labels))
    first = names[study.miners[0]] if len(study.miners) == 1 else "a miner"
    player = kind_of(study.spec).words.player
    return [
        f"The numbers are about {first}{MINUS}{names[study.versus]}, on the logs that both scored, "
        f"which may flatter one that fails. A Shapley value says how one {player} moves that difference, "
        "and not who wins."
    ]


def failure_notes(study: PairedStudy, metrics: tuple[int, ...]) -> list[str]:
    """Say which of the study's logs the differences leave out."""
    spec, miner_failed, notes = study.original.spec, study.original.miner_failed, []
    if not spec.has_logs:
        notes.append(
            "A table names no logs, so the rows of a coalition are paired in their order. Each counts as one "
            "log, also if it is a mean of several."
        )
    for miner in study.miners:
        alike: dict[str, list[str]] = {}
        for metric in metrics:
            text = _left_out(study.original, miner, study.versus, metric, miner_failed[..., metric])
            alike.setdefault(text, []).append(in_sentence(metric_name(spec.metrics[metric])))
        notes += [f"For {', '.join(names)}: {text}" for text, names in alike.items()]
    if notes[_MOST_NOTES:]:
        notes[_MOST_NOTES:] = ["Choose a miner and a metric to see the other counts of failures."]
    return notes


def _left_out(study: Study, miner: int, versus: int, metric: int, miner_failed: Bools) -> str:
    names = list(map(miner_name, study.spec.labels))
    states, n_all = study.states[..., metric], len(study.states)
    first, other = names[miner], names[versus]
    if study.spec.metrics[metric] == "exec_time" and study.timed_apart(miner, versus):
        return TIMED_APART
    if study.reported:
        partly = np.minimum(study.reported.n_failed, study.reported.n_logs)[..., metric]
        if failed := " and of ".join(names[at] for at in (miner, versus) if partly[:, at].any()):
            return f"the means of {failed} leave out logs without a value, so the two are not paired."
    found = count_failures(states.T[[miner, versus]], miner_failed.T[[miner, versus]])
    if not found.n_logs:
        return f"no log has been tried by both {first} and {other}."
    logs = (
        f"all the study's {n_all:,} logs"
        if found.n_logs == n_all
        else f"the {found.n_logs:,} logs that both were tried on"
    )

    def causes(*sides: dict[str, int]) -> str:
        return "; ".join(
            f"{label}: {', '.join(f'{in_sentence(cause_name(cause))} {n:,}' for cause, n in counts.items())}"
            for label, counts in zip((first, other), sides, strict=True)
            if counts
        )

    text = f"of {logs}, neither {first} nor {other} failed on any."
    if failed := causes(found.miner_causes, found.versus_causes):
        text = (
            f"of {logs}, only {first} failed on {found.n_only_miner_failed:,}, only {other} on "
            f"{found.n_only_versus_failed:,}, and both on {found.n_both_failed:,} ({failed})."
        )
    if unscored := causes(found.miner_unscored, found.versus_unscored):
        text += f" Some models could not be scored, which is no failure of their miner ({unscored})."
    return text
