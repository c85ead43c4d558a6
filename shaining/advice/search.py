"""The search: rounds of trials, then those that explain the best, and last those on unseen cases."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

from shaining.advice.alternatives import alternatives
from shaining.advice.answer import Advice
from shaining.advice.counted_trials import CountedTrials
from shaining.advice.gain import subsets
from shaining.advice.proposing import Rated, first_round, next_round, rate, round_size
from shaining.advice.request import AdviceRequest
from shaining.advice.space import SearchSpace, parameter_values, thresholds_on
from shaining.advice.summary import Snapshot, summarise
from shaining.advice.trial_ranking import TrialRanking
from shaining.advice.trials import Outcome, Setting, TrialResult, floor_trial, trial_task, unseen_task
from shaining.execution import Batch, Task, calling
from shaining.logs import Log
from shaining.logs.masks import masked
from shaining.measuring.trials import measure
from shaining.metrics import Cause
from shaining.models import Model
from shaining.registry import call

# By name, so that only workers load Optuna.
_TPE = "shaining.advice.tpe:sample"


class AdviceProgress(NamedTuple):
    """How far the search is, and the `result` that has just come, if any."""

    stage: str
    done: int
    total: int
    search: "AdviceSearch"
    result: TrialResult | None = None

    @property
    def advice(self) -> Advice:
        """The advice from the trials so far."""
        return self.search.advice()


class AdviceSearch:
    """A search for the best setting for one log.

    Each round follows from the seed and the rounds before it, whatever the number of workers. So a search
    that is given its `earlier` results takes the same way again, and goes on where they end.
    """

    def __init__(self, request: AdviceRequest, log: Log, earlier: Iterable[TrialResult] = ()) -> None:
        self.request, self.log = request, masked(request.naming_masks, log)
        self.models: dict[str, Model] = {}
        self._labels: dict[str, frozenset[str]] = {}
        # Every outcome that is known, by its setting. Each counts only once the search has come to it.
        self._quick: dict[str, Outcome] = {}
        self._thorough: dict[str, Outcome] = {}
        self._unseen: dict[str, Outcome] = {}
        self._counted, self._shared = CountedTrials(), dict[str, Outcome]()
        self._scored: dict[str, dict[str, float | Cause]] = {}
        self._floor: dict[str, float | None] = {}
        self._ended = False
        for result in earlier:
            self._record(*result)

    def run(self, batch: Batch) -> Iterator[AdviceProgress]:
        yield self._searching()
        tasks: list[Task[Any]] = [
            calling(partial(thresholds_on, self.log, self.request.thresholds())),
            partial(measure, floor_trial(self.request, self.log)),
        ]
        thresholds, floor = batch.map(tasks, ordered=True)
        self._floor = floor.metrics
        yield from self._search(SearchSpace(parameter_values(self.request), thresholds), batch)
        yield from self._share_gain(batch)
        yield from self._score_on_unseen_cases(batch)
        self._ended = True

    def _search(self, space: SearchSpace, batch: Batch) -> Iterator[AdviceProgress]:
        request, counted, total = self.request, self._counted, self.request.trials or 0
        history, rated = list[Outcome](), list[Rated]()
        settings, size = first_round(space, total), round_size(total)
        while settings := settings[: total - len(history)]:
            counted.expect(settings)
            counted.count(self._quick)
            # TPE works beside the trials, from the rounds before them, so that no worker waits for it.
            has_next = len(history) + len(settings) < total
            draw = calling(partial(call, _TPE, space, rated, request.seed, size // 2))
            drawing = [draw] if rated and has_next else []
            waiting = (one for one in settings if one.key not in self._quick)
            # Read lazily, so that a miner is given up in the middle of a round.
            trials = (self._task(one, False) for one in waiting if not counted.is_given_up(one.miner))
            drawn: list[Setting] = []
            for result in batch.map(chain[Task[Any]](drawing, trials)):
                if isinstance(result, list):
                    drawn = result
                else:
                    self._record(*result)
                    counted.count(self._quick)
                    yield self._searching(result)
            history += [counted.outcomes[one.key] for one in settings if one.key in counted.outcomes]
            hopeful = {miner: space.params[miner] for miner in space.params if not counted.is_given_up(miner)}
            space = space._replace(params=hopeful)
            rated = rate(request, space, history)
            settings = next_round(space, rated, drawn, size)

    def _share_gain(self, batch: Batch) -> Iterator[AdviceProgress]:
        # An evaluation shows the miners at their defaults, so advice must know their scores too.
        defaults = [one.setting for one in self._counted.outcomes.values() if not one.setting.n_changes]
        # A subset of the best's changes may be better still. Its subsets are then known.
        while best := self._ranking().best:
            wanted = {one.key: one for one in (*defaults, *subsets(best.setting))}
            if not (missing := [one for one in wanted.values() if not self._is_settled(one)]):
                break
            tasks = [self._task(one, True) for one in missing if one.key not in self._thorough]
            for done, result in enumerate(batch.map(tasks), 1):
                self._record(*result)
                yield AdviceProgress("sharing out the gain", done, len(tasks), self, result)
            self._shared |= {one.key: self._thorough[one.key] for one in missing}

    def _score_on_unseen_cases(self, batch: Batch) -> Iterator[AdviceProgress]:
        ranking = self._ranking()
        others = alternatives(ranking, self._labels, self.log.activities).values()
        missing = [one for one in (ranking.best, *others) if one and one.setting.key not in self._unseen]
        for done, result in enumerate(
            batch.map(unseen_task(self.request, self.log, one) for one in missing), 1
        ):
            self._record(*result)
            yield AdviceProgress("scoring on unseen cases", done, len(missing), self, result)

    def _ranking(self) -> TrialRanking:
        return TrialRanking(self.request, (self._counted.outcomes | self._shared).values())

    def advice(self) -> Advice:
        return summarise(self.snapshot())

    def snapshot(self) -> Snapshot:
        """Copy what is known now. That is quick, and any process can `summarise` it later."""
        # Until the end all are shown, so that a slow trial does not hide the later ones of its miner.
        searched = self._counted.outcomes if self._ended else self._quick
        trials = searched | self._shared, list(searched.values()), dict(self._unseen), dict(self._labels)
        return Snapshot(self.request, self.log, *trials, self._floor, self._counted.given_up, self._ended)

    def _task(self, setting: Setting, thorough: bool) -> Task[TrialResult]:
        return trial_task(self.request, self.log, setting, thorough, dict(self._scored))

    def _record(self, outcome: Outcome, model: Model | None) -> None:
        known = self._unseen if outcome.unseen else self._thorough if outcome.thorough else self._quick
        known[outcome.setting.key] = outcome
        if model:
            self.models[model.id], self._labels[model.id] = model, frozenset(model.labels)
            self._scored[model.id] = outcome.values

    def _is_settled(self, setting: Setting) -> bool:
        """Tell whether a thorough trial of this setting would add nothing to what is known."""
        counted = self._counted.outcomes
        values = counted[setting.key].values if setting.key in counted else {}
        return setting.key in self._shared or "fitting" in values or isinstance(values.get("size"), Cause)

    def _searching(self, result: TrialResult | None = None) -> AdviceProgress:
        total = self.request.trials or 0
        return AdviceProgress("trying settings", min(len(self._quick), total), total, self, result)
