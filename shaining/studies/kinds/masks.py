"""A study that explains one log by masks, each of which removes a kind of behaviour from it."""

from collections.abc import Iterator
from functools import partial
from itertools import combinations

from shaining.errors import InputError
from shaining.execution import Limits, Worker
from shaining.logs import Log
from shaining.logs.masks import (
    MASKS,
    NAMING_MASKS,
    Masks,
    Threshold,
    check_activities,
    masked,
    naming_masks,
    resolve_masks,
)
from shaining.measuring.choices import resolve_metrics, resolve_miners
from shaining.metrics import METRICS, scales_of
from shaining.specs.kinds import MaskEffect, Masking, MasksSpec
from shaining.specs.sample import LogSource, Sample
from shaining.studies.kinds.base import EqualLogs, Kind
from shaining.studies.kinds.words import Words
from shaining.studies.request import MasksRequest

_NAMES = {mask: f"Without {mask.replace('_', ' ')}" for mask in MASKS} | {
    "top_variants": "Only top variants",
    "keep_activities": "Only the chosen activities",
    "drop_activities": "Without the chosen activities",
}


class MasksKind(Kind[MasksSpec]):
    spec_type = MasksSpec
    words = Words(
        "Log clean-up",
        players="masks, which each remove a kind of behaviour from one log",
        start="the log as it is",
        baseline="the result on the unmasked log",
        caveat="",
    )
    names = _NAMES

    @staticmethod
    def resolve_for_log(request: MasksRequest, log: Log, limits: Limits, worker: Worker) -> MasksSpec:
        return masks_spec(request, worker.call(partial(mask_effects, log, request), limits))

    def measured_together(self, sample: Sample) -> Iterator[EqualLogs]:
        rediscovers = any(METRICS[name].rediscovers for name in self.spec.metrics if name in METRICS)
        if not (sample.scored_on and rediscovers):
            return super().measured_together(sample)
        # Masks that leave the same of a whole log may leave different things of a part.
        pairs = zip(sample.coalition_of.tolist(), sample.log_of.tolist(), strict=True)
        return (([log], partial(masked, self.spec.masks_of(coalition))) for coalition, log in pairs)

    def scored_on(self, sample: Sample, position: int) -> LogSource | None:
        if not self.spec.masking.narrows_scoring:
            return sample.scored_on
        # The sample has one log for each coalition, at the position of the coalition's number.
        naming = dict.fromkeys(naming_masks(self.spec.masks_of(position)), 1.0)
        return sample.logs[self.spec.lattice.number(naming)].source

    def describe_player(self, name: str, plain: str) -> str:
        threshold = self.spec.masking.thresholds.of([name])[name]
        if isinstance(threshold, list):
            return f"{name.replace('_', ' ')} ({', '.join(threshold)})"
        return name.replace("_", " ") + f" (threshold {threshold})" * (threshold is not True)

    def describe_logs(self, sample: Sample) -> Iterator[str]:
        yield f"Each model was mined from the masked log, and scored on the {self.spec.masking.score_on} one."
        yield from self.spec.masking.notes


def mask_effects(log: Log, request: MasksRequest) -> list[MaskEffect]:
    masks, chosen, effects = Masks(log), resolve_masks(request.masks, request.thresholds), []
    check_activities(chosen, log)
    for name, threshold in chosen.items():
        effects.append(MaskEffect.of(name, threshold, log, masks.apply({name: threshold})))
    # The greediest mask goes first.
    kept = sorted((effect for effect in effects if not effect.dropped), key=lambda e: e.events_removed)
    while _may_leave_nothing(masks, {effect.mask: chosen[effect.mask] for effect in kept}):
        kept.pop().dropped = "With the other masks it would leave no events."
    return effects


def _may_leave_nothing(masks: Masks, chosen: dict[str, Threshold]) -> bool:
    """Tell whether some of these masks together leave no events.

    Fewer masks leave more, except for those that name activities, which change what is rare to the others.
    """
    left_out = [(), *combinations(NAMING_MASKS, 1), NAMING_MASKS]
    sets = {tuple(name for name in chosen if name not in names) for names in left_out}
    return not all(masks.kept({name: chosen[name] for name in names})[1].any() for names in sets)


def masks_spec(request: MasksRequest, effects: list[MaskEffect]) -> MasksSpec:
    players = {effect.mask: [1.0] for effect in effects if not effect.dropped}
    if not players:
        raise InputError(
            "No mask is left that keeps an event of this log. Choose other masks or thresholds."
        ).at("masks")
    metrics, thresholds = resolve_metrics(request.metrics), request.thresholds.updated(request.masks)
    return MasksSpec(
        features=players,
        max_players=len(players),
        miners=resolve_miners(request.miners),
        metrics=metrics,
        precision=request.precision,
        scales=scales_of(metrics),
        limits=request.limits,
        log_id=request.log_id,
        masking=Masking(
            thresholds=thresholds,
            score_on=request.score_on,
            effects=effects,
            narrows_scoring=request.score_on == "original" and bool(players.keys() & set(NAMING_MASKS)),
        ),
    )
