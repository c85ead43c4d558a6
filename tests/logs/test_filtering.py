"""A filtered file is the file that its writer would have made of what stays."""

import csv
import gzip
import io
import zipfile
from datetime import datetime
from decimal import Decimal
from itertools import chain
from xml.etree import ElementTree

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from shaining import InputError, Log, filter_log, read_log
from shaining.errors import LimitError
from shaining.files.options import ReadLimits
from shaining.logs import xes_copying
from shaining.logs.masks import Masks, resolve_masks
from tests.logs import plain_masks

NAMES = ["a", "b", 'é, "c"', "=d<&"]
TRACES = st.lists(st.lists(st.sampled_from(NAMES), min_size=1, max_size=5), min_size=2, max_size=8)
MASKS = st.fixed_dictionaries(
    {},
    optional={
        "top_variants": st.integers(1, 6),
        "repeats": st.just(True),
        "rare_activities": st.floats(0, 0.7),
        "rare_ends": st.floats(0, 0.3),
        "length_outliers": st.floats(0, 1),
    },
)
# A codec, and the byte order mark that the file starts with.
ENCODINGS = [("utf-8", ""), ("utf-8", "\ufeff"), ("utf-16-le", "\ufeff"), ("utf-16-be", "\ufeff")]
LINE_ENDS = st.sampled_from(["\n", "\r\n", "\r"])


@pytest.fixture(scope="module")
def filtered(tmp_path_factory):
    folder = tmp_path_factory.mktemp("filtered")

    def filtered(content, masks, name="out", **options):
        (folder / "in").write_bytes(content.encode() if isinstance(content, str) else content)
        found = filter_log(folder / "in", masks, folder / name, **options)
        return (folder / name).read_bytes(), found

    return filtered


def survivors(traces, masks):
    """Per case the positions that stay, or None. Some event has to."""
    kept = [plain_masks.kept_positions(trace, traces, masks) for trace in traces]
    assume(any(kept))
    return kept


@given(
    TRACES,
    MASKS,
    st.sampled_from([*ENCODINGS, ("utf-32-be", "\ufeff"), ("cp1252", ""), ("cp500", "")]),
    st.sampled_from(",;\t|"),
    LINE_ENDS,
    st.booleans(),
    st.randoms(use_true_random=False),
)
def test_a_csv_file_loses_only_the_removed_rows(filtered, traces, masks, encoding, sep, end, starts, random):
    kept, stages = survivors(traces, masks), ["start", "complete"][not starts :]
    events = [(c, at, stage) for c, t in enumerate(traces) for at in range(len(t)) for stage in stages]
    random.shuffle(events)

    def file(stays, title=""):
        text = io.StringIO()
        text.write(f"{encoding[1]}{title}{end}{end}")
        writer = csv.writer(text, delimiter=sep, lineterminator=end, quoting=csv.QUOTE_ALL)
        writer.writerow(["remark", "case", "activity", "timestamp", "lifecycle"])
        for c, at, stage in events:
            time = f"2024-03-18 09:{at:02}:{len(stage):02}"
            if stays(c, at):
                writer.writerow(["x\r\n\ny" * (at % 3), f"=0{c}", traces[c][at], time, stage])
            text.write(end * (at == 3))
        return text.getvalue().encode(encoding[0])

    options = {} if encoding[0].startswith("utf") else {"encoding": encoding[0]}
    content, found = filtered(file(lambda c, at: True, "Our export"), masks, **options)
    assert content == file(lambda c, at: at in (kept[c] or []))
    assert found.digest == Log.from_traces(plain_masks.masked(traces, masks)).id
    assert found.notes == ["Rows without an event (1), such as titles and totals, were left out."]
    assert {row.case: (row.outcome, row.events_removed) for row in found.removed.itertuples()} == {
        f"=0{c}": ("shortened" if left else "removed", len(trace) - len(left or []))
        for c, (trace, left) in enumerate(zip(traces, kept, strict=True))
        if len(left or []) < len(trace)
    }


