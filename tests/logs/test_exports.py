"""Tables as other tools export them."""

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shaining.errors import InputError
from shaining.logs import Log
from shaining.logs.reading import read_log

ABC = Log.from_traces(["abc"])
DAYS = ["2024-03-18", "2024-03-19", "2024-03-20"]
HOURS = ["2024-03-18 09:00", "2024-03-18 11:00", "2024-03-18 16:00"]
MIXED = ["2024-04-02 10:00", "2024-04-01 10:00", "2024-04-03 10:00"]
CLOCKS = ["09:00", "11:00", "16:00"]
EPOCH = [1710752400, 1710846000, 1710950400]


def frame(columns):
    """One case. The columns are given for a, b and c, and the rows come as c, a, b."""
    return pd.DataFrame({"case": 1, "activity": list("abc"), **columns}).iloc[[2, 0, 1]]


def table(columns):
    return frame(columns).to_csv(index=False, sep=";")


def trace(log):
    return " ".join(sorted("".join(activities) for activities, n in log.variants() for _ in range(n)))


@pytest.mark.parametrize(
    ("columns", "used"),
    [
        ({"End Date": DAYS[2], "Timestamp": HOURS}, "Timestamp"),
        ({"Timestamp": DAYS[0], "Entered": HOURS}, "Entered"),
        ({"Closed": ["", "", DAYS[2]], "Changed": HOURS}, "Changed"),
        ({"Case Start": HOURS[0], "End Time": HOURS[2], "sys_updated_on": HOURS}, "sys_updated_on"),
        ({"Time": [30, 45, 5], "Entered": HOURS}, "Entered"),
        ({"Time": ["00:30:00", "00:45:00", "00:05:00"], "Created": HOURS}, "Created"),
        ({"Time": ["0 days 02:00:00", "0 days 03:00:00", "0 days 01:00:00"], "Day": DAYS}, "Day"),
        ({"Completion Time": [30, 45, 5], "Start Time": HOURS}, "Start Time"),
        ({"Date": DAYS, "Time": [30, 45, 5]}, "Date"),
        ({"Date": DAYS, "Duration": ["00:30:00", "00:45:00", "00:05:00"]}, "Date"),
        ({"Event Date": [DAYS[0], DAYS[0], DAYS[0]], "Logged": HOURS}, "Logged"),
        (
            {"Date": [DAYS[0], DAYS[1], DAYS[1]], "When": [HOURS[0], "2024-03-19 08:00", "2024-03-19 09:00"]},
            "When",
        ),
        ({"Timestamp": HOURS, "Due Date": MIXED, "Invoice Date": MIXED}, "Timestamp"),
        ({"Timestamp": HOURS, "Updated": [*HOURS[:2], "never"]}, "Timestamp"),
        ({"Date": ["03/04/2024", "04/03/2024", "04/03/2024"], "Created": HOURS}, "Created"),
        ({"time:timestamp": HOURS, "End Time": MIXED}, "time:timestamp"),
        ({"Created": MIXED, "Started": MIXED, "Completed": HOURS}, "Completed"),
        ({"timestamp_ms": [1000 * t for t in EPOCH]}, "timestamp_ms"),
        ({"start_time_unix_nano": [10**9 * t for t in EPOCH]}, "start_time_unix_nano"),
        ({"t": EPOCH}, "t"),
        (
            {"Date": DAYS[0], "Time": ["9:00", "9:30", "9:45"], "Work Time": ["2:00", "1:00", "3:00"]},
            "Date+Time",
        ),
        ({"Timestamp": HOURS, "Sequence": ["1", "A-1", "2"]}, "Timestamp"),
        ({"Date": DAYS, "Due Date": MIXED}, "Date"),
        ({"Planned End": MIXED, "Created": HOURS}, "Created"),
        ({"Timestamp": ["0d 09:00", "0d 13:00", "1d 08:00"]}, "Timestamp"),
        ({"start_ts": [0, 5, 20]}, "start_ts"),
        ({"Timestamp (ms)": [0, 1500, 20000]}, "Timestamp (ms)"),
        ({"created_at": EPOCH, "created_by": EPOCH[::-1], "amount": EPOCH[::-1]}, "created_at"),
        ({"receivedAt": [t + 0.5 for t in EPOCH], "Time": [3, 2, 1]}, "receivedAt"),
        ({"event_time_ns": [10**9 * t for t in EPOCH]}, "event_time_ns"),
        ({"Created": [45369.25, 45369.5, 45370]}, "Created"),
        ({"UDATE": [20240318, 20240318, 20240319], "UTIME": ["090000", "130000", "080000"]}, "UDATE+UTIME"),
        ({"ERDAT": 20240318, "ERZET": [500, 93000, 130000]}, "ERDAT+ERZET"),
        ({"CPUDT": "18.03.2024", "CPUTM": ["09:00:00", "10:00:00", "24:00:00"]}, "CPUDT+CPUTM"),
        ({"Datum": "18.03.2024", "Uhrzeit": [930, 1000, 1745]}, "Datum+Uhrzeit"),
        ({"Date": [45369, 45369, 45370], "Time": [0.375, 0.75, 0.125]}, "Date+Time"),
        ({"Date": DAYS[0], "Time": ["PT09H00M00S", "PT10H00M00S", "PT13H00M00S"]}, "Date+Time"),
        ({"Date": DAYS[0], "Due": DAYS[::-1], "Time": ["9:00 AM", "11:00 AM", "1:00 PM"]}, "Date+Time"),
        ({"Date": DAYS[0], "Due date": DAYS[::-1], "Clock": CLOCKS}, "Date+Clock"),
        ({"Posted": DAYS[0], "Deadline": DAYS[::-1], "Entry time": CLOCKS}, "Posted+Entry time"),
        ({"Date": DAYS, "Delivery date": DAYS[2], "Delivery slot": CLOCKS[0]}, "Date"),
        ({"Posting date": [240318, 240319, 240320]}, "Posting date"),
        ({"Timestamp": HOURS, "Updated": ["today", "2 days ago", "yesterday"]}, "Timestamp"),
        ({"日付": "2024/3/18", "時刻": ["午前 9:00", "午後 0:30", "午後 1:00"]}, "日付+時刻"),
        ({"Start": HOURS, "End": HOURS[2]}, "Start"),
        *(
            ({"start_time": HOURS, "end_time": ["2024-03-18 10:00", none, "2024-03-18 17:00"]}, "end_time")
            for none in ("", "NA", "NULL", "NaT", "0000-00-00 00:00:00", "0001-01-01T00:00:00", "9999-12-31")
        ),
        ({"Start Timestamp": ["", *HOURS[1:]], "Complete Timestamp": HOURS}, "Complete Timestamp"),
        (
            {
                "Start Date": 20240318,
                "Start Time": ["090000", "100000", "110000"],
                "End Date": ["20240318", "00000000", "20240318"],
                "End Time": ["093000", "000000", "113000"],
            },
            "End Date+End Time",
        ),
    ],
)
def test_the_time_of_the_events_is_found_among_other_times(read, columns, used):
    log, reading = read(table(columns))
    assert (trace(log), reading.time_column) == ("abc", used)
    assert read(table(columns), time_column=used)[0] == read_log(frame(columns)) == ABC


