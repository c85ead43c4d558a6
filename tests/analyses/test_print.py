"""What goes into a paper or a notebook: figures, LaTeX tables and the paragraph on the method."""

import os
import re
import subprocess
import sys
from base64 import b64decode
from dataclasses import replace
from io import BytesIO
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest
from lxml import html
from matplotlib.figure import Figure
from matplotlib.text import Text
from pytest import approx

import shaining
from benchmarks.synthetic import synthetic_study
from shaining.errors import InputError, LimitError
from shaining.plots import render
from shaining.plots.steps import Bar, draw_steps
from shaining.report import write_results
from shaining.results import Results
from shaining.specs.provenance import continued_here, made_here
from shaining.studies.external import add_miners
from shaining.studies.importing import import_table
from shaining.studies.run_loop import run
from shaining.studies.store import MemoryStore
from shaining.texts.latex import TABLES, escape

ROOT = Path(__file__).parents[2]
CELL = {"miner": "split", "metric": "precision"}
HOSTILE = r"[*]\input{/x}$&%#_^~<b>"


def shown(figure):
    return {text.get_text(): text.get_fontsize() for text in figure.findobj(Text) if text.get_text()}


def test_a_pdf_has_its_size_and_embedded_truetype_fonts(results):
    pdf = render(results, "importance", "pdf", width=4.5, height=4, font_size=7, **CELL)
    assert re.search(rb"/MediaBox \[ 0 0 324 288 \]", pdf)
    assert b"/FontFile2" in pdf
    assert b"/ToUnicode" in pdf
    assert b"/Type3" not in pdf


def test_a_figure_takes_a_letter_from_another_font_if_ours_lacks_it():
    # Of matplotlib's fonts, only STIX has these two. Without it, both would be the same box.
    studies = (synthetic_study({"a": [1, 2]}, miners=[name]) for name in "\U0001d49c\U0001d49e")
    first, second = map(Results, studies)
    for format in ("png", "pdf"):
        assert render(first, "importance", format) != render(second, "importance", format)
    assert b"LastResort" not in render(first, "importance", "pdf")


def test_a_pdf_is_the_same_in_another_process_and_when_the_user_saves_it(tmp_path):
    script = """
import sys, shaining
from benchmarks.synthetic import synthetic_study
shaining.Results(synthetic_study({"a": [1, 2]})).figure("differences").savefig(sys.argv[1])"""
    env = os.environ | {"PYTHONHASHSEED": "7", "SOURCE_DATE_EPOCH": "1"}
    subprocess.run([sys.executable, "-c", script, tmp_path / "a.pdf"], check=True, cwd=ROOT, env=env)
    here = render(Results(synthetic_study({"a": [1, 2]})), "differences", "pdf")
    assert (tmp_path / "a.pdf").read_bytes() == here


def test_title_font_size_and_footer_can_be_set(results):
    usual = shown(results.figure("correlations", **CELL))
    figure = results.figure("correlations", title="Ours", font_size=18, **CELL)
    assert isinstance(figure, Figure)
    assert shown(figure)["Rare activity frequency"] == 2 * usual["Rare activity frequency"] == 18
    assert "Ours" in shown(figure)
    bare = shown(results.figure("correlations", title="", footer=False, **CELL))
    title, footer = sorted(usual.keys() - bare.keys())
    assert title.startswith("Correlation of")
    assert "Baseline" in footer


def test_names_stay_text_when_the_user_saves_the_figure():
    figure = Results(synthetic_study({r"$\x$": [1], r"$\y$": [1]}, draws=60)).figure(
        "importance", metric="size"
    )
    figure.savefig(file := BytesIO(), format="svg")
    assert rb">$\x$</text>" in file.getvalue()
    assert rb">$\y$</text>" in file.getvalue()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"width": 41}, "width: .* 40"),
        ({"height": float("nan")}, "height: "),
        ({"font_size": 4}, "font_size: .* 5"),
        ({"title": "x" * 201}, "title: .* 200"),
        ({"size": 3}, "no filter 'size'"),
    ],
)
def test_a_layout_past_its_limits_is_refused(results, options, words):
    with pytest.raises(InputError, match=words):
        results.figure("importance", **options)


@pytest.mark.parametrize("side", ["width", "height"])
def test_a_size_too_small_for_the_labels_is_refused_with_one_that_works(results, side):
    with pytest.raises(InputError, match=f"needs a {side}") as refused:
        results.figure("importance", **CELL, **{side: 1})
    enough = float(re.search(r"([\d.]+) inches", str(refused.value))[1])
    assert getattr(results.figure("importance", **CELL, **{side: enough}), f"get_fig{side}")() == enough


def rows_of(latex):
    return [line.removesuffix(r" \\").split(" & ") for line in latex.splitlines() if " & " in line]


def numbers_in(cell):
    return [float(number) for number in re.findall(r"-?[\d.]+", cell.replace("{,}", ""))]


def test_a_latex_table_has_the_numbers_of_its_table(results):
    latex = results.latex("differences", versus="inductive", **CELL)
    (row,) = results.differences(versus="inductive", **CELL).itertuples()
    cells = dict(zip(*rows_of(latex), strict=True))
    assert numbers_in(cells["Difference"] + cells[r"95\,\% interval"]) == approx(
        [row.mean_difference, row.ci_low, row.ci_high], rel=0.006
    )
    assert numbers_in(cells[r"W/T/L (\%)"]) == approx(
        [100 * row.share_wins, 0, 100 * row.share_losses], abs=0.06
    )
    assert numbers_in(cells["Failed"]) == [row.n_only_miner_failed, 0, 0]
    assert r"\emph{Split minus Inductive}" in latex
    assert numbers_in(cells[r"E/N/F (\%)"]) == approx([0, 100 * row.n_unscored / row.n_logs, 0], abs=0.06)
    assert "could not be scored, which is no failure of their miner (Split:" in latex


