"""A log explained by its activities: on the command line, and through the client and a server."""

from pathlib import Path
from zipfile import ZipFile

import pytest

from shaining import Client, explain, read_log
from shaining.miners.inductive import discover

ASKED = {"miners": ["inductive"], "metrics": ["precision"], "coalitions": 30, "seed": 3}
COMMAND = (
    "explain log.csv --kind activities --miner inductive --metric precision --set coalitions=30 --set seed=3"
)


@pytest.fixture
def expected(shaining):
    return explain("log.csv", "activities", workers=1, progress=False, **ASKED)


def test_the_command_names_the_activities_and_writes_a_report(shaining, server, expected):
    (result,) = expected.explanation.results
    shown = shaining(f"{COMMAND} --server {server.url} --out out")
    assert result.finding in shown.out
    for name, share in result.contributions.items():
        (line,) = (line for line in shown.out.splitlines() if line.split()[:1] == [name])
        assert float(line.split()[2]) == pytest.approx(share, abs=5e-4)
    assert result.finding in Path("out/report.html").read_text("utf-8")
    assert len(Path("out/tables/activities.csv").read_text().splitlines()) == 1 + len(result.contributions)
    assert Path("out/figures/activities.svg").exists()


def test_a_server_gives_the_library_s_answer_also_from_an_archive(server, expected):
    with Client(server.url, api_key="") as client:
        study = client.explain("log.csv", "activities", progress=False, **ASKED)
        again = client.import_study(study.download_archive("study.zip"))
        for each in (study, again):
            assert each.explanation.results == expected.explanation.results
            assert each.activities().equals(expected.activities())


def test_an_external_miner_gets_the_logs_and_the_shares_of_its_models(shaining, server):
    with Client(server.url, api_key="") as client:
        outside = {"name": "outside", "external": True}
        study = client.explain("log.csv", "activities", progress=False, **ASKED)
        study.add_miners([outside])
        with ZipFile(study.download_logs("logs.zip")) as logs:
            files = [Path(logs.extract(name, "logs")) for name in logs.namelist()]
        study.post_models("outside", {file.stem: discover(read_log(file)) for file in files})
        ours, theirs = study.wait(progress=False).explanation.results
    assert theirs.contributions == pytest.approx(ours.contributions)
