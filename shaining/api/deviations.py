"""The deviations of a log from a model, without a server."""

from collections.abc import Mapping, Sequence
from functools import partial
from operator import methodcaller
from typing import Any, Literal

import pandas as pd
from pydantic import PrivateAttr

from shaining.api.session import Workers, session
from shaining.defaults import none_as_default
from shaining.deviations.aligned_variants import AlignedVariants
from shaining.deviations.aligning import WARM_UPS, align
from shaining.deviations.answer import ALIGNMENT_COLUMNS, DeviationSummary, Scope, VariantChoice
from shaining.execution import Limits
from shaining.files.options import ReadLimits
from shaining.logs.reading import read_log, read_options
from shaining.models.files import model_from
from shaining.progress import Reporting
from shaining.specs.validation import parse, within


@none_as_default
class Deviations(DeviationSummary):
    """Where a log's cases deviate from a model. No method aligns them again."""

    _aligned: AlignedVariants = PrivateAttr()

    def activities(self) -> pd.DataFrame:
        """List how often each activity is skipped and inserted, the one with the most deviations first."""
        return pd.DataFrame([row.model_dump() for row in self._aligned.by_activity()])

    def alignments(self, deviating: bool = False, activity: str | None = None) -> pd.DataFrame:
        """List each variant's alignment, or only of those that are `deviating`, or do so in an `activity`."""
        chosen = self._aligned.chosen(VariantChoice(deviating=deviating, activity=activity))
        return pd.DataFrame(self._aligned.alignments(chosen), columns=ALIGNMENT_COLUMNS)

    def cases(self, original: Any, *, limits: ReadLimits | None = None, **options: Any) -> pd.DataFrame:
        """List the deviating cases by their ids in the log's file or DataFrame, as `options` read it."""
        return self._aligned.cases(original, read_options(options), limits or ReadLimits())

    def picture(
        self, format: Literal["svg", "png", "pdf"] = "svg", notation: Literal["petri", "bpmn"] = "bpmn"
    ) -> bytes:
        """Draw the model with the cases that pass each task and arc, and with marks where they deviate."""
        return self._aligned.picture(format, notation)

    def _repr_svg_(self) -> str:
        return self.picture().decode()


@none_as_default
def find_deviations(
    log: Any,
    model: Any,
    *,
    pool: str | None = None,
    keep_activities: Sequence[str] = (),
    drop_activities: Sequence[str] = (),
    limits: Limits | Mapping[str, Any] | None = None,
    workers: Workers = 1,
    progress: Reporting = True,
) -> Deviations:
    """Align a log, or only some of its activities, with a model.

    The model is a PNML, BPMN or PTML file, a `Model` or one of pm4py's. `pool` chooses one in a BPMN file.
    """
    masks = Scope.of(keep_activities, drop_activities).masks
    with within("limits"):
        limits = parse(Limits, limits or {})
    work = partial(align, read_log(log), model_from(model, pool), masks, limits.states)
    with session(workers, progress) as running:
        aligned = running.batch.run(methodcaller("call", work, limits, WARM_UPS))
    found = Deviations(**dict(aligned.summary))
    found._aligned = aligned
    return found
