from pathlib import Path

import pytest

from shaining import Log, read_log


@pytest.mark.parametrize("remote", [False, True])
def test_filter_writes_the_log_and_the_removed_cases(shaining, server, remote):
    where = ["--server", server.url] * remote
    done = shaining("filter log.csv --mask top_variants=2 -o new/out.csv --removed removed.csv", *where)
    assert done.out == "Kept 32 of 40 cases and 128 of 171 events.\nWrote new/out.csv and removed.csv.\n"
    assert read_log("new/out.csv") == Log.from_traces(["abcd"] * 20 + ["acbd"] * 12)
    lines = Path("removed.csv").read_text().splitlines()
    assert [line.split(",")[0] for line in lines[1:]] == [str(case) for case in range(32, 40)]
    assert shaining("filter log.csv --mask repeats --json", *where).json["cases_shortened"] == 5


@pytest.mark.parametrize("remote", [False, True])
@pytest.mark.parametrize("command", ["features", "filter --mask rare_variants"])
def test_a_guessed_encoding_is_shown_once_and_a_case_may_be_two_columns(shaining, server, command, remote):
    Path("items.csv").write_text("EBELN,EBELP,activity\n1,23,Cliënt\n12,3,Cliënt\n1,24,b\n", "cp1252")
    done = shaining(f"{command} items.csv --case-column EBELN+EBELP", *["--server", server.url] * remote)
    assert done.err.count("guessed to be cp1252. That gives the name 'Cliënt'") == 1
    assert "3 cases" in done.out + done.err


def test_filter_overwrites_only_when_told_and_never_its_input(shaining):
    Path("out.csv").write_text("earlier")
    original = Path("log.csv").read_bytes()
    for more, message in [
        ("-o out.csv", "add --overwrite"),
        ("--removed out.csv", "add --overwrite"),
        ("-o log.csv --overwrite", "never overwritten"),
        ("--removed ./log.csv --overwrite", "never overwritten"),
        ("-o a.csv --removed a.csv", "the same file"),
        ("--removed a.xlsx", "is CSV"),
    ]:
        done = shaining(f"filter log.csv --mask repeats {more}")
        assert (done.status, message in done.err) == (2, True), done.err
    assert "--mask top_variants" in shaining("filter log.csv -o a.csv").err
    assert (Path("out.csv").read_text(), Path("log.csv").read_bytes()) == ("earlier", original)
    assert shaining("filter log.csv --mask none -o out.csv --overwrite").status == 0
    assert Path("out.csv").read_bytes() == original
