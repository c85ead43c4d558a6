"""What no mining achieves, beside an evaluation and a join."""

from importlib.metadata import EntryPoint
from unittest.mock import patch

import pytest

import shaining
from shaining.execution import Batch, Limits
from shaining.logs import Log
from shaining.measuring import references
from shaining.measuring.references import measure_references, shortfalls
from shaining.measuring.trials import Measurement
from shaining.metrics import Cause
from shaining.miners import MINERS, automata
from shaining.report import html_report
from shaining.specs.estimates import Estimate

TRIVIAL = ["top-variant", "flower", "prefix-tree"]
LOG = Log.from_traces(["abcde"] * 9 + ["abdce"] * 5 + ["acbde", "acdbe", "adbce", "adcbe", "ae", ""])
METRICS = ["fitness", "fitting", "precision", "fscore", "prefix_precision", "prefix_fscore", "size", "cfc"]
METRICS += ["model_quality"]


def copying(log):
    return automata.prefix_tree(log)


def allowing(log):
    return automata.flower(log)


def of_references(scores):
    return {one["miner"]: one["metrics"] for one in scores.attrs["references"]}


@pytest.mark.parametrize("precision", ["whole_cases", "prefixes"])
def test_the_references_score_what_the_trivial_miners_do_on_the_whole_log(precision, quiet):
    options = {"metrics": METRICS, "precision": precision, **quiet}
    masked = shaining.evaluate(LOG, ["inductive"], masks={"top_variants": 1}, **options)
    assert list(masked.index) == ["inductive"]
    assert of_references(masked) == shaining.evaluate(LOG, TRIVIAL, **options)[METRICS].to_dict("index")


def test_a_miner_that_only_copies_a_reference_is_told_so_and_a_good_one_is_not(quiet):
    scores = shaining.evaluate(LOG, ["inductive", copying, allowing], **quiet)
    found = scores["shortfalls"].map(list).to_dict()
    assert found == {"inductive": [], "copying": ["prefix-tree"], "allowing": TRIVIAL}
    size = scores["size"]["copying"]
    assert scores["shortfalls"]["copying"]["prefix-tree"].endswith(
        f"its size is {size:.0f} against {size:.0f}."
    )


def test_the_references_stay_the_built_in_ones_beside_a_miner_of_the_same_name(quiet):
    def flower(log):
        return automata.top_variant(log)

    try:
        scores = shaining.evaluate(LOG, [flower], metrics=["fitness"], **quiet)
    finally:
        MINERS.unregister("flower")
    assert scores["fitness"]["flower"] < 1 and of_references(scores)["flower"] == {"fitness": 1, "size": 8}


def test_a_plug_in_takes_the_name_of_a_trivial_miner_until_it_is_gone(monkeypatch):
    assert MINERS.is_built_in("flower")
    entry = EntryPoint("flower", f"{__name__}:copying", "shaining.miners")
    monkeypatch.setattr("shaining.registry.entry_points", lambda group: [entry])
    with patch.dict(vars(MINERS)):
        vars(MINERS).pop("_parts", None)
        assert MINERS["flower"].discover is copying and not MINERS.is_built_in("flower")
    assert MINERS.is_built_in("flower")


def test_metrics_that_do_not_suit_the_references_leave_them_out(quiet):
    assert of_references(shaining.evaluate(LOG, ["inductive"], metrics=["exec_time"], **quiet)) == {}


@pytest.mark.parametrize(
    ("outcomes", "start"),
    [
        ({"fscore": 0.71}, None),
        ({"fscore": 0.7}, "It does not beat the flower"),
        ({"fscore": Cause.BUDGET}, None),
        ({"fscore": Estimate(0.75, 0.71, 0.8)}, None),
        ({"fscore": Estimate(0.75, 0.69, 0.8)}, "It is unclear"),
        ({"fscore": Estimate(0.65, 0.6, 0.71)}, "It is unclear"),
        ({"fscore": Estimate(0.65, 0.6, 0.7)}, "It does not beat"),
        ({"fitness": 0.5, "precision": 1.0}, "It does not beat"),
        ({"fitness": 0.0, "precision": 1.0}, "It does not beat"),
        ({"fitness": 0.6, "precision": 1.0}, None),
        ({"fitness": 1.0, "precision": Estimate(0.55)}, "It is unclear"),
        ({"fitness": 0.1}, None),
        ({"fscore": 0.9, "model_quality": 0.5}, None),
        ({"fscore": 0.9, "model_quality": 0.3}, "It does not beat"),
    ],
)
def test_a_sentence_says_no_more_than_the_values_support(outcomes, start):
    said = shortfalls(Measurement(outcomes), {"flower": Measurement({"fscore": 0.7, "model_quality": 0.4})})
    assert said["flower"].startswith(start) if start else not said


@pytest.mark.parametrize(
    ("limit", "top_size"), [("_MOST_EVENTS_IN_TREE", 7), ("_LONGEST_TRACE", Cause.BUDGET)]
)
def test_a_reference_that_would_be_huge_is_not_built(limit, top_size, quiet, monkeypatch):
    monkeypatch.setattr(references, limit, 4)
    found = Batch(quiet["workers"]).run(
        lambda worker: measure_references(LOG, ["size"], Limits(), "prefixes", worker)
    )
    assert [one.outcomes["size"] for one in found.values()] == [top_size, 8, Cause.BUDGET]


@pytest.fixture(scope="module")
def joined(quiet):
    spec = {"features": {"n_traces": {"bins": 2}}, "base_sample": 24, "precision": "prefixes"}
    generator = {"name": "realistic", "activities": [6, 9], "traces": [40, 80]}
    source = shaining.run_study(
        spec, generator=generator, miners=["history"], metrics=["fscore", "size", "soundness"], **quiet
    )
    return shaining.join_study(source, [copying, "flower"], sample="all", **quiet)


def test_a_join_has_the_references_of_its_base_sample_beside_its_miners(joined, quiet):
    assert joined.study.spec.labels == ["history", "copying", "flower"]
    alone = joined.references().query("miner.isna()").set_index(["reference", "metric"])["mean_reference"]
    ordinary = shaining.extend_study(joined, ["top-variant", "prefix-tree"], **quiet)
    assert ordinary.study.references == joined.study.references
    means = ordinary.utilities(coalition="", miner=TRIVIAL, metric=["fscore", "size"])
    assert alone.to_dict() == pytest.approx(means.set_index(["miner", "metric"])["value"].to_dict())


def test_a_join_says_which_references_each_miner_beats(joined):
    rows = [row for row in joined.page("references", None).items if row["verdict"]]
    assert {(row["miner"], row["reference"]) for row in rows if not row["beats"]} == {
        ("copying", "prefix-tree"),
        ("flower", "flower"),
        ("flower", "top-variant"),
    }
    (copied,) = (row["verdict"] for row in rows if (row["miner"], row["metric"]) == ("copying", "size"))
    assert "copying does not beat the prefix tree" in copied and "0 of 24 logs" in copied
    assert not any("beats the prefix tree" in row["verdict"] for row in rows)
    assert copied in html_report(joined, metric="size", miner="copying")


def test_the_references_of_a_join_survive_its_archive_and_the_removal_of_a_miner(joined, tmp_path):
    shaining.save_study(shaining.remove_miners(joined, "flower").study, tmp_path / "a.zip", summaries=False)
    again = shaining.Results(shaining.load_study(tmp_path / "a.zip"))
    assert again.page("references", None).items == joined.page("references", None, versus="flower").items
