"""New miners join a finished study: on a part of it, in which only their work is left to do."""

from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Discriminator, Field, Tag

from shaining import limits
from shaining.errors import InputError, unknown_name
from shaining.features import find_feature
from shaining.measuring.choices import MeasuringRequest, Metrics, resolve_metrics
from shaining.metrics import scales_of
from shaining.specs.fields import Context, MetricName, checked
from shaining.specs.kinds import GridSpec
from shaining.specs.parts import Cut
from shaining.specs.provenance import continued_here
from shaining.specs.spec import StudySpec
from shaining.specs.study import Study
from shaining.studies.external import AddedMiners, with_miners
from shaining.studies.miner_removal import positions_of
from shaining.studies.request import refuse_without_process
from shaining.studies.subsample import changed, games_with_logs, sample_of_logs, with_features

DEFAULT_SAMPLE = 1500
# Costly metrics: `generalization` runs a miner four times, and `exec_time` runs the study's miners again.
_ON_REQUEST = "generalization", "exec_time"


def _check_any_new(miners: list[Any], context: Context) -> None:
    spec = context.study
    if isinstance(spec, GridSpec) and not spec.cut and with_miners(spec, miners).miners == spec.miners:
        raise InputError("The study has these miners already. Name another, or other 'params'.")


def _check_measurable(metric: str, context: Context) -> None:
    if isinstance(context.study, GridSpec):
        refuse_without_process(metric, context.study.generator.name)


def _check_feature(name: str, context: Context) -> None:
    context.chosen["feature"].append(name)
    if context.study:
        context.refuse_repeat("feature", _feature_of(context.study, name))


def _check_max_players(max_players: int | None, context: Context) -> None:
    if max_players and (spec := context.study):
        most = min(spec.max_players, len(context.chosen["feature"] or spec.features))
        if max_players > most:
            raise InputError(
                f"The study's games of these features have {most} players. Set max_players to that or less."
            )


def _check_against(label: str, context: Context) -> None:
    if context.study:
        positions_of(context.study, [label])


class JoinRequest(MeasuringRequest):
    """A request to join a study with `miners`. Its `limits` are the study's, unless they are given."""

    miners: Annotated[AddedMiners, checked(_check_any_new)]
    metrics: Metrics[Annotated[MetricName, checked(_check_measurable)]] = Field(
        None,
        description="By default the study's, without generalization and exec_time. The study's own miners "
        "are measured for one that it lacks, and for exec_time, since times of two machines don't compare.",
    )
    features: list[Annotated[str, checked(_check_feature)]] | None = Field(
        None, min_length=1, max_length=limits.MAX_FEATURES, description="By default all of the study's."
    )
    max_players: Annotated[int | None, checked(_check_max_players)] = Field(
        None, ge=1, description="By default, and at most, the study's."
    )
    against: list[Annotated[str, checked(_check_against)]] | None = Field(
        None,
        min_length=1,
        max_length=limits.MAX_MINERS,
        description="The labels of the study's miners to keep. By default all.",
    )
    sample: Annotated[
        Annotated[int, Field(ge=1, le=limits.MAX_DRAWS, strict=True), Tag("plain")]
        | Annotated[Literal["all"], Tag("object")],
        Discriminator(lambda given: "object" if isinstance(given, str) else "plain"),
    ] = Field(DEFAULT_SAMPLE, description="The most logs to measure, or all.")
    seed: int = Field(0, ge=0, lt=2**53, description="Of the sample.")


def joined(source: Study, name: str, request: JoinRequest) -> Study:
    """Return the part of the study `name` that the request chooses. What it lacks is pending."""
    if not isinstance(source.spec, GridSpec) or source.spec.cut:
        raise InputError(
            "Only a whole study of a grid can be joined. Add the miner to this one as it is, with "
            "extend_study or POST /v1/studies/{id}/miners."
        )
    spec = _measuring(source.spec, request)
    features = [_feature_of(source.spec, feature) for feature in request.features or source.spec.features]
    whole = with_features(
        source, features, request.max_players or min(source.spec.max_players, len(features))
    )
    sampled = request.sample != "all" and request.sample < len(whole.sample.logs)
    part = sample_of_logs(whole, int(request.sample), request.seed) if sampled else whole
    taken_over = [miner for miner in spec.miners if miner in source.spec.miners]
    cut = Cut(
        study=name,
        taken_over=[miner.label for miner in taken_over],
        seed=request.seed if sampled else None,
        n_logs=len(part.sample.positions_by_id()),
        of_logs=len(whole.sample.positions_by_id()),
        n_games=int(games_with_logs(part).sum()),
        of_games=int(games_with_logs(whole).sum()),
    )
    measuring = {key: getattr(spec, key) for key in ("miners", "metrics", "scales", "limits")}
    study = Study.unmeasured(changed(part.spec, **measuring, cut=cut), part.sample)
    study.provenance = continued_here(source.provenance, timed_anew=source.spec.labels)
    for at, miner in enumerate(taken_over):
        for column, metric in enumerate(spec.metrics):
            if metric in source.spec.metrics and (metric != "exec_time" or miner.external):
                theirs = slice(None), source.spec.miners.index(miner), source.spec.metrics.index(metric)
                study.take_over(np.s_[:, at, column], part, theirs)
    return study


def _measuring(spec: StudySpec, request: JoinRequest) -> StudySpec:
    """Returns the spec with the miners, metrics and limits of the joined study."""
    new = with_miners(spec, request.miners).miners[len(spec.miners) :]
    usual = [name for name in spec.metrics if name not in _ON_REQUEST] or spec.metrics
    metrics = resolve_metrics(usual if request.metrics is None else request.metrics)
    return changed(
        spec,
        miners=[spec.miners[at] for at in positions_of(spec, request.against or spec.labels)] + new,
        metrics=metrics,
        scales=scales_of(metrics) | {name: scale for name, scale in spec.scales.items() if name in metrics},
        limits=spec.limits.model_dump() | request.limits.model_dump(exclude_unset=True),
    )


def _feature_of(spec: StudySpec, given: str) -> str:
    name = given if given in spec.features else find_feature(given).name
    if name not in spec.features:
        raise unknown_name("feature of this study", name, spec.features)
    return name
