"""What a study expects of one log, and of the logs that the tried masks leave of it."""

from collections.abc import Mapping
from functools import partial

from shaining.analyses.rows import Lookup
from shaining.analyses.study_tables import StudyTables
from shaining.specs.expected import Expected, Forecast, Outlook
from shaining.specs.kinds import FeaturesSpec
from shaining.specs.valuation import AttributionMethod


def forecast(results: StudyTables, name: str, spec: FeaturesSpec, labels: Mapping[str, str]) -> Forecast:
    """Return what the shipped study of this name expects of the spec's log, under both attributions."""
    conditional = outlook(results, spec, labels, "conditional")
    return Forecast(**dict(conditional), study=name, marginal=outlook(results, spec, labels, "marginal"))


def outlook(
    results: StudyTables, spec: FeaturesSpec, labels: Mapping[str, str], attribution: AttributionMethod
) -> Outlook:
    """Return what a study expects of the spec's log. `labels` maps the spec's miners to the study's."""
    look_up = partial(
        results.lookup,
        baseline="prior",
        attribution=attribution,
        miner=list(labels.values()),
        metric=spec.metrics,
    )
    found = look_up(spec.values_of_log)
    rows = _by_cell(found)
    for tried in spec.measured_masks:
        for cell, masked in _by_cell(look_up(tried.values)).items():
            rows[cell].masked_values[tried.effect.mask] = masked.value
            rows[cell].masked_contributions |= {
                name: masked.contributions.get(name) for name in tried.features
            }
    expected = [
        row.model_copy(update={"miner": label})
        for label, theirs in labels.items()
        for row in rows.values()
        if row.miner == theirs
    ]
    return Outlook(
        expected=expected, left_out=found.left_out, notes=found.notes, attribution=found.attribution
    )


def _by_cell(found: Lookup) -> dict[tuple[str, str], Expected]:
    kept = set(Expected.model_fields)
    rows = {
        (row.miner, row.metric): Expected(**row.model_dump(include=kept), contributions={}, half_widths={})
        for row in found.expected
    }
    for share in found.contributions:
        row = rows[share.miner, share.metric]
        row.contributions[share.feature] = share.shapley_value
        if share.ci_low is not None and share.ci_high is not None:
            row.half_widths[share.feature] = (share.ci_high - share.ci_low) / 2
    return rows
