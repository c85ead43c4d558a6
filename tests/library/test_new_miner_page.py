"""docs/new-miner.md, run as it stands but on fewer logs."""

import re
from functools import partial
from pathlib import Path

import pytest

import shaining

PAGE = (Path(__file__).parents[2] / "docs" / "new-miner.md").read_text()
FEWER = {"sample": 40, "features": ["n_unique_activities", "detour_share"]}


def test_a_function_leads_to_a_table_and_a_figure(quiet, tmp_path, monkeypatch):
    for name, smaller in (
        ("plan_join", FEWER | {"sample": 5}),
        ("join_study", FEWER),
        ("run_study", {"replicates": 3}),
    ):
        monkeypatch.setattr(shaining, name, partial(getattr(shaining, name), **quiet, **smaller))
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__main__"}
    exec("\n".join(re.findall("```python\n(.*?)```", PAGE, re.DOTALL)), names)

    joined, pair = names["joined"], names["pair"]
    sizes = joined.measurements(metric="size", coalition="").groupby("miner", observed=True)["value"].mean()
    gap = joined.differences(**pair, metric="size")["mean_difference"].item()
    assert gap == pytest.approx(sizes["top"] - sizes["inductive-infrequent"])
    few, many = names["causes"].effects(**pair, metric="true_fitness", feature="top.variants")["mean_shapley"]
    assert few < 0 <= many
    assert "1,000 fresh, noise-free" in names["causes"].method() and "fresh" not in joined.method()
    assert r"\toprule" in Path("differences.tex").read_text()
    assert Path("differences.pdf").read_bytes().startswith(b"%PDF")
    assert "random sample (seed 0)" in shaining.Results(shaining.load_study("joined.zip")).method()
