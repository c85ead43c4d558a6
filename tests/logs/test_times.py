from datetime import UTC, datetime, timedelta, timezone

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shaining.errors import InputError


def table(times, column="timestamp"):
    return f"case\tactivity\t{column}\n" + "".join(f"1\t{at}\t{time}\n" for at, time in enumerate(times))


def order(read, times, **options):
    ((trace, _),) = read(table(times), **options)[0].variants()
    return [int(name) for name in trace]


moments = st.lists(st.datetimes(datetime(1990, 1, 1), datetime(2050, 1, 1)), min_size=1, max_size=8)


@pytest.mark.parametrize(
    "pattern",
    [
        "%Y-%m-%dT%H:%M:%S.%f",
        "%Y/%m/%d %H:%M:%S",
        "%d.%m.%Y %H:%M",
        "%d.%m.%y %H.%M.%S",
        "%d-%m-%Y:%H.%M",
        "%d/%m/%Y",
        "%m/%d/%Y %I:%M:%S %p",
        "%m/%d/%y, %I:%M%p",
        "%d %b %Y %H:%M:%S,%f",
        "%d-%b-%y %I.%M.%S.%f %p",
        "%B %d, %Y %H:%M",
        "%a %b %d %H:%M:%S CET %Y",
        "%a, %d %b %Y %H:%M:%S +0100",
        "%Y%m%dT%H%M%SZ",
        "%Y%m%d%H%M%S",
        "%Y-%m-%d %H:%M:%S UTC",
        "%Y年%m月%d日 %H:%M",
        "%H:%M:%S",
        "%H:%M %d/%m/%Y",
    ],
)
@settings(max_examples=12)
@given(times=moments)
def test_each_spelling_of_dates_gives_the_order_that_strptime_gives(read, pattern, times):
    texts = [time.strftime(pattern) for time in [*times, datetime(2024, 4, 25)]]
    expected = sorted(range(len(texts)), key=lambda at: datetime.strptime(texts[at], pattern))
    try:
        assert order(read, texts) == expected
    except InputError as error:
        assert "%y" in pattern and "year-first" in str(error)
    assert order(read, texts, date_format=pattern) == expected


@given(st.lists(st.tuples(st.integers(0, 900), st.integers(-24, 24)), min_size=1), st.sampled_from("-/"))
def test_times_with_offsets_are_ordered_by_the_instant(read, moments, mark):
    start = datetime(2024, 3, 31, 20, tzinfo=UTC)
    times = [
        (start + timedelta(minutes=m)).astimezone(timezone(timedelta(minutes=30 * z))) for m, z in moments
    ]
    texts = [time.isoformat().replace("-", mark, 2) for time in times]
    assert order(read, texts) == sorted(range(len(times)), key=times.__getitem__)


@pytest.mark.parametrize(
    "ascending",
    [
        ["9", "10", "1700000000000000001", "1700000000000000002"],
        ["-1", "45369,5", "45370"],
        ["1600-01-01", "2024-03-18 09:00", "9999-12-31T23:59:59"],
        ["3 févr. 2024", "1. März 2024", "2 de abril de 2024", "May 1st, 2024", "1 août 2024"],
        ["1/13/2024 12:05 AM", "1/13/2024 1:00 AM", "1/13/2024 12:05 PM", "1/13/2024 1:00\u202fPM"],
        ["2024-10-27 02:30 CEST", "2024-10-27 02:10 CET"],
        ["2024-03-18T09:00:00+01:00[Europe/Berlin]", "2024-03-18T08:30:00Z[UTC]"],
        ["2024-03-18 09:00", "2024-03-19 09:00+01:00"],
        ["98/12/30", "99/01/05"],
        ["31.12.99", "01.01.00"],
        ["9:00", "10:00", "25:00"],
        ["20240318T0930", "20240318T1030", "20240319T0800"],
        ["20240318T093000.5+0100", "20240318T090000Z", "20240318T050000-05:00"],
        ["20240318-093000", "20240318_103000", "20240318 113000"],
        ["20240318093000.0000001", "20240318093000.0000002"],
        ["20240318093000+0200", "20240318090000+0100"],
        ["31122023", "1012024", "18032024"],
        ["2024-03-18_09-30-00", "2024-03-18_10-00-00"],
        ["18/03/2024/09:00:00", "18/03/2024 / 10:00", "18/03/2024 @ 11:00"],
        ["[18/Mar/2024:09:30:00 +0100]", "[01/Apr/2024:08:00:00 +0200]"],
        ["18MAR2024:09:30:00", "01APR2024:08:00:00"],
        ["18/Mar/24 9:30 AM", "18/Mar/24 1:30 PM"],
        ["Montag, 18. März 2024 09:30 Uhr", "Mittwoch, 20. März 2024 08:30 Uhr"],
        ["18/03/2024 9:30 a.\xa0m.", "18/03/2024 1:30 p.\xa0m."],
        ["18/3/2024 9:30 π.μ.", "18/3/2024 1:30 μ.μ."],
        ["2024-10-27 01:30 BST", "2024-10-27 01:10 GMT"],
        ["2024-11-03 01:30 CDT", "2024-11-03 01:10 CST"],
        ["2024-04-07 02:30 AEDT", "2024-04-07 02:10 AEST"],
        ["2024-03-18 09:00 IST", "2024-03-20 09:00 UTC"],
        [
            "2024-03-18 17:00 Asia/Tokyo",
            "2024-03-18 10:00 Europe/Berlin",
            "2024-03-18 06:00 America/New_York",
        ],
        ["11/3/2024 1:30 AM Eastern Daylight Time", "11/3/2024 1:10 AM Eastern Standard Time"],
        [
            "2024/3/18 上午 12:05:00",
            "2024/3/18 上午9:00",
            "2024/3/18 下午 12:05:00",
            "2024/3/18 下午01:00:00",
        ],
        ["2024. 3. 18. 오전 9:00:00", "2024. 3. 18. 오후 1:00:00", "2024-03-18 2:00:00 오후"],
        ["2024년 3월 18일 월요일 오전 9시 30분", "2024년 3월 18일 월요일 오후 1시 5분 7초"],
        [
            "2024年3月18日(月) 9時30分",
            "2024年3月18日13:00",
            "2024年3月18日 下午2时05分00秒",
            "２０２４年３月１９日",
        ],
        ["-1 days +23:00:00", "0 days 00:00:00.5", "2 days 00:00:00", "10 days"],
        ["9:00:00", "1 day, 8:00:00", "2 days, 0:00:00"],
        ["09:00:00", "1.08:00:00", "10.00:00:00"],
        ["2024-03-18 09:00 (UTC+02:00)", "2024-03-18 08:30 (CET)"],
        ["2024/3/18 AM 09:00", "2024/3/18 PM 01:00", "2024-03-18 2 PM", "20240318T15"],
        ["18-3月 -2024 09.00.00.000000 上午", "18-3月 -2024 01.00.00.000000 下午"],
        ["99:00:00", "100:00:00"],
        ["PT90S", "PT2M", "P1DT2H"],
        ["0", "90s", "2 min", "1h 5m", "1d"],
    ],
)
def test_odd_times_are_put_in_order(read, ascending):
    assert order(read, ascending[::-1]) == list(range(len(ascending)))[::-1]