@pytest.mark.parametrize(
    "columns",
    [
        dict.fromkeys(("amount", "phone", "user_id", "updated_by", "candidate", "wait_time_ns"), EPOCH),
        {"invoice": [20240318, 20240319, 20240320], "version": ["1.2.3", "1.2.10", "1.3.1"]},
        {"Birthday": ["1980-05-05", "", "1980-05-05"], "End": ["x1", "x2", "x3"], "Duration": "00:05"},
        {"price_at_start": [35000.5, 36000.5, 37000.5], "lifetime_value": [35000, 36000, 37000]},
        {"Updated": [0, 1, 2], "Completion": [10, 50, 100]},
        {"Timestamp": DAYS[0], "Due Date": DAYS},
        {"Date": DAYS[0], "Handling Time": ["00:10:00", "00:20:00", "00:30:00"]},
        {"Order": [4500011, 4500012, 4500013], "Position": [10, 10, 20], "Sorting": ["by hand", "none", "x"]},
        {"Timestamp": [DAYS[0], DAYS[1], DAYS[0]], "Rank": [1, 2, 3]},
    ],
)
def test_what_only_looks_like_a_time_or_an_order_leaves_the_order_of_the_file(read, columns):
    assert trace(read(table(columns))[0]) == "cab"


@pytest.mark.parametrize(
    ("first", "second"),
    [("Timestamp", "Completion Date"), ("Date", "Created At"), ("Created", "Updated"), ("Opened", "Seen")],
)
def test_times_that_disagree_are_refused_with_their_names(read, first, second):
    content = table({first: HOURS, second: MIXED})
    with pytest.raises(InputError, match=f"'{first}' and '{second}'.*time_column"):
        read(content)
    assert [trace(read(content, time_column=name)[0]) for name in (first, second)] == ["abc", "bac"]


