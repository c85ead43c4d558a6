"""The commands on one log, those for operators, and the page about them."""

import json
import os
import re
import socket
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
import typer

from app.cli import cli
from app.cli.options import READING
from app.cli.terminal import cell, print_table
from shaining import read_model
from shaining.files.options import ReadOptions
from tests.service.inputs import PNML, POOLS, TRACES
from tests.service.server import ROOT

PAGE = (ROOT / "docs/command-line.md").read_text()


def test_help_loads_nothing_heavy():
    script = (
        "import atexit, sys; atexit.register(lambda: print(*sys.modules)); import app.cli; app.cli.main()"
    )
    shown = subprocess.run(
        [sys.executable, "-c", script, "run", "--help"], capture_output=True, text=True
    ).stdout
    assert "--dry-run" in shown
    assert not {"numpy", "pandas", "httpx", "fastapi", "sqlalchemy"} & set(shown.split())


def test_each_reading_option_is_offered_and_each_command_and_option_documented():
    assert list(READING) == list(ReadOptions.model_fields)
    for name, command in typer.main.get_command(cli).commands.items():
        assert f"`shaining {name}" in PAGE
        for parameter in command.params:
            assert parameter.help, (name, parameter.opts)


def test_the_examples_of_the_page_run(server, tmp_path):
    script = "\n".join(re.findall(r"```sh\n(.*?)```", PAGE, re.DOTALL))
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    env = os.environ | {"PATH": path, "SHAINING_SERVER": server.url}
    done = subprocess.run(["bash", "-euc", script], cwd=tmp_path, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "58,880 coalitions" in done.stdout
    assert "inductive-infrequent:noise=0.4" in done.stdout
    assert sum(map(int, re.findall(r"^(?:nusa|tlv) +(\d+)%", done.stdout, re.MULTILINE))) == 100
    assert json.loads((tmp_path / "why.json").read_text())["kind"] == "masks"
    assert {"report.html", "tables", "figures", "study.zip", "run.json"} <= set(done.stdout.split())


@pytest.mark.parametrize(
    ("command", "key"),
    [
        ("features log.csv -f all", "features"),
        (
            "evaluate log.csv -m split --model ab.pnml --metric size,cfc --weight size=2 --workers 1",
            "results",
        ),
        ("explain log.csv -m split --metric size --set thresholds.variant_count=5 --workers 1", "results"),
    ],
)
def test_a_server_gives_what_this_machine_gives(shaining, server, command, key):
    Path("ab.pnml").write_bytes(PNML)
    here = shaining(command, "--json").json
    assert here[key]
    assert here["log"]["cases"] == len(TRACES)
    assert shaining(command, "--json", "--server", server.url).json == here


def test_a_pool_is_chosen_and_what_does_not_match_is_named(shaining, server):
    Path("p.bpmn").write_bytes(POOLS)
    command = "evaluate log.csv --model p.bpmn --metric size"
    for where in ("--workers 1", f"--server {server.url}"):
        assert "The log lacks these labels: '<b>x'." in shaining(f"{command} {where} --pool desk").err
        assert shaining(f"{command} {where} --pool other").status == 2


def test_features_are_listed_with_their_meaning_and_ranges(shaining, server):
    command = "list-features rt5v trace_len_skewness average_affinity"
    here = shaining(command, "--json").json
    assert [(one["low"], one["high"]) for one in here["items"]] == [(0, 1), (None, None), (0, 1)]
    assert shaining(command, "--json", "--server", server.url).json == here
    text = shaining("list-features nusa").out
    assert "activities start a trace" in text and "at least 1" in text and "native: from 1 to " in text
    assert shaining("list-features aq2").status == 2


def test_models_are_saved_and_never_overwritten_unasked(shaining, server):
    command = f"evaluate log.csv -m inductive --metric size -o models --server {server.url}"
    size = shaining(command, "--json").json["results"][0]["metrics"]["size"]
    assert len(read_model("models/1-inductive.bpmn").diagram.nodes) == size
    assert read_model("models/1-inductive.ptml").complexity.size == size
    assert shaining(command).status == 2
    assert shaining(command, "--overwrite").status == 0


def test_an_explanation_is_a_table_that_adds_up_and_a_report(shaining, server):
    done = shaining("explain log.csv -m inductive --metric size -o why --server", server.url)
    *rows, end = re.findall(
        r"^ *(?:on the log|its share|all removed) +([-+]?[\d.]+)$", done.out, re.MULTILINE
    )
    assert len(rows) == 6
    assert sum(map(float, rows)) == pytest.approx(float(end), abs=0.01)
    assert "best combination" in Path("why/report.html").read_text()


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("features absent.csv", "absent.csv"),
        ("features log.csv -f aq2", "Did you mean 'aq1'?"),
        ("features log.csv --case-column nothing", "nothing"),
        ("evaluate log.csv -m indutive", "Did you mean 'inductive'?"),
        ("evaluate log.csv -m split:eta", "KEY=VALUE"),
        ("evaluate log.csv --model log.csv", "log.csv"),
        ("evaluate log.csv --set limits.seconds=-1", "limits.seconds"),
        ("evaluate log.csv --set progress=1", "--set cannot"),
        ("explain log.csv -o log.csv", "is a file"),
        ("explain log.csv -f nusa", "--kind features"),
        ("run quik", "Did you mean 'quick'?"),
        ("run absent.json", "No such file"),
        ("run log.csv", "not valid JSON"),
        ("run quick --set sead=1", "sead"),
        ("run quick --set preset.x=1", "no keys"),
    ],
)
def test_a_mistake_exits_with_2_and_leaves_nothing(shaining, server, command, said):
    for place in ([], ["--server", server.url]):
        done = shaining(command, "--json", *place)
        assert (done.status, done.out) == (2, "")
        assert said in done.err
    assert os.listdir() == ["log.csv"]


