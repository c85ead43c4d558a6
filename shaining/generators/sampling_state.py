"""What a sampling generator has collected so far."""

import io
from array import array
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from shaining.generators.recipes import ProcessRecipe
from shaining.generators.tasks import Closest, Match, SearchResult
from shaining.numerics.arrays import Floats, Ints
from shaining.specs.sample import Origin, Sample, SampledLog

_ORIGINS: tuple[Origin, ...] = ("base", "drawn", "searched")
_COLUMNS = ("origins", "values", "n_events", "n_coalitions", "coalitions")


@dataclass
class SamplingState:
    """The whole state of a generation: one that goes on from a copy ends the same.

    The logs are kept as columns of numbers, since each may count for thousands of coalitions.
    """

    wanted: Ints  # per coalition, how many more logs
    attempts: Ints  # per coalition, the searches for it
    drawn: int = 0
    searched: int = 0
    closest: dict[int, Closest] = field(default_factory=dict)  # of the coalitions that still want a log
    # Per log:
    log_ids: list[str] = field(default_factory=list)
    recipes: list[ProcessRecipe] = field(default_factory=list)
    origins: "array[int]" = field(default_factory=lambda: array("b"))
    n_events: "array[int]" = field(default_factory=lambda: array("i"))
    n_coalitions: "array[int]" = field(default_factory=lambda: array("i"))
    # Log after log: its values of the features and predictors, and the coalitions that it counts for.
    values: "array[float]" = field(default_factory=lambda: array("d"))
    coalitions: "array[int]" = field(default_factory=lambda: array("i"))

    @classmethod
    def empty(cls, n_coalitions: int, replicates: int) -> Self:
        wanted = np.full(n_coalitions, replicates, np.int16)
        wanted[0] = 0  # v(empty) rests on the base sample alone
        return cls(wanted, np.zeros(n_coalitions, np.int32))

    def add(self, match: Match, origin: Origin) -> bool:
        """Keep a log for the coalitions that want it (a base log for all), and return whether it is kept."""
        wanting = match.coalitions[self.wanted[match.coalitions] > 0]
        self.wanted[wanting] -= 1
        coalitions = match.coalitions if origin == "base" else wanting
        if len(coalitions):
            self.log_ids.append(match.log_id)
            self.recipes.append(match.candidate.recipe)
            self.origins.append(_ORIGINS.index(origin))
            self.n_events.append(match.candidate.n_events)
            self.n_coalitions.append(len(coalitions))
            self.values.frombytes(match.candidate.values.tobytes() + match.predictors.tobytes())
            self.coalitions.frombytes(coalitions.tobytes())
        return bool(len(coalitions))

    def record(self, result: SearchResult) -> None:
        self.searched += max(result.steps, 1)
        self.attempts[result.coalition] += 1
        if result.closest.distance <= self.closest.get(result.coalition, result.closest).distance:
            self.closest[result.coalition] = result.closest

    def starts(self, n_features: int) -> tuple[list[ProcessRecipe], Floats]:
        """The logs that a search can start from, and their values as [log, feature]."""
        recipes = [*self.recipes, *(closest.recipe for closest in self.closest.values())]
        kept = np.frombuffer(self.values).reshape(len(self.recipes), -1)[:, :n_features]
        return recipes, np.vstack([kept, *(closest.values for closest in self.closest.values())])

    def sample(self, generator: str) -> Sample:
        """The collected logs as a sample. It shares this state's memory, so add no log afterwards."""
        logs = [
            SampledLog(log_id, _ORIGINS[origin], recipe.stored(generator))
            for log_id, origin, recipe in zip(self.log_ids, self.origins, self.recipes, strict=True)
        ]
        log_of = np.repeat(np.arange(len(logs), dtype=np.int32), self.n_coalitions)
        values = np.frombuffer(self.values).reshape(len(logs), -1)
        return Sample(logs, np.frombuffer(self.coalitions, np.int32), log_of, feature_values=values)

    def to_bytes(self) -> bytes:
        closest = self.closest.values()
        recipes = [recipe.to_bytes() for recipe in (*self.recipes, *(each.recipe for each in closest))]
        buffer = io.BytesIO()
        np.savez(
            buffer,
            counters=[self.drawn, self.searched],
            wanted=self.wanted,
            attempts=self.attempts,
            log_ids=np.array(self.log_ids, "S"),
            recipes=np.frombuffer(b"".join(recipes), np.uint8),
            recipe_lengths=[len(recipe) for recipe in recipes],
            closest_to=list(self.closest),
            closest_values=[each.values for each in closest],
            closest_distances=[each.distance for each in closest],
            **{name: getattr(self, name) for name in _COLUMNS},
        )
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, checkpoint: bytes) -> Self:
        stored = np.load(io.BytesIO(checkpoint))
        state = cls(stored["wanted"], stored["attempts"], *stored["counters"].tolist())
        for name in _COLUMNS:
            getattr(state, name).frombytes(stored[name].view(np.uint8))
        packed = io.BytesIO(stored["recipes"].tobytes())
        recipes = (
            ProcessRecipe.from_bytes(packed.read(length)) for length in stored["recipe_lengths"].tolist()
        )
        state.log_ids = stored["log_ids"].astype(str).tolist()
        state.recipes = [next(recipes) for _ in state.log_ids]
        closest = map(Closest, recipes, stored["closest_values"], stored["closest_distances"].tolist())
        state.closest = dict(zip(stored["closest_to"].tolist(), closest, strict=True))
        return state
