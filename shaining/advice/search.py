"""The search: rounds of trials, and then those that share out the gain of the best."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

from shaining.advice.answer import Advice
from shaining.advice.gain import subsets
from shaining.advice.proposing import Rated, first_round, next_round, rate, round_size
from shaining.advice.request import FITTING, AdviceRequest
from shaining.advice.space import Space, parameter_values, thresholds_on
from shaining.advice.standings import Standings
from shaining.advice.summary import Findings, summarise
from shaining.advice.trials import Outcome, Result, Setting, floor_trial, trial_task
from shaining.execution import Batch, Task, Worker, calling
from shaining.logs import Log
from shaining.measuring.trials import measure
from shaining.metrics import Cause
from shaining.models import Model
from shaining.registry import load

# A miner is given up after this many trials past a limit, or this many errors without any model.
_MOST_FAILURES = 4


class Step(NamedTuple):
    """How far the search is, and the `result` that has just come, if any."""

    stage: str
    done: int
    total: int
    search: "Search"
    result: Result | None = None

    @property
    def advice(self) -> Advice:
        """The best so far."""
        return self.search.advice()


class Search:
    """Each round follows from the seed and the rounds before it, whatever the number of workers.

    So a search that is given its `earlier` results takes the same way again, and goes on where they end.
    """

    def __init__(self, request: AdviceRequest, log: Log, earlier: Iterable[Result] = ()) -> None:
        self.request, self.log = request, log
        self.models: dict[str, Model] = {}
        self._searched: dict[str, Outcome] = {}
        self._thorough: dict[str, Outcome] = {}
        self._scored: dict[str, dict[str, float | Cause]] = {}
        self._floor: dict[str, float | None] = {}
        self._stopped, self._errors, self._working = Counter[str](), Counter[str](), set[str]()
        self._ended = False
        for result in earlier:
            self._record(*result)

    def run(self, batch: Batch) -> Iterator[Step]:
        yield self._searching()
        tasks: list[Task[Any]] = [
            calling(partial(thresholds_on, self.log, self.request.thresholds())),
            partial(measure, floor_trial(self.request, self.log)),
        ]
        thresholds, floor = batch.map(tasks, ordered=True)
        self._floor = floor.metrics
        yield from self._search(Space(parameter_values(self.request), thresholds), batch)
        yield from self._share_gain(batch)
        self._ended = True

    def _search(self, space: Space, batch: Batch) -> Iterator[Step]:
        request, total, history, rated = (
            self.request,
            self.request.trials or 0,
            list[Outcome](),
            list[Rated](),
        )
        settings, size = first_round(space, total), round_size(total)
        while settings := settings[: total - len(history)]:
            # TPE works beside the trials, from the rounds before them, so that no worker waits for it.
            has_next = len(history) + len(settings) < total
            drawing = [partial(_draw, space, rated, request.seed, size // 2)] * bool(rated and has_next)
            waiting = (one for one in settings if one.key not in self._searched)
            # Read lazily, so that a miner is given up in the middle of a round.
            trials = (self._task(one, False) for one in waiting if not self._is_given_up(one.miner))
            drawn: list[Setting] = []
            for result in batch.map(chain[Task[Any]](drawing, trials)):
                if isinstance(result, list):
                    drawn = result
                else:
                    self._record(*result)
                    yield self._searching(result)
            history += [self._searched[one.key] for one in settings if one.key in self._searched]
            hopeful = {miner: own for miner, own in space.params.items() if not self._is_given_up(miner)}
            space = space._replace(params=hopeful)
            rated = rate(request, space, history)
            settings = next_round(space, rated, drawn, size)

    def _share_gain(self, batch: Batch) -> Iterator[Step]:
        # A subset of the best's changes may be better still. Its own subsets are then known.
        while (best := self._standings().best) and (
            missing := [one for one in subsets(best.setting) if not self._is_settled(one)]
        ):
            for done, result in enumerate(batch.map([self._task(one, True) for one in missing]), 1):
                self._record(*result)
                yield Step("sharing out the gain", done, len(missing), self, result)

    def advice(self) -> Advice:
        standings = self._standings()
        game = subsets(standings.best.setting) if self._ended and standings.best else []
        findings = Findings(
            standings=standings,
            searched=list(self._searched.values()),
            game=[self._thorough.get(one.key) or self._searched[one.key] for one in game],
            floor=self._floor,
            given_up=list(filter(self._is_given_up, self._errors)),
            ended=self._ended,
        )
        return summarise(self.request, self.log, self.models, findings)

    def _task(self, setting: Setting, thorough: bool) -> Task[Result]:
        return trial_task(self.request, self.log, setting, thorough, dict(self._scored))

    def _record(self, outcome: Outcome, model: Model | None) -> None:
        (self._thorough if outcome.thorough else self._searched)[outcome.setting.key] = outcome
        if model:
            self.models[model.id] = model
            self._scored[model.id] = outcome.values
        if not outcome.thorough:
            miner, causes = outcome.setting.miner, outcome.causes.values()
            self._stopped[miner] += Cause.TIMEOUT in causes or Cause.MEMORY in causes
            self._errors[miner] += Cause.MINER_ERROR in causes
            self._working |= {miner} if outcome.metrics.get("size") is not None else set()

    def _standings(self) -> Standings:
        return Standings(self.request, (self._searched | self._thorough).values())

    def _is_settled(self, setting: Setting) -> bool:
        """Whether a thorough trial would add nothing."""
        values = self._searched[setting.key].values if setting.key in self._searched else {}
        return (
            setting.key in self._thorough or FITTING.name in values or isinstance(values.get("size"), Cause)
        )

    def _is_given_up(self, miner: str) -> bool:
        errors = 0 if miner in self._working else self._errors[miner]
        return self._stopped[miner] + errors >= _MOST_FAILURES

    def _searching(self, result: Result | None = None) -> Step:
        return Step("trying settings", len(self._searched), self.request.trials or 0, self, result)


def _draw(space: Space, rated: list[Rated], seed: int, n: int, worker: Worker) -> list[Setting]:
    """By name, so that only workers load Optuna."""
    return worker.call(lambda: list(load("shaining.advice.sampling:sample")(space, rated, seed, n)))
