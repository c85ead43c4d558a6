"""The commands that read a study, here and through a server, with the library as the second route."""

from io import StringIO
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest

from app.cli.terminal import marked, plain
from benchmarks.synthetic import synthetic_study
from shaining import Client, Results, __version__, load_study, save_study
from shaining.api import Explained
from shaining.plots import render
from shaining.report import html_report
from tests.service.inputs import SMALL, TRACES

PAIR = {"miner": "a,b", "versus": "y"}


@pytest.fixture(scope="module")
def remote(server):
    with Client(server.url, api_key="") as client:
        miners = [{"name": "freely", "label": label} for label in PAIR.values()]
        yield client.run_study(SMALL, miners=miners, progress=False)


@pytest.fixture(params=["folder", "server"])
def opened(request, shaining, server):
    """How the commands name a study, and its results."""
    if request.param == "server":
        study = request.getfixturevalue("remote")
        return f"{study.id} --server {server.url}", study.load()
    study = synthetic_study({"a": [1, 2, 3]}, miners=list(PAIR.values()), draws=100)
    Path("done").mkdir()
    save_study(study, "done/study.zip", summaries=False)
    return "done", Results(load_study("done/study.zip"))


def test_a_table_comes_in_each_format(shaining, opened):
    study, results = opened
    command = f"table {study} differences -m a,b --versus y"
    assert shaining(f"{command} --format json").json["items"] == results.page("differences", **PAIR).items
    assert shaining(f"{command} -o t.tex").status == 0
    assert Path("t.tex").read_text() == results.latex("differences", **PAIR)
    status, out, err = shaining(command)
    assert (status, "share_wins" in out, "neither a,b nor y failed" in err) == (0, True, True)
    rows = pd.read_csv(StringIO(shaining(f"table {study} effects --versus y --format csv").out))
    assert rows["mean_shapley"].tolist() == pytest.approx(results.effects(**PAIR)["mean_shapley"].tolist())


def test_a_figure_is_written_with_its_layout(shaining, opened):
    study, results = opened
    command = f"figure {study} differences --versus y --width 5 --font-size 7 --no-footer --title"
    assert shaining(command, "").status == 0
    layout = {"width": 5, "font_size": 7, "footer": False, "title": ""}
    assert Path("differences.pdf").read_bytes() == render(results, "differences", "pdf", versus="y", **layout)


def test_a_report_takes_the_filters(shaining, opened):
    study, results = opened
    assert shaining(f"report {study} -m a,b --versus y -o pair.html").status == 0
    assert Path("pair.html").read_text() == html_report(results, **PAIR)
    assert "versus y" in Path("pair.html").read_text()


def test_the_method_names_the_versions_that_the_server_noted(shaining, server, remote):
    assert remote.provenance["versions"]["shaining"] == __version__
    assert f"made with SHAining {__version__}" in shaining(f"method {remote.id} --server {server.url}").out
    assert remote.method("latex") == remote.load().method("latex")
    assert "<table" in remote._repr_html_()


def test_the_explanation_of_a_log_takes_versus(server):
    with Client(server.url, api_key="") as client:
        miners = [{"name": "freely", "label": label} for label in "xy"]
        why = client.explain(list(map(list, TRACES)), miners=miners, metrics=["steps"], progress=False)
        remote, local = why.contributions(versus="y"), Explained(why.load().study).contributions(versus="y")
    assert remote.equals(local)
    assert (remote.index.tolist(), remote["measured"].item()) == ([("x minus y", "steps")], 0)


def test_a_mistake_is_named(shaining, opened):
    for command, words in {
        "table {} importance --versus z": "Unknown miner 'z'",
        "table {} importance -o t.xlsx": "CSV, JSON or LaTeX",
        "table {} shapley --format latex": "too long for print",
        "figure {} importance -o f.gif": "PDF, SVG or PNG",
        "report {} -o study.zip": "End its name in .html",
        "figure {} importance --width 99": "width",
    }.items():
        status, _, err = shaining(command.format(opened[0]))
        assert (status, words in err) == (2, True), err


def test_an_estimate_is_marked_also_where_the_output_cannot_be_unicode(monkeypatch):
    assert plain(marked(0.5, True, (0.25, None))) == "≈0.500 (0.250 to ?)"
    monkeypatch.setattr("sys.stdout", SimpleNamespace(encoding="cp1252"))
    assert plain(marked(0.5, True)) == "~0.500"
