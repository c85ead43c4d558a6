"""Which earlier work a call goes on with. It never mixes the results of two miners."""

import functools
import shutil
from dataclasses import replace

import pytest

from shaining import InputError, Metric, Miner, join_study
from shaining.api.join import _temporary_folder
from shaining.api.kept_work import KeptWork
from shaining.api.user_parts import by_name
from shaining.specs.sample import Sample
from shaining.specs.study import Study
from shaining.studies.kinds import resolve
from tests.library.parts import mined_events
from tests.library.test_joining import source, top
from tests.studies.in_process import InProcess

__all__ = ["source"]
EVENTS = Metric("mined_events", mined_events, version=1)


def top_with(k, version=None):
    """Each of these miners has the same name, signature and wrapped function."""
    miner = functools.update_wrapper(functools.partial(top, k=k), top)
    if version:
        miner.version = version
    return miner


class Joins:
    """Calls of `join_study` that share a folder, or have none."""

    def __init__(self, source, **options):
        self.options = {"study": source, "sample": 12, "metrics": EVENTS, "workers": InProcess(), **options}

    def run(self, miner, stop=None, **options):
        """How many measurements it began with, and its values."""
        done = []

        def progress(step):
            done.append(step.done)
            if step.done == stop:
                raise KeyboardInterrupt

        given = {**self.options, **options, "progress": progress}
        values = join_study(miners=miner, **given).study.values
        return done[0], values.tolist()

    def interrupt(self, miner, stop=5, **options):
        """What the interruption says."""
        with pytest.raises(KeyboardInterrupt) as interrupted:
            self.run(miner, stop, **options)
        return interrupted.value.__notes__[0]


@pytest.fixture(params=["in a folder", "in this process"])
def joins(request, source, tmp_path):
    yield Joins(source, keep=tmp_path if request.param == "in a folder" else None)
    shutil.rmtree(_temporary_folder().name, ignore_errors=True)


@pytest.fixture(scope="module")
def unbroken(source):
    """The values of a join that nothing came before, by the miner's `k`."""
    values = {k: Joins(source).run(top_with(k))[1] for k in (2, 9)}
    assert values[2] != values[9]
    return values


def test_a_finished_join_never_stands_in_for_that_of_another_miner(source, tmp_path, unbroken):
    joins = Joins(source, keep=tmp_path)
    assert joins.run(top_with(2)) == (0, unbroken[2])
    with pytest.warns(UserWarning, match="Starting anew, since no version is stated for the miner 'top'"):
        assert joins.run(top_with(9)) == (0, unbroken[9])
    assert joins.run(top_with(9), resume=True) == (2 * 12, unbroken[9])


def test_code_without_a_version_starts_anew_after_an_interruption(unbroken, joins):
    assert "repeat the call with resume=True" in joins.interrupt(top_with(2))
    with pytest.warns(UserWarning, match=r"resume='start-1' \(5 measurements\)") as warned:
        assert joins.run(top_with(9)) == (0, unbroken[9])
    assert warned[0].filename == __file__


def test_resume_goes_on_with_the_last_call_and_starting_anew_destroys_nothing(unbroken, joins):
    joins.interrupt(top_with(2), stop=7)
    with pytest.warns(UserWarning, match="start-1"):
        joins.interrupt(top_with(9), stop=2)
    joins.interrupt(top_with(9), stop=3, resume=True)
    with pytest.warns(UserWarning, match=r"'start-2' \(3 measurements\) or resume='start-1' \(7 meas"):
        joins.interrupt(top_with(9), stop=1)
    with pytest.raises(InputError, match="Choose from: start-1, start-2, start-3"):
        joins.run(top_with(2), resume="../start-1")
    joins.interrupt(top_with(2), stop=9, resume="start-1")
    assert joins.run(top_with(2), resume=True) == (9, unbroken[2])


@pytest.mark.parametrize("stated", [top_with, lambda k, version: Miner("top", top_with(k), version=version)])
def test_an_unchanged_version_goes_on_and_another_never_does(unbroken, joins, stated):
    assert joins.interrupt(stated(2, "a")).endswith("repeat the call.")
    assert joins.run(stated(9, "b"), resume=True) == (0, unbroken[9])
    assert joins.run(stated(2, "a")) == (5, unbroken[2])


def test_a_wrapper_does_not_inherit_the_version_of_its_function(unbroken, joins, monkeypatch):
    monkeypatch.setattr(top, "version", "a", raising=False)
    joins.interrupt(top_with(2))
    with pytest.warns(UserWarning, match="Starting anew"):
        assert joins.run(top_with(9)) == (0, unbroken[9])


@pytest.mark.parametrize(
    ("miner", "metric", "named"),
    [
        (top_with(2, "a"), mined_events, "for the metric 'mined_events',"),
        (Miner("top", "tests.library.test_joining:top"), EVENTS, "for the miner 'top',"),
    ],
)
def test_a_metric_and_a_function_that_is_named_by_text_need_a_version_too(joins, miner, metric, named):
    joins.interrupt(miner, metrics=metric)
    with pytest.warns(UserWarning, match=named):
        assert joins.run(miner, metrics=metric)[0] == 0


def test_a_changed_request_or_study_is_never_resumed(source, unbroken, joins):
    miner, other = top_with(2, "a"), replace(source.study, values=source.study.values + 1)
    joins.interrupt(miner)
    assert joins.run({"name": miner, "params": {"k": 9}}, resume=True) == (0, unbroken[9])
    for change in (
        {"metrics": replace(EVENTS, version=2)},
        {"metrics": [EVENTS, "exec_time"]},
        {"limits": {"seconds": 77}},
        {"seed": 1},
        {"sample": 11},
        {"features": "tlv"},
        {"study": other},
    ):
        assert joins.run(miner, resume=True, **change)[0] == 0, change
    assert joins.run(miner) == (5, unbroken[2])


def test_built_in_miners_and_metrics_need_no_version(tmp_path):
    joins = Joins("paper", metrics="size", features="nusa", against="inductive", keep=tmp_path)
    joins.interrupt("inductive-infrequent")
    assert joins.run("inductive-infrequent")[0] == 5


def is_long(log):
    return float(log.n_events > 500)


def test_a_feature_counts_as_code_only_for_a_study_that_has_yet_to_make_its_logs(tmp_path):
    spec = resolve(by_name({"features": {is_long: [0, 1]}, "miners": "split", "metrics": "size"}))
    assert KeptWork(tmp_path, spec, {}).unversioned == "the feature 'is_long'"
    assert KeptWork(tmp_path, Study.unmeasured(spec, Sample()), {}).code == []
