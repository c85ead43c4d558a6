"""Spec files, and the files of the paper's authors: their config, and the names of their logs."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationInfo, field_validator

from shaining.errors import FieldPath, InputError, LimitError
from shaining.features.aliases import feature_names
from shaining.files.tables.table import Column, name_key
from shaining.generators.options import GEDI_WEIGHTS, Space
from shaining.limits import MAX_FEATURES, MAX_MINERS
from shaining.specs.fields import Context, checked
from shaining.specs.validation import Mistakes, parse, refuse_repeats, within
from shaining.studies.targets import ListedTargets

MAX_REQUEST_BYTES = 10_000_000
_STEP = "shaining_task"
_MINERS = {"sm": "split", "sm1": "split", "spm": "split", "imf": "inductive-infrequent", "ind": "inductive"}
_SIZES = {"mode": "activities", "num_traces": "traces"}
_KURTOSIS = "trace_len_kurtosis"
_PLAIN_KURTOSIS = ": the authors' data holds the plain kurtosis under that name, and FEEED's cannot pass 5.11"
# The native generator has no long-term dependencies.
_NATIVE_WEIGHTS = {name: span for name, span in GEDI_WEIGHTS.items() if name != "lt_dependency"}
_Range = Annotated[list[float], Field(min_length=1, max_length=2)]


def _check_miner(given: str, context: Context) -> None:
    context.choose("miner", _our_miner(given))


def _check_feature(given: str, context: Context) -> None:
    context.choose("feature", _our_feature(given))


def _of_next_feature(values: Any, info: ValidationInfo) -> Any:
    """Each list of values is checked against the feature at the same position."""
    if context := info.context:
        features, lists = context.chosen["feature"], context.chosen["list of values"]
        context.player = features[len(lists)] if len(lists) < len(features) else None
        lists.append(values)
    return values


def _check_sizes(space: Mapping[str, list[float] | float], _: Context) -> None:
    with Mistakes() as mistakes:
        for key in sorted(_SIZES.keys() & space.keys()):
            try:
                parse(Space, {_SIZES[key]: _ends(space[key])})
            except InputError as error:
                mistakes.add(InputError(error.mistakes[0].detail), key)


class _Open(BaseModel):
    """Keys that aren't listed are kept, to be reported as ignored."""

    model_config = ConfigDict(extra="allow", allow_inf_nan=False)


class _GeneratorParams(_Open):
    config_space: Annotated[dict[str, _Range | float], checked(_check_sizes)] = {}


class _SystemParams(_Open):
    generator_params: _GeneratorParams = _GeneratorParams()


class _PipelineEntry(_Open):
    pipeline_step: str = _STEP
    contestants: list[Annotated[str, checked(_check_miner)]] = Field(min_length=1, max_length=MAX_MINERS)
    feature_names: list[Annotated[str, checked(_check_feature)]] = Field(
        min_length=1, max_length=MAX_FEATURES
    )
    feature_values: list[Annotated[ListedTargets, BeforeValidator(_of_next_feature)]]
    system_params: _SystemParams = _SystemParams()

    @field_validator("feature_values", mode="before")
    @classmethod
    def _one_list_per_name(cls, lists: Any, info: ValidationInfo) -> Any:
        names = info.context.chosen["feature"] if info.context else info.data.get("feature_names")
        if names and isinstance(lists, list) and len(lists) != len(names):
            raise InputError(
                f"The config has {len(names)} feature_names and {len(lists)} lists of feature_values. "
                "Give one list per name."
            )
        return lists


def read_request(data: bytes, context: Context | None = None) -> tuple[dict[str, Any], list[str]]:
    """Read a spec file or the authors' config. Return the request, and notes on what was changed.

    With a context, a config's names are looked up, so that its mistakes have their paths in the config.
    """
    content = _read_json(data)
    if _is_authors_config(content):
        return from_authors_config(content, context)
    if not isinstance(content, dict):
        raise InputError('A spec is a JSON object, such as {"preset": "quick"}. Put it between braces.')
    return content, []


def _read_json(data: bytes) -> Any:
    if len(data) > MAX_REQUEST_BYTES:
        raise LimitError(f"The spec is past the limit of {MAX_REQUEST_BYTES:,} bytes. Use ranges for values.")
    try:
        # Given bytes, json reads UTF-8, UTF-16 and UTF-32, with or without a byte order mark.
        content = json.loads(data, object_pairs_hook=_without_repeats)
        json.dumps(content, ensure_ascii=False).encode()  # half a surrogate pair is no text
    except json.JSONDecodeError as error:
        if not error.doc.strip():
            raise InputError("The spec is empty. Give JSON with 'features' or a 'preset'.") from None
        raise InputError(
            f"The spec is not valid JSON at line {error.lineno}, column {error.colno}, near "
            f"{error.doc[max(error.pos - 15, 0) : error.pos + 15]!r}: {error.msg}. Use double quotes, and "
            "remove comments, code fences and any comma after a last item."
        ) from None
    except UnicodeError:
        raise InputError("The spec is not valid Unicode text. Save it as UTF-8.") from None
    except InputError:
        raise
    except (RecursionError, ValueError):
        raise LimitError(
            "The spec is past the limit of nesting or of digits in a number. Simplify it."
        ) from None
    return content


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    refuse_repeats("key", [key[:1000] for key, _ in pairs], "Only one would count, so give each once.")
    return dict(pairs)


def _is_authors_config(content: Any) -> bool:
    steps = content if isinstance(content, list) else [content]
    marks = {"pipeline_step", "contestants", "feature_names", "feature_values"}
    return any(isinstance(step, Mapping) and marks & step.keys() for step in steps)


