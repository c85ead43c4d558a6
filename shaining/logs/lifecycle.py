"""Lifecycle transitions: whether a column holds them, and which events count if it does."""

import re
from collections.abc import Sequence
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from shaining.errors import InputError
from shaining.files.options import Reading
from shaining.files.tables.table import MISSING, name_key
from shaining.numerics.arrays import Ints


class Events(NamedTuple):
    """Case `c` is `codes[offsets[c]:offsets[c + 1]]`, and a code indexes `kinds`."""

    kinds: Sequence[tuple[str, str]]  # activity and lifecycle transition
    codes: Ints
    offsets: Ints
    rows: Ints | None = None  # of a table: each event's row
    ids: pa.Array | None = None  # of a table: each case's id


class Stage(IntEnum):
    NONE = 0
    SCHEDULE = 1
    START = 2
    BETWEEN = 3
    COMPLETE = 4
    ABORT = 5
    UNKNOWN = 6


# Patterns of `name_key`s: the transitions of XES, its BPAF states, and the words that other tools have.
_WORDS = {
    Stage.SCHEDULE: "scheduled?|enabled?|queued|ready|created?|opennotrunning(assigned|reserved)?",
    Stage.START: "start(ed|ing)?|beg[iau]n|running|inprogress|beginn|gestartet|begonnen|debut|inicio|iniciado"
    "|开始|開始|시작|openrunning(inprogress)?",
    Stage.BETWEEN: "(re)?assign(ed)?|suspend(ed)?|resumed?|paused?|unknown"
    "|open(not)?runningsuspended(assigned|reserved)?",
    Stage.COMPLETE: "complet(ed?|ion|o|ado)|end(ed|e)?|finish(ed)?|done|stop(ped)?|beendet|abgeschlossen"
    "|fertig|fin|fim|termine|finalizado|完成|结束|完了|終了|완료|종료|(closed)?completed(success|failed)?",
    Stage.ABORT: "(ate|pi)?abort(ed|activity|case)?|withdrawn?|(auto|manual)?skip(ped)?|cancel(l?ed)?"
    "|fail(ed|ure)?|error|closedcancell?ed(aborted|error|exited|obsolete|terminated)?",
}
_PATTERNS = {stage: re.compile(f"(activity|task|element|step)?({words})") for stage, words in _WORDS.items()}
STATE = "lifecycle:state"
_STANDARD_NAME = re.compile("(event)?lifecycletransition")
_USUAL_NAME = re.compile("(event|activity)?lifecycle(id|state|status|type)?|transition")
_USUAL_BEGIN = re.compile(r"start|begin|schedul|open\.", re.IGNORECASE)
_LEAST_PAIRED = 0.5


def transition_in(column: str, text: str) -> str:
    """Spell out a bare `Open` or `Closed` as a BPAF state. In other columns, it is a ticket's status."""
    states = {"open": "Open.NotRunning", "closed": "Completed"} if column.lower() == STATE else {}
    return states.get(text.lower(), text)


@lru_cache(maxsize=1000)
def stage_of(transition: str) -> Stage:
    if transition.strip().lower() in MISSING:
        return Stage.NONE
    key = name_key(transition)
    return next((stage for stage, pattern in _PATTERNS.items() if pattern.fullmatch(key)), Stage.UNKNOWN)


def reason_for(transition: str) -> str:
    """Say why events with this transition were left out. This is stored, so only known words are quoted."""
    if stage_of(transition) == Stage.UNKNOWN:
        return "events with an unknown lifecycle"
    return f"events with lifecycle {transition.strip().lower()[:40]}"


def has_lifecycle_name(column: str) -> bool:
    return any(pattern.fullmatch(name_key(column)) for pattern in (_STANDARD_NAME, _USUAL_NAME))


def may_be_lifecycle(cells: Sequence[str]) -> bool:
    """Whether most of a column's first cells are transitions. They may well be all starts."""
    stages = [stage for stage in map(stage_of, cells) if stage != Stage.NONE]
    return 2 * stages.count(Stage.UNKNOWN) < len(stages)


def is_lifecycle(events: Events, column: str, is_given: bool, reading: Reading) -> bool:
    """Whether the transitions of these events, which come from `column`, are what the name says."""
    stages = [stage_of(transition) for _, transition in events.kinds]
    completes, is_known = Stage.COMPLETE in stages, Stage.UNKNOWN not in stages
    is_named = has_lifecycle_name(column)
    is_sure = is_given or _STANDARD_NAME.fullmatch(name_key(column))
    if (is_sure and completes) or (is_known and (is_sure or is_named)):
        return True
    if completes and (share := _paired_share(events, np.array(stages), is_known or is_named)):
        if share < _LEAST_PAIRED:
            reading.notes.append(
                f"Few activities both start and complete by {column[:100]!r}, so all events count. "
                "If it is the lifecycle, set lifecycle_column to it."
            )
        return share >= _LEAST_PAIRED
    if is_given:
        values = ", ".join([*dict.fromkeys(repr(text[:40]) for _, text in events.kinds if text)][:5])
        raise InputError(
            f"The values of {column[:100]!r} ({values}) do not say when an activity completes. "
            "Write start and complete there, or set lifecycle_column to another or to none."
        ).at("lifecycle_column")
    if is_named:
        reading.notes.append(
            f"The values of {column[:100]!r} do not say when an activity completes. So all events count."
        )
    return False


def counted_kinds(kinds: Sequence[tuple[str, str]]) -> list[bool]:
    """Tell which kinds of events count. Completions do, and so do events without a transition.

    Another event counts only if its activity has neither, and the log does not hold both starts and
    completions.
    """
    stages = [stage_of(transition) for _, transition in kinds]
    done = [stage in (Stage.COMPLETE, Stage.NONE) for stage in stages]
    if {Stage.START, Stage.COMPLETE} <= set(stages):
        return done
    completed = {activity for (activity, _), is_done in zip(kinds, done, strict=True) if is_done}
    return [is_done or activity not in completed for (activity, _), is_done in zip(kinds, done, strict=True)]


def _paired_share(events: Events, stages: Ints, is_likely: bool) -> float:
    """The share of each case's activities that end as often as they begin.

    The status of an order has such words too, but no such pairs. If the column `is_likely` a lifecycle and
    has its usual words, only the activities that begin are asked about.
    """
    activities = pd.factorize(np.array([activity for activity, _ in events.kinds], object))[0]
    cases = np.repeat(np.arange(len(events.offsets) - 1), np.diff(events.offsets))
    groups = pd.factorize(cases * len(activities) + activities[events.codes])[0]
    schedules, starts, ends = (
        np.bincount(groups, np.isin(stages, wanted)[events.codes])
        for wanted in (Stage.SCHEDULE, Stage.START, (Stage.COMPLETE, Stage.ABORT))
    )
    begins = np.where(starts > 0, starts, schedules)
    is_usual = is_likely and any(_USUAL_BEGIN.search(transition) for _, transition in events.kinds)
    n_asked = np.count_nonzero(begins) if is_usual else len(begins)
    return float(np.sum((begins > 0) & (begins == ends)) / max(n_asked, 1))
