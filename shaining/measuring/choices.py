"""The miners, metrics and limits that a request chooses."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import Discriminator, Field, Tag

from shaining.errors import InputError
from shaining.execution import Limits
from shaining.limits import MAX_MINERS
from shaining.metrics import DEFAULT_METRICS, METRICS
from shaining.miners import DEFAULT_MINERS, MINERS
from shaining.specs.parts import MinerSpec
from shaining.specs.validation import Strict, refuse_repeats, shape_of

MinerChoice = Annotated[
    Annotated[str, Tag("plain")] | Annotated[MinerSpec, Tag("object")], Discriminator(shape_of)
]


class MeasuringRequest(Strict):
    """What every request that measures miners has."""

    miners: list[MinerChoice] | None = Field(None, max_length=MAX_MINERS)
    metrics: list[str] | None = None
    limits: Limits = Limits()


def resolve_miners(choices: Sequence[str | MinerSpec] | None) -> list[MinerSpec]:
    """Each with its label and all its parameters. None stands for the default three."""
    miners = []
    for choice in DEFAULT_MINERS if choices is None else choices:
        miner = MinerSpec(name=MINERS[choice].name) if isinstance(choice, str) else choice
        params = miner.params if miner.external else MINERS[miner.name].complete(miner.params)
        miners.append(miner.model_copy(update={"params": params, "label": miner.label or miner.name}))
    if not miners:
        raise InputError("Name at least one miner, or leave 'miners' out for the default three.")
    refuse_repeats("miner", [miner.label for miner in miners], "Give each its own 'label'.")
    return miners


def resolve_metrics(names: Sequence[str] | None) -> list[str]:
    if names is None:
        return list(DEFAULT_METRICS)
    if not names:
        raise InputError("Name at least one metric, or leave 'metrics' out for the default seven.")
    refuse_repeats("metric", names)
    return [METRICS[name].name for name in names]
