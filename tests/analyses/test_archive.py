import io
import json
import subprocess
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from pandas.testing import assert_frame_equal

from benchmarks.synthetic import synthetic_study
from shaining.analyses import ANALYSES
from shaining.analyses.tables.stored import carried_summaries
from shaining.archive import PAPER, load_paper, load_study, save_study
from shaining.errors import InputError
from shaining.generators import build_log
from shaining.logs import Log
from shaining.results import Results
from shaining.specs.sample import Sample, SampledLog
from shaining.specs.study import Study
from shaining.specs.valuation import Valuation


@pytest.fixture(scope="module")
def saved(results, tmp_path_factory):
    path = tmp_path_factory.mktemp("archive") / "study.zip"
    save_study(results.study, path, {"command": "shaining run quick"})
    return path


def rewritten(path, target, name, change):
    with ZipFile(path) as old, ZipFile(target, "w") as new:
        for entry in old.namelist():
            new.writestr(entry, change(old.read(entry)) if entry == name else old.read(entry))
    return target


def test_a_study_comes_back_whole_with_what_made_it(results, saved):
    study, loaded = results.study, load_study(saved)
    assert (loaded.spec, loaded.sample.logs) == (study.spec, study.sample.logs)
    assert_array_equal(loaded.values, study.values)
    assert loaded.provenance["command"] == "shaining run quick"
    assert loaded.provenance["versions"]["numpy"] == np.__version__
    for name in ANALYSES:
        assert_frame_equal(Results(loaded).table(name), results.table(name))


def test_own_logs_rows_and_reported_counts_come_back(tmp_path):
    study = synthetic_study({"a": [1]}, base_sample=2, draws=2)
    log = Log.from_traces([["ä", "b"], []])
    study.sample.logs[:] = SampledLog(log.id, "given", log), SampledLog("row 2", "imported", None)
    study.sample.scored_on, study.reported = log, study.utilities()._replace(n_logs=np.full((2, 2, 2), 9))
    save_study(study, tmp_path / "s.zip", summaries=False)
    loaded = load_study(tmp_path / "s.zip")
    assert (loaded.sample.logs, loaded.sample.scored_on) == (study.sample.logs, log)
    assert (loaded.utilities().n_logs == 9).all()


def test_a_study_without_logs_can_be_saved(results, tmp_path):
    save_study(Study.unmeasured(results.study.spec, Sample()), tmp_path / "s.zip")
    assert Results(load_study(tmp_path / "s.zip")).importance().empty


def test_stored_summaries_answer_without_loading_anything_slow(saved):
    script = f"""
import sys
from shaining.analyses import ANALYSES
from shaining.results import Results
from shaining.archive import PAPER
from shaining.archive import load_paper
from shaining.archive import load_study
results = Results(load_study({str(saved)!r}))
names = ANALYSES.keys() - {{"validation", "references", "activities"}}
assert all(results.page(name, baseline=b).items for name in names for b in ("prior", "zero"))
print(*{{"autorank", "matplotlib", "numba", "pm4py", "scipy.stats"}} & set(sys.modules))"""
    assert (
        subprocess.run([sys.executable, "-c", script], check=True, capture_output=True).stdout.strip() == b""
    )


def test_a_changed_study_does_not_answer_from_its_stored_summaries(results, saved):
    loaded = load_study(saved)
    doubled = Results(replace(loaded, values=2 * loaded.values)).importance()
    assert doubled["mean_shapley"].tolist() == pytest.approx(2 * results.importance()["mean_shapley"])


def test_saving_again_gives_the_same_bytes(saved, tmp_path):
    save_study(load_study(saved), tmp_path / "again.zip")
    assert (tmp_path / "again.zip").read_bytes() == saved.read_bytes()


def test_a_failed_save_leaves_the_old_file(saved, tmp_path):
    path, study = tmp_path / "s.zip", load_study(saved)
    path.write_bytes(b"old")
    with pytest.raises(ValueError, match="pickle"):
        save_study(replace(study, values=study.values.astype(object)), path, summaries=False)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]


