"""A log explained by its activities."""

from typing import Any

from shaining.analyses.explanation.answer import MetricExplanation
from shaining.analyses.explanation.measured import measured_result
from shaining.analyses.explanation.sentences import amount
from shaining.analyses.games import blame
from shaining.analyses.games.activities import LEAST_MEASURED, ActivityCell
from shaining.analyses.games.attribution import Cell
from shaining.analyses.games.pairing import PairedStudy
from shaining.analyses.names import cause_name, metric_name, miner_name
from shaining.specs.estimates import MARK
from shaining.specs.kinds import ActivitiesSpec
from shaining.studies.kinds import kind_of
from shaining.studies.kinds.words import enumerated, in_sentence, percent


def by_activities(spec: ActivitiesSpec, cells: list[Cell]) -> dict[str, Any]:
    """Return the fields of an explanation by activities."""
    found, notes = [], [*kind_of(spec).notes]
    for cell in cells:
        assert isinstance(cell, ActivityCell)
        found.append(result := _result(cell))
        if result.intervals and cell.note:
            subject = f"{metric_name(result.metric)} of {miner_name(result.miner)}"
            notes.append(f"{subject}: {in_sentence(cell.note)}")
    return {"results": found, "activities": spec.activities, "sampling": spec.sampling, "notes": notes}


def _result(cell: ActivityCell) -> MetricExplanation:
    result = measured_result(cell)
    absent, result.share_estimated = cell.gap_shares
    result.masked, result.share_measured, result.alone = None, 1 - absent, blame.dropped_alone(cell)
    if not len(cell.games):
        result.caution = _why_no_shares(result, absent, cell.arrays.study.partial)
        return result
    result.contributions = {}
    for name, share, low, high, unclear in blame.shares_by_harm(cell):
        result.contributions[name], result.intervals[name] = share, (low, high)
        result.unclear += [name] * unclear
    result.pairs, result.most_blamed = blame.harmful_pairs(cell), blame.most_blamed(cell)
    result.finding = _finding(result, cell)
    return result


def _why_no_shares(result: MetricExplanation, absent: float, partial: bool) -> str:
    if result.cause not in (None, "pending"):
        why = in_sentence(cause_name(str(result.cause)))
        return f"There are no shares, since the whole log has no value ({why})."
    if absent > 1 - LEAST_MEASURED:
        return f"There are no shares, since {percent(absent)} of the coalitions have no value."
    if partial:
        return "The shares come once the study has measured all its coalitions."
    return "There are no shares, since no single activity has a value for them to start from."


def _finding(result: MetricExplanation, cell: ActivityCell) -> str:
    """Name the most blamed activities, and say what dropping one activity gains at most."""
    sign, metric = blame.harm_sign(cell), in_sentence(metric_name(result.metric))
    if isinstance(study := cell.arrays.study, PairedStudy):
        metric += f" against {miner_name(study.original.spec.labels[study.versus])}"
    negligible, mark = blame.negligible(cell), MARK * bool(result.share_estimated)
    n_harmful = int((blame.harms(cell)[0] > negligible).sum())
    one, several = ("adds", "add") if sign > 0 else ("costs", "cost")
    if blamed := result.most_blamed:
        total = mark + amount(sum(abs(result.contributions[name] or 0) for name in blamed))
        verb, share = (one, "its share is") if len(blamed) == 1 else (several, "their shares add up to")
        said = f"{enumerated(f'“{name}”' for name in blamed)} {verb} the most {metric}: {share} {total}."
    elif n_harmful:
        verb = one if n_harmful == 1 else several
        said = f"{n_harmful} of {len(result.alone)} activities clearly {verb} {metric}, but none stands out."
    else:
        said = f"No activity clearly {one} {metric}."
    gains = {name: -sign * change for name, change in result.alone.items() if change is not None}
    if gains and gains[best := max(gains, key=gains.__getitem__)] > negligible:
        moves = f"{'lowers' if sign > 0 else 'raises'} {metric} by {mark}{amount(gains[best])}"
        return f"{said} The best single activity to drop is “{best}”, which {moves}."
    in_vain = bool(n_harmful) and len(gains) == len(result.alone)
    return said + " Dropping any one activity alone gains next to nothing." * in_vain
