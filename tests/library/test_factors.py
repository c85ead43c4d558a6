"""Studies of factors: their requests, their logs, and what miners are given."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import shaining
from shaining import InputError, Metric, Miner, Parameter
from shaining.errors import LimitError
from shaining.execution import Batch
from shaining.generators import build_log
from shaining.generators.factors import BLOCKS, DEVIATIONS, SETTINGS, with_factors
from shaining.generators.options import RealisticOptions
from shaining.generators.realistic_prior import draw, unpacked
from shaining.generators.recipes import ProcessRecipe
from shaining.generators.settings import Settings
from shaining.report import html_report
from shaining.specs.study import PENDING
from shaining.studies.kinds import resolve
from shaining.studies.plan import plan
from shaining.studies.run_loop import run
from shaining.studies.store import MemoryStore
from shaining.texts.latex import latex_table

TINY = {"activities": [4, 8], "traces": [30, 60]}
FACTORS = {"noise": [0, 0.5], "traces": [20, 80], "echo.depth": [1, 3]}
ECHO = Miner("echo", lambda log, depth: (depth, log), parameters={"depth": Parameter(2, high=9)})
DEPTH = Metric("depth_given", lambda run: run.output[0] + isinstance(run.output[0], float) / 2)
VARIANTS = Metric("variants_seen", lambda run: run.output[1].n_variants)


@pytest.fixture(scope="module")
def results(quiet):
    miners = [ECHO, {"name": "echo", "label": "deep", "params": {"depth": 7}}]
    return shaining.run_study(
        factors=FACTORS, miners=miners, metrics=[DEPTH, VARIANTS], replicates=10, generator=TINY, **quiet
    )


def test_a_miner_whose_parameter_is_a_factor_cannot_be_removed(results):
    with pytest.raises(InputError, match=r"'echo\.depth' sets a parameter of 'echo'"):
        shaining.remove_miners(results, "echo")
    assert shaining.remove_miners(results, "deep").study.spec.labels == ["echo"]


def test_every_coalition_of_a_replicate_has_its_seeds_and_all_settings_that_it_does_not_set(results):
    study, structures = results.study, set()
    for position, log in enumerate(study.sample.logs):
        fixed = study.lattice.coalition(number := study.sample.coalition_of[position])
        own, drawn = (
            ProcessRecipe.from_bytes(one.source.data) for one in (log, study.sample.logs[position - number])
        )
        (settings, structure), (prior, its_structure) = unpacked(own.process), unpacked(drawn.process)
        assert (own.seed, structure) == (drawn.seed, its_structure)
        assert settings == prior._replace(noise=fixed.get("noise", prior.noise))
        built = build_log(log.source)
        assert (built.id, built.n_cases) == (log.log_id, fixed.get("traces", drawn.n_traces))
        structures.add(structure)
    assert len(structures) == 10


def test_a_parameter_is_set_for_its_miner_alone_and_is_its_own_where_it_is_not_set(results):
    effects = results.effects(metric="depth_given").query("mean_shapley != 0")
    assert effects[["miner", "feature", "feature_value"]].to_numpy().tolist() == [
        ["echo", "echo.depth", 1],
        ["echo", "echo.depth", 3],
    ]
    assert effects["mean_shapley"].tolist() == pytest.approx([-1, 1])
    assert set(results.measurements(miner="deep", metric="depth_given")["value"]) == {7}


def test_a_keyword_of_ones_own_function_is_a_factor_too(quiet):
    def plain_echo(log, depth=2):
        return depth, log

    request = {"miners": [plain_echo], "metrics": [DEPTH], "replicates": 2, "generator": TINY, **quiet}
    effects = shaining.run_study(factors={"plain_echo.depth": [-4, 50]}, **request).effects()
    assert effects["mean_shapley"].tolist() == [-6, 48]


def test_noise_is_found_to_make_variants_and_a_parameter_is_not(results):
    trends = results.correlations(miner="echo", metric="variants_seen").query("significant")
    assert trends["feature"].tolist() == ["noise", "traces"] and (trends["rho"] > 0).all()


def test_it_resumes_is_archived_and_takes_more_miners(results, quiet, tmp_path):
    whole, store = results.study, MemoryStore(resolve(results.study.spec.model_dump(mode="json")))

    def interrupt(progress):
        if progress.stage == "measuring" and progress.done > 200:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run(store, Batch(quiet["workers"]), interrupt)
    assert (store.load().states == PENDING).any() and len(shaining.Results(store.load()).importance())
    resumed = run(store, Batch(quiet["workers"]), lambda _: None)
    assert resumed.spec == whole.spec and resumed.sample.logs == whole.sample.logs
    assert np.array_equal(resumed.values, whole.values)

    shaining.save_study(whole, tmp_path / "study.zip", summaries=False)
    loaded = shaining.load_study(tmp_path / "study.zip")
    grown = shaining.extend_study(loaded, [{"name": "echo", "label": "later"}], **quiet)
    assert grown.effects(miner="echo").equals(results.effects(miner="echo"))
    assert set(grown.measurements(miner="later", metric="depth_given")["value"]) == {2}


def test_the_report_and_tables_for_print_speak_of_factors_and_causes(results, monkeypatch):
    monkeypatch.setattr("shaining.report.figures_for", lambda spec: [])
    table = latex_table(results, "correlations")
    assert "Factor &" in table and "echo: depth" in table and "max-T" not in table
    report = html_report(results)
    assert "are causes" in report and "association" not in report and SETTINGS["noise"].description in report


def test_a_replicate_is_drawn_again_as_a_whole_if_one_of_its_logs_is_too_large(quiet):
    request = {"miners": [ECHO], "metrics": [VARIANTS], "replicates": 5, **quiet}
    space = TINY | {"max_events": 200}
    study = shaining.run_study(factors={"traces": [5, 500]}, generator=space, **request).study
    recipes = [ProcessRecipe.from_bytes(log.source.data) for log in study.sample.logs]
    assert [recipe.process for recipe in recipes[::3]] == [recipe.process for recipe in recipes[2::3]]
    assert max(len(build_log(log.source).events) for log in study.sample.logs) <= 200
    with pytest.raises(LimitError, match=r"activities = 300.*Raise generator.max_events"):
        shaining.run_study(factors={"activities": [300], "noise": [1]}, generator=space, **request)


shares = st.dictionaries(st.sampled_from([*BLOCKS, *DEVIATIONS]), st.sampled_from([0, 0.1, 0.25, 1]))


@given(st.integers(0, 1000), shares)
def test_a_set_share_is_the_real_share_and_the_drawn_ones_make_room(seed, fixed):
    drawn, _ = unpacked(draw(seed, RealisticOptions()).process)
    settings = with_factors(drawn._replace(noise=0.1), fixed)._asdict()
    for names in (BLOCKS, DEVIATIONS):
        taken, total = (sum(own.get(name, 0) for name in names) for own in (fixed, settings))
        for name in fixed.keys() & names:
            assert settings[name] == pytest.approx(fixed[name] / max(taken, 1))
        if names is BLOCKS:
            assert total <= 1 + 1e-6
        elif 0 < len(fixed.keys() & names) < len(names):
            assert total == pytest.approx(1)
    assert settings["noise"] == (0 if all(fixed.get(name) == 0 for name in DEVIATIONS) else 0.1)


def test_the_catalogue_has_every_setting_and_its_suggestions_can_be_run():
    factors = {factor.name: factor for factor in shaining.list_factors()}
    assert factors.keys() >= {*Settings._fields, "traces", "inductive-infrequent.noise", "split.eta"}
    for name, factor in factors.items():
        assert resolve({"factors": {name: list(factor.suggested)}}).features == {name: list(factor.suggested)}


def test_a_miner_is_named_by_its_label_or_else_by_its_name():
    mine = {"name": "split", "label": "mine"}
    assert list(resolve({"factors": {"split.eta": [0, 1]}, "miners": [mine]}).features) == ["mine.eta"]
    assert resolve({"factors": {"inductive-infrequent.noise": [0]}}).labels[-1] == "inductive-infrequent"


TWO = [{"name": "split", "label": label} for label in "ab"]


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"factors": {}}, "at least one factor"),
        ({"factors": {"nois": [0]}}, "Did you mean 'noise'"),
        ({"factors": {"noise": [0, 5]}}, "Write 5 % as 0.05"),
        ({"factors": {"noise": []}}, "is empty"),
        ({"factors": {"noise": [0.1, 0.1]}}, "repeated"),
        ({"factors": {"noise": [True]}}, "factors.noise.0"),
        ({"factors": {"traces": [10.5]}}, "whole numbers from 1 to 200,000"),
        ({"factors": {"split.eta": [2]}}, "from 0 to 1"),
        ({"factors": {"split.etta": [0]}}, "Did you mean 'eta'"),
        ({"factors": {"split.eta": [0]}, "miners": ["ilp"]}, "Add it to 'miners'"),
        ({"factors": {"split.eta": [0]}, "miners": TWO}, "as in 'a.eta'"),
        ({"factors": {"split.eta": [0], "a.eta": [1]}, "miners": TWO[:1]}, "repeated"),
        ({"factors": {"split.eta": [0]}, "miners": [{"name": "split", "label": "a;b"}]}, "has no ';'"),
        ({"factors": {"x.y": [0]}, "miners": [{"name": "x", "external": True}]}, "runs elsewhere"),
        ({"preset": "factors", "generator": {"name": "native"}}, "cannot use 'native'"),
        ({"preset": "factors", "replicates": 1}, "replicates"),
        ({"preset": "factors", "max_players": 4}, "Set max_players to 3"),
        ({"preset": "quick", "factors": {"noise": [0]}}, "of the kind 'grid'"),
        ({"factors": {name: {"min": 0, "max": 1, "steps": 99} for name in BLOCKS}}, "the limit is 500,000"),
    ],
)
def test_a_mistake_is_named(asked, message):
    with pytest.raises(InputError, match=message):
        resolve(asked)


def test_a_dry_run_counts_the_logs_and_warns_of_what_the_study_cannot_show():
    usual = plan(resolve("factors"), 2)
    assert (usual.coalitions, usual.games, usual.warnings) == (63, 27, [])
    assert usual.logs == 64 * resolve("factors").replicates
    odd = resolve({"factors": {"dropped": [0, 1], "swapped": [0, 1]}, "replicates": 4})
    assert "drawn again" in plan(resolve({"factors": {"traces": [100, 50_000]}}), 2).warnings[0]
    starts = "The factor dropped only divides", "The factors dropped, swapped are shares", "With 4 replicates"
    assert all(text.startswith(start) for text, start in zip(plan(odd, 2).warnings, starts, strict=True))
