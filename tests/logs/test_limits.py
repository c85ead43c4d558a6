"""Files that are too large, cut, altered, or made to cost more than their size."""

import gzip
import io
import zipfile
from contextlib import suppress
from datetime import datetime

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shaining.errors import InputError, LimitError
from shaining.files.safe_xml import MAX_TAG_BYTES, parse_xml
from shaining.logs import Log
from shaining.logs.xes import write_xes

FRAME = pd.DataFrame(
    {
        "case": [1, 1, 2, 2],
        "activity": list("abcé"),
        "time": [datetime(2024, 3, day) for day in (9, 20, 1, 2)],
    }
)
XES = b"".join(write_xes(Log.from_traces(["ab", "cé"])))
FORMATS = ["xes", "xes.gz", "csv", "csv.gz", "csv.zip", "xlsx", "parquet"]


def zipped(parts):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return file.getvalue()


def parts_of(content):
    archive = zipfile.ZipFile(io.BytesIO(content))
    return {name: archive.read(name) for name in archive.namelist()}


@pytest.fixture(scope="module")
def files(workbook):
    text = FRAME.to_csv(date_format="%d/%m/%Y %H:%M").encode()
    return {
        "xes": XES,
        "xes.gz": gzip.compress(XES, mtime=0),
        "csv": text,
        "csv.gz": gzip.compress(text, mtime=0),
        "csv.zip": zipped({"log.csv": text}),
        "xlsx": workbook(Data=[list(FRAME), *FRAME.to_numpy().tolist()]),
        "parquet": FRAME.to_parquet(),
    }


@pytest.mark.parametrize("kind", FORMATS)
def test_each_limit_is_named_and_lets_a_file_of_exactly_that_size_pass(read, files, kind):
    assert read(files[kind], {"max_events": 4, "max_activities": 4})[0] == Log.from_traces(["ab", "cé"])
    for limit, allowed in (("max_events", 3), ("max_activities", 3), ("max_unpacked_bytes", 50)):
        with pytest.raises(LimitError, match=f"limit of {allowed} .*{limit}"):
            read(files[kind], {limit: allowed})


def test_a_small_file_that_unpacks_to_a_large_one_is_refused(read, files):
    filler, sheet = b" " * 2_000_000, "xl/worksheets/sheet1.xml"
    parts, parquet = parts_of(files["xlsx"]), io.BytesIO()
    notes = [f"{at}{' ' * 500_000}" for at in range(4)]
    pq.write_table(pa.Table.from_pandas(FRAME.assign(note=notes)), parquet, compression="zstd")
    for content in (
        gzip.compress(XES + filler),
        zipped({"log.xes": XES + filler}),
        zipped(parts | {sheet: parts[sheet] + filler}),
        parquet.getvalue(),
    ):
        assert len(content) < 20_000
        with pytest.raises(LimitError, match="max_unpacked_bytes"):
            read(content, {"max_unpacked_bytes": 1_000_000})


def test_too_many_events_are_refused_before_any_is_parsed(read):
    for content in (b"<log><broken " + b"<event>" * 5000, b'"broken\n' + b"1,a\n" * 5000):
        with pytest.raises(LimitError, match="max_events"):
            read(gzip.compress(content), {"max_events": 1000})


