"""The factors that a study can set: settings of the generator, and parameters of its miners."""

from collections.abc import Iterable, Sequence
from math import inf

from shaining.errors import InputError, unknown_name
from shaining.generators import options_of
from shaining.generators.factors import SETTINGS, SPACE, Factor
from shaining.miners import DEFAULT_MINERS, MINERS, Parameter
from shaining.specs.parts import GeneratorSpec, MinerSpec
from shaining.specs.spec import StudySpec


def list_factors() -> list[Factor]:
    """List the generator's settings, and then the parameters of every registered miner."""
    return [*SETTINGS.values(), *(one for miner in MINERS for one in _parameters(miner.name, miner.name))]


def factors_of(spec: StudySpec) -> list[Factor]:
    """Return the descriptions of a study's factors, as far as this installation knows them."""
    miners = [miner for miner in spec.miners if miner.name in MINERS]
    known = [*SETTINGS.values(), *(one for miner in miners for one in _parameters(miner.name, miner.label))]
    return [factor for factor in known if factor.name in spec.features]


def _parameters(name: str, label: str) -> list[Factor]:
    return [
        Factor(f"{label}.{key}", about.description, _around_default(about), about.low, about.high)
        for key, about in MINERS[name].parameters.items()
    ]


def _around_default(about: Parameter) -> tuple[float, ...]:
    values = about.default / 2, about.default, 2 * about.default
    return tuple(sorted({min(max(value, about.low), about.high) for value in values}))


def with_their_miners(factors: Iterable[str]) -> list[str]:
    """Return the default miners, and any other whose parameter is one of these factors."""
    named = (name.rpartition(".")[0] for name in factors)
    return list(dict.fromkeys([*DEFAULT_MINERS, *(name for name in named if name in MINERS)]))


def find_factor(name: str, miners: Sequence[MinerSpec]) -> Factor:
    """Look a factor up. A miner in its name goes by its label, or by its name if the study has it once."""
    if name in SETTINGS:
        return SETTINGS[name]
    owner, _, key = name.rpartition(".")
    meant = [one for one in miners if one.label == owner] or [one for one in miners if one.name == owner]
    if not meant and owner in MINERS:
        raise InputError(f"The factor {name[:100]!r} needs the miner {owner!r}. Add it to 'miners'.")
    if not meant:
        raise unknown_name("factor", name, (factor.name for factor in list_factors()))
    miner, full = meant[0], f"{meant[0].label}.{key}"
    if len(meant) > 1:
        raise InputError(
            f"The study has {owner!r} {len(meant)} times. Name one by its label, as in {full[:200]!r}."
        )
    if miner.external:
        raise InputError(f"The miner {owner!r} runs elsewhere, so the study cannot set its parameters.")
    # A coalition is written as name=value;...
    if ";" in full or full != full.strip():
        raise InputError(f"A factor's name has no ';' and no outer spaces, unlike {full[:200]!r}. Change it.")
    for declared in _parameters(miner.name, miner.label):
        if declared.name == full:
            return declared
    MINERS[miner.name].complete(miner.params | {key: 0})  # a function's keyword, or else an error
    return Factor(full, "", (), -inf, inf)


def factors_generator(asked: GeneratorSpec) -> GeneratorSpec:
    if asked.name != "realistic":
        raise InputError(
            f"A study of factors sets the settings of the generator 'realistic', and cannot use "
            f"{asked.name[:100]!r}. Leave the generator's name out."
        ).at("name")
    given = {name: value for name, value in asked.options.items() if value is not None}
    options = options_of(GeneratorSpec(name=asked.name, **SPACE | given))
    return GeneratorSpec(name=asked.name, **options.model_dump(mode="json"))
