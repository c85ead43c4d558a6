"""A program as a miner."""

import json
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from shaining import InputError, Log, Parameter, command_miner, evaluate, extend_study, run_study
from shaining.archive import load_study, save_study
from shaining.specs.parts import MinerSpec
from shaining.specs.study import Study
from tests.library.parts import identity, scored_events
from tests.pacing import until

LOG = Log.from_traces(["abc"] * 3 + ["ac"])
COMMAND = [sys.executable, "-S", str(Path(__file__).with_name("program.py")), "{log}", "{model}"]


def program(*arguments, name="program", **more):
    return command_miner(name, [*COMMAND, *arguments], **more)


def all_gone(note):
    def runs(pid):
        with suppress(psutil.NoSuchProcess):
            return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE

    left = json.loads(note.read_text())
    return until(lambda: not any(map(runs, left["pids"])) and not Path(left["log"]).parent.exists())


def test_its_model_is_scored_and_its_time_is_the_programs_cpu_time(quiet):
    miners = [
        {"name": miner, "params": {"what": what}}
        for miner in [program("{what}")]
        for what in ("spin", "sleep")
    ]
    found = evaluate(LOG, miners, metrics=["fitness", "exec_time"], **quiet)
    assert found["fitness"].tolist() == pytest.approx([1 - 1 / 23] * 2)
    assert found["exec_time"]["program:what=sleep"] < 0.25 < found["exec_time"]["program:what=spin"]


def test_a_parameter_stays_one_argument_and_meets_no_shell(quiet, tmp_path):
    note, text = tmp_path / "a note", f"a b; touch {tmp_path}/x $(id) `id` '\" {{log}} *"
    arguments = "{text}", "--k={k}", "{more}", "{{k}}"
    miner = program("echo", note, *arguments, parameters={"k": Parameter(0.5)})
    evaluate(LOG, {"name": miner, "params": {"text": text, "more": [1, None]}}, metrics=["size"], **quiet)
    assert json.loads(note.read_text()) == [text, "--k=0.5", "[1, null]", "{k}", os.environ.get("PYTHONPATH")]
    assert list(tmp_path.iterdir()) == [note]


@pytest.mark.parametrize(
    ("what", "error"), [("fail", "status 1.*first words.*last words$"), ("nothing", "wrote no file")]
)
def test_a_failure_is_the_miners_and_says_what_the_program_said(quiet, what, error):
    found = evaluate(LOG, [program(what)], metrics=["size"], **quiet)
    assert found["causes"].item() == {"size": "miner_error"}
    assert found["error"].str.contains(error).item()


@pytest.mark.parametrize(
    ("what", "limits", "causes"),
    [("leave", {}, []), ("hang", {"seconds": 2}, ["timeout"]), ("hoard", {"memory_mb": 800}, ["memory"])],
)
def test_no_process_or_file_is_left(quiet, tmp_path, what, limits, causes, request):
    if what == "hang":
        request.getfixturevalue("clock")
    found = evaluate(LOG, [program(what, tmp_path / "note")], metrics=[scored_events], limits=limits, **quiet)
    assert list(found["causes"].item().values()) == causes
    assert all_gone(tmp_path / "note")


def test_nor_when_the_caller_is_killed(tmp_path):
    command = [*COMMAND, "hang", str(tmp_path / "note")]
    script = f"import shaining as s; s.command_miner('m', {command}).discover(s.Log.from_traces(['ab']))"
    with subprocess.Popen([sys.executable, "-c", script]) as caller:
        until((tmp_path / "note").exists)
        caller.kill()
    assert all_gone(tmp_path / "note")


@pytest.mark.parametrize(
    ("command", "mend"),
    [
        ("cat {log}", "{model}"),
        ("", "{model}"),
        ("cat {log} > {model}", "No shell"),
        ("cat '{log} {model}", "cannot be split"),
        ("./absent {log} {model}", "no program"),
        ("{program} {log} {model}", "no program"),
    ],
)
def test_a_wrong_command_is_refused_at_once(command, mend):
    with pytest.raises(InputError, match=mend):
        command_miner("mine", command)


def test_an_archive_holds_no_command_and_one_that_names_a_program_runs_nothing(quiet, tmp_path):
    note = tmp_path / "note"
    request = {"features": {"nusa": [1]}, "logs": [LOG], "metrics": [scored_events]}
    study = run_study(**request, miners=[program("echo", note)], **quiet).study
    note.unlink()
    assert "program.py" not in study.spec.model_dump_json()
    for name in (f"touch {note}", "os:system"):
        spec = study.spec.model_copy(update={"miners": [MinerSpec(name=name[:100], label="sent")]})
        save_study(Study.unmeasured(spec, study.sample), tmp_path / "sent.zip", summaries=False)
        with pytest.raises(InputError, match="Unknown miner"):
            extend_study(load_study(tmp_path / "sent.zip"), [identity], **quiet)
    assert not note.exists()