def test_an_archive_of_format_1_still_opens():
    study = load_study(Path(__file__).with_name("format_1.zip"))
    assert Results(study).shapley()["shapley_value"].tolist() == [-2.0, 2.0]
    assert study.sample.logs[0].source.variants() == [(("a", "b"), 2)]
    assert study.sample.logs[1].source[:2] == ("native", 1)


def test_a_generated_study_of_format_1_has_its_own_logs_and_summaries_also_once_saved_again(tmp_path):
    old = load_study(Path(__file__).with_name("format_1_generated.zip"))
    save_study(old, tmp_path / "again.zip")
    for study in (old, load_study(tmp_path / "again.zip")):
        assert all(build_log(log.source).id == log.log_id for log in study.sample.logs)
        assert study.spec.direction("size") == -1
        # What the earlier release stored is used, and is what this one works out.
        assert carried_summaries(study).keys() >= {
            (Valuation(), "effects"),
            (Valuation("zero"), "robustness"),
        }
        assert (Valuation("zero"), "portfolio") not in carried_summaries(old)  # it has gained columns since
        for name in ANALYSES:
            assert_frame_equal(Results(study).table(name), Results(replace(study, summaries={})).table(name))


@pytest.mark.skipif(not PAPER.exists(), reason="the paper study has not been made")
def test_the_paper_study_is_small_finished_and_carries_current_summaries(monkeypatch):
    assert PAPER.stat().st_size < 20_000_000
    paper = load_paper()
    assert (len(paper.lattice), paper.partial) == (58_881, False)
    assert {"command", "versions"} <= set(paper.provenance)
    # Every summary that is computed goes through the cells, and a stored one doesn't.
    monkeypatch.delattr("shaining.analyses.games.attribution.Attribution.cell")
    assert Results(paper).summaries().keys() == paper.summaries.keys()


def test_a_later_format_asks_for_an_upgrade(saved, tmp_path):
    later = rewritten(
        saved, tmp_path / "s.zip", "study.json", lambda h: json.dumps(json.loads(h) | {"version": 4})
    )
    with pytest.raises(InputError, match="Upgrade"):
        load_study(later)


def test_a_damaged_or_missing_file_is_refused_with_the_cause(saved, tmp_path):
    (tmp_path / "half.zip").write_bytes(saved.read_bytes()[:5000])
    with ZipFile(saved) as archive:
        other_shape = archive.read("log_of.npy")
    for path in (
        tmp_path / "half.zip",
        rewritten(saved, tmp_path / "short.zip", "values.npy", lambda data: data[:-8]),
        rewritten(saved, tmp_path / "shape.zip", "states.npy", lambda data: other_shape),
    ):
        with pytest.raises(InputError, match="damaged"):
            load_study(path)
    with pytest.raises(InputError, match="No such file"):
        load_study(tmp_path / "absent.zip")


def as_npy(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


@settings(max_examples=200)
@given(data=st.data())
def test_an_archive_with_changed_bytes_opens_or_raises_an_input_error(tmp_path_factory, data):
    stored = Path(__file__).with_name("format_1.zip")
    path = tmp_path_factory.getbasetemp() / "changed.zip"

    def changed(content):
        at = data.draw(st.integers(0, len(content) - 1))
        return content[:at] + data.draw(st.binary(min_size=1, max_size=1)) + content[at + 1 :]

    # In the zip itself, or in one of its files under a checksum that fits.
    with ZipFile(stored) as archive:
        name = data.draw(st.sampled_from([None] * 5 + archive.namelist()))
    path.write_bytes(changed(stored.read_bytes())) if name is None else rewritten(stored, path, name, changed)
    with suppress(InputError):
        assert len(Results(load_study(path)).utilities())


@pytest.mark.parametrize("name", ["coalition_of", "log_of", "states"])
def test_an_archive_whose_numbers_point_nowhere_is_damaged(saved, tmp_path, name):
    path = rewritten(
        saved, tmp_path / "s.zip", f"{name}.npy", lambda data: as_npy(np.load(io.BytesIO(data)) - 100)
    )
    with pytest.raises(InputError, match="damaged"):
        load_study(path)
