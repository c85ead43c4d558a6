"""The examples in docs/extending.md, run as they stand."""

import re
import sys
import tomllib
from functools import partial
from pathlib import Path

import pytest

import shaining
from shaining.execution import LocalExecutor
from shaining.miners import MINERS

PAGE = (Path(__file__).parents[2] / "docs" / "extending.md").read_text()


def examples(heading, language="python"):
    section = PAGE.split(f"\n## {heading}\n")[1].split("\n## ")[0]
    return re.findall(f"```{language}\n(.*?)```", section, re.DOTALL)


@pytest.fixture
def run(quiet, monkeypatch):
    for name in ("run_study", "extend_study", "evaluate"):
        monkeypatch.setattr(shaining, name, partial(getattr(shaining, name), **quiet))

    def run(heading):
        names = {"__name__": "__main__"}
        exec("\n".join(examples(heading)), names)
        return names["results"]

    return run


def test_a_function_is_studied_beside_built_in_miners(run):
    utilities = run("A function").utilities(metric="fitness")
    fitness = utilities.groupby("miner", observed=True)["value"].mean()
    assert set(fitness.index) == {"common_only", "split", "inductive"}
    assert 0 < fitness["common_only"] < fitness["inductive"] == 1


def test_the_next_activity_gets_harder_to_predict_as_entropy_rises(run):
    values = run("A task other than discovery").shapley(feature="ekbr3")
    low, _, high = values.groupby("feature_value")["shapley_value"].mean()
    assert low < high


def test_an_installed_package_adds_its_miner(tmp_path, monkeypatch):
    (settings,), (module, use) = examples("An entry point", "toml"), examples("An entry point")
    ((group, entries),) = tomllib.loads(settings)["project"]["entry-points"].items()
    (installed := tmp_path / "top_miner-1.0.dist-info").mkdir()
    (installed / "METADATA").write_text("Name: top-miner\nVersion: 1.0\n")
    (installed / "entry_points.txt").write_text(f"[{group}]\ntop = {entries['top']}\n")
    (tmp_path / "top_miner.py").write_text(module)
    monkeypatch.syspath_prepend(tmp_path)
    known, shown = MINERS._parts, []
    del MINERS._parts
    try:
        with LocalExecutor(1) as executor:
            monkeypatch.setattr(shaining, "evaluate", partial(shaining.evaluate, workers=executor))
            exec(use, {"print": shown.append})
    finally:
        MINERS._parts = known
        sys.modules.pop("top_miner", None)
    assert shown[0]["fitness"].to_dict() == pytest.approx({"top": 1, "top-1": 1 - 3 / 23})