def test_only_a_result_without_any_value_exits_with_1(shaining, server):
    command = f"evaluate log.csv --metric steps --server {server.url} -m raising"
    assert shaining(command, "-m", "freely").status == 0
    failed = shaining(command)
    assert failed.status == 1
    assert "miner_error" in failed.out


def test_names_stay_text(shaining, capsys):
    name = "[red]:smile:\x1b[2J\u202e\n"
    print_table([name, "n"], [[name, 1]])
    assert capsys.readouterr().out.count(r"[red]:smile:\x1b[2J\u202e\n") == 2
    Path("odd.csv").write_text("case,activity\n1,a\x1b[2J\n1,A\x1b[2J\n")
    for done in (shaining("features odd.csv"), shaining("features", "absent\x1b[2J.csv")):
        assert "[2J" in done.err
        assert "\x1b" not in done.out + done.err


def test_numbers_keep_their_size():
    values = [None, 18.0, 0.87654, -0.00004, 1e-17, 12345.6]
    assert list(map(cell, values)) == ["-", "18", "0.877", "-4e-05", "0", "12,346"]


def test_the_first_use_says_that_it_compiles(shaining, monkeypatch, tmp_path):
    assert shaining("features log.csv").status == 0
    assert "ompiling" not in shaining("features log.csv").err
    monkeypatch.setattr("shaining.numerics.jit.cache_folder", lambda package: tmp_path / "absent")
    assert "Compiling kernels" in shaining("features log.csv").err


def test_a_served_database_is_backed_up(shaining, server):
    assert shaining("features log.csv --server", server.url).status == 0
    assert shaining("backup copy.db --data-dir", server.data_dir).status == 0
    with closing(sqlite3.connect("copy.db")) as copy:
        assert "log.csv" in "".join(copy.iterdump())
    assert shaining("backup copy.db --data-dir", server.data_dir).status == 2


def test_a_service_that_cannot_start_says_why(shaining, server, monkeypatch):
    monkeypatch.setattr("app.server.log_as_json", lambda level: None)
    monkeypatch.setattr(sys, "setswitchinterval", lambda seconds: None)
    taken = shaining("serve --port 0 --data-dir", server.data_dir)
    assert taken.status == 1
    assert "Another SHAining process" in taken.err
    monkeypatch.setenv("SHAINING_PORT", "eighty")
    wrong = shaining("serve")
    assert wrong.status == 2
    assert "SHAINING_PORT" in wrong.err


def test_an_unreachable_server_exits_with_1(shaining, monkeypatch):
    monkeypatch.setattr("shaining.client.connection.sleep", lambda seconds: None)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        done = shaining(f"features log.csv --server 127.0.0.1:{deaf.getsockname()[1]}")
    assert done.status == 1
    assert "shaining serve" in done.err


def test_a_model_is_saved_in_the_format_that_can_hold_it_and_the_other_is_named(shaining):
    doubled = b'source="ta" target="p1"><inscription><text>2</text></inscription></arc>'
    Path("weighted.pnml").write_bytes(PNML.replace(b'source="ta" target="p1"/>', doubled))
    done = shaining("evaluate log.csv --model weighted.pnml --metric size --workers 1 -o saved")
    assert (done.status, [path.suffix for path in Path("saved").iterdir()]) == (0, [".pnml"])
    assert "PNML" in done.err
