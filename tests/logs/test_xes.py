import gzip
import io
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shaining.errors import InputError
from shaining.files.names import activity_name
from shaining.logs import Log
from shaining.logs.reading import read_log
from shaining.logs.xes import save_xes, write_xes

LOG = Log.from_variants([(["a", "R&D <b>", 'say "it\'s"'], 3), (["=1+1", "a b", "审批"], 1), ([], 2)])


def xes(*traces, head=""):
    def event(attributes):
        return "".join(f'<string key="{key}" value="{value}"/>' for key, value in attributes.items())

    body = "".join(f"<trace>{''.join(f'<event>{event(e)}</event>' for e in t)}</trace>" for t in traces)
    return f"<log>{head}{body}</log>"


def step(name, transition):
    return {"concept:name": name, "lifecycle:transition": transition}


BPAF = {
    "Open.NotRunning.Assigned Open.Running.InProgress Completed.Success": 1,
    "Open Open.NotRunning Open.NotRunning.Reserved Open.Running Completed": 1,
    "Open.Running Open.Running.Suspended Open.Running.InProgress Completed.Failed": 1,
    "Open.NotRunning.Suspended.Assigned Open.NotRunning.Suspended.Reserved Closed.Completed.Success": 1,
    "Open Closed": 1,
    **{
        f"Open.Running Closed.Cancelled{cause}": 0
        for cause in ("", ".Aborted", ".Error", ".Exited", ".Obsolete", ".Terminated")
    },
}


@pytest.mark.parametrize("states", BPAF)
def test_under_the_bpaf_lifecycle_an_activity_counts_when_it_completes(read, states):
    events = [*(("a", state) for state in states.split()), ("b", "Open.Running"), ("b", "Completed")]
    for content in (
        xes([{"concept:name": name, "lifecycle:state": state} for name, state in events]),
        "case,activity,lifecycle:state\n" + "".join(f"1,{name},{state}\n" for name, state in events),
    ):
        log, reading = read(content)
        assert (log, reading.lifecycle_column) == (
            Log.from_traces(["a" * BPAF[states] + "b"]),
            "lifecycle:state",
        )
        assert "unknown" not in str(reading.left_out)


def test_a_bpaf_log_may_start_without_a_state_or_have_transitions_too(read):
    staged = [{"concept:name": "b", "lifecycle:state": state} for state in ("Open.Running", "Completed")]
    model = '<string key="lifecycle:model" value="bpaf"/>'
    assert read(xes([{"concept:name": "a"}, *staged], head=model))[0] == Log.from_traces(["ab"])
    assert read(xes([event | step("b", "complete") for event in staged]))[0] == Log.from_traces(["b"])


names = st.text(st.characters(exclude_categories=["Cs", "Cc", "Cn"], include_characters="\t\r\n"), min_size=1)


@given(st.lists(st.lists(names.map(activity_name).filter(bool))).filter(any))
def test_a_written_log_is_read_back_whole(read, traces):
    log = Log.from_traces(traces)
    assert read(b"".join(write_xes(log)))[0] == log


@pytest.mark.parametrize("name", ["log.xes", "log.XES.GZ"])
def test_a_saved_log_is_gzipped_if_its_name_says_so(tmp_path, name):
    save_xes(LOG, tmp_path / name)
    assert (tmp_path / name).read_bytes().startswith(b"\x1f\x8b") == name.endswith("GZ")
    assert read_log(tmp_path / name) == LOG


def test_pm4py_reads_a_written_log_and_its_log_is_read_here(tmp_path):
    from pm4py.objects.log.importer.xes.variants import iterparse

    save_xes(LOG, tmp_path / "log.xes")
    theirs = iterparse.apply(str(tmp_path / "log.xes"), {"show_progress_bar": False, "timestamp_sort": False})
    assert Log.from_traces([event["concept:name"] for event in trace] for trace in theirs) == LOG
    assert read_log(theirs) == LOG
    assert theirs[2][0]["time:timestamp"] < theirs[2][1]["time:timestamp"]


def test_characters_that_xml_forbids_are_written_as_distinct_stand_ins(read):
    log, _ = read(b"".join(write_xes(Log.from_traces([["a\0", "a\x1b", "a\ud800"]]))))
    assert log.variants() == [(("a␀", "a␛", "a\\ud800"), 1)]