@given(
    st.tuples(TRACES, st.integers(0, 2)).map(lambda pair: [[]] * pair[1] + pair[0]),
    MASKS,
    st.sampled_from([*ENCODINGS, ("iso-8859-1", "")]),
    st.booleans(),
    st.sampled_from(["", "x:"]),
    st.sampled_from(["", "\n", "\r\n\t"]),
    st.sampled_from([64, 1 << 20]),
)
def test_an_xes_file_loses_only_the_removed_elements(filtered, traces, masks, encoding, told, x, gap, piece):
    def file(kept, remarks=False):
        codec, mark = encoding
        declared = f'<?xml version="1.0" encoding="{codec.removesuffix("-le").removesuffix("-be")}"?>'
        text = f'{mark or gap}{declared}<{x}log xmlns:x="y"><{x}global scope="event"/>'
        text += f"<!-- é <trace> --><{x}int key='n' value='1'><!-- --><{x}int/></{x}int><?x y?>" * remarks
        for c, (trace, left) in enumerate(zip(traces, kept, strict=True)):
            if left is not None and not trace:
                text += f"{gap}<{x}trace/>"
            elif left is not None:
                text += f"{gap}<{x}trace ><{x}string key='concept:name' value='é{c}'/>"
                for at in left:
                    name = trace[at].replace("&", "&amp;").replace("<", "&#60;")
                    nested = f"<{x}string key='concept:name' value='>'/>"
                    text += f"{gap}<{x}event><{x}string key='concept:name' value='{name}'>{nested}"
                    text += f"</{x}string>{f'{gap}<!-- </event> -->' * remarks}</{x}event{gap}>"
                text += f"{gap}</{x}trace>"
            text += f"{gap}<!-- {c} -->" * (c % 2) * remarks
        return f"{text}{gap}</{x}log>\n".encode(codec)

    kept, options = survivors(traces, masks), {"encoding": encoding[0]} if told else {}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(xes_copying, "_PIECE", piece)
        content, found = filtered(file([range(len(trace)) for trace in traces], True), masks, **options)
    (note,) = found.notes
    assert content == file(kept)
    assert "(1), such as 'n', and XML comments" in note
    gone = found.removed.query("outcome == 'removed'")
    assert list(zip(gone["case"], gone["position"], strict=True)) == [
        (f"é{c}" if traces[c] else "", c + 1) for c, left in enumerate(kept) if left is None
    ]


def lifecycle_table(*cases):
    """`a<` starts, `a` completes, `a?` is scheduled and `a~` suspended. Each row has its number."""
    words = {"<": "start", "": "complete", "?": "schedule", "~": "suspend"}
    rows = ((c, e[0], words[e[1:]], n) for c, case in enumerate(cases) for n, e in enumerate(case.split()))
    return pd.DataFrame(rows, columns=["case", "activity", "lifecycle:transition", "n"])


@pytest.mark.parametrize(
    ("case", "left"),
    [
        ("a< a a< a b< b", [0, 1, 4, 5]),
        ("a< a< a a b", [0, 2, 4]),
        ("a a< a b", [0, 3]),
        ("a? a< a~ a~ a a? a< a", [0, 1, 2, 3, 4]),
        ("a< a a< a a<", [0, 1, 4]),
        ("a a< a a<", [0, 3]),
        ("x< a< x a z<", [1, 3, 4]),
    ],
)
def test_an_events_other_transitions_go_with_it(case, left):
    frame = lifecycle_table(case, *["a< a b< b"] * 3)
    found = filter_log(frame, {"repeats": True, "rare_activities": 0.3})
    assert found.frame.query("case == 0")["n"].tolist() == left