def test_a_clock_is_not_joined_to_a_date_for_standing_next_to_it(read):
    content = table({"Posting Date": DAYS[0], "Delivery Date": DAYS[::-1], "Time": CLOCKS})
    with pytest.raises(InputError, match=r"'Posting Date\+Time' and 'Delivery Date\+Time'"):
        read(content)
    assert trace(read(content, time_column="Posting Date+Time")[0]) == "abc"
    assert trace(read(content.replace("Posting", "Event"))[0]) == "abc"


def test_every_date_is_offered_with_every_clock(read):
    content = table({"Date": DAYS[0], "Due date": DAYS[::-1], "Clock": CLOCKS, "Due time": CLOCKS[0]})
    offered = read(content)[1].time_candidates
    assert offered[0] == "Date+Clock"
    assert set(offered) == {
        f"{day}+{clock}" for day in ("Date", "Due date") for clock in ("Clock", "Due time")
    }
    assert trace(read(content, time_column="Due date+Clock")[0]) == "cba"


def test_numbers_beside_days_are_refused_if_they_would_order_a_day(read):
    content = table({"Date": [DAYS[0], DAYS[1], DAYS[1]], "Time": [9, 8, 14]})
    with pytest.raises(InputError, match=r"'Time' may hold durations.*order_column"):
        read(content)
    assert read(content, time_column="Date", order_column="Time")[0] == ABC
    assert trace(read(content, time_column="Date")[0]) == "acb"


@pytest.mark.parametrize(
    ("header", "spelling"),
    [
        *(("Time", spelling) for spelling in ("{}", "{} min", "00:{}:00")),
        ("Date,Time", "2024-03-18,00:{}:00"),
        ("Date,Time", "2024-03-18,12{}"),
        ("Due", "2024-03-18 09:{}"),
    ],
)
def test_a_doubtful_time_is_refused_if_it_scrambles_the_cases(read, header, spelling):
    column = header.replace(",", "+")

    def content(*cases):
        rows = (
            f"{case},{event[0]},{spelling.format(event[1:])}"
            for case in range(2)
            for event in cases[case].split()
        )
        return "\n".join([f"case,activity,{header}", *rows])

    durations = content("a30 b45 c10", "a20 b10 c50")
    with pytest.raises(InputError, match=r"may hold durations or plans.*time_column"):
        read(durations)
    assert [trace(read(durations, time_column=name)[0]) for name in ("none", column)] == [
        "abc abc",
        "bac cab",
    ]
    assert trace(read(content("c30 a10 b20", "b40 a15 c50"))[0]) == "abc abc"
    assert trace(read("case,activity,Time\n1,a,1\n2,a,5\n1,b,2\n2,b,4\n")[0]) == "ab ba"


def test_an_id_is_rounded_also_without_a_sign_in_its_exponent(read):
    with pytest.raises(InputError, match="rounded"):
        read("case,activity\n4.50001E11,a\n4.50001E11,b\n")
    assert trace(read("case,activity\n1E5,a\n2E5,b\n")[0]) == "a b"


