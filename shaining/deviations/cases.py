"""The deviating cases by their own ids, which only the original file or DataFrame has."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from pydantic_core import to_json

from shaining.deviations.answer import CASE_COLUMNS, VariantDeviations
from shaining.logs import Log
from shaining.logs.masks import Masks, Threshold, masked
from shaining.numerics.arrays import Ints


def deviating_cases(
    log: Log, cases: pd.DataFrame, masks: Mapping[str, Threshold], alignments: Iterable[Mapping[str, Any]]
) -> pd.DataFrame:
    """Give each of the log's `cases`, as `list_cases` has them, the deviations of its variant.

    Only the cases of these `alignments` stay, in the order of the original.
    """
    columns = list(VariantDeviations.model_fields)
    variants = pd.DataFrame([[one[key] for key in columns] for one in alignments], columns=columns)
    variants = variants.astype({"variant": int, "deviations": int, "estimated": bool})
    found = cases.assign(variant=_places(log, masks)[cases["variant"]]).merge(variants, on="variant")
    return found[CASE_COLUMNS].sort_values("position", ignore_index=True)


def _places(log: Log, masks: Mapping[str, Threshold]) -> Ints:
    """Give each variant the place by frequency, from 1, of what the masks leave of it, or else 0."""
    (stays, events), left = Masks(log).kept(masks), masked(masks, log)
    offsets = np.append(0, events.cumsum())[np.append(0, log.offsets[1:][stays])]
    numbers = left.variant_numbers(np.unique(log.events[events], return_inverse=True)[1], offsets)
    places = np.zeros(log.n_variants, np.int64)
    places[stays] = np.argsort(-left.counts, kind="stable").argsort()[numbers] + 1
    return places


def with_json_lists(table: pd.DataFrame) -> pd.DataFrame:
    """Return a table of variants or cases for a CSV file, where a list is written in JSON."""
    lists = table.columns.intersection(["skipped", "inserted", "moves"])
    return table.assign(**{key: [to_json(cell).decode() for cell in table[key]] for key in lists})
