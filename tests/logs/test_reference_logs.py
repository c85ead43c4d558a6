"""The published logs and the awkward files that lie beside the checkout."""

import csv
import json

import pytest

from shaining.errors import InputError
from shaining.logs.reading import read_file, read_log


@pytest.mark.parametrize("kind", ["cases", "exports", "reported"])
def test_each_awkward_file_gives_its_variants_or_names_its_fault(shared, kind):
    folder = shared / "logs" / kind
    cases = json.loads((folder / "expected.json").read_text("utf-8"))
    logs = {name: expected for name, expected in cases.items() if "metrics" not in expected}
    assert logs
    for name, expected in logs.items():
        if "refuse" in expected:
            with pytest.raises(InputError) as refusal:
                read_file(folder / name)
            assert any(word in str(refusal.value).lower() for word in expected["refuse"]), name
        else:
            variants = sorted((tuple(trace), count) for trace, count in expected["variants"])
            assert read_file(folder / name)[0].variants() == variants, name


def test_each_real_log_has_its_published_counts(shared):
    folder = shared / "logs" / "real"
    index = list(csv.DictReader((folder / "INDEX.csv").read_text("utf-8").splitlines()))
    assert index
    for row in index:
        log, reading = read_file(folder / row["file"])
        keys = "cases", "events", "events_default", "variants_default", "activities_default"
        found = log.n_cases, reading.events_read, log.n_events, log.n_variants, len(log.activities)
        assert found == tuple(int(row[key]) for key in keys), row["file"]
        assert sum(reading.left_out.values()) == reading.events_read - log.n_events


def test_all_events_count_when_the_lifecycle_is_switched_off(shared):
    log = read_log(shared / "logs" / "real" / "repair_example.xes.gz", lifecycle_column="none")
    assert (log.n_events, log.n_variants) == (11855, 77)


def test_sepsis_is_the_same_log_as_xes_and_as_csv(shared):
    folder = shared / "logs" / "real"
    assert read_log(folder / "sepsis.csv") == read_log(folder / "sepsis.xes.gz")
