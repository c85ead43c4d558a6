"""Studies with little or nothing to say get an answer that says so."""

import json
from functools import cache

import numpy as np
import pytest

from benchmarks.synthetic import synthetic_study
from shaining.analyses import ANALYSES
from shaining.errors import InputError
from shaining.metrics import Cause
from shaining.plots import FIGURES, render
from shaining.results import Results
from shaining.specs.kinds import read_spec
from shaining.specs.sample import Sample, SampledLog
from shaining.specs.study import MEASURED, PENDING, Study

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning", "error::FutureWarning")
GRID = {"a": [1, 2, 3], "b": [1, 2]}


def small(grid=GRID, measure=None, **options):
    return synthetic_study(grid, measure, **{"miners": ["x"], "metrics": ["size"], "draws": 200} | options)


def one_log_each(kind, grid, first):
    shared = small(grid).spec.model_dump(include={"features", "max_players", "miners", "metrics", "scales"})
    masking = {"thresholds": {}, "score_on": "original", "effects": []}
    spec = read_spec(
        shared | {"kind": kind} | ({"log_id": "x", "masking": masking} if kind == "masks" else {})
    )
    numbers = np.arange(first, len(spec.lattice))
    logs = [SampledLog(f"row {number}", "imported", None) for number in numbers]
    study = Study.unmeasured(
        spec.model_copy(update={"metrics": ["own"]}), Sample(logs, numbers, numbers - first)
    )
    study.values[:, 0, 0], study.states[:] = np.sqrt(numbers) + 1, MEASURED
    return study


def without(study, logs, cause):
    for log in np.arange(len(study.values))[logs]:
        study.record(log, 0, {"size": cause or Cause.TIMEOUT})
        if cause is None:
            study.states[log] = PENDING
    return study


def with_hole():
    study = small()
    holders = study.sample.log_of[study.sample.coalition_of == study.lattice.number({"a": 3})]
    return without(study, holders, Cause.BUDGET)


STUDIES = {
    "no logs": lambda: Study.unmeasured(small().spec, Sample()),
    "nothing measured": lambda: without(small(), slice(None), None),
    "running": lambda: without(small(), slice(4, None), None),
    "all failed": lambda: without(small(), slice(None), Cause.MINER_ERROR),
    "hole": with_hole,
    "constant": lambda: small(measure=lambda at, random: 0.1),
    "all zero": lambda: small(measure=lambda at, random: 0),
    "one outlier": lambda: small(measure=lambda at, random: 1e12 * (np.arange(len(at)) == 5)[:, None, None]),
    "no noise": lambda: small(measure=lambda at, random: at[:, :1, None], miners=list("xyz")),
    "one log": lambda: small(base_sample=1, draws=1),
    "two logs": lambda: small(base_sample=2, draws=2),
    "one feature": lambda: small({"a": [1, 2, 3, 4, 5]}),
    "one game": lambda: small({"a": [1]}),
    "one player": lambda: small(max_players=1),
    "twelve players": lambda: small(
        {f"f{n:02}": [1] for n in range(11)} | {"g": [1, 2]}, max_players=12, base_sample=8
    ),
    "table": lambda: one_log_each("table", GRID, 1),
    "masks": lambda: one_log_each("masks", {"p": [1], "q": [1], "r": [1]}, 0),
}


@cache
def of(case):
    return Results(STUDIES[case]())


@pytest.mark.parametrize("case", STUDIES)
def test_every_table_is_valid_json_in_the_shape_of_its_row(case):
    for baseline in ("prior", "zero")[: 1 if case == "twelve players" else 2]:
        for name, analysis in ANALYSES.items():
            page = of(case).page(name, 200, baseline=baseline)
            items = json.loads(json.dumps(page.items, allow_nan=False))
            assert [analysis.row.model_validate(item, strict=True).model_dump() for item in items] == items
            assert items or page.notes
    if case != "masks":
        assert (
            of(case)
            .lookup({name: values[0] for name, values in of(case).study.spec.features.items()})
            .expected
        )


@pytest.mark.parametrize("case", ["no logs", "hole", "all zero", "one game", "masks"])
def test_every_figure_is_drawn_or_says_why_not(case):
    for name, figure in FIGURES.items():
        svg = render(of(case), name).decode()
        only_constants = (case, name) == ("all zero", "robustness")
        assert ("nothing to draw" in svg) == (only_constants or of(case).page(figure.table, 0).total == 0)
        assert ">nan<" not in svg


@pytest.mark.parametrize(
    ("case", "table", "words"),
    [
        ("no logs", "importance", "no logs yet"),
        ("running", "shapley", "not finished"),
        ("all failed", "importance", "No game is complete for model size of x"),
        ("hole", "effects", "4 of the 6 games"),
        ("constant", "importance", "same on every log"),
        ("constant", "ranking", "Nothing can be ranked"),
        ("one player", "interactions", "at least two players"),
        ("table", "shapley", "the baseline is zero"),
    ],
)
def test_a_note_names_what_is_missing(case, table, words):
    assert words in " ".join(of(case).page(table).notes)


@pytest.mark.parametrize(
    ("case", "table", "words"),
    [
        ("constant", "correlations", "same on every log"),
        ("one game", "correlations", "only one value"),
        ("one player", "correlations", "Too few complete games"),
        ("one feature", "ranking", "needs two features"),
        ("hole", "ranking", "Too few blocks"),
        ("table", "importance", "No coalition has two logs"),
        ("table", "portfolio", "not registered"),
        ("masks", "ranking", "exact"),
    ],
)
def test_a_row_says_why_it_lacks_a_number(case, table, words):
    assert words in of(case).table(table)["note"].iloc[-1]


def test_only_an_unfinished_study_is_partial():
    assert [of(case).page("shapley").partial for case in ("no logs", "running", "hole")] == [
        True,
        True,
        False,
    ]
    assert of("running").feasibility()["pending"].iloc[0] > 0


def test_a_constant_metric_has_no_contributions_but_under_the_zero_baseline():
    assert (of("constant").shapley()["shapley_value"] == 0).all()
    assert (of("constant").importance()["share"] == 0).all()
    assert of("constant").importance(baseline="zero")["mean_shapley"].tolist() == pytest.approx([0.05] * 2)
    assert not of("constant").correlations(baseline="zero")["significant"].any()


def test_a_table_without_an_empty_coalition_names_zero_whatever_is_asked():
    page = of("table").page("importance", baseline="prior")
    assert {page.baseline, *page.frame["baseline"], page.frame.attrs["baseline"]} == {"zero"}


def test_masks_are_exact_and_add_up_to_the_whole_change():
    rows = of("masks").importance()
    assert rows["mean_shapley"].sum() == pytest.approx(np.sqrt(7))
    assert rows["ci_low"].equals(rows["ci_high"])
    with pytest.raises(InputError, match="no grid"):
        of("masks").lookup({"p": 1})
