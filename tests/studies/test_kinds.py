"""One contract for every kind of study."""

import re
from typing import get_args

import pandas as pd
import pytest

import shaining
from shaining.analyses.names import feature_name
from shaining.plots import FIGURES, figure_of
from shaining.results import Results
from shaining.specs.kinds import AnySpec, read_spec
from shaining.specs.study import Study
from shaining.studies.importing import import_table
from shaining.studies.kinds import KINDS, kind_of
from shaining.studies.kinds.words import percent
from shaining.studies.plan import plan
from shaining.studies.request import REQUESTS
from shaining.studies.run_loop import pending_tasks
from shaining.texts.latex import TABLES, latex_table

MEASURING = {"miners": ["inductive", "inductive-infrequent"], "metrics": ["size"]}
RUNNING = MEASURING | {"workers": 1, "progress": False}
FEW = {"base_sample": 20, "max_draws": 100, "search_draws": 0}
TINY = {"activities": [4, 6], "traces": [20, 40]}
TRACES = ["abcd"] * 20 + ["acbd"] * 9 + ["abbd", "xd"]
EVENTS = pd.DataFrame(
    [(case, activity) for case, trace in enumerate(TRACES) for activity in trace],
    columns=["case", "activity"],
)
UTILITIES = pd.DataFrame(
    {
        "trace_len_variance": [1, 2, 1, 2],
        "miner": ["inductive"] * 2 + ["inductive-infrequent"] * 2,
        "size": [10, 20, 8, 12],
    }
)

EXAMPLES = {
    "grid": lambda: shaining.run_study(features={"tlv": [2, 10], "nusa": [1, 2]}, **FEW, **RUNNING).study,
    "factors": lambda: (
        shaining.run_study(
            factors={"noise": [0, 0.5], "traces": [20]}, replicates=3, generator=TINY, **RUNNING
        ).study
    ),
    "features": lambda: shaining.explain(EVENTS, "features", features=["tlv"], **FEW, **RUNNING).study,
    "masks": lambda: shaining.explain(EVENTS, "masks", masks=["repeats", "top_variants"], **RUNNING).study,
    "activities": lambda: shaining.explain(EVENTS, "activities", coalitions=20, **RUNNING).study,
    "table": lambda: import_table(UTILITIES),
}
# The plain name of the first player, the caption of the importance bars, and a phrase of the method.
SAID = {
    "grid": ("Trace length variance", "what noise alone", "They met"),
    "factors": ("Noise", "what chance alone", "We drew 3 processes"),
    "features": ("Trace length variance", "what noise alone", "those of the log that is explained"),
    "masks": ("Without repeats", "what noise alone", "scored on the original one"),
    "activities": ("b", "what sampling alone", "keeps the cases that this leaves empty"),
    "table": ("Trace length variance", "what noise alone", "measured elsewhere"),
}


@pytest.fixture(scope="module", params=KINDS)
def study(request):
    study = EXAMPLES[request.param]()
    assert study.spec.kind == request.param
    return study


def test_every_spec_has_its_kind_and_every_kind_with_logs_has_a_request():
    assert {kind.spec_type for kind in KINDS.values()} == set(get_args(get_args(AnySpec)[0]))
    assert set(REQUESTS) == {name for name, kind in KINDS.items() if kind.spec_type.has_logs}


def test_a_stored_spec_opens_as_its_kind(study):
    stored = read_spec(study.spec.model_dump(mode="json"))
    assert type(stored) is kind_of(stored).spec_type
    assert stored.model_dump() == study.spec.model_dump()


def test_each_log_is_measured_once_by_each_miner_unless_there_are_only_numbers(study):
    tasks = pending_tasks(Study.unmeasured(study.spec, study.sample))
    pairs = sorted((log, miner) for logs, miner, _ in (task.args for task in tasks) for log in logs)
    assert pairs == [
        (log, miner) for log in range(len(study.sample.logs)) for miner in (0, 1) if study.spec.has_logs
    ]


def test_the_expected_logs_are_about_as_many_as_the_study_has(study):
    n_logs = len(study.sample.logs)
    expected = plan(study.spec, 1).logs if study.spec.has_logs else kind_of(study.spec).effort().logs
    assert n_logs / 2 <= expected <= 2 * n_logs


def test_a_miner_can_be_removed(study):
    left = shaining.remove_miners(shaining.Results(study), "inductive").study
    assert (left.spec.kind, left.spec.labels) == (study.spec.kind, ["inductive-infrequent"])


def test_texts_have_the_words_of_their_kind(study):
    spec, (name, caption, phrase), method = study.spec, SAID[study.spec.kind], Results(study).method()
    assert feature_name(next(iter(spec.features)), spec) == name
    assert caption in figure_of(spec, "importance").description
    assert phrase in method
    assert ("the results are causes" in method) == spec.causal
    assert ("association, not cause" in method) == bool(kind_of(spec).words.caveat)


def test_no_caption_keeps_a_placeholder_or_calls_a_player_what_another_kind_does(study):
    words, results = kind_of(study.spec).words, shaining.Results(study)
    # The table and the figure `activities` are about that one kind.
    figures = [figure_of(study.spec, name) for name in FIGURES if name != "activities"]
    texts = [f"{figure.title} {figure.description}" for figure in figures]
    texts += [
        latex_table(results, name).replace(f"tab:{name}", "") for name in TABLES.keys() - {"activities"}
    ]
    placeholders = [f"{{{name}}}" for name in words.by_name()]
    strangers = {kind.words.player for kind in KINDS.values()} - {words.player}
    assert not re.findall(
        "|".join(map(re.escape, [*placeholders, *strangers])), " ".join(texts), re.IGNORECASE
    )


def test_a_share_reads_as_none_or_all_only_if_it_is():
    shares = 0, 0.004, 0.256, 0.996, 1
    assert [percent(share) for share in shares] == ["0 %", "under 1 %", "26 %", "over 99 %", "100 %"]
    assert [percent(share, brief=True) for share in shares] == ["0 %", "<1 %", "26 %", ">99 %", "100 %"]
