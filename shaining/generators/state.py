"""What the native generator has collected so far, and what it exchanges with its workers."""

import io
from dataclasses import dataclass, field
from typing import NamedTuple, Self, cast

import numpy as np

from shaining.features import Feature, find_feature
from shaining.games.lattice import Lattice
from shaining.generators.recipes import TreeRecipe
from shaining.generators.targets import as_sample, reach
from shaining.numerics.arrays import Floats, Ints
from shaining.specs.sample import Origin, Sample, SampledLog
from shaining.studies.spec import GeneratorSpec, StudySpec


class Problem(NamedTuple):
    """What a worker needs to know of the study."""

    features: list[Feature]
    lattice: Lattice
    tolerances: Floats
    space: GeneratorSpec
    seed: int
    wanted: Ints  # per coalition, how many more logs

    @classmethod
    def of(cls, spec: StudySpec) -> Self:
        # A lattice of its own, without the cached tables, keeps each task small.
        lattice = Lattice(spec.features, spec.max_players)
        return cls(
            [find_feature(name) for name in lattice.features],
            lattice,
            np.array([reach(spec, name) for name in lattice.features]),
            spec.generator,
            spec.seed,
            np.ones(len(lattice), np.int16),
        )


class Candidate(NamedTuple):
    recipe: TreeRecipe
    values: Floats  # of the study's features


class Match(NamedTuple):
    recipe: TreeRecipe
    values: Floats
    log_id: str
    n_events: int
    coalitions: Ints


class Search(NamedTuple):
    coalition: int
    start: Candidate
    steps: int
    seed: int
    usual_events: float  # nearly all logs of the prior have fewer


class SearchResult(NamedTuple):
    coalition: int
    best: Candidate
    distance: float
    steps: int


@dataclass
class SamplingState:
    """The whole state of a generation: one that goes on from a copy ends the same."""

    wanted: Ints  # per coalition, how many more logs
    attempts: Ints  # per coalition, the searches toward it
    drawn: int = 0
    searched: int = 0
    matches: list[Match] = field(default_factory=list)  # each with the coalitions that took it
    origins: list[Origin] = field(default_factory=list)
    closest: dict[int, SearchResult] = field(default_factory=dict)  # of the coalitions that still want a log

    @classmethod
    def empty(cls, spec: StudySpec) -> Self:
        wanted = np.full(len(spec.lattice), spec.replicates, np.int16)
        wanted[0] = 0  # v(empty) rests on the base sample alone
        return cls(wanted, np.zeros(len(wanted), np.int32))

    def offer(self, match: Match, origin: Origin) -> bool:
        """Whether it is taken. Outside the base sample, only by coalitions that still want a log."""
        takers = match.coalitions if origin == "base" else match.coalitions[self.wanted[match.coalitions] > 0]
        if len(takers):
            self.wanted[takers] = np.maximum(self.wanted[takers] - 1, 0)
            self.matches.append(match._replace(coalitions=takers))
            self.origins.append(origin)
        return bool(len(takers))

    def sample(self) -> Sample:
        found = zip(self.matches, self.origins, strict=True)
        logs = [SampledLog(match.log_id, origin, match.recipe.stored()) for match, origin in found]
        return as_sample(logs, [match.coalitions for match in self.matches])

    def to_bytes(self) -> bytes:
        candidates: list[Match | Candidate] = [*self.matches, *(end.best for end in self.closest.values())]
        recipes = [candidate.recipe.to_bytes() for candidate in candidates]
        buffer = io.BytesIO()
        np.savez(
            buffer,
            counters=[self.drawn, self.searched],
            wanted=self.wanted,
            attempts=self.attempts,
            recipes=np.frombuffer(b"".join(recipes), np.uint8),
            recipe_ends=np.cumsum([len(recipe) for recipe in recipes]),
            values=[candidate.values for candidate in candidates],
            log_ids=np.array([match.log_id for match in self.matches], "S"),
            n_events=[match.n_events for match in self.matches],
            origins=np.array(self.origins, "S"),
            takers=np.concatenate([match.coalitions for match in self.matches]),
            taker_ends=np.cumsum([len(match.coalitions) for match in self.matches]),
            climbed=list(self.closest),
            distances=[end.distance for end in self.closest.values()],
        )
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, checkpoint: bytes) -> Self:
        stored = dict(np.load(io.BytesIO(checkpoint)))
        recipes = np.split(stored["recipes"], stored["recipe_ends"][:-1])
        candidates = [
            Candidate(TreeRecipe.from_bytes(recipe.tobytes()), values)
            for recipe, values in zip(recipes, stored["values"], strict=True)
        ]
        takers = np.split(stored["takers"], stored["taker_ends"][:-1])
        found = zip(
            candidates[: len(takers)],
            stored["log_ids"].astype(str).tolist(),
            stored["n_events"].tolist(),
            takers,
            strict=True,
        )
        ends = zip(
            stored["climbed"].tolist(), candidates[len(takers) :], stored["distances"].tolist(), strict=True
        )
        drawn, searched = stored["counters"].tolist()
        return cls(
            stored["wanted"],
            stored["attempts"],
            drawn,
            searched,
            [Match(*candidate, log_id, n_events, takers) for candidate, log_id, n_events, takers in found],
            cast(list[Origin], stored["origins"].astype(str).tolist()),
            {coalition: SearchResult(coalition, best, distance, 0) for coalition, best, distance in ends},
        )
