"""The checks and defaults that turn the request for a study of factors into its spec."""

from collections.abc import Iterable, Sequence
from math import inf

from shaining.errors import InputError, unknown_name
from shaining.execution import Limits
from shaining.generators import options_of
from shaining.generators.factors import SETTINGS, SPACE, Factor
from shaining.measuring.choices import MinerChoice, resolve_metrics, resolve_miners
from shaining.metrics import scales_of
from shaining.miners import DEFAULT_MINERS, MINERS, Parameter
from shaining.specs.kinds import FactorsSpec
from shaining.specs.parts import GeneratorSpec, MinerSpec
from shaining.specs.spec import StudySpec
from shaining.specs.validation import refuse_repeats
from shaining.studies.request import FactorsRequest, values_of


def list_factors() -> list[Factor]:
    """The generator's settings, then the parameters of every registered miner."""
    return [*SETTINGS.values(), *(one for miner in MINERS for one in _parameters(miner.name, miner.name))]


def factors_of(spec: StudySpec) -> list[Factor]:
    """Those of a study's factors that are described here."""
    miners = [miner for miner in spec.miners if miner.name in MINERS]
    known = [*SETTINGS.values(), *(one for miner in miners for one in _parameters(miner.name, miner.label))]
    return [factor for factor in known if factor.name in spec.features]


def resolve_factors(request: FactorsRequest) -> FactorsSpec:
    if not request.factors:
        raise InputError("Name at least one factor under 'factors', as in {\"noise\": [0, 0.05, 0.2]}.").at(
            "factors"
        )
    miners = resolve_miners(with_their_miners(request.factors) if request.miners is None else request.miners)
    factors = [find_factor(name, miners) for name in request.factors]
    refuse_repeats("factor", [factor.name for factor in factors])
    grid = {
        factor.name: checked_values(factor, values_of(factor.name, targets))
        for factor, targets in zip(factors, request.factors.values(), strict=True)
    }
    metrics = resolve_metrics(request.metrics)
    spec = FactorsSpec(
        features=grid,
        max_players=request.max_players or min(3, len(grid)),
        miners=miners,
        metrics=metrics,
        scales=scales_of(metrics),
        replicates=request.replicates,
        seed=request.seed,
        baseline=request.baseline,
        generator=factors_generator(request.generator),
        limits=Limits(**dict(request.limits)),
    )
    spec.check_size()
    return spec


def _parameters(name: str, label: str) -> list[Factor]:
    return [
        Factor(f"{label}.{key}", about.description, _around_default(about), about.low, about.high)
        for key, about in MINERS[name].parameters.items()
    ]


def _around_default(about: Parameter) -> tuple[float, ...]:
    values = about.default / 2, about.default, 2 * about.default
    return tuple(sorted({min(max(value, about.low), about.high) for value in values}))


def with_their_miners(factors: Iterable[str]) -> list[MinerChoice]:
    """The default miners, and any other whose parameter is a factor."""
    named = (name.rpartition(".")[0] for name in factors)
    return list(dict.fromkeys([*DEFAULT_MINERS, *(name for name in named if name in MINERS)]))


def find_factor(name: str, miners: Sequence[MinerSpec]) -> Factor:
    """A miner goes by its label, or else by its name if the study has it only once."""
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


def checked_values(factor: Factor, values: list[float]) -> list[float]:
    for value in values:
        if not factor.low <= value <= factor.high or (factor.is_count and not value.is_integer()):
            share = " Write 5 % as 0.05." if factor.is_share else ""
            raise InputError(
                f"The factor {factor.name} cannot be {value:g}. Give {'whole ' * factor.is_count}numbers "
                f"from {factor.low:g} to {factor.high:,g}.{share}"
            )
    return values


def factors_generator(asked: GeneratorSpec) -> GeneratorSpec:
    if asked.name != "realistic":
        raise InputError(
            f"A study of factors sets the settings of the generator 'realistic', and cannot use "
            f"{asked.name[:100]!r}. Leave the generator's name out."
        )
    given = {name: value for name, value in asked.options.items() if value is not None}
    options = options_of(GeneratorSpec(name=asked.name, **SPACE | given))
    return GeneratorSpec(name=asked.name, **options.model_dump(mode="json"))