@pytest.mark.parametrize("name", ["concept:instance", "activity_instance", "activity_instance_id"])
@pytest.mark.parametrize("ending", ["csv", "parquet", "xlsx", "xes"])
def test_instances_pair_a_start_with_its_completion(tmp_path, name, ending):
    frame = lifecycle_table("a< a< a a", "a< a").assign(**{name: list("122133")}, text="two\nlines")
    log, out = tmp_path / f"log.{ending}", tmp_path / f"out.{ending}"
    if ending == "xes":
        cases = frame.rename(columns={"activity": "concept:name"}).groupby("case")
        event = "<event>" + "<string key='{}' value='{}'/>" * frame.shape[1] + "</event>"
        rows = ([event.format(*chain(*row.items())) for row in case.to_dict("records")] for _, case in cases)
        log.write_text(f"<log>{''.join('<trace>' + ''.join(row) + '</trace>' for row in rows)}</log>")
    else:
        getattr(frame, f"to_{ending.replace('xlsx', 'excel')}")(log, index=False)
    filter_log(log, "repeats", out)
    if ending == "xes":
        left = [int(found.get("value")) for found in ElementTree.parse(out).iterfind(".//*[@key='n']")]
    else:
        left = getattr(pd, f"read_{ending.replace('xlsx', 'excel')}")(out)["n"].tolist()
    assert left == [1, 2, 0, 1]


@pytest.mark.parametrize(
    ("case", "instances", "left"),
    [
        ("a< a< a a", "1 2 3 4", [0, 2]),  # they pair nothing, so the order does
        ("a< a< a a", "7 7 7 7", [0, 2]),
        ("a< a< a a a<", "1 2 2 3 3", [0, 1, 2]),  # the first never completes, and the last is out of order
        ("a< a< a a< a a", "1 2 2 - 1 3", [1, 2]),
        ("a< a a< a", "1 1 2 -", [0, 1]),
    ],
)
def test_the_order_pairs_what_instances_do_not(case, instances, left):
    frame = lifecycle_table(case).assign(activity_instance=instances.split())
    assert filter_log(frame, "repeats").frame["n"].tolist() == left


def test_a_removed_activity_also_goes_where_it_never_completes():
    found = filter_log(lifecycle_table("a x", "a x<", "x<", "a< a"), {"rare_activities": 0.3})
    assert found.frame["activity"].tolist() == ["a", "a", "x", "a", "a"]
    assert read_log(found.frame) == Log.from_traces(["a", "a", "", "a"])


def test_what_was_left_out_does_not_come_to_count():
    found = filter_log(lifecycle_table("a b?", "a", "a b"), {"top_variants": 1})
    assert read_log(found.frame) == Log.from_traces(["a", "a"])
    assert "(1)" in found.notes[0]


def test_a_note_gives_the_option_that_the_removed_rows_made_needless(filtered):
    rows = "1,a,01/02/2024\n1,b,02/01/2024\n2,a,01/02/2024\n2,b,02/01/2024\n3,c,25/04/2024\n"
    _, found = filtered(f"case,activity,date\n{rows}", "rare_variants")
    assert "date_format='day-first'" in found.notes[0]
    assert not filtered(f"case,activity,date\n{rows}", "rare_variants", date_format="day-first")[1].notes


def test_the_list_names_the_masks_that_removed_each_case():
    rows = [(c, a) for c, trace in enumerate(["ab"] * 8 + ["aab"] * 2 + ["ba", "abb"]) for a in trace]
    frame = pd.DataFrame(rows, columns=["case", "activity"]).set_index("case").assign(cost=1.5)
    found = filter_log(frame, {"rare_variants": 1, "rare_starts": 0.1, "repeats": True})
    assert found.removed.to_numpy().tolist() == [
        [8, 17, "shortened", "repeats", 3, 1],
        [9, 20, "shortened", "repeats", 3, 1],
        [10, 23, "removed", "rare_variants, rare_starts", 2, 2],
        [11, 25, "removed", "rare_variants", 3, 3],
    ]
    pd.testing.assert_frame_equal(found.frame, frame.iloc[[*range(17), 18, 19, 21]])
    assert str(found) == "Kept 10 of 12 cases and 20 of 27 events. Kept cases that lost events: 2."


def test_empty_rows_stay_and_so_does_the_byte_order_mark(filtered):
    content, _ = filtered("case,activity\n1,a\n,\n2,a\ncase,activity\n3,b\nTotal,", "rare_variants")
    assert content == b"case,activity\n1,a\n,\n2,a\n"
    columns = {"case_column": 1, "activity_column": 2, "header_row": "none"}
    assert filtered("\ufeff3,b\n1,a\n2,a", "rare_variants", **columns)[0] == "\ufeff1,a\n2,a".encode()