def test_a_missing_end_is_not_replaced_by_the_start_of_the_case(read):
    with pytest.raises(InputError, match="row 4, the column 'End Time' is empty"):
        read(table({"Start Time": HOURS[0], "End Time": [HOURS[1], "", HOURS[2]]}))


@pytest.mark.parametrize(
    "name", ["_SORTING", ".order", "Sort Key", "seq_no", "Event Index", "Order", "Step", "SEQUENCE_COUNTER_"]
)
@pytest.mark.parametrize("times", [{}, {"Timestamp": DAYS[0]}, {"Timestamp": [DAYS[0], DAYS[1], DAYS[1]]}])
def test_an_order_column_decides_where_the_time_does_not(read, name, times):
    content = table({**times, name: [2, 9, 10]})
    log, reading = read(content)
    assert (log, reading.order_column) == (ABC, name)
    assert ABC not in (read(content, order_column="none")[0], read(content, time_column="none")[0])


def test_an_order_column_never_overrules_the_time_and_any_can_be_named(read):
    assert read(table({"Timestamp": HOURS, "_SORTING": [3, 2, 1]}))[0] == ABC
    assert read(table({"_SORTING": ["1,5", 2, ""]}))[0] == ABC
    assert read(table({"Line": [1, 2, 3]}), order_column="line")[0] == ABC
    with pytest.raises(InputError, match=r"row 2.*'x'.*order_column"):
        read(table({"_SORTING": [1, 2, "x"]}))


@settings(max_examples=40)
@given(st.lists(st.tuples(*[st.integers(0, 2)] * 4), min_size=1, max_size=12))
def test_events_are_sorted_by_time_then_by_the_order_column_then_as_in_the_file(read, events):
    rows = [
        (case, f"e{at}", DAYS[day], f"{DAYS[day]} 1{hour}:00", n)
        for at, (case, day, hour, n) in enumerate(events)
    ]
    cases = {}
    for row in sorted(rows, key=lambda row: row[3:]):
        cases.setdefault(row[0], []).append(row[1])
    found = read_log(pd.DataFrame(rows, columns=["case", "activity", "Date", "Created", "_SORTING"]))
    assert found == Log.from_traces(cases.values())


def staged(name, events):
    """`events` is like `1 a start, 1 a complete`, and `-` is an empty cell."""
    rows = (event.split(" ", 2) for event in events.split(", "))
    return f"case,activity,{name}\n" + "".join(f"{c},{a},{s.strip('-')}\n" for c, a, s in rows)


@pytest.mark.parametrize("name", ["status", "lifecycle_id", "registration_type", "lifecycle:transition"])
@pytest.mark.parametrize(
    "words",
    ["start complete", "Started Completed", "START END", "schedule complete", "begin finish", "Beginn Ende"],
)
def test_a_column_in_which_activities_begin_and_end_is_the_lifecycle(read, name, words):
    begin, end = words.split()
    log, reading = read(staged(name, f"1 a {begin}, 1 b {begin}, 1 b {end}, 1 a {end}, 1 c {end}, 1 d -"))
    assert (trace(log), reading.lifecycle_column) == ("bacd", name)


def test_a_lifecycle_is_found_if_all_starts_come_first_or_another_column_says_complete_throughout(read):
    events = [f"{case} a {stage}" for stage in ("start", "complete") for case in range(150)]
    assert read(staged("type", ", ".join(events)))[0].n_events == 150
    assert trace(read(staged("lifecycle:transition,type", "1 a complete,start, 1 a complete,end"))[0]) == "a"


