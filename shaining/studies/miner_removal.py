"""Taking miners out of a study."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from shaining.errors import InputError, unknown_name
from shaining.specs.spec import StudySpec
from shaining.specs.study import Study, Utilities
from shaining.studies.kinds import kind_of


def positions_of(spec: StudySpec, labels: Sequence[str]) -> list[int]:
    """Return the positions of these miners in the study, ascending. An unknown label is an `InputError`."""
    for label in labels:
        if label not in spec.labels:
            raise unknown_name("miner of this study", str(label), spec.labels)
    return [at for at, label in enumerate(spec.labels) if label in labels]


def without_miners(spec: StudySpec, labels: Sequence[str]) -> StudySpec:
    gone = positions_of(spec, labels)
    update: dict[str, object] = {"miners": [miner for at, miner in enumerate(spec.miners) if at not in gone]}
    if not update["miners"]:
        raise InputError("A study needs a miner. Add another one first, or delete the study.")
    update |= kind_of(spec).without_miners(labels)
    if spec.cut:
        taken_over = [label for label in spec.cut.taken_over if label not in labels]
        update["cut"] = spec.cut.model_copy(update={"taken_over": taken_over})
    return spec.model_copy(update=update)


def remove_miners(study: Study, labels: Sequence[str]) -> Study:
    """Return a copy of the study without these miners, and without the summaries that included them."""
    spec = without_miners(study.spec, labels)
    kept = positions_of(study.spec, spec.labels)
    return replace(
        study,
        spec=spec,
        values=study.values[:, kept],
        states=study.states[:, kept],
        bounds=study.bounds_at(np.s_[:, kept]),
        reported=study.reported and Utilities._make(part[:, kept] for part in study.reported),
        summaries={},
        failures=[failure for failure in study.failures if failure.miner not in labels],
        validation=[row for row in study.validation if row["miner"] not in labels],
    )
