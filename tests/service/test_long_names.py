"""A small log can repeat long names to gigabytes, and no answer about it may be built whole."""

import json
import tracemalloc

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.results import variants
from shaining.errors import LimitError
from shaining.files.csv_export import csv_chunks
from shaining.logs import Log
from shaining.logs.reading import read_log
from tests.service.inputs import refused

LONG = "x" * 9_999


def upload(server, traces):
    rows = [(case, LONG + activity) for case, trace in enumerate(traces) for activity in trace]
    table = pd.DataFrame(rows, columns=["case", "activity"]).astype("category")
    return f"/v1/logs/{server.upload(table.to_parquet(), 'long.parquet')['id']}"


def test_pages_end_at_their_limit_and_together_hold_every_variant(server):
    traces = [last * 1500 for last in "abc"]
    url, pages = upload(server, traces), []
    while (offset := sum(map(len, pages))) < len(traces):
        answer = server.http.get(f"{url}/variants", params={"offset": offset})
        assert len(answer.content) <= variants.MAX_PAGE_BYTES
        pages.append(["".join(name[-1] for name in item["activities"]) for item in answer.json()["items"]])
    assert pages == [traces[:2], traces[2:]]


def test_a_variant_too_large_for_a_page_is_in_the_downloads(server):
    url = upload(server, ["a" * 4000, "b"])
    assert "format=csv" in refused(server.http.get(f"{url}/variants"), 422)
    assert server.get(f"{url}/variants", offset=1)["items"] == [{"activities": [LONG + "b"], "count": 1}]
    for download in (f"{url}/variants?format=csv", f"{url}/file"):
        assert server.http.get(download).text.count(LONG) == 4001


@pytest.mark.parametrize("steps", [variants.csv_steps, variants.xes_steps])
def test_a_download_never_holds_a_whole_trace(steps):
    log = Log.from_traces([[LONG] * 10_000])
    tracemalloc.start()
    try:
        size = sum(map(len, steps(log)))
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert size > 100e6 > 5 * peak


@given(
    st.lists(st.lists(st.text("a;=' \"\t,é", min_size=1, max_size=4), max_size=4), min_size=1), st.booleans()
)
def test_the_csv_in_pieces_is_the_one_that_the_csv_writer_gives(traces, is_long):
    log = Log.from_traces([trace * (128 if is_long else 1) for trace in traces])
    items = json.loads(variants.page(log, slice(0, None)))["items"]
    cells = [(json.dumps(i["activities"], separators=",:", ensure_ascii=False), i["count"]) for i in items]
    _, *pieces = variants.csv_steps(log)
    assert b"".join(pieces).decode() == "".join(csv_chunks(pd.DataFrame(cells, columns=list(items[0]))))


def test_the_times_of_a_long_trace_go_on_from_step_to_step():
    _, *pieces = variants.xes_steps(Log.from_traces(["ab" * 300] * 2))
    times = [part[:19] for part in b"".join(pieces).decode().split('time:timestamp" value="')[1:]]
    assert times == 2 * list(pd.date_range("2000-01-01", periods=600, freq="s").strftime("%Y-%m-%dT%H:%M:%S"))


def test_a_log_whose_names_are_too_long_together_is_refused():
    with pytest.raises(LimitError, match="max_total_name_length"):
        read_log([[f"{number:03}{LONG[2:]}" for number in range(201)]])
