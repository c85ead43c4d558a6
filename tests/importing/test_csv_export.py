import csv
import io
import re

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shaining.files.csv_export import csv_chunks, protect, restore

texts = st.text("=+-@'\";,\t\r\n a1é＝\xa0", max_size=6)


def rows_of(frames, **dialect):
    return list(csv.reader(io.StringIO("".join(csv_chunks(frames)), newline=""), **dialect))


@settings(max_examples=500)
@given(texts)
def test_protected_text_is_restored_whole(text):
    assert restore(protect(text)) == text


@settings(max_examples=150)
@given(texts, texts)
def test_no_cell_starts_a_formula_whichever_separator_the_spreadsheet_expects(header, text):
    frame = pd.DataFrame({header: [text], "number": [1]})
    for separator in ",;\t":
        cells = [cell for row in rows_of([frame], delimiter=separator) for cell in row]
        assert not [cell for cell in cells if re.match(r"\s*[=+\-@＝]", cell)]
    assert [restore(row[0]) for row in rows_of([frame])] == [header, text]


@pytest.mark.parametrize("dtype", [object, "string", "category"])
def test_text_of_any_dtype_is_marked_and_numbers_are_not(dtype):
    frame = pd.DataFrame(
        {"name": pd.Series(["=1+1", None, "a=-1;b=2"], dtype=dtype), "x": [-0.1 - 0.2, None, 1e-300]}
    )
    assert rows_of([frame])[1:] == [["'=1+1", "-0.30000000000000004"], ["", ""], ["a=-1;b=2", "1e-300"]]


def test_many_frames_share_one_header_and_an_empty_table_keeps_its_own():
    frame = pd.DataFrame({"n": range(25_000)})
    assert rows_of([frame[:0], frame[:7], frame[7:]]) == [["n"], *([str(n)] for n in range(25_000))]
    assert rows_of([frame[:0]]) == [["n"]]
