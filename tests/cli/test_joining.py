import pytest

from shaining import load_study
from shaining.miners import MINERS
from tests.cli.test_programs import forgetting, option

__all__ = ["forgetting"]
SMALL = "-f nusa --metric size --against inductive --sample 12 -q"


@pytest.fixture(autouse=True)
def reported(monkeypatch):
    """The miners of each report, which is not drawn."""
    labels = []

    def write(results, folder, quiet):
        labels.append(results.study.spec.labels)
        return [folder / "report.html"]

    monkeypatch.setattr("app.cli.join.write_report", write)
    monkeypatch.setattr("app.cli.run_folder.write_report", write)
    return labels


def test_a_program_joins_a_shipped_study_and_is_removed_again(shaining, tmp_path, reported):
    line = f"join paper {SMALL} --workers 1"
    assert shaining(f"{line} -m indutive").status == 2 and not (tmp_path / "paper-joined").exists()
    done = shaining(line, *option("fine"))
    assert done.status == 0 and "mine minus inductive" in done.out and "random sample of paper" in done.out
    assert "no mining (unranked)" in done.out and "the prefix tree, which only copies the log" in done.out
    (row,) = shaining(f"{line} --json --resume", *option("fine")).json["differences"]
    assert (row["miner"], row["versus"], row["n_scored"] > 0) == ("mine", "inductive", True)
    assert "other results" in shaining(line, *option("sleep")).err
    MINERS.unregister("mine")
    assert shaining("remove-miner paper-joined mine").out == "The study now has: inductive.\n"
    assert reported[-1] == load_study(tmp_path / "paper-joined" / "study.zip").spec.labels == ["inductive"]


def test_a_server_estimates_joins_and_removes(shaining, server):
    line = f"join paper {SMALL} -m freely --server {server.url}"
    assert "on 12 logs, to be measured for freely: about" in shaining(f"{line} --dry-run").out
    printed = shaining(line).out
    assert "freely minus inductive" in printed and "no mining (unranked)" in printed
    (study,) = (own for own in server.items("/v1/studies") if own["name"] == "paper-joined")
    assert shaining(f"remove-miner {study['id']} inductive -q --server {server.url}").status == 0
    assert [miner["label"] for miner in server.get(study["url"])["spec"]["miners"]] == ["freely"]
    assert {row["miner"] for row in server.items(f"{study['url']}/references")} == {None, "freely"}
