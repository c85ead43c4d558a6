"""The words in which kinds of study differ, and the phrases that their sentences are made of."""

import json
import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from shaining.features import FEATURES


class Words(NamedTuple):
    """What a kind of study calls things. The defaults hold for features of logs that are drawn at random."""

    title: str
    player: str = "feature"
    players: str = "log features"  # as the method's first sentence introduces them
    chance: str = "noise"
    by_chance: str = "under noise"
    shuffled: str = "resampled logs"
    shuffling: str = "resampling the logs"
    corrected: str = "by max-T"
    start: str = "an average log"  # the empty coalition
    baseline: str = "the metric's mean over logs that were drawn without any target"
    caveat: str = "The results describe association, not cause."

    def by_name(self) -> dict[str, str]:
        """Return each word under its name, and with a capital under its name with a capital."""
        words = self._asdict() | {"plural": re.sub("y$", "ie", self.player) + "s"}
        return words | {name.capitalize(): word[:1].upper() + word[1:] for name, word in words.items()}

    def fill(self, text: str) -> str:
        """Fill in the words that a text names, as in "{Player} importance"."""
        return text.format_map(self.by_name())


def in_sentence(name: str) -> str:
    return name[0].lower() + name[1:] if name[1:2].islower() else name


def value_name(feature: str, *ends: float, digits: int = 5) -> str:
    """Write a feature's value, or the span between two. A share is written in per cent."""
    is_share = feature in FEATURES and FEATURES[feature].is_share
    numbers = [100 * end if is_share else end for end in dict.fromkeys(ends)]
    texts = (
        f"{number:z,.0f}"
        if abs(number) >= 1000
        else np.format_float_positional(round(number, 12) + 0.0, digits, fractional=False, trim="-")
        for number in map(float, numbers)
    )
    return " to ".join(texts) + " %" * is_share


def enumerated(words: Iterable[str]) -> str:
    *first, last = [*words] or [""]
    return f"{', '.join(first)} and {last}" if first else last


def percent(share: float, brief: bool = False) -> str:
    """Format a share as a percentage, which reads 0 or 100 only if it is exactly that. Cells are `brief`."""
    least, most = ("<1", ">99") if brief else ("under 1", "over 99")
    return f"{least if 0 < share < 0.005 else most if 0.995 <= share < 1 else f'{100 * share:.0f}'} %"


def counted(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'s' * (n != 1)}"


def settings_text(values: Mapping[str, Any]) -> str:
    return ", ".join(f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in values.items())
