"""`fitting` on screen, and a run that a release without precision over whole cases left unfinished."""

import json
import shutil
from pathlib import Path

from shaining import load_study
from shaining.specs.precision import NOTES, PREFIXES


def test_an_old_unfinished_run_goes_on_by_prefixes_until_it_is_overwritten(shaining, monkeypatch):
    shutil.unpack_archive(Path(__file__).with_name("prefix_run.zip"), "out")
    Path("spec.json").write_text(json.dumps(json.loads(Path("out/run.json").read_bytes())["request"]))
    monkeypatch.setattr("shaining.api.kept_work.__version__", "0.1.0")
    monkeypatch.setattr("app.cli.run_folder.write_report", lambda *_: [])
    resumed = shaining("run spec.json -o out -q --workers 1")
    assert "Resuming" in resumed.err and NOTES[PREFIXES] in resumed.out
    assert load_study("out/study.zip").spec.precision == "prefixes"
    anew = shaining("run spec.json -o out -q --workers 1 --overwrite")
    assert "fitting" in anew.out and NOTES[PREFIXES] not in anew.out


def test_fitting_stands_beside_fitness_on_screen_and_json_has_only_what_was_named(shaining):
    line = "evaluate log.csv -m inductive --metric fitness,size --workers 1"
    names = [row.split()[0] for row in shaining(line).out.splitlines() if row.strip()]
    assert names[names.index("fitness") :][:3] == ["fitness", "fitting", "size"]
    answer = shaining(line, "--json").json
    assert (answer["precision"], list(answer["results"][0]["metrics"])) == (
        "whole_cases",
        ["fitness", "size"],
    )