@pytest.mark.parametrize(
    ("name", "events", "expected"),
    [
        ("status", "1 a started, 1 b started, 1 c completed", "abc"),
        ("status", "1 a started, 1 b started, 2 a completed, 2 b completed", "ab ab"),
        ("status", "1 a open, 1 a pending, 1 a completed", "aaa"),
        ("status", "1 a completed, 1 b failed, 1 b completed", "abb"),
        ("status", "1 a scheduled, 1 b scheduled, 1 c scheduled, 1 c completed", "abcc"),
        ("status", "1 a created, 1 b in progress, 1 b done, 1 c done", "abbc"),
        ("status", "1 a open, 1 b started, 1 b completed, 1 c closed", "abbc"),
        ("state", "1 a pending, 1 a running, 1 a done, 1 b running, 1 b done", "ab"),
        ("Transition", "1 a Reopen, 1 a Done, 1 b Start", "aab"),
        ("lifecycle", "1 a lead, 1 a customer", "aa"),
        ("status", "1 a started, 1 a failed, 1 a started, 1 a completed, 1 b started", "a"),
        ("lifecycle", "1 a schedule, 1 a complete, 1 b schedule", "ab"),
        ("lifecycle", "1 a start, 1 b start", "ab"),
        ("lifecycle", "1 a start, 1 a NA, 1 b start", "ab"),
        ("lifecycle", "1 a start, 1 a complete, 1 b schedule, 2 b start", " a"),
    ],
)
def test_only_a_lifecycle_drops_events(read, name, events, expected):
    assert trace(read(staged(name, events))[0]) == expected


@pytest.mark.parametrize("events", ["1 a 0, 1 a 1", "1 a start, 1 a closed"])
def test_a_named_lifecycle_whose_values_mean_nothing_is_an_error(read, events):
    with pytest.raises(InputError, match=r"values of 'phase'.*lifecycle_column"):
        read(staged("phase", events), lifecycle_column="phase")


@pytest.mark.parametrize(
    "name",
    [
        "CaseNum",
        "Case #",
        "case_ref",
        "PROC_INST_ID_",
        "processInstanceKey",
        "Ticket ID",
        "Ticket",
        "Incident",
        "order_id",
        "案例ID",
    ],
)
def test_usual_names_of_the_case_are_known(read, name):
    assert trace(read(f"{name},activity,customer_id\n1,a,7\n1,b,7\n2,a,7\n")[0]) == "a ab"


def test_an_object_is_the_case_only_if_nothing_else_can_be(read):
    assert trace(read("order_id,case,activity\n1,7,a\n2,7,b\n")[0]) == "ab"
    assert trace(read("Issue key,Issue id,activity\nX-1,7,a\nX-1,7,b\n")[0]) == "ab"
    for content in ("order_id,invoice_no,activity\n1,7,a\n1,8,b\n", "request_id,activity\n1,a\n2,b\n"):
        with pytest.raises(InputError, match="Set case_column"):
            read(content)


def test_a_case_may_be_made_of_two_columns(read):
    content = "EBELN,EBELP,activity,date\n" + "".join(
        f"{case},{name},{DAYS[day]}\n"
        for case, name, day in (
            ("1,23", "b", 1),
            ("12,3", "c", 0),
            ("1,23", "a", 0),
            ("1+,2", "d", 0),
            ("1,+2", "e", 0),
        )
    )
    log, reading = read(content, case_column="ebeln + ebelp")
    assert (trace(log), reading.case_column) == ("ab c d e", "EBELN+EBELP")
    for row, message in (("1,", "'EBELP' is empty"), ("4.50001E+11,1", "rounded")):
        with pytest.raises(InputError, match=message):
            read(f"{content}{row},a,{DAYS[0]}\n", case_column="EBELN+EBELP")


def of_cases(ids):
    return "case;activity\n" + "".join(f"{case};a\n" for case in ids.split())


@pytest.mark.parametrize(
    "ids",
    ["7 4.50001E+11", "4,50001E+11", "1E+12", "1.23457e+06", "1.2345678901234568e+17", "123456789012345000"],
)
def test_rounded_case_ids_are_refused(read, ids):
    with pytest.raises(InputError, match="rounded these ids") as refusal:
        read(of_cases(ids))
    assert refusal.value.reading.columns == ["case", "activity"]


@pytest.mark.parametrize(
    "ids",
    [
        "99999 1e+05",
        "12E45 1E10 3e7",
        "4.50001234567E+11 4.5000123457E+11",
        "123456789012345000 123456789012345001",
        "1000000000000000000 2000000000000000000",
        "1234567890123450",
    ],
)
def test_exact_case_ids_are_read_however_they_look(read, ids):
    assert read(of_cases(ids))[0].n_cases == len(ids.split())


