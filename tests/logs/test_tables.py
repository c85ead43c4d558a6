import gzip
import pickle
from datetime import date, datetime, time

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shaining.errors import InputError
from shaining.logs import Log
from shaining.logs.reading import ColumnsError, read_log

HEADER = "case_id,activity,timestamp\n"
ROWS = "1,ship,2024-03-19 10:00\n2,order,2024-03-18 11:00\n1,order,2024-03-18 09:00\n"
CLEAN = HEADER + ROWS
LOG = Log.from_traces([["order", "ship"], ["order"]])
CELLS = [
    ["Case ID", "Activity", "Timestamp"],
    [1, "ship", datetime(2024, 3, 19, 10)],
    [2, "order", date(2024, 3, 18)],
    ["1", "order", "2024-03-18 09:00"],
]


@pytest.mark.parametrize(
    "content",
    [
        *(CLEAN.replace(",", separator) for separator in (";", "\t", "|", ", ", " , ")),
        *(CLEAN.replace("\n", end) for end in ("\r\n", "\r", "\r\r\n", ",\n", "\n,,\n", "\n  \n")),
        "sep=^\n" + CLEAN.replace(",", "^"),
        "Orders\nDate:,2024-03-20,by,me,at,home\n\n" + CLEAN,
        "\n" + "".join(f",{line}\n" for line in CLEAN.splitlines()),
        CLEAN + "Total,,\n",
        CLEAN + HEADER,
        "\ufeff" + CLEAN,
        pytest.param(gzip.compress(CLEAN.encode()), id="gzip"),
        "CASE:CONCEPT:NAME,Concept:Name,time:timestamp\n" + ROWS,
        "Fall-ID,Aktivität,Zeitstempel\n" + ROWS,
        "N° de dossier,Activité,Saisi le\n" + ROWS,
        "_CASE_KEY,ACTIVITY_EN,EVENTTIME\n" + ROWS,
    ],
)
def test_a_table_as_users_save_it_is_the_same_log(read, content):
    assert read(content)[0] == LOG


@given(
    st.lists(
        st.tuples(
            st.sampled_from(["7", "07", "NA"]), st.sampled_from(['"', "a,b", "x;y", "1"]), st.integers(0, 3)
        ),
        min_size=1,
    )
)
def test_events_are_sorted_stably_by_time_within_each_case(read, events):
    cases = {}
    for case, activity, _ in sorted(events, key=lambda event: event[2]):
        cases.setdefault(case, []).append(activity)
    frame = pd.DataFrame(events, columns=["case", "activity", "time"])
    frame["time"] = pd.to_datetime(frame["time"], unit="h", utc=True).dt.tz_convert("Asia/Tokyo")
    logs = (
        read(frame.to_csv())[0],
        read(frame.to_parquet())[0],
        read_log(frame),
        read_log(frame.set_index("case")),
    )
    assert set(logs) == {Log.from_traces(cases.values())}


def test_the_reading_has_what_a_user_needs_to_check_the_columns(read):
    _, reading = read("Report\nCase;Task;Time;Lifecycle;Desk\n1;a;5;start;x\n;;;;note\n1;a;9;complete;y\n")
    assert reading.model_dump(exclude_defaults=True, exclude={"notes"}) == {
        "format": "csv",
        "encoding": "utf-8",
        "separator": ";",
        "header_row": 2,
        "columns": ["Case", "Task", "Time", "Lifecycle", "Desk"],
        "preview": [
            ["1", "a", "5", "start", "x"],
            ["", "", "", "", "note"],
            ["1", "a", "9", "complete", "y"],
        ],
        "case_column": "Case",
        "activity_column": "Task",
        "time_column": "Time",
        "time_candidates": ["Time"],
        "lifecycle_column": "Lifecycle",
        "date_format": "number",
        "events_read": 2,
        "left_out": {"rows with nothing in the columns that were read": 1, "events with lifecycle start": 1},
    }


