"""What a study of one log found."""

from itertools import product
from typing import Any

from shaining.analyses.explanation.activities import by_activities
from shaining.analyses.explanation.answer import Explanation, MetricExplanation
from shaining.analyses.explanation.features import by_features
from shaining.analyses.explanation.masks import by_masks
from shaining.analyses.query import asked_valuation, select
from shaining.analyses.study_tables import StudyTables
from shaining.errors import InputError
from shaining.specs.estimates import MARK_MEANING
from shaining.specs.kinds import ActivitiesSpec, FeaturesSpec, MasksSpec
from shaining.specs.precision import precision_notes
from shaining.specs.valuation import Baseline

__all__ = ["Explanation", "MetricExplanation", "explanation"]


def explanation(results: StudyTables, baseline: Baseline | None = None, **narrowing: Any) -> Explanation:
    """Return what a study of one log has found so far.

    It takes the filters `attribution`, `miner`, `versus` and `metric`, as the tables do.
    """
    filters: Any = {"baseline": baseline, **narrowing}
    results, filters = results.compared(filters)
    spec = results.study.spec
    if not isinstance(spec, MasksSpec | FeaturesSpec | ActivitiesSpec):
        raise InputError(
            f"A {spec.kind} study explains no log. Ask for the kind 'features', 'masks' or 'activities'."
        )
    valuation, chosen = asked_valuation(spec, filters), select(spec, filters)
    # What is taken from the cells is the same under both attributions, and only `marginal` needs fitting.
    games = results.attribution(valuation._replace(attribution="conditional"))
    cells = [games.cell(*at) for at in product(chosen.miners, chosen.metrics)]
    if isinstance(spec, MasksSpec):
        parts = by_masks(spec, cells)
    elif isinstance(spec, ActivitiesSpec):
        parts = by_activities(spec, cells)
    else:
        parts = by_features(results, spec, cells, valuation.attribution)
    notes = results.versus_notes({}) + parts.get("notes", []) + precision_notes(spec.precision, spec.metrics)
    parts |= {"precision": spec.precision, "notes": list(dict.fromkeys(notes))}
    found = Explanation(
        kind=spec.kind, log_id=spec.log_id, baseline=games.baseline, partial=results.partial, **parts
    )
    if any(one.rests_on_estimates for one in found.results) and MARK_MEANING not in found.notes:
        found.notes.append(MARK_MEANING)
    return found
