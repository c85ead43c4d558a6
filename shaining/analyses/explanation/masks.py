"""A log explained by masks."""

from typing import Any

from shaining.analyses.explanation.measured import measured_result
from shaining.analyses.games.attribution import Cell
from shaining.analyses.games.combinations import best_combination, effects_alone
from shaining.games.shapley import group_means
from shaining.numerics.arrays import or_none
from shaining.specs.kinds import MasksSpec


def by_masks(spec: MasksSpec, cells: list[Cell]) -> dict[str, Any]:
    """Return the fields of an explanation by masks, whose contributions are those of the study's games."""
    found = list(map(measured_result, cells))
    for result, cell in zip(found, cells, strict=True):
        means = group_means(cell.shapley, cell.features, len(spec.features)).mean
        result.contributions.update(zip(cell.arrays.features, map(or_none, means), strict=True))
        _, n_logs, _, n_absent, n_estimated, _ = (
            part[:, cell.miner, cell.metric].sum() for part in cell.arrays.utilities
        )
        result.share_estimated = float(n_estimated / max(n_logs + n_absent, 1))
        result.alone = effects_alone(cell.arrays.study, spec, cell.miner, cell.metric)
        result.best = best_combination(cell.arrays, spec, cell.miner, cell.metric)
    leading = "fscore" if "fscore" in spec.metrics else spec.metrics[0]
    best = [result.best for result in found if result.best and result.metric == leading]
    masking = {"score_on": spec.masking.score_on, "masks": spec.masking.effects, "notes": spec.masking.notes}
    return {"results": found, "best": best, **masking}