def test_gzip_and_zip_are_known_by_their_content(read):
    document, archive = b"".join(write_xes(LOG)), io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as file:
        file.writestr("logs/orders.xes", document)
    for compression, content in (("gzip", gzip.compress(document)), ("zip", archive.getvalue())):
        log, reading = read(content)
        assert (log, reading.format, reading.compression) == (LOG, "xes", compression)


def test_only_complete_events_count_beside_start_events_and_the_rest_are_reported(read):
    document = xes([step("a", "START"), step("a", "Complete"), step("b", "schedule")], [step("c", "start")])
    log, reading = read(document)
    assert log.variants() == [((), 1), (("a",), 1)]
    assert reading.events_read == 4
    assert reading.left_out == {"events with lifecycle start": 2, "events with lifecycle schedule": 1}
    assert read(document, lifecycle_column="none")[0].n_events == 4


def test_a_lifecycle_is_found_under_the_name_of_the_column_that_it_came_from(read):
    events = [{"concept:name": "a", "status": status} for status in ("start", "complete")]
    log, reading = read(xes(events))
    assert (log.n_events, reading.lifecycle_column) == (1, "status")
    assert read(xes([events[0], events[1] | {"concept:name": "b"}]))[0].n_events == 2


@pytest.mark.parametrize(
    ("options", "activity"),
    [
        ({}, "a"),
        ({"activity_column": "cost centre"}, "7"),
        ({"classifier": "quoted"}, "7+a"),
        ({"classifier": "Bare"}, "a+7"),
        ({"classifier": "desk + concept:name"}, "front+a"),
    ],
)
def test_options_choose_what_names_an_activity(read, options, activity):
    head = """<classifier name="Quoted" keys="'cost centre' concept:name"/>
              <classifier name="Bare" keys="concept:name cost centre"/>"""
    log, reading = read(xes([{"concept:name": "a", "cost centre": 7, "desk": "front"}], head=head), **options)
    assert log.activities == (activity,)
    assert (reading.classifiers, reading.preview) == (["Quoted", "Bare"], [["a", "7", "front"]])


@pytest.mark.parametrize(
    ("document", "options", "message"),
    [
        (xes([step("a", "")], [step("b", ""), {"desk": 1}]), {}, "Event 2 of trace 2 has no concept:name"),
        (xes([{"desk": 1}, step("a", "")], head='<classifier keys="desk"/>'), {}, "first event has no"),
        (xes([step("a", "")]), {"classifier": "concept:nmae"}, "Did you mean 'concept:name'"),
        (xes([step("a", "")]), {"lifecycle_column": "state"}, "Unknown event attribute 'state'"),
        (xes([step("a", "Wait")]), {"lifecycle_column": "lifecycle:transition"}, "do not say when"),
        (xes([step(" ", "")]), {}, "has no concept:name"),
        (xes([], []), {}, "no events"),
        ("<pnml/>", {}, "not an XES log"),
        ("<html><body>", {}, "web page"),
        (xes([step("a", "")])[:-3], {}, "cut off"),
        (xes([step("a & b", "")]), {}, "not well-formed"),
    ],
)
def test_a_faulty_document_is_refused_with_its_cause(read, document, options, message):
    with pytest.raises(InputError, match=message):
        read(document, **options)


def test_the_encoding_option_overrides_the_declaration(read):
    document = ('<?xml version="1.0" encoding="UTF-8"?>' + xes([step("受付", "")])).encode("shift_jis")
    with pytest.raises(InputError, match="encoding"):
        read(document)
    assert read(document, encoding="shift_jis")[0].activities == ("受付",)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
def test_a_document_that_an_editor_saved_in_another_unicode_form_is_the_same_log(read, encoding):
    assert read(b"".join(write_xes(LOG)).decode().encode(encoding))[0] == LOG


def test_traces_in_memory_are_read_and_other_things_are_refused():
    assert read_log([["a", "b"], ("a", "b"), []]).variants() == [((), 1), (("a", "b"), 2)]
    assert read_log(LOG) is LOG
    for source in (["ab"], {"a": 1}, 7, [], "no/such/file.xes"):
        with pytest.raises(InputError):
            read_log(source)
    with pytest.raises(InputError, match="Did you mean 'case_column'"):
        read_log([["a"]], case_col="id")
