"""Joining a study, going on after an interruption, and removing a miner."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import shaining
from shaining import InputError, Log, Metric, extend_study, join_study, plan_join, remove_miners
from shaining.miners.fingerprint import fingerprint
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


@pytest.mark.parametrize("on_disk", [False, True])
def test_only_the_same_call_takes_up_interrupted_work(source, quiet, tmp_path, on_disk):
    def run(miner, stop=None, **options):
        """How much was done at its start, and the study."""
        done = []

        def progress(step):
            done.append(step.done)
            if step.done == stop:
                raise KeyboardInterrupt

        keep = tmp_path if on_disk else None
        results = join_study(source, miner, sample=12, keep=keep, **quiet | options | {"progress": progress})
        return done[0], results.study.values.tolist()

    with pytest.raises(KeyboardInterrupt):
        run(top, stop=5)
    for kept in tmp_path.iterdir():
        kept.write_bytes(kept.read_bytes() + b'\n[[0],1,{"mined_events":1')
    assert run({"name": top, "params": {"k": 2}})[0] == 0
    assert run(shaining.Miner("top", lambda log: top(log, 3)))[0] == 0
    assert run(top, metrics=Metric("mined_events", lambda run: 1))[0] == 0
    assert run(top, seed=1)[0] == 0
    unbroken = join_study(source, top, sample=12, keep=tmp_path / "new", metrics=mined_events, **quiet)
    assert run(top) == (5, unbroken.study.values.tolist())


CELL = """
import functools, threading, own
NAMES, LOCK = {"a", "b", "c", "d"}, threading.Lock()
class Rule:
    limit = 3
@functools.cache
def deep(n):
    return deep(n - 1) if n else 1
def miner(log, k=2):
    import late
    with LOCK:
        return [own.step(name) for name in NAMES if name in {"x", "y", "z"}], Rule.limit, deep(k)
"""


def test_a_miners_fingerprint_is_the_same_in_another_process_until_something_that_it_uses_changes(
    tmp_path, monkeypatch
):
    def of(cell):
        names = {"__name__": "__main__"}
        exec(cell, names)
        return fingerprint(names["miner"])

    for name in ("own", "late"):
        (tmp_path / f"{name}.py").write_text("step = 1")
    monkeypatch.syspath_prepend(tmp_path)
    script = f"\n\n{CELL}\nfrom shaining.miners.fingerprint import fingerprint\nprint(fingerprint(miner))"
    found = [of(CELL)]
    assert subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True).split() == found
    for old, new in (('"d"', '"e"'), ("= 3", "= 4"), ("else 1", "else 2"), ("k=2", "k=3"), ('"z"', '"w"')):
        found.append(of(CELL.replace(old, new)))
    for name in ("own", "late"):
        (tmp_path / f"{name}.py").write_text("step = 2")
        found.append(of(CELL))
    del sys.modules["own"]
    assert len(set(found)) == len(found)


def test_a_programs_fingerprint_changes_with_its_script(tmp_path):
    found = set()
    for text in ("1", "2", "1"):
        (script := Path(tmp_path, "miner.py")).write_text(text)
        found.add(fingerprint(shaining.command_miner("m", [sys.executable, script, "{log}", "{model}"])))
    assert len(found) == 2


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
