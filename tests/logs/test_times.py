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
        ["PT1H", "PT1.5H", "PT2H", "PT100H", "P1W", "P1M", "P1Y"],
        ["PT0.5S", "PT1,5M", "P0DT1H30M0S", "P1.5D", "P0Y0M2DT1H"],
        ["2024-10-27 02:30 Europe/Berlin CEST", "2024-10-27 02:10 Europe/Berlin CET"],
        ["2024-10-27 02:30 CEST (Europe/Berlin)", "2024-10-27 02:10 Europe/Berlin +01:00"],
        ["2024-03-18 17:00 Asia/Shanghai CST", "2024-03-18 06:00 America/New_York EDT"],
        ["2024-03-18 12:00 Asia/Kolkata IST", "2024-03-18 09:00 Asia/Jerusalem IST"],
        ["2024-03-18T17:00[Asia/Tokyo]", "2024-03-18T10:00[Europe/Berlin]", "2024-03-18 09:00 Etc/GMT+1"],
        ["2024-10-27 02:30 MESZ", "2024-10-27 02:10 MEZ", "2024-10-26 19:00 PDT"],
        ["11/3/2024 1:30 AM Central Daylight Time", "11/3/2024 1:10 AM Central Standard Time"],
        ["lunedì 18 marzo 2024", "quarta-feira, 1 de maio de 2024", "di 1 okt 2024", "3. Jänner 2025"],
        ["1 Mrz 2024", "2 mrt 2024", "1 juin 2024", "1 juil. 2024", "1 Sept 2024", "1 dic 2024"],
        ["Sun Oct 27 2024 02:30 GMT+0200 (Mitteleuropäische Sommerzeit)", "Oct 27 2024 02:10 GMT+0100"],
        ["Tues 19 March 2024", "Weds 20 March 2024", "Thurs, 21 March 2024"],
        ["PT-1H", "0", "PT1M"],
        ["2024-10-27 01:30 Europe/Dublin IST", "2024-10-27 01:10 Europe/Dublin GMT"],
        ["991231", "000101"],
        ["991231.0", "10101.0"],
        ["010324", "020324", "030324"],
        ["31122023093000", "01012024080000"],
        ["99999", "100000", "475258"],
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
        (["010324", "290224", "280224"], {}, "day-first or year-first.*date_format"),
        (["10324", "290224", "30324"], {}, "date_format"),
        (["091045", "100930"], {}, "date_format"),
        (["290224150000", "010324080000"], {}, "'timestamp' holds"),
        (["2902241500", "0103240800"], {}, "'timestamp' holds"),
        (["1 h", "1,5 h", "2 h"], {}, "row 3"),
        (["PT1H", "PT2X"], {}, "row 3"),
        (["2024-03-18 09:00 AST", "2024-03-18 09:30 UTC"], {}, "zone is unknown"),
        (["2024-03-18 09:00 Mars/Olympus", "2024-03-18 09:30 UTC"], {}, "zone is unknown"),
        (["1 days", "30", "2 days"], {}, "row 3"),
        (["18.03.2024"], {"date_format": "%Y-%m-%d"}, "does not fit"),
        (["18.03.2024"], {"date_format": "dd.mm.yyyy"}, "cannot be used"),
        (["18.03.2024"], {"date_format": "%Q"}, "cannot be used"),
    ],
)
def test_a_time_that_cannot_be_placed_is_refused(read, times, options, message):
    with pytest.raises(InputError, match=message):
        order(read, times, **options)


@pytest.mark.parametrize(
    ("date_format", "pattern"), [("day-first", "%d%m%y"), ("month-first", "%m%d%y"), ("year-first", "%y%m%d")]
)
@settings(max_examples=15)
@given(times=moments, drops_zeros=st.booleans())
def test_six_digits_are_read_by_the_date_format(read, date_format, pattern, times, drops_zeros):
    days = [
        time.date() for time in [*times, datetime(2024, 12, 25), datetime(2024, 3, 1), datetime(2024, 3, 5)]
    ]
    texts = [day.strftime(pattern).removeprefix("0" * drops_zeros) for day in days]
    expected = sorted(range(len(days)), key=days.__getitem__)
    assert order(read, texts, date_format=date_format) == order(read, texts, date_format=pattern) == expected