def from_authors_config(config: Any, context: Context | None = None) -> tuple[dict[str, Any], list[str]]:
    """Return the request that the config describes, and notes on what was mapped or ignored."""
    place, given = _study_step(config)
    with within(*place):
        step = parse(_PipelineEntry, given, context)
        with within("feature_names"):
            refuse_repeats("feature", map(_our_feature, step.feature_names))
    notes = [f"Ignored {len(config) - 1} other pipeline steps."] if place and len(config) > 1 else []
    request = {"features": _features(step, notes), "miners": _miners(step, notes), "replicates": 1}
    if generator := _generator(step.system_params.generator_params, notes):
        request["generator"] = generator
    params = step.system_params
    for prefix, part in (
        ("", step),
        ("system_params.", params),
        ("generator_params.", params.generator_params),
    ):
        for key in sorted(part.model_extra or {}):
            reason = {
                "similarity_threshold": ": here each feature has to be within its own tolerance",
                "n_trials": ": it is a budget of the generator gedi; native has max_draws and search_draws",
                "output_path": ": results are stored with the study",
            }.get(key, "")
            notes.append(f"Ignored {prefix}{key[:100]}{reason}.")
    notes.append(
        "As in the paper, a coalition gets one log and has at most three players. The baseline is the "
        "measured one; ask for baseline zero to get the paper's."
    )
    return request, notes


def _study_step(config: Any) -> tuple[FieldPath, Mapping[str, Any]]:
    """Find the config's step that describes the study, and return it with the path to it."""
    steps = {(at,): step for at, step in enumerate(config)} if isinstance(config, list) else {(): config}
    ours = [
        (place, step)
        for place, step in steps.items()
        if isinstance(step, Mapping) and name_key(str(step.get("pipeline_step", _STEP))) == name_key(_STEP)
    ]
    if len(ours) != 1:
        raise InputError(
            f"The config has {len(ours)} steps whose pipeline_step is {_STEP!r}. Give exactly one."
        )
    return ours[0]


def _our_feature(given: str) -> str:
    name = feature_names().get(name_key(given), given)
    return _KURTOSIS if name == f"{_KURTOSIS}_hist" else name


def _our_miner(given: str) -> str:
    return _MINERS.get(name := given.strip().lower(), name)


def _features(step: _PipelineEntry, notes: list[str]) -> dict[str, list[float]]:
    names = list(map(_our_feature, step.feature_names))
    for given, name in zip(step.feature_names, names, strict=True):
        if name != given:
            reason = _PLAIN_KURTOSIS if name == _KURTOSIS and "hist" in given.lower() else ""
            notes.append(f"Read the feature {given[:100]} as {name}{reason}.")
    return dict(zip(names, step.feature_values, strict=True))


def _miners(step: _PipelineEntry, notes: list[str]) -> list[str]:
    names = list(map(_our_miner, step.contestants))
    pairs = zip(step.contestants, names, strict=True)
    notes += [f"Read the miner {given[:100]} as {name[:100]}." for given, name in pairs if given != name]
    return names


def _generator(params: _GeneratorParams, notes: list[str]) -> dict[str, Any]:
    generator: dict[str, Any] = {}
    ignored, kept = [], []
    for key, given in sorted(params.config_space.items()):
        span = given if isinstance(given, list) else [given]
        if key in _SIZES:
            generator[_SIZES[key]] = _ends(span)
            notes.append(f"Read config_space.{key} as generator.{_SIZES[key]}, {_ends(span)}.")
        elif sorted(set(span)) == _NATIVE_WEIGHTS.get(key):
            kept.append(key)
        else:
            ignored.append(key[:100])
    if kept:
        notes.append(f"The config_space of {', '.join(kept)} is the native generator's own.")
    if ignored:
        notes.append(
            f"Ignored the config_space of {', '.join(ignored)}: only the generator gedi can set that."
        )
    return generator


def _ends(given: list[float] | float) -> list[float]:
    span = given if isinstance(given, list) else [given]
    return [int(end) if end.is_integer() else end for end in (span[0], span[-1])]


def coalitions_of_logs(column: Column, grid: Mapping[str, Sequence[float]]) -> pd.DataFrame:
    """Read the targets [row, feature] from names like `genEL10_713_nan_084`, which omit decimal points."""
    known = feature_names()
    names = [known.get(name_key(name), name) for name in grid]
    refuse_repeats("feature", names)
    spellings = [_spellings(name, values) for name, values in grid.items()]
    targets = np.empty((len(column.texts), len(names)))
    for at, text in enumerate(column.texts.to_pylist()):
        tokens = re.sub(r"\.xes(\.gz)?$", "", text.lower()).split("_")[1:]
        if len(tokens) != len(names):
            column.refuse(column.codes == at, f"It should name {len(names)} targets. Check 'features'.")
        for feature, (token, values) in enumerate(zip(tokens, spellings, strict=True)):
            if token not in values:
                mend = (
                    f"{token[:50]!r} is no value of {names[feature][:100]}. Check the values and their order."
                )
                column.refuse(column.codes == at, mend)
            targets[at, feature] = values[token]
    return pd.DataFrame(targets[column.codes], columns=names)


def _spellings(name: str, values: Sequence[float]) -> dict[str, float]:
    try:
        numbers = sorted({float(value) for value in values})
    except (TypeError, ValueError, OverflowError):
        numbers = []
    if not numbers or not np.isfinite(numbers).all():
        raise InputError(f"Give the values of {name[:100]} as a list of numbers.")
    spelt = [repr(number).replace(".", "") for number in numbers]
    refuse_repeats(
        f"{name[:100]} value", spelt, "Two values have these digits, so log names cannot tell them apart."
    )
    whole = {str(int(number)): number for number in numbers if number.is_integer()}
    return {"nan": np.nan, **whole, **dict(zip(spelt, numbers, strict=True))}
