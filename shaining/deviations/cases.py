"""The deviating cases by their own ids, which only the original file or DataFrame has."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from pydantic_core import to_json

from shaining.deviations.answer import CASE_COLUMNS, VariantDeviations
from shaining.logs import Log
from shaining.logs.masks import Masks, Threshold, masked


def deviating_cases(
    log: Log, cases: pd.DataFrame, masks: Mapping[str, Threshold], alignments: Iterable[Mapping[str, Any]]
) -> pd.DataFrame:
    """Give each of the log's `cases`, as `list_cases` has them, the deviations of its variant.

    Only the cases of these `alignments` stay, in the order of the original.
    """
    columns = list(VariantDeviations.model_fields)
    variants = pd.DataFrame([[one[key] for key in columns] for one in alignments], columns=columns)
    # The last place is for the cases that the masks remove, whose variant is -1.
    places = np.append(np.argsort(-masked(masks, log).counts, kind="stable").argsort() + 1, 0)
    numbers = Masks(log).variants_after(masks)[cases["variant"]]
    variants = variants.astype({"variant": int, "deviations": int, "estimated": bool})
    found = cases.assign(variant=places[numbers]).merge(variants, on="variant")
    return found[CASE_COLUMNS].sort_values("position", ignore_index=True)


def with_json_lists(table: pd.DataFrame) -> pd.DataFrame:
    """Return a table of variants or cases for a CSV file, where a list is written in JSON."""
    lists = table.columns.intersection(["skipped", "inserted", "moves"])
    return table.assign(**{key: [to_json(cell).decode() for cell in table[key]] for key in lists})
