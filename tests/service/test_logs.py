import gzip
import statistics
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.service.inputs import PNML, TRACES, UTILITIES, csv_rows, refused, table, xes


def test_an_upload_is_counted_and_says_how_it_was_read(server, log):
    counts = [log[key] for key in ("cases", "events", "activities", "variants")]
    assert counts == [len(TRACES), sum(map(len, TRACES)), len(set("".join(TRACES))), len(set(TRACES))]
    assert (log["name"], log["reading"]["activity_column"]) == ("orders.csv", "activity")
    assert server.get(f"/v1/logs/{log['id']}")["cases"] == len(TRACES)
    assert log["id"] in [item["id"] for item in server.items("/v1/logs")]


def test_variants_come_most_frequent_first_in_pages(server, log):
    url = f"/v1/logs/{log['id']}/variants"
    pages = [server.get(url, limit=4, offset=offset) for offset in (0, 4, 8)]
    found = [("".join(item["activities"]), item["count"]) for page in pages for item in page["items"]]
    assert dict(found) == Counter(TRACES)
    assert found[:3] == Counter(TRACES).most_common(3)
    assert [page["total"] for page in pages] == [6] * 3
    assert csv_rows(server, url, limit=1)[1] == {"activities": '["a","c","b","d"]', "count": "12"}


def test_the_same_traces_get_the_same_digest_in_any_format(server):
    first = server.upload(table(["pq", "qp", "pq"]))
    downloaded = server.http.get(f"/v1/logs/{first['id']}/file").content
    assert server.upload(gzip.compress(downloaded), "again.xes.gz")["digest"] == first["digest"]


def test_upload_options_correct_the_columns(server):
    content = b"case,activity,who\n1,a,ann\n1,b,bob\n2,a,ann\n"
    log = server.upload(content, activity_column="who", sheet="")
    variants = server.items(f"/v1/logs/{log['id']}/variants")
    assert sorted(item["activities"] for item in variants) == [["ann"], ["ann", "bob"]]
    misspelt = server.http.post("/v1/logs", files={"file": content}, data={"activity_colum": "who"})
    assert "activity_colum" in refused(misspelt, 422)


def test_features_default_to_the_eight_and_others_come_on_request(server, log):
    url = f"/v1/logs/{log['id']}/features"
    eight = server.get(url)
    assert len(eight) == 8
    assert eight["trace_len_variance"] == pytest.approx(statistics.pvariance(map(len, TRACES)))
    assert server.get(url, feature="nusa,n_traces") == {"n_unique_start_activities": 2, "n_traces": 40}
    assert eight.items() < server.get(url, feature="all").items()
    assert "'tlv'" in refused(server.http.get(url, params={"feature": "tlw"}), 422)


def test_a_slow_feature_runs_as_a_job(server, log):
    url = f"/v1/logs/{log['id']}/features"
    assert "POST" in refused(server.http.get(url, params={"feature": "distinct_activities_max"}), 422)
    job = server.run(url, {"features": ["distinct_activities_max", "nusa"]})
    assert job["features"] == {"distinct_activities_max": 5, "n_unique_start_activities": 2}


def test_a_broken_file_is_refused_and_nothing_is_stored(server):
    before = server.get("/v1/logs")["total"]
    assert refused(server.http.post("/v1/logs", files={"file": ("cut.xes", xes(["abc"])[:-20])}), 422)
    assert "file" in refused(server.http.post("/v1/logs"), 422)
    assert server.get("/v1/logs")["total"] == before
    assert not list((server.data_dir / "scratch").iterdir())


@pytest.mark.parametrize(
    ("url", "content"),
    [
        ("/v1/logs", xes(["abc", "ac"])),
        ("/v1/logs", gzip.compress(xes(["abc", "ac"]), mtime=0)),
        (
            "/v1/logs",
            b"case,activity,time\n1,a,2024-01-02 10:00\n1,b,2024-01-02 11:00\n2,a,2024-02-13 09:00\n",
        ),
        ("/v1/models", PNML),
        ("/v1/studies/import", UTILITIES),
        ("/v1/feature-selection", b"log,x,y,z\na,1,2,9\nb,2,1,7\nc,3,5,8\nd,4,3,1\n"),
    ],
    ids=["xes", "gzip", "csv", "pnml", "utilities", "features"],
)
@settings(max_examples=40)
@given(data=st.data())
def test_a_cut_or_altered_upload_gets_a_result_or_a_4xx(server, url, content, data):
    start = data.draw(st.integers(0, len(content)))
    stop = data.draw(st.integers(start, start + 8) | st.just(len(content)))
    altered = content[:start] + data.draw(st.binary(max_size=4)) + content[stop:]
    response = server.http.post(url, files={"file": ("upload", altered)})
    assert response.status_code in (200, 201, 413, 422), response.text