def test_a_workbook_is_sized_before_its_cells_are_allocated(read, files, workbook):
    parts, sheet = parts_of(files["xlsx"]), "xl/worksheets/sheet1.xml"
    far = parts[sheet].replace(b'r="C5"', b'r="XFD1048576"')
    with pytest.raises(LimitError, match="max_sheet_cells"):
        read(zipped(parts | {sheet: far}))
    with pytest.raises(LimitError, match="max_sheet_cells"):
        read(zipped(parts | {"xl/sharedStrings.xml": b'<sst uniqueCount="99999999999"/>'}))
    strings = b"<sst><si><t>%b</t></si></sst>" % (b"x" * 30_000)
    cells = b"<worksheet><sheetData>%b</sheetData></worksheet>" % (b'<row><c t="s"><v>0</v></c></row>' * 100)
    with pytest.raises(LimitError, match="max_unpacked_bytes"):
        read(
            zipped(parts | {"xl/sharedStrings.xml": strings, sheet: cells}), {"max_unpacked_bytes": 1_000_000}
        )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"<log>" + b"<list>" * 100_000, "max_xml_depth"),
        (b'<log a="' + b"x" * (MAX_TAG_BYTES + 2_000_000), "One XML tag"),
        (XES.replace(b'value="a"', b'value="%b"' % (b"a" * 10_001)), "max_name_length"),
        (b"case,activity\n1," + b"a" * 10_001, "max_name_length"),
        (b"case,activity\n1," + b"a" * 200_000, "A cell of row 2"),
        (b"case,activity\n1,a" + b"," * 3_000_000, "Row 2 is past"),
        (b"case,activity" + b",x" * 20_000, "columns"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_one_part_that_is_too_deep_or_too_long_is_refused(read, content, message):
    with pytest.raises(LimitError, match=message):
        read(content)


def test_entities_are_neither_expanded_nor_fetched(read, files, tmp_path):
    (tmp_path / "note.txt").write_text("fetched")
    uri = (tmp_path / "note.txt").as_uri()
    body = '<log><trace><event><string key="concept:name" value="&e;"/></event></trace></log>'
    for doctype in ('[<!ENTITY e "x">]', f'[<!ENTITY e SYSTEM "{uri}">]', f'SYSTEM "{uri}"'):
        document = f"<!DOCTYPE log {doctype}>{body}"
        book = zipped(parts_of(files["xlsx"]) | {"xl/sharedStrings.xml": document})
        for content in (document, document.encode("utf-16"), book):
            with pytest.raises(InputError, match="entities"):
                read(content)
        with pytest.raises(InputError, match="entities"):
            parse_xml(document.encode())


def test_a_whole_document_is_parsed_without_prefixes_and_to_a_bounded_depth():
    root = parse_xml(b'<!DOCTYPE net><p:net xmlns:p="x"><p:text id="1">a &amp; b</p:text></p:net>')
    assert [(e.tag, e.get("id"), e.text) for e in root] == [("text", "1", "a & b")]
    assert parse_xml(b"<a>" * 5 + b"</a>" * 5, max_depth=5).tag == "a"
    with pytest.raises(LimitError, match="5 levels"):
        parse_xml(b"<a>" * 6 + b"</a>" * 6, max_depth=5)


@pytest.mark.parametrize("kind", [kind for kind in FORMATS if kind != "csv"])
@given(share=st.floats(0, 0.99))
def test_a_cut_file_is_never_taken_for_a_shorter_log(read, files, kind, share):
    with pytest.raises(InputError):
        read(files[kind][: int(share * len(files[kind]))])


edits = st.lists(
    st.tuples(st.integers(0, 10**6), st.integers(0, 3), st.binary(max_size=3)), min_size=1, max_size=3
)


def altered(content, changes):
    for at, length, new in changes:
        at = at * 7919 % (len(content) + 1)
        content = content[:at] + new + content[at + (length or len(new)) :]
    return content


@pytest.mark.parametrize("kind", [*FORMATS, "sheet"])
@settings(max_examples=120)
@given(changes=edits)
def test_an_altered_file_gives_a_log_or_an_input_error(read, files, kind, changes):
    if kind == "sheet":
        parts, sheet = parts_of(files["xlsx"]), "xl/worksheets/sheet1.xml"
        content = zipped(parts | {sheet: altered(parts[sheet], changes)})
    else:
        content = altered(files[kind], changes)
    with suppress(InputError):
        log, reading = read(content)
        assert 0 < log.n_events <= reading.events_read
        assert reading.model_dump_json()
