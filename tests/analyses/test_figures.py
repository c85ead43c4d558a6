import re
import subprocess
import sys
from base64 import b64decode
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO

import numpy as np
import pandas as pd
import pytest
from lxml import etree, html
from matplotlib.colors import to_rgb
from matplotlib.image import imread

from benchmarks.synthetic import synthetic_study
from shaining.analyses import ANALYSES
from shaining.errors import InputError
from shaining.execution import Batch, LocalExecutor
from shaining.generators import generate
from shaining.logs import Log
from shaining.plots import FIGURES, figure_of, figures_for, render
from shaining.report import html_report, write_results
from shaining.results import Results
from shaining.specs.study import Study
from shaining.studies.kinds.masks import mask_effects, masks_spec
from shaining.studies.request import MasksRequest

MINER, METRIC, FEATURE = r"_$\x{$ <b>&", "=1+$x^$", "名\x01前"
CELL = {"miner": "split", "metric": "precision"}


def texts(svg):
    return ["".join(node.itertext()) for node in etree.fromstring(svg).iter("{*}text")]


@pytest.fixture(scope="module")
def awkward():
    return Results(synthetic_study({FEATURE: [1, 2, 3], "b": [1, 2]}, miners=[MINER], metrics=[METRIC]))


@pytest.fixture(scope="module")
def folder(awkward, tmp_path_factory):
    folder = tmp_path_factory.mktemp("results") / "new"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("shaining.report._GZIP_ROWS", 50)
        written = write_results(awkward, folder, "zero")
    assert set(written) == {path for path in folder.rglob("*") if path.is_file()}
    return folder


def test_names_stay_text_in_every_figure(awkward, folder):
    for name in figures_for(awkward.study.spec):
        shown = "\n".join(texts((folder / "figures" / f"{name}.svg").read_bytes()))
        assert MINER in shown
        assert METRIC in shown or name == "feasibility_map"
        assert "Baseline: zero" in shown.replace("\n", " ")


@pytest.mark.parametrize("name", [name for name in FIGURES if name != "activities"])
def test_both_formats_show_coloured_marks_inside_the_panels(drawn, name):
    """Text, axes and grid lines are grey, so only data has a colour there."""
    figure, files = drawn(name)
    pixels = imread(BytesIO(files["png"]))[::-1, :, :3]
    boxes = (axes.bbox.extents.astype(int) for axes in figure.axes)
    assert sum((np.ptp(pixels[y0:y1, x0:x1], axis=2) > 0.15).sum() for x0, y0, x1, y1 in boxes) > 100
    svg, panels = etree.fromstring(files["svg"]), "//*[starts-with(@id, 'axes_')]"
    colours = [to_rgb(c) for c in re.findall("#[0-9a-f]{6}", " ".join(svg.xpath(f"{panels}//@style")))]
    # Many dots are embedded as a PNG.
    for link in svg.xpath(f"{panels}//@*[starts-with(., 'data:image/png')]"):
        colours += imread(BytesIO(b64decode(link.partition(",")[2])))[..., :3].reshape(-1, 3).tolist()
    assert np.ptp(colours, axis=1).max() > 0.15


def test_the_folder_holds_every_table_whole(awkward, folder):
    for name in ANALYSES:
        (path,) = (folder / "tables").glob(f"{name}.csv*")
        frame = pd.read_csv(path)
        assert frame.shape == awkward.table(name).shape
        assert (path.suffix == ".gz") == (len(frame) > 50)
    assert set(pd.read_csv(folder / "tables" / "shapley.csv")["metric"]) == {f"'{METRIC}"}


def test_the_report_stands_alone_and_keeps_names_text(awkward, folder):
    page = html.parse(folder / "report.html")
    links = page.xpath("//@src | //@href")
    assert all(link.startswith(("data:", "#")) for link in links)
    assert {link[1:] for link in links if link.startswith("#")} <= set(page.xpath("//@id"))
    assert MINER in page.xpath("//td/text()")
    assert page.xpath("//b/text()") == ["zero", "conditional"]
    drawn = [texts(b64decode(source.partition(",")[2])) for source in page.xpath("//img/@src")]
    assert all(
        figure_of(awkward.study.spec, name).title in shown
        for name, shown in zip(figures_for(awkward.study.spec), drawn, strict=True)
    )


def test_the_report_names_the_feature_that_matters_and_its_direction():
    def measure(at, random):
        return (random.normal(0, 0.05, len(at)) - at[:, 1])[:, None, None]

    grid = {"a": range(5), "b": range(5)}
    page = html.fromstring(
        html_report(Results(synthetic_study(grid, measure, miners=["x"], metrics=["size"])))
    )
    metric, miner, most, _, rises, falls = (cell.text_content() for cell in page.xpath("(//table)[1]//td"))
    assert (metric, miner, most, rises, falls) == ("Model size", "x", "b", "–", "b")


