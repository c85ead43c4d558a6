"""The contract of a kind of study: how it is resolved, planned and measured, and what is said about it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

from shaining.execution import Batch, Limits, Worker
from shaining.logs import Log
from shaining.specs.kinds import GeneratedSpec
from shaining.specs.parts import MinerSpec, Value
from shaining.specs.sample import Buildable, LogSource, Recipe, Sample, SampledLog
from shaining.specs.spec import StudySpec
from shaining.studies.bins import Sampler
from shaining.studies.kinds.words import Words, counted, in_sentence, settings_text, value_name

Spec = TypeVar("Spec", bound=StudySpec)
# The positions of equal logs in the sample, and what masks a part of the log in the same way, if anything.
EqualLogs = tuple[list[int], Callable[[Log], Log] | None]


class Effort(NamedTuple):
    """What a kind of study expects its logs to cost, and what they will not be able to show."""

    logs: int
    generating: float = 0  # CPU seconds
    relative_size: float = 1  # the work on one log, with 1 for a log of the default space
    warnings: Sequence[str] = ()


class Kind(Generic[Spec]):
    """A kind of study, with the spec of one such study. Each method's default suits a sample of logs.

    What the analyses must know of the study's design, such as `sampled` or `causal`, is stated by the spec.
    """

    spec_type: ClassVar[type[StudySpec]]
    words: ClassVar[Words]
    # The plain names of its players, unless they are features.
    names: Mapping[str, str] = {}
    # What a reader of any of its tables should know.
    notes: Sequence[str] = ()
    # The method's sentences on where the players' values come from, unless the user chose them.
    choice: ClassVar[Sequence[str]] = ()
    # What the method says about measurements that have no value.
    if_absent: ClassVar[str] = "none was imputed"

    def __init__(self, spec: Spec) -> None:
        self.spec = spec

    @staticmethod
    def resolve(request: Any, sampler: Sampler) -> GeneratedSpec:
        """Fill in the defaults of a request, if the kind's requests name no log."""
        raise NotImplementedError

    @staticmethod
    def resolve_for_log(request: Any, log: Log, limits: Limits, worker: Worker) -> GeneratedSpec:
        """Fill in the defaults of a request, if the kind explains one log."""
        raise NotImplementedError

    def effort(self) -> Effort:
        return Effort(logs=self.spec.n_coalitions + 1)

    def extra_logs(self, inputs: Mapping[str, Log], batch: Batch) -> list[SampledLog]:
        """Return the logs that are measured with the generated ones, but count for no coalition."""
        return []

    def source_of(self, sample: Sample, position: int) -> Buildable | None:
        """Return what a worker makes one of the sample's logs of, unless it has only numbers."""
        return sample.logs[position].source

    def measured_together(self, sample: Sample) -> Iterator[EqualLogs]:
        """Yield the logs that one measurement serves, in the order in which they are measured."""
        return ((equal, None) for equal in sample.positions_by_id().values())

    def scored_on(self, sample: Sample, position: int) -> LogSource | None:
        """Return the log on which the model of one of the sample's logs is scored, if not on that log."""
        return sample.scored_on

    def by_params(self, equal: list[int], miner: MinerSpec) -> list[tuple[list[int], dict[str, Value]]]:
        """Group the positions of equal logs by the parameters that the miner has on them."""
        return [(equal, miner.params)]

    def without_miners(self, labels: Sequence[str]) -> dict[str, Any]:
        """Return the kind's fields that change if these miners are removed, or raise `InputError`."""
        return {}

    @property
    def takes_over(self) -> bool:
        """Whether some of the measurements are those of another study."""
        return bool(self.spec.cut)

    def describe_player(self, name: str, plain: str) -> str:
        if name in (plain, in_sentence(plain)):
            return f"{name} ({self.describe_values(name)})"
        return f"{in_sentence(plain)} ({name}; {self.describe_values(name)})"

    def describe_values(self, name: str) -> str:
        values, tolerance = sorted(self.spec.features[name]), self.spec.tolerance.get(name)
        if name in self.spec.edges:
            return counted(len(values), "bin")
        span = f"{len(values)} values from " * (len(values) > 1) + value_name(name, values[0], values[-1])
        return span if tolerance is None else f"{span}, within {value_name(name, tolerance, digits=3)}"

    def describe_coalitions(self) -> str:
        spec = self.spec
        return (
            f"Sets of up to {counted(spec.max_players, 'player')} gave "
            f"{counted(spec.n_coalitions, 'coalition')} and {counted(spec.n_games, 'game')}."
        )

    def describe_solving(self) -> str:
        """Return how the Shapley values were found, as the start of a sentence."""
        return "Shapley values were computed exactly for each game whose coalitions all have a utility"

    def describe_logs(self, sample: Sample) -> Iterator[str]:
        """Yield the method's sentences on where the logs come from."""
        raise NotImplementedError

    def describe_tests(self) -> Iterator[str]:
        """Yield the method's sentences on what is significant, and on what that shows."""
        if self.spec.sampled:
            yield (
                f"Significance was decided at 5 % by permutation tests over logs (seed {self.spec.seed}), "
                "corrected by max-T. The results describe association, not cause."
            )


def describe_generator(spec: GeneratedSpec, sample: Sample) -> str:
    versions = sorted({log.source.version for log in sample.logs if isinstance(log.source, Recipe)})
    about = [
        *(f"version {version}" for version in versions),
        settings_text(spec.generator.options),
        f"seed {spec.seed}",
    ]
    return f"{spec.generator.name} ({', '.join(filter(None, about))})"