def test_unusual_columns_are_offered_in_the_error_and_set_by_options(read):
    content = "Report\nParcel;What;Seq;Desk;Phase\n1;b;2;x;complete\n1;a;1,5;y;complete\n1;a;0;y;start\n"
    with pytest.raises(ColumnsError, match="case_column and activity_column") as refusal:
        read(content)
    assert pickle.loads(pickle.dumps(refusal.value)).reading.columns == [
        "Parcel",
        "What",
        "Seq",
        "Desk",
        "Phase",
    ]
    for options, trace in (
        ({"activity_column": "what", "order_column": "none", "lifecycle_column": "none"}, "b a a"),
        ({"activity_column": "What", "time_column": "Seq", "lifecycle_column": "phase"}, "a b"),
        ({"classifier": "What+Desk"}, "a+y b+x"),
    ):
        assert read(content, case_column="parcel", **options)[0] == Log.from_traces([trace.split()])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (HEADER + "\n1,,2024-03-18\n", "row 3, the column 'activity' is empty"),
        (HEADER + "#N/A,a,2024-03-18\n", "row 2, the column 'case_id' holds '#N/A'"),
        (CLEAN + "3,a,\n", "row 5, the column 'timestamp' is empty"),
        (CLEAN + "3,sh", "row 5"),
        (HEADER + "1,check, then sign,2024-03-18\n", "Row 2 has 4 cells"),
        ('case,activity\n1,"order\n1,ship\n', "Row 2 is malformed"),
        ("case,activity,Activity\n1,a,b\n", "Both 'activity' and 'Activity'"),
        (HEADER, "no rows"),
        (" \n\n", "empty"),
        ('[{"case": 1}]', "JSON"),
        (b"%PDF-1.7", "PDF"),
        (b"\xd0\xcf\x11\xe0", "old or password-protected Excel"),
    ],
)
def test_a_faulty_table_is_refused_with_its_cause(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_an_activity_called_total_is_an_event(read):
    assert read("case,activity\n1,Add\n1,Total\n")[0].variants() == [(("Add", "Total"), 1)]


def test_names_are_one_activity_whichever_way_an_accent_is_stored_but_letter_case_counts(read):
    log, reading = read("case,activity\n1,\u00e9\n1,e\u0301\n1,\u00c9\n")
    assert log.variants() == [(("é", "é", "É"), 1)]
    assert "'é' and 'É' count as two activities." in reading.notes


def test_a_workbook_is_read_from_the_sheet_that_has_the_log(read, workbook):
    log, reading = read(workbook(Notes=[["Read me"]], Empty=[], Data=[[], ["Orders"], *CELLS]))
    assert (log, reading.sheet, reading.sheets, reading.header_row) == (
        LOG,
        "Data",
        ["Notes", "Empty", "Data"],
        3,
    )


def test_two_sheets_with_logs_need_the_sheet_option(read, workbook):
    content = workbook(March=CELLS[:2], April=CELLS)
    with pytest.raises(InputError, match="'March', 'April' all hold"):
        read(content)
    assert read(content, sheet="april")[0] == read(content, sheet=2)[0] == LOG
    with pytest.raises(InputError, match="Did you mean 'April'"):
        read(content, sheet="Aprol")


def test_a_workbook_error_names_the_row_that_the_spreadsheet_shows(read, workbook):
    with pytest.raises(InputError, match="row 7, the column 'Activity' is empty"):
        read(workbook(Data=[[], [], *CELLS, [3, None, datetime(2024, 3, 20)]]))


def test_a_date_and_its_clock_may_be_two_columns(read, workbook):
    rows = [
        [1, "c", date(2024, 3, 19), time(8)],
        [1, "b", date(2024, 3, 18), time(15)],
        [1, "a", date(2024, 3, 18), time(9)],
    ]
    frame = pd.DataFrame(rows, columns=["Case", "Activity", "Date", "Time"])
    typed = frame.assign(Date=pd.to_datetime(frame["Date"]))
    for content in (workbook(Data=[list(frame), *rows]), frame.to_csv(), typed.to_parquet()):
        log, reading = read(content)
        assert (log.variants(), reading.time_column) == ([(("a", "b", "c"), 1)], "Date+Time")


def test_parquet_columns_that_are_not_read_may_hold_anything(read):
    frame = pd.DataFrame(
        {"case": [2**60, 2**60 + 1], "activity": ["a", "b"], "tags": [[1], []], "raw": [b"\xff", None]}
    )
    assert read(frame.to_parquet())[0] == Log.from_traces([["a"], ["b"]])


def test_delta_encoded_parquet_is_read(read):
    frame = pd.DataFrame({"case": range(5000), "activity": "a"})
    content = frame.to_parquet(use_dictionary=False, column_encoding={"activity": "DELTA_BYTE_ARRAY"})
    assert read(content)[0].variants() == [(("a",), 5000)]


def test_a_null_in_a_frame_is_no_activity():
    with pytest.raises(InputError, match="row 2, the column 'activity' is empty"):
        read_log(pd.DataFrame({"case": [1, "x"], "activity": ["a", None]}))
