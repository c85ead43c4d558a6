"""What a plug-in states about itself: a metric's direction and range, and a generator's options."""

import pytest
from pydantic import BaseModel, Field

from shaining import (
    Feature,
    InputError,
    Log,
    Metric,
    Results,
    compute_features,
    evaluate,
    explain,
    extend_study,
    load_study,
    run_study,
    save_study,
)
from shaining.errors import LimitError
from shaining.generators import GENERATORS, Generator
from shaining.generators.targets import as_sample, coalitions_met
from shaining.metrics import Absent, Cause
from shaining.specs.sample import SampledLog
from shaining.studies.kinds import resolve
from tests.library.parts import identity
from tests.pacing import hang

LOG = Log.from_traces(["ab", "ba"])


def lesser(log):
    return 0.98


def greater(log):
    return 0.99


def output(run):
    return run.output


def test_a_study_keeps_a_metrics_direction_when_its_name_is_registered_again(quiet, tmp_path):
    def study(higher_is_better):
        metric = Metric("cost", output, higher_is_better=higher_is_better)
        return run_study(
            features={"nusa": [2]}, logs=[LOG], miners=[lesser, greater], metrics=[metric], **quiet
        )

    def best(results):
        return results.portfolio().query("kind == 'best_miner'")["miners"].tolist()

    first, second = study(False), study(True)
    save_study(first.study, tmp_path / "first.zip", summaries=False)
    assert best(first) == best(Results(load_study(tmp_path / "first.zip"))) == [["lesser"]]
    assert best(second) == [["greater"]]
    with pytest.raises(InputError, match="changed its direction"):
        extend_study(first, [identity], **quiet)


@pytest.mark.parametrize(
    ("stated", "scores"),
    [
        ({}, [0.98, 0.99]),
        ({"higher_is_better": False}, [0.02, 0.01]),
        ({"low": -1, "high": 1}, [0.99, 0.995]),
        ({"low": 0}, [0, 1]),
    ],
)
def test_a_metric_counts_by_its_place_in_its_range(quiet, stated, scores):
    found = evaluate(LOG, [lesser, greater], metrics=[Metric("merit", output, **stated)], **quiet)
    assert found["score"][["lesser", "greater"]].tolist() == pytest.approx(scores)


def test_a_result_without_a_weighted_metric_has_no_score_rank_or_place_on_the_front(quiet):
    def rare(run):
        if run.output > 0.985:
            raise Absent(Cause.BUDGET)
        return 0.1

    found = evaluate(LOG, [greater, lesser], metrics=[output, rare], **quiet)
    assert found.index.tolist() == ["lesser", "greater"]
    assert found.loc["lesser", ["score", "rank", "pareto"]].tolist() == [0.54, 1, True]
    assert found.loc["greater", ["score", "rank"]].isna().all() and not found.loc["greater", "pareto"]


class Noisy(BaseModel):
    noise: float = Field(0.1, ge=0, le=1)


def noisy(context):
    log = Log.from_traces(["ab"] * 10 + ["ba"] * round(10 * context.options.noise))
    values = [compute_features(log, ["n_traces"])["n_traces"]]
    yield as_sample([SampledLog(log.id, "base", log)], [coalitions_met(context.spec, values)], [values])


def test_a_generator_owns_its_options(quiet):
    def request(**options):
        return {"features": {"n_traces": [11, 15]}, "generator": {"name": "noisy", **options}}

    GENERATORS.register(Generator("noisy", noisy, options=Noisy))
    try:
        assert resolve(request()).generator.options == {"noise": 0.1}
        results = run_study(request(noise=0.5), miners=[lesser], metrics=[output], **quiet)
        assert results.study.sample.logs[0].source.n_cases == 15
        for options, words in (
            ({"noise": 2}, "generator.noise: .*less than"),
            ({"nois": 1}, "Did you mean 'noise'"),
            ({"traces": [1, 2]}, "belongs to the generator 'native'"),
        ):
            with pytest.raises(InputError, match=words):
                resolve(request(**options))
    finally:
        GENERATORS.unregister("noisy")


def test_a_feature_that_hangs_ends_at_the_limit_and_is_named(quiet, clock):
    hanging, limits = Feature("endless", hang), {"seconds": 0.5}
    assert compute_features(LOG, ["nusa"], limits) == {"n_unique_start_activities": 2}
    with pytest.raises(LimitError, match=r"endless.*0\.5 s"):
        compute_features(LOG, ["nusa", hanging], limits)
    with pytest.raises(LimitError, match=r"endless.*0\.5 s"):
        explain(LOG, "features", features=[hanging], limits=limits, **quiet)
