"""A study of differences: on each log, what a miner scored minus what another scored.

It is a study like any other, so each analysis of it is paired by log.
"""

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
        """Return a study of the compared miners themselves, on the logs that all of them scored."""
        study, kept = self.original, sorted([*self.miners, self.versus])
        spec = study.spec.model_copy(update={"miners": [study.spec.miners[at] for at in kept]})
        by_all = (study.states[:, kept] == MEASURED).all(axis=1, keepdims=True)
        values = np.where(by_all, study.values[:, kept], np.nan)
        states = np.where(np.isnan(values), _NOT_MEASURED, MEASURED)
        return replace(study, spec=spec, values=values, states=states, bounds=study.bounds_at(np.s_[:, kept]))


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
            rows.append(first | numbers | about)
    return rows


class Failures(NamedTuple):
    """How often two miners failed on one metric, among the logs that both were tried on."""

    n_logs: int
    n_only_miner_failed: int
    n_only_versus_failed: int
    n_both_failed: int
    miner_causes: dict[str, int]
    versus_causes: dict[str, int]


def count_failures(first: Ints, other: Ints) -> Failures:
    """Count the failures of two miners, given the state of each on each log."""
    tried = ~np.isin(_joint_states(first, other), (PENDING, _NOT_MEASURED))
    first, other = first[tried], other[tried]

    def count(logs: Bools) -> int:
        return int(np.count_nonzero(logs))

    def causes(states: Ints) -> dict[str, int]:
        return {str(cause): n for cause in Cause if (n := count(CAUSES[states] == cause))}

    first_failed, other_failed = first != MEASURED, other != MEASURED
    return Failures(
        len(first),
        count(first_failed & ~other_failed),
        count(other_failed & ~first_failed),
        count(first_failed & other_failed),
        causes(first),
        causes(other),
    )


def meaning_notes(study: PairedStudy) -> list[str]:
    names = list(map(miner_name, study.original.spec.labels))
    first = names[study.miners[0]] if len(study.miners) == 1 else "a miner"
    player = kind_of(study.spec).words.player
    return [
        f"The numbers are about {first}{MINUS}{names[study.versus]}, on the logs that both scored, "
        f"which may flatter one that fails. A Shapley value says how a {player} moves that difference, "
        "and not who wins."
    ]


def failure_notes(study: PairedStudy, metrics: tuple[int, ...]) -> list[str]:
    """Say which of the study's logs the differences leave out."""
    spec, notes = study.original.spec, []
    if not spec.has_logs:
        notes.append(
            "A table names no logs, so the rows of a coalition are paired in their order. Each counts as one "
            "log, also if it is a mean of several."
        )
    for miner in study.miners:
        alike: dict[str, list[str]] = {}
        for metric in metrics:
            text = _left_out(study.original, miner, study.versus, metric)
            alike.setdefault(text, []).append(in_sentence(metric_name(spec.metrics[metric])))
        notes += [f"For {', '.join(names)}: {text}" for text, names in alike.items()]
    if notes[_MOST_NOTES:]:
        notes[_MOST_NOTES:] = ["Choose a miner and a metric to see the other counts of failures."]
    return notes


def _left_out(study: Study, miner: int, versus: int, metric: int) -> str:
    names = list(map(miner_name, study.spec.labels))
    states, n_all = study.states[..., metric], len(study.states)
    first, other = names[miner], names[versus]
    if study.spec.metrics[metric] == "exec_time" and study.timed_apart(miner, versus):
        return TIMED_APART
    if study.reported:
        partly = np.minimum(study.reported.n_failed, study.reported.n_logs)[..., metric]
        if failed := " and of ".join(names[at] for at in (miner, versus) if partly[:, at].any()):
            return f"the means of {failed} leave out logs that failed, so the two are not paired."
    found = count_failures(states[:, miner], states[:, versus])
    if not found.n_logs:
        return f"no log has been tried by both {first} and {other}."
    logs = (
        f"all the study's {n_all:,} logs"
        if found.n_logs == n_all
        else f"the {found.n_logs:,} logs that both were tried on"
    )
    if not (found.miner_causes or found.versus_causes):
        return f"of {logs}, neither {first} nor {other} failed on any."
    causes = [
        f"{label}: {', '.join(f'{in_sentence(cause_name(cause))} {n:,}' for cause, n in counts.items())}"
        for label, counts in ((first, found.miner_causes), (other, found.versus_causes))
        if counts
    ]
    return (
        f"of {logs}, only {first} failed on {found.n_only_miner_failed:,}, only {other} on "
        f"{found.n_only_versus_failed:,}, and both on {found.n_both_failed:,} ({'; '.join(causes)})."
    )
