"""Which work `run` and `join` go on with, when a program or a plug-in may have changed."""

import json
import shlex
import shutil
import sys
from contextlib import nullcontext
from pathlib import Path
from tempfile import mkdtemp

import pytest

from shaining import Miner, load_study
from shaining.api.file_store import FileStore
from shaining.miners import MINERS
from tests.cli.test_programs import forgetting
from tests.library.test_command import COMMAND
from tests.studies.in_process import InProcess

__all__ = ["forgetting"]
LINES = {
    "run": "run spec.json --metric size",
    "join": "join paper -f nusa --metric size --against inductive --sample 6",
}
PROGRAM = "--command", "mine=" + shlex.join([sys.executable, "-S", "miner.py", "{log}", "{model}", "fine"])


def write_program(n_tasks):
    """Its model is a sequence of that many activities, so it has two more nodes."""
    text = Path(COMMAND[-3]).read_text()
    Path("miner.py").write_text(text.replace('if what == "fail"', f"names = names[:1] * {n_tasks}\nif False"))


@pytest.fixture(params=LINES)
def command(request, shaining, monkeypatch):
    """Runs the command, and interrupts it after `stop` measurements. `saved` counts those of the last run."""
    Path("spec.json").write_text(json.dumps({"features": {"nusa": [1]}, "base_sample": 5, "replicates": 1}))
    monkeypatch.setattr("app.cli.run_folder.write_report", lambda *_: [])
    monkeypatch.setattr("app.workers.processes.executor_for", lambda settings: InProcess())
    monkeypatch.setattr("shaining.miners.command.scratch", lambda: nullcontext(Path(mkdtemp(dir="."))))
    save = FileStore.save_measured

    def run(*more, stop=None):
        def save_and_count(store, measured):
            save(store, measured)
            run.saved += 1
            if run.saved == stop:
                raise KeyboardInterrupt

        run.saved = 0
        monkeypatch.setattr(FileStore, "save_measured", save_and_count)
        return shaining(f"{LINES[request.param]} -o out -q --workers 1", *more)

    return run


def sizes():
    study = load_study("out/study.zip")
    return study.values[:, study.spec.labels.index("mine"), 0].tolist()


def test_a_program_without_a_version_starts_anew_and_its_earlier_work_can_still_be_resumed(command):
    write_program(1)
    stopped = command(*PROGRAM, stop=3)
    assert stopped.status == 130 and "run the same command again with --resume" in stopped.err
    write_program(2)
    assert "--resume-from start-1 (3 measurements)" in command(*PROGRAM, stop=1).err
    assert command(*PROGRAM, "--resume", "--overwrite").status == 2
    write_program(1)
    assert "Resuming" in command(*PROGRAM, "--resume-from", "start-1", stop=1).err
    assert "Resuming" in command(*PROGRAM, "--resume").err
    assert sizes() == [3] * (4 + command.saved)
    assert not Path("out/.state").exists()


def test_a_program_goes_on_only_under_the_same_version(command):
    first, second = ((*PROGRAM, "--command-version", f"mine={version}") for version in (1, 2))
    write_program(1)
    assert "run the same command again to" in command(*first, stop=3).err
    write_program(2)
    assert "Starting anew" in command(*second, stop=2).err
    assert "Resuming" in command(*second).err
    assert sizes() == [4] * (2 + command.saved)
    assert "finished already" in command(*second).err
    assert "other results" in command(*first, "--resume").err
    assert "no --command has that name" in command(*PROGRAM, "--command-version", "mien=1").err


def test_a_plug_in_without_a_version_is_not_mixed_with_its_successor(command):
    MINERS.register(Miner("mine", "shaining.miners.classic:alpha"))
    command("-m", "mine", stop=3)
    MINERS.register(Miner("mine", "shaining.miners.inductive:discover"))
    assert "no version is stated for the miner 'mine'" in command("-m", "mine").err
    assert len(sizes()) == command.saved


def test_a_folder_of_the_earlier_release_starts_anew_unless_it_is_finished(command):
    def as_released():
        record = json.loads(Path("out/run.json").read_text())
        del record["inputs"]
        record["request"]["fingerprint"] = "0" * 32
        Path("out/run.json").write_text(json.dumps(record))

    write_program(1)
    command(*PROGRAM, stop=3)
    as_released()
    (work,) = Path("out/.state").iterdir()
    (work / "start-1" / "measurements.jsonl").rename(work.with_suffix(".jsonl"))
    shutil.rmtree(work)
    write_program(2)
    assert "Starting anew" in command(*PROGRAM, "--resume").err
    as_released()
    assert "other results" in command(*PROGRAM).err
    assert set(sizes()) == {4}