@pytest.mark.parametrize(("int96", "text"), [(False, pa.string_view()), (True, pa.string())])
def test_parquet_keeps_its_schema_and_values(filtered, int96, text):
    columns = {
        "case": pa.array([7, 8, 9], pa.uint32()),
        "activity": pa.array(["a", "b", "a"]).dictionary_encode(),
        "until": pa.array([datetime(9999, 12, 31)] * 3, pa.timestamp("us")),
        "cost": [Decimal("1.50"), None, Decimal("2.25")],
        "items": [[{"n": 1}], None, []],
        "who": pa.array(["Ann", "Bob", None], text),
        "blob": [b"\xff", b"", None],
    }
    table, file = pa.table(columns), io.BytesIO()
    pq.write_table(table, file, row_group_size=2, use_deprecated_int96_timestamps=int96)
    content, _ = filtered(file.getvalue(), "rare_variants")
    before, after = (
        pq.ParquetFile(io.BytesIO(data), coerce_int96_timestamp_unit="us")
        for data in (file.getvalue(), content)
    )
    assert after.schema.equals(before.schema)
    assert after.schema_arrow.equals(before.schema_arrow, check_metadata=True)
    assert after.read().to_pylist() == table.to_pylist()[::2]


def test_the_packing_is_the_originals_unless_the_name_says_another(filtered):
    original, left = b"case,activity\n1,a\n2,a\n3,b\n", b"case,activity\n1,a\n2,a\n"
    with zipfile.ZipFile(zipped := io.BytesIO(), "w") as archive:
        archive.writestr("exports/May.csv", original)
    content, _ = filtered(zipped.getvalue(), "rare_variants")
    assert zipfile.ZipFile(io.BytesIO(content)).read("exports/May.csv") == left
    assert gzip.decompress(filtered(gzip.compress(original), "rare_variants")[0]) == left
    assert gzip.decompress(filtered(original, "rare_variants", "out.csv.gz")[0]) == left
    assert filtered(gzip.compress(original), "rare_variants", "out.csv")[0] == left


def test_a_mistake_is_named_and_leaves_the_files_as_they_were(tmp_path):
    log, out = tmp_path / "log.csv", tmp_path / "out.csv"
    log.write_text("case,activity\n1,a\n2,b\n")
    out.write_text("earlier")
    (tmp_path / "link.csv").symlink_to(log)
    for arguments, message in [
        ((log, "rare_variants", out), "remove every event"),
        ((log, "repeat", out), "Did you mean 'repeats'"),
        ((log, "repeats", tmp_path / "link.csv"), "never overwritten"),
        ((log, "repeats", tmp_path / "out.xlsx"), "keeps its format"),
        ((log, "repeats", tmp_path), "is a folder"),
        (([["a"]], "repeats"), "cannot be filtered"),
        ((pd.read_csv(log), "repeats", out), "has no file"),
    ]:
        with pytest.raises(InputError, match=message):
            filter_log(*arguments)
    with pytest.raises(LimitError):
        filter_log(log, "repeats", out, limits=ReadLimits(max_events=1))
    assert sorted(path.name for path in tmp_path.iterdir()) == ["link.csv", "log.csv", "out.csv"]
    assert (out.read_text(), log.read_text()) == ("earlier", "case,activity\n1,a\n2,b\n")


@pytest.mark.filterwarnings("ignore:The file does not state its encoding")
def test_each_sample_reads_back_as_its_masked_log(shared, tmp_path):
    small = (path for path in sorted((shared / "logs").glob("*/*")) if path.stat().st_size < 150_000)
    n_read = 0
    for path in small:
        try:
            log = read_log(path)
        except InputError:
            continue
        n_read += 1
        for masks in ({"top_variants": 1}, {"top_variants": 9, "repeats": True, "rare_activities": 0.4}):
            expected = Masks(log).apply(resolve_masks(masks))
            if expected.n_events:
                filter_log(path, masks, tmp_path / path.name)
                assert read_log(tmp_path / path.name) == expected, path.name
    assert n_read > 40