@pytest.mark.parametrize("column", ["Updated", "Created", "Last Modified", "Edit Date", "closed_at", "End"])
@pytest.mark.parametrize(
    "times",
    [
        ["Yesterday 3:10 PM", "2 days ago", "5 days ago"],
        ["just now", "an hour ago", "a day ago"],
        ["gestern", "vor 2 Tagen", "vor 5 Tagen"],
        ["2 ore fa", "3 dagen geleden", "last week"],
        ["Tuesday", "Monday", "Sunday"],
        ["2 天前", "3 天前", "5 天前"],
        ["March 18", "March 2", "February 20"],
        ["18 Şubat 2024", "2 Ocak 2024", "1 Ocak 2024"],
    ],
)
def test_a_time_column_that_cannot_be_read_is_refused_by_name(read, column, times):
    with pytest.raises(InputError, match=f"'{column}' holds.*time_column"):
        read(table(times, column))
    assert read(table(times, column), time_column="none")[0].variants() == [(("0", "1", "2"), 1)]


@pytest.mark.parametrize("column", ["Updated", "Modified", "Date", "Last activity", "closed_at"])
@pytest.mark.parametrize("ages", [["5 h", "3d", "2w"], ["5h", "3d"], ["5 Min.", "3 Tage"], ["há 3 dias"] * 2])
def test_ages_are_refused_by_name(read, column, ages):
    with pytest.raises(InputError, match=f"'{column}' holds.*time_column"):
        read(table([*ages, "9d"], column))


def test_relative_dates_under_any_name_are_refused_unless_another_column_has_the_time(read):
    with pytest.raises(InputError, match="'Geändert' holds 'vor 2 Tagen'"):
        read(table(["vor 2 Tagen", "vor 5 Tagen"], "Geändert"))
    log, _ = read(table(["2024-03-19\t2 days ago", "2024-03-18\t3 days ago"], "Date\tUpdated"))
    assert log.variants() == [(("1", "0"), 1)]


@pytest.mark.parametrize("due", ["Date d’échéance", "Vervaldatum", "Fecha de vencimiento", "SLA Date"])
def test_a_clock_skips_a_due_date_in_other_languages(read, due):
    times = ["2024-03-19\t2024-04-13\t08:00:00", "2024-03-18\t2024-04-14\t11:00:00"]
    assert read(table(times, f"Posting Date\t{due}\tTime"))[1].time_column == "Posting Date+Time"


@pytest.mark.parametrize(
    "dates", [["2802240930", "1103240800"], ["29.02", "01.03"], ["2902", "0103"], ["12.2024", "1.2025"]]
)
def test_part_of_a_date_is_not_sorted_as_a_number(read, dates):
    with pytest.raises(InputError, match=r"'Date' holds.*date_format"):
        read(table(dates, "Date"))


@pytest.mark.parametrize("column", ["Created", "closed_at", "Posting date"])
def test_one_mistyped_date_does_not_make_numbers_of_six_digit_dates(read, column):
    with pytest.raises(InputError, match=f"'{column}' holds '999999'"):
        read(table(["010324", "290224", "999999"], column))


def test_a_clock_that_cannot_be_read_is_refused_if_a_day_has_several_events(read):
    with pytest.raises(InputError, match="'Time' holds 'evening'"):
        read(table(["2024-03-18\tevening", "2024-03-18\tnoon"], "Date\tTime"))
    with pytest.raises(InputError, match="'Clock' holds '3 PM'"):
        read(table(["2024-03-18\t3 PM", "2024-03-18\t9 AM"], "Date\tClock"))
    assert read(table(["2024-03-19\tevening", "2024-03-18\tnoon"], "Date\tTime"))[1].time_column == "Date"


def test_the_end_time_orders_events_and_two_unknown_time_columns_have_to_agree(read):
    times = ["2024-03-01\t2024-03-09", "2024-03-02\t2024-03-03"]
    assert read(table(times, "Start Time\tEnd Time"))[0].variants() == [(("1", "0"), 1)]
    with pytest.raises(InputError, match="'Opened' and 'Due' both hold times"):
        read(table(times, "Opened\tDue"))


def test_a_full_timestamp_counts_and_not_the_column_of_its_day(read):
    times = ["2024-03-01\t2024-03-01 10:00", "2024-03-01\t2024-03-01 09:00"]
    assert read(table(times, "Date\tTime"))[0].variants() == [(("1", "0"), 1)]
