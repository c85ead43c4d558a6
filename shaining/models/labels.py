"""Which activity of a log each label of a given model stands for."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import NamedTuple

from shaining.errors import InputError
from shaining.files.names import activity_name, caseless
from shaining.models.model import Model

_COMPLETE = "complete"
# The steps of XES's standard lifecycle, as ProM 6 and ProM 5 append them. A bare + is an event without one.
_LIFECYCLE = re.compile(
    r"(?:\+ ?|\\{1,2}n ?\(?|\n|\()(complete|start|schedule|(re)?assign|suspend|resume|withdraw|autoskip"
    r"|manualskip|ate_abort|pi_abort|unknown)\)?$|\+$",
    re.IGNORECASE,
)
# What ProM, pm4py and people call a silent step.
_SILENT = re.compile(
    r"[$(\[]?(tau|τ|invisible|silent)[$)\]]?([ _-]?(split|join|start|end|loop|skip|from tree))*[ _-]?\d*"
    r"|(skip|loop|init_loop|hid)_\d+|(?-i:INVISIBLE).*|",
    re.IGNORECASE,
)


class LabelMatch(NamedTuple):
    meanings: dict[str, str | None]  # per label that has one: an activity, or None for a silent step
    unmatched_labels: list[str]
    unmatched_activities: list[str]


class _Event(NamedTuple):
    name: str
    step: str


def _event(label: str) -> _Event:
    if suffix := _LIFECYCLE.search(label := label.strip()):
        return _Event(activity_name(label[: suffix.start()]), (suffix[1] or "").lower())
    return _Event(activity_name(label), _COMPLETE)


def _folded_event(label: str) -> _Event:
    name, step = _event(label)
    return _Event(caseless(name), step)


def _grouped(names: Iterable[str], key: Callable[[str], Hashable]) -> dict[Hashable, list[str]]:
    groups = defaultdict(list)
    for name in names:
        groups[key(name)].append(name)
    return groups


def match_labels(model: Model, activities: Sequence[str], name: str = "The model") -> LabelMatch:
    """Match a model's labels to activities by ever looser spellings. Raises `InputError` if none matches."""
    labels = model.labels
    meanings: dict[str, str | None] = {}
    for key in (str, activity_name, _event, caseless, _folded_event):
        candidates = _grouped(activities, key)
        for spelling, alike in _grouped(labels, key).items():
            # A model that tells 'Pay' from 'PAY' means two activities.
            if len(candidates[spelling]) == 1 == len(set(map(_event, alike))):
                meanings |= {label: candidates[spelling][0] for label in alike if label not in meanings}
    left = [label for label in labels if label not in meanings]
    meanings |= {
        label: None for label in left if label in model.routing or _SILENT.fullmatch(activity_name(label))
    }
    meanings |= _other_steps([label for label in labels if meanings.get(label, label)], meanings, activities)
    lacking = sorted(set(activities) - set(meanings.values()))
    if activities and len(lacking) == len(activities):
        raise InputError(
            f"{name[:200]} has no label that matches an activity of the log. It has {some(labels)}, and the "
            f"log has {some(lacking)}. Check the log's activity column, or rename the labels."
        )
    return LabelMatch(meanings, [label for label in labels if label not in meanings], lacking)


def _other_steps(
    labels: list[str], settled: dict[str, str | None], activities: Sequence[str]
) -> dict[str, str | None]:
    """Lifecycle steps that the log does not name: the activity if it has no other, and else silent."""
    events = {label: _folded_event(label) for label in labels}
    logged = _grouped(activities, _folded_event)
    logged_steps = {_event(name).step for name in activities}
    n_steps = Counter(name for name, _ in set(events.values()))
    completed = {name for name, step in events.values() if step == _COMPLETE}
    names_steps = any(label.lower().endswith(f"+{_COMPLETE}") for label in labels)
    found: dict[str, str | None] = {}
    for label, (name, step) in events.items():
        if label not in settled and step != _COMPLETE and step not in logged_steps:
            if n_steps[name] == 1 == len(logged[name, _COMPLETE]):
                found[label] = logged[name, _COMPLETE][0]
            elif step and (names_steps or name in completed):
                found[label] = None
    return found


def some(names: Sequence[str], most: int = 5) -> str:
    """The first few names, quoted for a message, and how many more there are."""
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return (", ".join(repr(name[:100]) for name in names[:most]) or "none") + more


def spelt_like(model: Model, activities: Sequence[str]) -> Model:
    return model.relabelled(match_labels(model, activities).meanings)
