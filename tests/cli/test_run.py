"""`shaining run`: its folder, and going on after a kill."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from app.cli.run_folder import locked
from shaining import Results, load_study
from tests.service.inputs import SMALL, random_traces, table
from tests.service.server import until


@pytest.fixture
def spec(shaining, monkeypatch):
    """Drawing takes most of a small run's time, and the page's examples test it."""
    monkeypatch.setattr("shaining.report.figures_for", lambda spec: [])
    Path("small.json").write_text(json.dumps(SMALL))


def utilities(folder):
    return Results(load_study(f"{folder}/study.zip")).utilities().drop(columns="miner")


@pytest.mark.slow
def test_a_killed_run_goes_on_and_ends_with_the_same_values(shaining, spec, server, plugged, gate):
    # A shell starts a job in the background with SIGINT ignored, and children inherit that.
    script = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler); "
    script += "import app.cli, shaining.report as r; r.figures_for = lambda _: []; app.cli.main()"
    command = [sys.executable, "-c", script, "run", "small.json", "-m", "dawdling", "--workers=1", "--resume"]
    env = os.environ | plugged

    def mined():
        return [log_id for log_id, _ in gate.calls]

    for number, status in ((signal.SIGINT, 130), (signal.SIGKILL, -9)):
        # The worker is at most three logs ahead of what the run has taken in, so it has taken in eight.
        goal = len(mined()) + 11
        gate.close(after=goal - 1)
        with subprocess.Popen(command, env=env, stderr=subprocess.PIPE, text=True) as process:
            try:
                until(lambda: len(mined()) >= goal or process.poll() is not None)  # noqa: B023
            finally:
                process.send_signal(number)
            said = process.communicate()[1]
        assert process.returncode == status, said
        assert ("run the same command again" in said) == (number == signal.SIGINT)
    before = len(mined())
    gate.open()
    done = subprocess.run(command, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "Resuming" in done.stderr
    assert 0 < len(mined()) - before <= len(set(mined())) - 8
    assert sorted(os.listdir("small-results")) == [
        "figures",
        "report.html",
        "run.json",
        "study.zip",
        "tables",
    ]
    assert shaining("run small.json -o unbroken --server", server.url).status == 0
    pd.testing.assert_frame_equal(utilities("small-results"), utilities("unbroken"))


def test_a_folder_keeps_its_study_until_it_is_overwritten(shaining, spec, server):
    command = f"run small.json -o kept --json --server {server.url}"
    first = shaining(command).json
    assert all(Path(file).is_file() for file in first["files"])
    assert shaining(command).json == first
    os.remove("kept/study.zip")
    assert shaining(command).json == first
    assert [job["name"] for job in server.items("/v1/studies")].count("kept") == 1
    other = shaining(command, "--seed", 8)
    assert other.status == 2
    assert "--overwrite" in other.err
    assert load_study("kept/study.zip").spec.seed == 7
    assert shaining(command, "--seed", 8, "--overwrite").json["spec"]["seed"] == 8


def test_two_runs_never_share_a_folder(shaining):
    with locked(Path("busy")):
        second = shaining("run quick -o busy --overwrite")
    assert second.status == 2
    assert "Another run" in second.err


def test_a_run_on_own_logs_that_meet_no_target_fails_with_its_report(shaining, spec, server):
    Path("other.csv").write_bytes(table(random_traces(1)))
    own = 'run small.json --log log.csv --log other.csv --set features={"nusa":[50]} --server'
    done = shaining(own, server.url)
    assert done.status == 1
    assert "No game is complete" in done.err
    assert len(load_study("small-results/study.zip").spec.generator.log_ids) == 2
    assert Path("small-results/report.html").exists()


def test_a_dry_run_shows_the_whole_spec_and_writes_nothing(shaining, server):
    command = "run quick --dry-run --json --workers 1 --replicates 2 --set generator.traces=[5,50]"
    planned = shaining(command).json
    assert (planned["coalitions"], planned["games"]) == (63, 27)
    assert planned["spec"]["generator"]["traces"] == [5, 50]
    assert shaining(command, "--server", server.url).json == planned
    assert os.listdir() == ["log.csv"]


def test_the_authors_config_runs_and_what_was_mapped_is_said(shaining):
    step = {"contestants": ["sm"], "feature_names": ["trace_len_kurtosis_hist"], "feature_values": [[0, 1]]}
    Path("config.json").write_text(json.dumps([{"pipeline_step": "shaining_task", **step}]))
    done = shaining("run config.json --dry-run --json")
    assert list(done.json["spec"]["features"]) == ["trace_len_kurtosis"]
    assert "trace_len_kurtosis_hist" in done.err
    assert "trace_len_kurtosis_hist" in "".join(done.json["notes"])
