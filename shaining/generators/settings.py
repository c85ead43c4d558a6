"""The settings of a process of the `realistic` generator, and the prior over them."""

from typing import NamedTuple


class Settings(NamedTuple):
    """Stored recipes hold these in this order."""

    activities: float
    # The chance that a block of several activities is a choice, parallel or a loop. The rest are sequences.
    choice: float
    concurrency: float
    loops: float
    # The chance that a block can be skipped, and that it can be done again.
    optional: float
    rework: float
    # The chance that an activity can repeat at once, that it has each of two jumps, and that another activity
    # has a second place after it.
    repeats: float
    jumps: float
    reuse: float
    skew: float  # 0 makes every decision fair, and 1 uniform. More makes one outcome rare.
    cut_off: float  # the share of cases that stop early
    noise: float  # the share of cases with a deviation
    # The weights of the kinds of deviation.
    dropped: float
    inserted: float
    swapped: float
    redone: float


class Spread(NamedTuple):
    """A setting is 0 with the chance `absent`, and else log-uniform between `low` and `high`."""

    low: float
    high: float
    absent: float = 0

    def quantile(self, share: float) -> float:
        if share < self.absent:
            return 0
        return float(self.low * (self.high / self.low) ** ((share - self.absent) / (1 - self.absent)))


PRIOR = {
    "choice": Spread(0.04, 0.35),
    "concurrency": Spread(0.04, 0.5, 0.1),
    "loops": Spread(0.01, 0.15, 0.4),
    "optional": Spread(0.03, 0.6, 0.15),
    "rework": Spread(0.01, 0.2, 0.35),
    "repeats": Spread(0.03, 1, 0.35),
    "jumps": Spread(0.07, 1, 0.1),
    "reuse": Spread(0.1, 0.9, 0.15),
    "skew": Spread(0.6, 7),
    "cut_off": Spread(0.003, 0.3, 0.4),
    "noise": Spread(0.001, 0.2, 0.35),
    **dict.fromkeys(("dropped", "inserted", "redone"), Spread(0.03, 1, 0.35)),
    "swapped": Spread(0.1, 2, 0.1),
}