def test_floats_are_ids_as_long_as_they_are_exact(read, workbook):
    assert read_log(pd.DataFrame({"case": [4.50001e11, 4.50002e11], "activity": "a"})).n_cases == 2
    assert read(workbook(Data=[["case", "activity"], [4.50001e11, "a"]]))[0].n_cases == 1
    with pytest.raises(InputError, match="rounded"):
        read_log(pd.DataFrame({"case": [float(2**60 + 1), float(2**60 + 2)], "activity": "a"}))


def test_any_run_of_white_space_in_a_name_is_one_space(read):
    names = ["a b", "a\xa0b", "a  b", "a\u3000b", "a\tb", "a \u200bb"]
    assert read("case,activity\n" + "".join(f"1,{name}\n" for name in names))[0].activities == ("a b",)
    assert read_log([[*names, " a\nb "]]).activities == ("a b",)


@pytest.mark.parametrize(
    "content",
    [
        "1,a,2024-03-18 09:00\n1,c,2024-03-18 11:00\n1,b,2024-03-18 10:00\n",
        "Export\n\nX-1;a;18.03.2024\nX-1;c;20.03.2024\nX-1;b;19.03.2024\n",
        "Case 1\ta\nCase 1\tb\nCase 1\tc\n",
        "1,a,\n1,b,late\n1,c,\n",
    ],
)
def test_a_table_without_a_header_keeps_its_first_event(read, content):
    with pytest.raises(InputError, match=r"case_column and activity_column.*no header") as refusal:
        read(content)
    reading = refusal.value.reading
    for case, activity in (("1", "2"), reading.columns[:2], reading.preview[0][:2]):
        log, found = read(content, case_column=case, activity_column=activity)
        assert (log, found.header_row) == (ABC, None)


def test_a_worksheet_without_a_header_keeps_its_first_event(read, workbook):
    assert read(workbook(Data=[["a", 1], ["b", 1], ["c", 1]]), case_column=2, activity_column=1)[0] == ABC


@pytest.mark.parametrize("header", ["0,1,2", "V1,V2,V3", "k,what,2024", "x1,a,2024-03-18"])
def test_a_header_of_odd_names_is_a_header(read, header):
    case, activity, _ = header.split(",")
    assert read(f"{header}\n5,a,7\n5,b,8\n5,c,9\n", case_column=case, activity_column=activity)[0] == ABC


def test_the_header_row_can_be_set(read):
    with pytest.raises(InputError, match="header_row to none"):
        read("x,a\ny,b\n", case_column="1", activity_column="2")
    assert trace(read("x,a\ny,b\n", case_column="1", activity_column="2", header_row="none")[0]) == "a b"
    assert read("7,a\n1,a\n1,b\n1,c\n", case_column="7", activity_column="a", header_row=1)[0] == ABC


def test_a_row_may_leave_out_its_last_cells_unless_others_could_have_shifted(read):
    assert read(f"case,activity,date,note\n1,a,{DAYS[0]},x\n1,b,{DAYS[1]},y\n1,c,{DAYS[2]}\n")[0] == ABC
    assert trace(read("case,activity,clerk\n1,a,Ann\n1,a\n")[0]) == "aa"
    for content in ("case,activity,clerk\n1,a,Ann\n1,Bob\n", "case,activity,time,clerk\n1,a,100,Ann\n1,b,2"):
        with pytest.raises(InputError, match="Row 3 has fewer cells"):
            read(content)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("<log><object-types/><events/></log>", "OCEL.*Flatten"),
        ('{"ocel:global-log": {}}', "OCEL.*Flatten"),
        ('{"objectTypes": [], "events": []}', "OCEL.*Flatten"),
        ("ocel:eid,ocel:activity,ocel:type:order\ne1,a,['o1']\n", "OCEL.*Flatten"),
        (b"SQLite format 3\0", "OCEL"),
        ("<WorkflowLog><Process/></WorkflowLog>", "MXML.*export XES"),
    ],
)
def test_other_formats_of_logs_are_named(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)
