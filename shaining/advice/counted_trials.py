"""Which trials of a search count, and when it gives a miner up."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Mapping

from shaining.advice.trials import Outcome, Setting
from shaining.metrics import Cause

# A miner is given up after this many trials past a limit, or this many errors without any model.
_MOST_FAILURES = 4


class CountedTrials:
    """Counts each miner's trials in the order of their proposal, whichever ends first.

    So a miner is given up at the same trial on any workers. Later trials do not count.
    """

    def __init__(self) -> None:
        self.outcomes: dict[str, Outcome] = {}
        self._waiting = defaultdict[str, deque[str]](deque)
        self._stopped, self._errors, self._working = Counter[str](), Counter[str](), set[str]()

    def expect(self, settings: Iterable[Setting]) -> None:
        for setting in settings:
            self._waiting[setting.miner].append(setting.key)

    def count(self, outcomes: Mapping[str, Outcome]) -> None:
        """Count each expected trial that has ended, once all earlier trials of its miner have."""
        for miner, keys in self._waiting.items():
            while keys and keys[0] in outcomes and not self.is_given_up(miner):
                outcome = self.outcomes[keys[0]] = outcomes[keys[0]]
                keys.popleft()
                causes = outcome.causes
                self._stopped[miner] += not {Cause.TIMEOUT, Cause.MEMORY}.isdisjoint(causes.values())
                self._errors[miner] += causes.get("size") in (Cause.MINER_ERROR, Cause.METRIC_ERROR)
                self._working |= {miner} if outcome.metrics.get("size") is not None else set()

    def is_given_up(self, miner: str) -> bool:
        errors = 0 if miner in self._working else self._errors[miner]
        return self._stopped[miner] + errors >= _MOST_FAILURES

    @property
    def given_up(self) -> list[str]:
        return list(filter(self.is_given_up, self._waiting))
