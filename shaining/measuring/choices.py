"""The miners, metrics and limits that a request chooses."""

import json
from collections import Counter
from collections.abc import Sequence
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, Field

from shaining.errors import InputError
from shaining.execution import Limits
from shaining.features import find_feature
from shaining.limits import MAX_MINERS
from shaining.metrics import DEFAULT_METRICS, METRICS
from shaining.miners import DEFAULT_MINERS, MINERS, Miner
from shaining.specs.fields import AllowedLimits, Context, Finder, MetricName, MinerChoice, checked
from shaining.specs.parts import MinerSpec
from shaining.specs.spec import StudySpec
from shaining.specs.validation import Parsed, Strict, parse, refuse_repeats

CATALOGUES: dict[str, Finder] = {
    "feature": find_feature,
    "metric": METRICS.__getitem__,
    "miner": MINERS.__getitem__,
}


def check_request(model: type[Parsed], given: Any, study: StudySpec | None = None) -> Parsed:
    """Reads a request without a server. Raises one `InputError` for all its wrong fields."""
    context = Context(CATALOGUES)
    context.study = study
    return parse(model, given, context)


def runs_here(refusal: str) -> AfterValidator:
    """Return a validator that refuses an external miner with this message."""

    def check(miner: str | MinerSpec, _: Context) -> None:
        if isinstance(miner, MinerSpec) and miner.external:
            raise InputError(refusal).at("external")

    return checked(check)


def _check_metrics(names: list[str] | None, context: Context) -> None:
    if names is None:
        context.chosen["metric"] = [METRICS[name] for name in DEFAULT_METRICS]
    elif not names:
        raise InputError("Name at least one metric, or leave 'metrics' out for the default ones.")


_Name = TypeVar("_Name")
Metrics = Annotated[list[_Name] | None, checked(_check_metrics), Field(validate_default=True)]
Miners = Annotated[
    list[MinerChoice], Field(max_length=MAX_MINERS), checked(lambda miners, _: resolve_miners(miners))
]


class MeasuringRequest(Strict):
    """What every request that measures miners has."""

    miners: Miners | None = None
    metrics: Metrics[MetricName] = None
    limits: AllowedLimits = Limits()


def resolve_miners(
    choices: Sequence[str | MinerSpec] | None, beside: Sequence[MinerSpec] = ()
) -> list[MinerSpec]:
    """Gives each miner its label and all its parameters. None stands for the default three.

    One without a label goes by its name. If another has that too, here or `beside`, its settings are added.
    """
    given = [
        MinerSpec(name=MINERS[choice].name) if isinstance(choice, str) else choice
        for choice in (DEFAULT_MINERS if choices is None else choices)
    ]
    n_called, miners = Counter(miner.label or miner.name for miner in given), []
    for miner in given:
        params = miner.params if miner.external else miner_of(miner).complete(miner.params)
        taken = any(other.label == miner.name and other.params != params for other in beside)
        label = miner.label or (_with_settings(miner) if taken or n_called[miner.name] > 1 else miner.name)
        miners.append(miner.model_copy(update={"params": params, "label": label}))
    if not miners:
        raise InputError("Name at least one miner, or leave 'miners' out for the default three.")
    refuse_repeats("miner", [miner.label for miner in miners], "Give each its own 'label'.")
    return miners


def miner_of(spec: MinerSpec) -> Miner:
    """Return the miner that a spec names. Raises `InputError` if a built-in one has taken a user's place."""
    if spec.user_defined and MINERS.is_built_in(spec.name):
        raise InputError(
            f"The miner {spec.name!r} was your own, and the built-in one of that name is another. "
            "Install or register yours."
        )
    return MINERS[spec.name]


def _with_settings(miner: MinerSpec) -> str:
    """Label a miner with its parameters, as the command line does: `split:eta=0.9`."""
    texts = {key: v if isinstance(v, str) else json.dumps(v) for key, v in sorted(miner.params.items())}
    return ":".join([miner.name, *(f"{key}={text}" for key, text in texts.items())])[:100]


def resolve_metrics(names: Sequence[str] | None) -> list[str]:
    return list(DEFAULT_METRICS if names is None else names)