def test_day_and_month_need_the_option_only_if_they_change_the_order(read):
    times = ["03/04/2024", "04/03/2024"]
    with pytest.raises(InputError, match=r"'03/04/2024'.*date_format"):
        order(read, times)
    assert order(read, times, date_format="day-first") == [1, 0]
    assert order(read, times, date_format="month-first") == [0, 1]
    assert order(read, times, time_column="none") == [0, 1]
    assert read(table(["03/04/2024", "05/06/2024"]))[1].date_format == "day-first or month-first"


@pytest.mark.parametrize(
    ("times", "options", "message"),
    [
        (["2024-03-18", "soon"], {}, "row 3.*'soon'"),
        (["2024-03-18", "2024-02-30"], {}, "row 3"),
        (["2024-03-18 09:00", "2024-03-18 09:61"], {}, "row 3"),
        (["25/04/2024", "26/04/2024", "04/25/2024"], {}, "row 4"),
        (["24/03/05", "24/03/30", "24/04/01"], {}, "day-first or year-first"),
        (["1", "2", "NA"], {}, "row 4"),
        (["2024-03-18 09:00", "2024-03-18 09:30+01:00"], {}, "time zone"),
        (["2024-03-18 09:00 IST", "2024-03-18 09:30 CET"], {}, "zone is unknown"),
        (["2024-03-18 09:00 CST", "2024-03-18 09:30 UTC"], {}, "zone is unknown"),
        (["18/03/2024 9:00 SA", "18/03/2024 1:00 CH"], {}, "zone is unknown"),
        (["1.71075E+12", "1.71076E+12"], {}, "rounded"),
        (["1 days", "30", "2 days"], {}, "row 3"),
        (["18.03.2024"], {"date_format": "%Y-%m-%d"}, "does not fit"),
        (["18.03.2024"], {"date_format": "dd.mm.yyyy"}, "cannot be used"),
        (["18.03.2024"], {"date_format": "%Q"}, "cannot be used"),
    ],
)
def test_a_time_that_cannot_be_placed_is_refused(read, times, options, message):
    with pytest.raises(InputError, match=message):
        order(read, times, **options)


def test_the_end_time_orders_events_and_two_unknown_time_columns_have_to_agree(read):
    times = ["2024-03-01\t2024-03-09", "2024-03-02\t2024-03-03"]
    assert read(table(times, "Start Time\tEnd Time"))[0].variants() == [(("1", "0"), 1)]
    with pytest.raises(InputError, match="'Opened' and 'Due' both hold times"):
        read(table(times, "Opened\tDue"))


def test_a_full_timestamp_counts_and_not_the_column_of_its_day(read):
    times = ["2024-03-01\t2024-03-01 10:00", "2024-03-01\t2024-03-01 09:00"]
    assert read(table(times, "Date\tTime"))[0].variants() == [(("1", "0"), 1)]
