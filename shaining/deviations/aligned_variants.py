"""A log's variants as moves through a model, from which all tables and pictures of deviations follow."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, get_args

import numpy as np
import pandas as pd

from shaining.deviations.answer import ActivityDeviations, DeviationSummary, VariantChoice
from shaining.deviations.cases import deviating_cases
from shaining.errors import unknown_name
from shaining.files.names import activity_name
from shaining.files.options import ReadLimits, ReadOptions
from shaining.logs.log import tally
from shaining.logs.masks import Threshold
from shaining.logs.originals import list_cases
from shaining.models import Model
from shaining.models.traffic import MoveKind
from shaining.numerics.arrays import Bools, Ints
from shaining.registry import load

KINDS: tuple[MoveKind, ...] = get_args(MoveKind)
MATCHED, SKIPPED, INSERTED = range(len(KINDS))


@dataclass(frozen=True, eq=False)
class AlignedVariants:
    """Variant `v` of the masked log has the moves from `offsets[v]` to `offsets[v + 1]`."""

    summary: DeviationSummary
    model: Model  # with the log's spellings
    digest: str  # of the log before the masks
    masks: Mapping[str, Threshold]
    activities: tuple[str, ...]
    codes: Ints  # per move, its activity
    kinds: Ints  # per move, its place in KINDS
    offsets: Ints
    counts: Ints
    estimated: Bools  # per variant

    def by_activity(self) -> list[ActivityDeviations]:
        """Return a row for each activity of the log or the model, those with the most deviations first."""
        skipped, skipped_cases = self._tally(self.kinds == SKIPPED)
        inserted, inserted_cases = self._tally(self.kinds == INSERTED)
        (events, cases), labels = self._tally(self.kinds != SKIPPED), set(self.model.labels)
        rows = [
            ActivityDeviations(
                activity=name,
                skipped=skipped[at],
                inserted=inserted[at],
                skipped_cases=skipped_cases[at],
                inserted_cases=inserted_cases[at],
                events=events[at],
                cases=cases[at],
                in_model=name in labels,
                estimated=bool(self.estimated.any()),
            )
            for at, name in enumerate(self.activities)
        ]
        return sorted(rows, key=lambda row: (-row.skipped - row.inserted, row.activity))

    def _tally(self, moves: Bools) -> tuple[list[int], list[int]]:
        """Count these moves per activity over all cases, and count the cases that have one."""
        offsets = np.append(0, moves.cumsum())[self.offsets]
        return tally(self.codes[moves], offsets, self.counts, len(self.activities))

    def chosen(self, choice: VariantChoice) -> list[tuple[int, int]]:
        """Return the place by frequency and the number of each chosen variant, the most frequent first."""
        order, deviates = np.argsort(-self.counts, kind="stable"), self.kinds != MATCHED
        if choice.activity is not None:
            names = [activity_name(name) for name in self.activities]
            if (name := activity_name(choice.activity)) not in names:
                raise unknown_name("activity", name, names, n_near=3).at("activity")
            deviates &= np.array([other == name for other in names])[self.codes]
        is_chosen = np.full(len(order), not choice.deviating and choice.activity is None)
        is_chosen[np.repeat(np.arange(len(order)), np.diff(self.offsets))[deviates]] = True
        places = np.flatnonzero(is_chosen[order])
        return list(zip((places + 1).tolist(), order[places].tolist(), strict=True))

    def alignments(self, chosen: Iterable[tuple[int, int]]) -> Iterator[dict[str, Any]]:
        """Yield the fields of an `Alignment` for each of these variants."""
        for place, variant in chosen:
            moves = self._moves(variant)
            skipped, inserted = ([name for kind, name in moves if kind == wanted] for wanted in KINDS[1:])
            yield {
                "variant": place,
                "cases": int(self.counts[variant]),
                "deviations": len(skipped) + len(inserted),
                "skipped": skipped,
                "inserted": inserted,
                "estimated": bool(self.estimated[variant]),
                "moves": [{"kind": kind, "activity": name} for kind, name in moves],
            }

    def _moves(self, variant: int) -> list[tuple[MoveKind, str]]:
        span = slice(*self.offsets[variant : variant + 2])
        pairs = zip(self.kinds[span].tolist(), self.codes[span].tolist(), strict=True)
        return [(KINDS[kind], self.activities[code]) for kind, code in pairs]

    def cases(
        self, original: Any, options: ReadOptions, limits: ReadLimits, name: str | None = None
    ) -> pd.DataFrame:
        """List the deviating cases of the log's file or DataFrame. Messages call a file `name`."""
        log, cases = list_cases(original, options, limits, self.digest, name)
        deviating = self.alignments(self.chosen(VariantChoice(deviating=True)))
        return deviating_cases(log, cases, self.masks, deviating)

    def picture(self, format: str = "svg", notation: str | None = None) -> bytes:
        """Draw the model, by default in BPMN, with the cases that pass it and their deviations."""
        aligned = ((self._moves(variant), n) for variant, n in enumerate(self.counts.tolist()))
        title = [self.summary.sentence, *self.summary.notes]
        # By name, so that only a process which draws loads matplotlib.
        picture: bytes = load("shaining.models.picture:draw")(
            self.model, format, notation or "bpmn", aligned, title
        )
        return picture
