"""Databases and archives of earlier releases give the values that those releases gave.

`formats/values.json.gz` has each fixture's tables by column, as the release that made it answered. Like the
fixtures, it stays as it is. A table may gain columns.
"""

import gzip
import json
import shutil
from pathlib import Path

import pytest

from shaining import Results, load_study

FORMATS = Path(__file__).parent / "formats"
RECORDED = json.loads(gzip.decompress((FORMATS / "values.json.gz").read_bytes()))


def assert_kept(recorded, now, where):
    if isinstance(recorded, dict):
        for key, value in recorded.items():
            assert_kept(value, now[key], f"{where}/{key}")
    elif isinstance(recorded, list):
        for at, (value, present) in enumerate(zip(recorded, now, strict=True)):
            assert_kept(value, present, f"{where}/{at}")
    else:
        assert now == (pytest.approx(recorded, 1e-9, 1e-12) if isinstance(recorded, float) else recorded), (
            where
        )


def assert_same_table(columns, rows, where):
    assert bool(columns) == bool(rows), where
    assert_kept(columns, {name: [row[name] for row in rows] for name in columns}, where)


@pytest.mark.parametrize("name", [name for name in RECORDED if name.endswith(".db")])
def test_a_released_database_gives_the_values_of_its_release(launch, tmp_path, name):
    (tmp_path / "data").mkdir()
    shutil.copy(FORMATS / name, tmp_path / "data/shaining.db")
    server = launch().start()
    for url, columns in RECORDED[name].items():
        assert_same_table(columns, server.items(url), url)


@pytest.mark.parametrize("name", [name for name in RECORDED if name.endswith(".zip")])
def test_a_released_archive_gives_the_values_of_its_release(name):
    results = Results(load_study(FORMATS.parents[1] / "analyses" / name))
    for table, columns in RECORDED[name].items():
        rows = json.loads(results.table(table).to_json(orient="records", double_precision=15))
        assert_same_table(columns, rows, table)
