"""Joining a study, and removing a miner."""

import numpy as np
import pytest

import shaining
from shaining import InputError, Log, extend_study, join_study, plan_join, remove_miners
from tests.library.parts import broken, identity, mean_length, mined_events

REQUEST = {"features": {"nusa": [1, 2], "tlv": [2, 10]}, "base_sample": 20}


def top(log, k=1):
    return Log.from_variants(log.variants()[:k])


@pytest.fixture(scope="module")
def source(quiet):
    return shaining.run_study(REQUEST, miners=[identity], metrics=[mined_events, "exec_time"], **quiet)


def scores(results):
    return (
        results.measurements()
        .set_index(["log_id", "miner", "metric"])["value"]
        .groupby(level=[0, 1, 2], observed=True)
        .first()
        .to_dict()
    )


def test_a_sample_has_the_values_of_the_whole_study_with_the_miner(source, quiet):
    part, whole = join_study(source, top, sample=12, **quiet), extend_study(source, [top], **quiet)
    assert (part.study.spec.metrics, len(part.study.sample.logs), part.partial) == (
        ["mined_events"],
        12,
        False,
    )
    assert len(scores(part)) == 24 and scores(part).items() <= scores(whole).items()
    everything = join_study(source, top, sample="all", **quiet)
    np.testing.assert_array_equal(everything.study.values[..., 0], whole.study.values[..., 0])


@pytest.mark.parametrize("metric", [mean_length, "exec_time"])
def test_the_studys_miners_owe_a_metric_that_it_lacks_and_their_time(source, quiet, metric):
    options = {"sample": 10, "features": "tlv", **quiet}
    assert plan_join(source, top, **options).owed == {"top": 10}
    assert plan_join(source, top, metrics=["mined_events", metric], **options).owed == {
        "identity": 10,
        "top": 10,
    }
    assert np.isfinite(join_study(source, top, metrics=metric, **options).study.values).all()


def test_shipped_run_times_are_compared_only_with_each_other(source, quiet, tmp_path, monkeypatch):
    def compared(results, miner):
        pair = {"miner": miner, "versus": "identity", "metric": "exec_time"}
        tables = results.differences(**pair), results.effects(**pair), results.portfolio(metric="exec_time")
        found = {
            tables[0]["mean_difference"].notna().all(),
            tables[1]["mean_shapley"].notna().any(),
            "best_miner" in set(tables[2]["kind"]),
            *("another machine" not in " ".join(table.attrs["notes"]) for table in tables),
            "another machine" not in results.method(),
        }
        assert len(found) == 1
        return found.pop()

    own = extend_study(source, [top], **quiet)
    shaining.save_study(own.study, path := tmp_path.resolve() / "paper.zip", summaries=False)
    monkeypatch.setattr("shaining.archive.PAPER", path)
    shipped, new = shaining.Results(shaining.load_paper()), {"name": top, "label": "new"}
    assert compared(own, "top") and compared(shipped, "top")
    extended = extend_study(shipped, [new], **quiet)
    assert not compared(extended, "new")
    assert extended.differences(miner="top", versus="identity")["n_scored"].all()
    assert extended.differences(miner="new", metric="mined_events")["n_scored"].all()
    assert not compared(extend_study(remove_miners(shipped, "top"), [top], **quiet), "top")
    assert compared(join_study(shipped, new, metrics=["exec_time"], **quiet), "new")


def test_the_dry_run_extends_the_time_of_a_few_logs_and_names_failures(source, quiet, monkeypatch):
    ticks = iter(range(0, 1000, 4))
    monkeypatch.setattr("shaining.studies.join_plan.monotonic", lambda: next(ticks))
    planned = plan_join(source, broken, sample=10, **quiet)
    assert (planned.logs, planned.timed_logs, planned.seconds) == (10, 4, 4 + 10 * 4)
    assert "failed on 4 of 4" in planned.warnings[0] and "no such column" in planned.warnings[0]


@pytest.mark.parametrize(
    ("miners", "options", "mend"),
    [
        ("identity", {}, "has these miners already"),
        (top, {"features": ["aq1"]}, "Unknown feature of this study"),
        (top, {"against": "identiy"}, "Did you mean 'identity'"),
        (top, {"max_players": 3}, "have 2 players"),
        (top, {"sample": 0.5}, "sample: .*integer"),
        (top, {"replicates": 2}, "replicates"),
    ],
)
def test_a_mistake_says_what_to_change(source, miners, options, mend):
    with pytest.raises(InputError, match=mend):
        join_study(source, miners, **options)


def test_logs_without_a_process_are_not_scored_against_it(quiet):
    request = {"features": {"nusa": [1]}, "miners": [identity], "metrics": [mined_events]}
    given = shaining.run_study(request, logs=[Log.from_traces(["ab"])], **quiet)
    with pytest.raises(InputError, match="needs the process"):
        join_study(given, top, metrics="true_fitness")


def test_removing_a_miner_leaves_all_else_and_no_stored_summary():
    before = shaining.load_real_life()
    after = remove_miners(before, ["ilp", "inductive"]).study
    assert (after.spec.labels, len(before.spec.labels)) == (["split", "inductive-infrequent"], 4)
    np.testing.assert_array_equal(after.values, before.values[:, 2:])
    assert after.validation == [row for row in before.validation if row["miner"] in after.spec.labels] != []
    assert (after.provenance, after.summaries) == (before.provenance, {})
    with pytest.raises(InputError, match="needs a miner"):
        remove_miners(after, after.spec.labels)
