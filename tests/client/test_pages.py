"""The examples in docs/python.md and in the README, run as they stand."""

import os
import re
import shutil
import subprocess

import pytest

from shaining import client as types
from tests.service.inputs import TRACES, table, xes
from tests.service.server import ROOT

# Advice and the real-life study have short limits of time, which a busy machine may pass.
pytestmark = pytest.mark.usefixtures("clock")


def blocks(page, language, server):
    text = (ROOT / page).read_text().replace("http://127.0.0.1:8000", server.url)
    return re.findall(f"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


@pytest.fixture
def folder(tmp_path, monkeypatch, server):
    """With a small log under each name by which the README speaks of the reader's own."""
    for name in re.findall(r"[\w-]+\.(?:xes|csv)(?:\.gz)?", (ROOT / "README.md").read_text()):
        (tmp_path / name).write_bytes(xes(TRACES) if ".xes" in name else table(TRACES))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SHAINING_SERVER", server.url)
    yield tmp_path
    for study in server.items("/v1/studies"):
        if study["status"] in ("queued", "running"):
            server.post(f"{study['url']}/cancel")


def run_python(page, server):
    names, examples = {"__name__": "__main__"}, blocks(page, "python", server)
    assert examples
    try:
        for example in examples:
            exec(example, names)
    finally:
        if "client" in names:
            names["client"].close()
    return names


def test_the_examples_of_the_python_page_run(server, folder, capsys):
    names = run_python("docs/python.md", server)
    assert names["scores"]["fitness"]["inductive"] == 1
    assert b"<svg" in names["picture"]
    assert names["study"].awaiting.get("mine", 0) == 0
    assert "Did you mean 'inductive'?" in capsys.readouterr().out


def test_the_python_page_names_each_method():
    page = (ROOT / "docs/python.md").read_text()
    for kind in (getattr(types, name) for name in types.__all__):
        assert f"`{kind.__name__}" in page
        for name, member in vars(kind).items():
            assert name.startswith(("_", "model_")) or not callable(member) or f"`{name}" in page, name


def test_the_example_on_real_life_logs_runs(server):
    assert all(
        row.low <= row.value <= row.high for row in run_python("docs/real-life.md", server)["found"].expected
    )


def test_the_example_on_activities_blames_the_stray_one(server, folder):
    results = run_python("docs/activities.md", server)["why"].explanation.results
    assert [result.most_blamed for result in results] == [["call"]] * 2


def test_the_example_on_factors_runs(server):
    trends = run_python("docs/factors.md", server)["results"].correlations(metric="true_fitness")
    assert trends.set_index("feature")["significant"]["inductive-infrequent.noise"]


def test_the_python_examples_of_the_readme_run(server, folder):
    assert "shaining" in run_python("README.md", server)


@pytest.mark.skipif(not (shutil.which("curl") and shutil.which("jq")), reason="needs curl and jq")
def test_the_curl_examples_of_the_readme_run(server, folder):
    text = "".join(blocks("README.md", "bash", server)).replace("\\\n", " ")
    commands = re.findall(r"^(?:\w+=\$\()?curl .*", text, re.MULTILINE)
    assert commands
    # An example that named another address would leave this test's server.
    assert all(server.url in command for command in commands)
    script = "\n".join(['curl() { command curl --fail-with-body "$@"; }', *commands])
    env = os.environ | {"no_proxy": "127.0.0.1"}
    done = subprocess.run(["bash", "-euo", "pipefail", "-c", script], env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
