"""What figures, LaTeX tables, the report and the method say of the attribution that they show."""

import numpy as np
import pytest
from matplotlib.text import Text

from shaining.generators.targets import as_sample, meeting
from shaining.metrics import scales_of
from shaining.report import _page
from shaining.results import Results
from shaining.specs.kinds import GridSpec
from shaining.specs.parts import MinerSpec
from shaining.specs.sample import SampledLog
from shaining.specs.study import MEASURED, Study

N_LOGS = 600
OWN, PAPER = "Attribution: own effect, other features held equal.", "Attribution: as in the paper."


@pytest.fixture(scope="module")
def results():
    """Precision rises with `cause` and with `twin`. `idle` goes with `cause`, and `copy` is nearly `twin`."""
    cause, other, twin, slip, noise = np.random.default_rng(0).normal(size=(5, N_LOGS))
    features = {"cause": cause, "copy": twin + 0.05 * slip, "idle": 0.8 * cause + 0.6 * other, "twin": twin}
    return results_of(features, 0.5 + 0.1 * cause + 0.03 * twin + 0.01 * noise)


def results_of(features, precision):
    spec = GridSpec(
        features={name: [-1, 0, 1] for name in features},
        tolerance=dict.fromkeys(features, 0.5),
        max_players=2,
        miners=[MinerSpec(name="split", label="split")],
        metrics=["precision"],
        scales=scales_of(["precision"]),
        base_sample=N_LOGS,
        attribution="marginal",
    )
    values = np.column_stack(list(features.values()))
    logs = [SampledLog(str(at), "base", None) for at in range(N_LOGS)]
    coalitions = [np.flatnonzero(met) for met in meeting(spec, values).T]
    study = Study.unmeasured(spec, as_sample(logs, coalitions, list(values)))
    study.values[:, 0, 0] = precision
    study.states[:] = MEASURED
    return Results(study)


def texts_of(results, name, **options):
    return [" ".join(text.get_text().split()) for text in results.figure(name, **options).findobj(Text)]


@pytest.mark.parametrize(
    ("name", "n_words"),
    [
        ("waterfall", 2),
        ("importance", 4),
        ("beeswarm", 2),
        ("effects", 2),
        ("correlations", 2),
        ("interactions", 5),
    ],
)
def test_a_figure_has_a_word_in_place_of_an_entangled_features_numbers(results, name, n_words):
    texts = texts_of(results, name)
    assert texts.count("entangled") == n_words
    assert not any("nan" in text for text in texts)
    assert any(OWN in text and "Entangled: The other features explain" in text for text in texts)


@pytest.mark.parametrize("name", ["importance", "effects", "correlations"])
def test_a_figure_of_the_papers_method_marks_the_trends_that_do_not_hold(results, name):
    texts = texts_of(results, name, attribution="conditional", feature=["cause", "idle"])
    assert sum(text.endswith("†") for text in texts) == 1
    assert any(
        PAPER in text and "†: a significant trend, but it is no longer clear" in text for text in texts
    )


def test_a_ranking_says_when_its_first_feature_has_only_the_credit_of_others(results):
    a, b, c, other, noise = np.random.default_rng(0).normal(size=(5, N_LOGS))
    features = {"a": a, "b": b, "c": c, "idle": (a + b + c + other) / 2}
    borrowed = results_of(features, 0.5 + 0.05 * (1.1 * a + b + c) + 0.01 * noise)
    doubt = "idle ranks first, but with the other features held equal, a has a larger share."
    for method, first, n_doubts in (("conditional", "idle", 1), ("marginal", "a", 0)):
        assert borrowed.ranking(attribution=method)["feature"][0] == first
        assert (doubt in borrowed.latex("ranking", attribution=method)) == n_doubts
        assert sum(doubt in text for text in texts_of(borrowed, "ranking", attribution=method)) == n_doubts
    assert "ranks first" not in results.latex("ranking", attribution="conditional")
    assert any("as entangled with the others: copy, twin" in text for text in texts_of(results, "ranking"))


def test_a_latex_table_names_its_attribution_and_what_is_withheld(results):
    own, paper = (results.latex("importance", attribution=method) for method in (None, "conditional"))
    assert (OWN in own, PAPER in paper) == (True, True)
    assert (own.count("& entangled &"), paper.count("& entangled &")) == (2, 0)
    lines = results.latex("findings", attribution="conditional").splitlines()
    (idle,) = (line for line in lines if line.startswith("idle"))
    *_, trend, fate, note = (cell.strip(" \\$") for cell in idle.split("&"))
    assert (trend, fate) == ("--", "vanishes")
    assert f"({note}) With the other features held equal, this trend is no longer clear." in lines[-2]


def test_the_report_and_its_method_follow_the_attribution(results):
    own, paper = (_page(results, {"attribution": method}, {}) for method in (None, "conditional"))
    assert "we used the marginal attribution" in own and "conditional attribution" not in own
    assert "conditional attribution" in paper and "marginal attribution" not in paper
    assert "<b>Vanishes:</b> idle" in paper and "<b>Vanishes:</b> idle" not in own
    assert "<b>Entangled:</b> copy, twin" in own or "<b>Entangled:</b> twin, copy" in own
    assert "number of activities or of cases, so that could not be held equal" in own
    assert "conditional attribution" in results.method(attribution="conditional")
    assert results._repr_html_().count("<td>entangled</td>") == 2