@pytest.mark.parametrize("name", sorted(TABLES.keys() - {"validation", "activities"}))
def test_a_latex_table_has_each_row_and_keeps_names_text(name):
    results = Results(
        synthetic_study({HOSTILE: [1, 2, 3], "b": [1, 2]}, miners=[HOSTILE, "y"], metrics=[HOSTILE])
    )
    latex, frame = results.latex(name), results.table(name)
    header, *rows = rows_of(latex)
    assert len(rows) == (frame["kind"].eq("best_miner").sum() if name == "portfolio" else len(frame)) > 0
    assert {len(row) for row in rows} == {len(header)}
    assert escape(HOSTILE) in latex
    assert r"\input" not in latex


def test_escaping_leaves_no_sign_that_tex_acts_on():
    assert escape("a_1 & 50% --b\n{c}") == r"a\_1 \& 50\% -{}-b \{c\}"
    assert not set(re.sub(r"\\[a-z]+\{\}|\\.|\{.\}", "", escape(HOSTILE))) & set(r"[]*\{}$&%#_^~<>")


def test_a_long_table_breaks_across_pages_and_a_longer_one_is_refused(results, monkeypatch):
    assert r"\begin{longtable}" in results.latex("effects")
    assert r"\begin{tabular}" in results.latex("effects", **CELL)
    with pytest.raises(InputError, match="too long for print"):
        results.latex("shapley")
    monkeypatch.setattr("shaining.texts.latex.MAX_ROWS", 5)
    with pytest.raises(LimitError, match="Filter"):
        results.latex("effects")


def test_the_method_has_the_specs_numbers_and_the_versions_that_made_it(results):
    made = {"versions": {"shaining": "0.0.1", "pm4py": "2.0"}}
    text = Results(replace(results.study, provenance=made)).method()
    n_absent = results.measurements()["value"].isna().sum()
    for words in (
        "activities_q1; 3 values from 5 to 45",
        "gave 174 coalitions and 108 games",
        "native (version 1, seed 3)",
        "60 logs in the base sample",
        f"{n_absent} gave no value",
        "made with SHAining 0.0.1 and pm4py 2.0.",
    ):
        assert words in text
    assert shaining.__version__ not in text
    later = Results(replace(results.study, provenance=continued_here(made))).method("latex")
    assert f"made later, with SHAining {shaining.__version__}" in later
    assert r"activities\_q1" in later
    assert continued_here(made_here()) == made_here()
    assert "not recorded" in results.method()


def test_a_miner_that_joins_under_other_versions_leaves_the_first_ones_on_record():
    study = synthetic_study({"a": [1]}, base_sample=1, draws=1)
    study.provenance = {"versions": {"shaining": "0.0.1"}}
    idle = SimpleNamespace(map=lambda tasks, bundled: [])
    assert run(MemoryStore(study), idle, lambda progress: None).provenance.keys() == {"versions"}
    grown = run(MemoryStore(add_miners(study, ["alpha"])), idle, lambda progress: None)
    assert grown.provenance == {
        "versions": {"shaining": "0.0.1"},
        "later_versions": [made_here()["versions"]],
    }


def test_the_method_of_an_imported_table_claims_no_logs_limits_or_versions():
    table = pd.DataFrame({"f": [1, 2], "miner": "x", "metric": "size", "value": [3, 4]})
    text = Results(replace(import_table(table, features=["f"]), provenance=made_here())).method()
    assert "imported as 2 rows" in text
    assert "zero as the baseline" in text
    assert not re.search("generator|limited|Python", text)


def test_a_notebook_gets_a_table_of_a_study_and_a_picture_of_a_figure():
    results = Results(synthetic_study({HOSTILE: [1, 2], "b": [1, 2]}, miners=[HOSTILE], metrics=["size"]))
    page = html.fromstring(results._repr_html_())
    shares = results.importance().set_index("feature")["share"]
    assert page.xpath("//td/text()") == [f"{shares[name]:.0%}" for name in (HOSTILE, "b")]
    assert page.xpath("//th/text()").count(HOSTILE) == 2
    assert len(page.xpath("//b")) == 1
    picture = render(results, "robustness", "png")
    assert b64decode(picture._repr_mimebundle_()["image/png"]) == picture
    assert results.figure("robustness")._repr_png_() == picture


def test_the_citation_file_names_this_release():
    assert f"\nversion: {shaining.__version__}\n" in (ROOT / "CITATION.cff").read_text()


def test_a_waterfall_that_ends_at_zero_shows_no_rounding_error():
    axes = Figure().subplots()
    draw_steps(axes, [Bar(1, -0.3, 0.1 + 0.2, "red")], {0: -0.3, 2: -0.3 + (0.1 + 0.2)}, joined=True)
    assert [text.get_text() for text in axes.texts] == ["-0.3", "0", "+0.3"]


def test_results_that_are_written_again_keep_no_figure_of_a_removed_miner(tmp_path, monkeypatch):
    (tmp_path / "figures").mkdir()
    for name in ("differences.svg", "differences.png", "mine.png"):
        (tmp_path / "figures" / name).touch()
    monkeypatch.setattr("shaining.report._drawings", lambda *_: {})
    write_results(Results(synthetic_study({"a": [1]}, miners=["x"], base_sample=2, draws=2)), tmp_path)
    assert [path.name for path in (tmp_path / "figures").iterdir()] == ["mine.png"]
