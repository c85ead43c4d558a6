"""A study holds one precision: it says which, and everything that is added to it is measured by that one."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import shaining
from shaining.analyses.shipped_sample import borrowing_spec
from shaining.metrics import DEFAULT_METRICS, METRICS, scales_of
from shaining.plots import draw
from shaining.report import html_report
from shaining.specs.kinds import FeaturesSpec, read_spec
from shaining.specs.precision import NOTES, PREFIXES, UNKNOWN
from shaining.studies.importing import import_table
from shaining.studies.kinds import resolve
from shaining.studies.request import FeaturesRequest

ARCHIVES = Path(__file__).parents[1] / "analyses"
TRACES = ["abcd"] * 20 + ["acbd"] * 12 + ["abbcd"] * 5 + ["aed", "xabcd", "dcba", "adbc", "bacd"]
LOG = shaining.Log.from_traces(TRACES)


def doubled(run):
    return 2 * run.value(METRICS["precision"])


def test_a_miner_that_is_added_to_an_old_archive_is_measured_by_prefixes(quiet, tmp_path):
    old = shaining.load_study(ARCHIVES / "format_2.zip")
    grown = shaining.extend_study(old, [{"name": "split", "label": "twin"}], **quiet).study
    _, stored, added = grown.values[:, :, old.spec.metrics.index("precision")].T
    scored = ~np.isnan(stored)
    assert scored.sum() > 10 and added[scored].tolist() == stored[scored].tolist()
    shaining.save_study(grown, tmp_path / "grown.zip", summaries=False)
    assert shaining.load_study(tmp_path / "grown.zip").spec.precision == "prefixes"


def test_a_plug_in_that_reads_precision_gets_that_of_its_study(quiet):
    metrics = ["precision", "prefix_precision", "fitting", doubled]
    options = {"metrics": metrics, "against": ["split"], "sample": 8}
    joined = shaining.join_study(
        ARCHIVES / "format_2.zip", ["inductive-infrequent"], **options, **quiet
    ).study
    precision, by_prefixes, fitting, twice = np.moveaxis(joined.values[:, :2], 2, 0)
    assert (fitting < 1).any()
    np.testing.assert_array_equal([precision, twice / 2], [by_prefixes, by_prefixes])


@pytest.mark.parametrize("precision", ["whole_cases", "prefixes"])
def test_an_evaluation_and_an_explanation_hold_the_precision_that_they_ask_for(quiet, precision):
    options = {"metrics": ["precision", "prefix_precision"], "precision": precision, **quiet}
    scores = shaining.evaluate(LOG, ["split"], **options)
    found = shaining.explain(LOG, miners=["split"], masks=["rare_variants"], **options).explanation
    values = scores.loc["split", options["metrics"]].tolist()
    assert scores.attrs["precision"] == found.precision == precision
    assert [result.measured for result in found.results] == values
    assert (values[0] == values[1]) == (NOTES[PREFIXES] in found.notes) == (precision == "prefixes")


def test_a_figure_and_a_report_say_so_only_where_they_show_prefix_precision():
    results = shaining.Results(shaining.load_study(ARCHIVES / "format_2.zip"))
    for metric, is_said in (("precision", True), ("size", False)):
        texts = " ".join(text.get_text() for text in draw(results, "importance", metric=metric).texts)
        assert ("prefix precision" in texts.replace("\n", " ")) == is_said
    assert NOTES[PREFIXES] in html_report(results, metric="precision", miner="split")


def test_an_imported_table_does_not_claim_either_precision():
    rows = {"miner": "m", "activities_q1": [1, 2], "precision": [0.25, 0.5]}
    study = import_table(pd.DataFrame(rows))
    assert NOTES[UNKNOWN] in shaining.Results(study).page("utilities").notes
    assert read_spec(study.spec.model_dump(exclude={"precision"})).precision == "unknown"


def test_a_shipped_study_explains_a_log_only_by_its_own_precision_and_metrics():
    shipped = resolve(
        {"features": {"nusa": [1]}, "metrics": ["fitness", "precision"], "precision": "prefixes"}
    )
    asked = shipped.model_dump(exclude={"kind", "precision"}) | {"log_id": "log"}

    def taken(**keys):
        request = FeaturesRequest(kind="features", log_id="log", **keys)
        metrics = request.metrics or DEFAULT_METRICS
        chosen = {"metrics": metrics, "scales": scales_of(metrics), "precision": request.precision}
        return borrowing_spec(request, FeaturesSpec(**asked | chosen), shipped)

    assert (taken().precision, taken().metrics) == ("prefixes", ["fitness", "precision"])
    assert taken(precision="whole_cases") is None
    assert taken(metrics=["fitness", "fitting"]) is None
