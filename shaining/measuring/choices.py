"""The miners, metrics and limits that a request chooses."""

import json
from collections import Counter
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


def resolve_miners(
    choices: Sequence[str | MinerSpec] | None, beside: Sequence[MinerSpec] = ()
) -> list[MinerSpec]:
    """Each with its label and all its parameters. None stands for the default three.

    One without a label goes by its name. If another has that too, here or `beside`, its settings are added.
    """
    given = [
        MinerSpec(name=MINERS[choice].name) if isinstance(choice, str) else choice
        for choice in (DEFAULT_MINERS if choices is None else choices)
    ]
    n_called, miners = Counter(miner.label or miner.name for miner in given), []
    for miner in given:
        params = miner.params if miner.external else MINERS[miner.name].complete(miner.params)
        taken = any(other.label == miner.name and other.params != params for other in beside)
        label = miner.label or (_with_settings(miner) if taken or n_called[miner.name] > 1 else miner.name)
        miners.append(miner.model_copy(update={"params": params, "label": label}))
    if not miners:
        raise InputError("Name at least one miner, or leave 'miners' out for the default three.")
    refuse_repeats("miner", [miner.label for miner in miners], "Give each its own 'label'.")
    return miners


def _with_settings(miner: MinerSpec) -> str:
    """As on the command line: `split:eta=0.9`."""
    texts = {key: v if isinstance(v, str) else json.dumps(v) for key, v in sorted(miner.params.items())}
    return ":".join([miner.name, *(f"{key}={text}" for key, text in texts.items())])[:100]


def resolve_metrics(names: Sequence[str] | None) -> list[str]:
    if names is None:
        return list(DEFAULT_METRICS)
    if not names:
        raise InputError("Name at least one metric, or leave 'metrics' out for the default seven.")
    refuse_repeats("metric", names)
    return [METRICS[name].name for name in names]