def test_a_games_waterfall_runs_from_the_empty_coalition_to_its_utility(results):
    game = results.shapley(**CELL)["game"].iloc[0]
    shown = texts(render(results, "waterfall", game=game, **CELL))
    ends = results.utilities(game=game, **CELL)["value"].iloc[[0, -1]]
    steps = results.shapley(game=game, **CELL)["shapley_value"]
    assert {*(f"{value:.4g}" for value in ends), *(f"{step:+.3g}" for step in steps)} <= {
        text.removesuffix(" ?") for text in shown
    }
    assert {"Rare activity frequency: 5", "b: 0.1", "c: 1"} <= set(shown)


def test_the_heat_map_stars_what_is_significant(results):
    rows = results.correlations()
    assert rows["significant"].nunique() == 2
    shown = set(texts(render(results, "correlations")))
    assert {f"{row.rho:z.2f}{'*' * row.significant}" for row in rows.itertuples()} <= shown


@pytest.mark.parametrize("name", FIGURES)
def test_a_figure_shows_only_what_the_filters_choose(results, name):
    shown = " ".join(texts(render(results, name, feature="aq1", **CELL)))
    assert "size" not in shown
    assert "Inductive" not in shown or name == "differences"


def test_threads_draw_the_same_picture(results):
    with ThreadPoolExecutor(3) as pool:
        drawn = set(pool.map(lambda _: render(results, "robustness", "png"), range(3)))
    assert len(drawn) == 1
    assert imread(BytesIO(drawn.pop())).shape[1] > 800


def test_drawing_leaves_pyplot_unloaded_and_the_settings_as_they_were():
    script = """
import gc, sys, matplotlib
from benchmarks.synthetic import synthetic_study
from shaining.results import Results
from shaining.plots import render
render(Results(synthetic_study({"a": [1, 2]})), "robustness")
assert gc.isenabled()
assert "matplotlib.pyplot" not in sys.modules and matplotlib.rcParams["text.parse_math"]"""
    subprocess.run(
        [sys.executable, "-c", script], check=True, cwd=sys.modules["benchmarks"].__path__[0] + "/.."
    )


@pytest.mark.parametrize(("name", "format"), [("pie", "svg"), ("importance", "gif")])
def test_an_unknown_figure_or_format_is_refused(results, name, format):
    with pytest.raises(InputError, match="Choose from"):
        render(results, name, format)


def test_the_report_of_a_masks_study_shows_what_each_mask_removes_and_adds():
    log = Log.from_traces([["a", "b"]] * 9 + [["b", "a"]])
    request = MasksRequest(kind="masks", log_id=log.id, miners=["split"], metrics=["size"])
    spec = masks_spec(request, mask_effects(log, request))
    with LocalExecutor(1) as executor:
        *_, sample = generate(spec, Batch(executor), logs={log.id: log})
    study = Study.unmeasured(spec, sample)
    for at, masked in enumerate(sample.logs):
        study.record(at, 0, {"size": masked.source.n_events})
    page = html.fromstring(html_report(Results(study)))
    rows = [[cell.text_content() for cell in row] for row in page.xpath("//tr")]
    assert rows[1][:9] == ["Model size", "Split", "20", "-2 (-2)", *["0 (0)"] * 4, "18"]
    assert rows[1][9:] == ["Without rare variants", "18"]
    assert rows[3][0::2] == ["rare_variants", "10.0\N{NO-BREAK SPACE}%", ""]
    assert {
        "The log as it is",
        "20",
        "Without rare variants (alone -2)",
        "-2",
        "Without all of them",
        "18",
    } <= set(texts(render(Results(study), "waterfall")))


def test_the_report_holds_only_what_its_filters_leave():
    def measure(at, random):
        return random.normal(at[:, :1, None], 0.05, (len(at), 2, 2))

    study = synthetic_study(
        {"a": range(3), "b": range(3)}, measure, miners=["first", "second"], metrics=["size", "cfc"]
    )
    page = html.fromstring(html_report(Results(study), miner="second", metric="size"))
    assert "narrowed to: Model size · second" in page.text_content()
    _, *findings = page.xpath("//table")[0].iter("tr")
    assert [[cell.text for cell in row[:2]] for row in findings] == [["Model size", "second"]]
    assert "Complexity" not in {cell.text for cell in page.iter("td")}
