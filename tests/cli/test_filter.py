from pathlib import Path

import pandas as pd
import pytest

from shaining import Log, read_log
from tests.service.inputs import table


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


@pytest.mark.parametrize("remote", [False, True])
def test_activities_are_kept_and_dropped_by_any_name(shaining, server, remote):
    where, odd = ["--server", server.url] * remote, "Check, then x=1"
    Path("odd.csv").write_bytes(table([["a", odd, "a", "b"], ["a", "c"], ["b"], ["c"]]))
    chosen = ["--mask", "repeats,drop_activities=Check,  then x=1", "--mask", "drop_activities=b"]
    chosen += ["--mask", "keep_activities=a", "--mask", "keep_activities=b"]
    assert shaining("filter odd.csv -o out.csv --removed removed.csv", *chosen, *where).status == 0
    assert read_log("out.csv") == Log.from_traces(["a", "a"])
    assert pd.read_csv("removed.csv")[["outcome", "masks"]].to_numpy().tolist() == [
        ["shortened", "repeats, keep_activities, drop_activities"],
        ["shortened", "keep_activities"],
        ["removed", "drop_activities"],
        ["removed", "keep_activities"],
    ]
    mining = ["-m", "inductive", "--metric", "size", "--json", *(where or ["--workers", "1"])]
    (found,) = shaining("explain odd.csv --mask keep_activities=a", *mining).json["masks"]
    assert (found["description"], found["events_removed"]) == ("All but the activity 'a'.", 5 / 8)
    for command, more in [("filter", where), ("evaluate", mining), ("explain", mining)]:
        done = shaining(f"{command} odd.csv --mask", "drop_activities=check then x", *more)
        assert (done.status, f"Did you mean '{odd}'?" in " ".join(done.err.split())) == (2, True), done.err
    assert "Name an activity" in shaining("filter odd.csv --mask keep_activities").err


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
