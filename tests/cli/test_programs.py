"""`--command`: only the command line itself can bring a program."""

import json
import shlex

import pytest

from shaining import Client, InputError, command_miner
from shaining.miners import MINERS
from tests.library.test_command import COMMAND

SPEC = {"features": {"n_traces": [40]}, "metrics": ["exec_time"]}


@pytest.fixture(autouse=True)
def forgetting():
    yield
    if "mine" in MINERS:
        MINERS.unregister("mine")


def option(*arguments):
    return "--command", "mine=" + shlex.join([*COMMAND, *arguments])


def test_a_program_is_compared_under_two_settings(shaining):
    line = "evaluate log.csv -q --json --workers 1 --metric size -m mine:what=fine,mine:what=fail"
    first, second = shaining(line, *option("{what}")).json["results"]
    assert (first["miner"], first["metrics"]) == ("mine:what=fine", {"size": 7})
    assert "last words" in second["error"]


def test_a_run_goes_on_only_with_the_same_program_and_its_folder_holds_none(shaining, tmp_path, monkeypatch):
    monkeypatch.setattr("app.cli.run_folder.write_report", lambda *_: [])
    (tmp_path / "spec.json").write_text(json.dumps(SPEC))
    line = "run spec.json --log log.csv -q --workers 1 -o out"
    assert shaining(line, *option("fine")).status == 0
    unsure = shaining(line, *option("fine"))
    assert unsure.status == 2 and "no version is stated for the miner 'mine'. Add --resume" in unsure.err
    assert "finished already" in shaining(f"{line} --resume", *option("fine")).err
    assert "other results" in shaining(f"{line} --resume", *option("sleep")).err
    assert "program.py" not in (tmp_path / "out" / "run.json").read_text()
    MINERS.unregister("mine")
    assert "Unknown miner 'mine'" in shaining(f"{line} -m mine").err


def test_neither_a_spec_file_nor_a_request_can_bring_a_command(shaining, server, tmp_path):
    command = [*COMMAND, "echo", str(tmp_path / "note")]
    for miner in (
        {"name": "mine", "command": command},
        {"name": "split", "params": {"command": command}},
        {"name": {"name": "mine", "discover": {"arguments": command}}},
        f"mine=touch {tmp_path / 'note'} {{log}} {{model}}",
    ):
        (tmp_path / "spec.json").write_text(json.dumps(SPEC | {"miners": [miner]}))
        assert shaining("run spec.json").status == 2
        assert server.http.post("/v1/studies", json=SPEC | {"miners": [miner]}).status_code == 422
    assert "runs no command" in shaining(f"run quick --server {server.url}", *option("fine")).err
    with Client(server.url) as client, pytest.raises(InputError, match="never code"):
        client.start_study(SPEC, miners=[command_miner("mine", command)])
    assert not (tmp_path / "note").exists()
