"""Nothing of a removed case is in the filtered file. Whatever belongs to one is marked SECRET."""

import csv
import gzip
import io
import json
import pickle
import zipfile
from itertools import zip_longest
from xml.etree import ElementTree

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from shaining import filter_log
from shaining.files.tables import parquet_copying
from tests.logs.test_filtering import filtered

__all__ = ["filtered"]


def events():
    """The second case goes. The grades have an order that is neither the rows' nor the alphabet's."""
    grades = pd.Categorical(["high", "SECRET", "low"], ["low", "SECRET", "high"], ordered=True)
    columns = {
        "case": pd.Categorical(["1", "SECRET", "3"]),
        "activity": ["a", "SECRET", "a"],
        "grade": grades,
    }
    frame = pd.DataFrame(columns)
    frame.attrs = {"slowest": "SECRET"}
    return frame


def test_an_xes_header_keeps_nothing_that_tells_of_removed_cases(filtered):
    def trace(name):
        attributes = f'<string key="concept:name" value="{name}"/><id key="x" value="{name}"/>'
        return f"<trace><event>{attributes}</event></trace>"

    declared = (
        '<extension name="Concept"/><classifier name="c" keys="x"/><string key="concept:name" value="May"/>'
    )
    kept = '<string key="concept:name" value="a"/><string key="who" value="UNKNOWN"/>'
    original = (
        f'<!-- SECRET --><log>{declared}<global scope="event">{kept}<id key="x" value="SECRET"/></global>'
        '<string key="slowest" value="SECRET"/><string key="lifecycle:model"><int key="SECRET"/></string>'
        f'{trace("a")}<!-- SECRET -->{trace("SECRET")}<event><id key="case" value="SECRET"/></event>'
        f'{trace("a")}<?note SECRET?><list key="all"><id value="SECRET"/></list></log><!-- SECRET -->'
    )
    content, found = filtered(original, "rare_variants")
    assert content.decode() == f'<log>{declared}<global scope="event">{kept}</global>{trace("a") * 2}</log>'
    assert found.notes == [
        "These were left out, since they may describe removed cases: attributes outside the traces (5), "
        "such as 'x', 'slowest', 'lifecycle:model', and XML comments (4)."
    ]


def test_a_real_log_names_nobody_who_is_only_in_removed_cases(shared, tmp_path):
    def people(content):
        found = ElementTree.fromstring(content).iterfind(".//{*}event/*[@key='org:resource']")
        return {attribute.get("value") for attribute in found}

    original = shared / "logs/real/bpic2013_closed_problems.xes.gz"
    filter_log(original, {"top_variants": 3}, tmp_path / "out.xes")
    content = (tmp_path / "out.xes").read_bytes()
    gone = people(gzip.decompress(original.read_bytes())) - people(content)
    texts = {text for element in ElementTree.fromstring(content).iter() for text in element.attrib.values()}
    assert len(gone) > 100
    assert not gone & texts
    assert b'key="meta_' not in content


def test_titles_totals_and_what_a_zip_says_are_left_out(filtered):
    rows = "case;activity;cost\n1;a;1\n{}3;a;2\n"
    text = 'sep=;\n"Slowest:\nSECRET"\n' + rows.format("SECRET;b;40\n") + "Total;;43"
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.comment = b"SECRET"
        archive.writestr("__MACOSX/log.csv", "SECRET")
        archive.writestr("log.csv", text)
        archive.getinfo("log.csv").comment = b"SECRET"
    content, found = filtered(file.getvalue(), "rare_variants", header_row=3)
    assert b"SECRET" not in content
    assert zipfile.ZipFile(io.BytesIO(content)).read("log.csv").decode() == "sep=;\n\n" + rows.format("")
    assert found.notes == ["Rows without an event (2), such as titles and totals, were left out."]


def test_json_keeps_its_ids_in_step_and_no_other_keys(filtered):
    original = {"case_ids": [1, "SECRET", 3], "traces": [["a"], ["b"], ["a"]], "people": ["SECRET", "x", "y"]}
    content, found = filtered(json.dumps(original), "rare_variants")
    assert json.loads(content) == {"case_ids": [1, 3], "traces": [["a"], ["a"]]}
    assert "'people'" in found.notes[0]
    variant = {"activities": ["a", "a"], "count": 3, "who": ["x", "SECRET"], "cases": [1, 2, 3]}
    content, found = filtered(json.dumps({"variants": [variant]}), "repeats")
    assert json.loads(content) == {"variants": [{"activities": ["a"], "count": 3, "cases": [1, 2, 3]}]}
    assert "'who'" in found.notes[0]


@pytest.mark.parametrize("batch_rows", [1, 100])
def test_parquet_keeps_no_category_or_metadata_of_removed_rows(filtered, monkeypatch, batch_rows):
    monkeypatch.setattr(parquet_copying, "_BATCH_ROWS", batch_rows)
    table = pa.Table.from_pandas(events())
    tag = pa.field("element", pa.dictionary(pa.int32(), pa.string()), metadata={"enum": "SECRET"})
    tags = pa.array([["x"], ["SECRET"], ["y"]], pa.list_(tag))
    table = table.append_column(pa.field("tags", tags.type, metadata={"all": "SECRET"}), tags)
    metadata = table.schema.metadata | {"PANDAS_ATTRS": '{"slowest": "SECRET"}', "about": "SECRET"}
    pq.write_table(table.replace_schema_metadata(metadata), file := io.BytesIO())
    content, found = filtered(file.getvalue(), "rare_variants")
    copy = pq.read_table(io.BytesIO(content))
    assert b"SECRET" not in content + pickle.dumps(copy)
    assert copy.to_pylist() == table.to_pylist()[::2]
    grades = pd.read_parquet(io.BytesIO(content))["grade"]
    assert grades.dtype == pd.CategoricalDtype(["low", "high"], ordered=True)
    described = {column["name"]: column["metadata"] for column in copy.schema.pandas_metadata["columns"]}
    assert described["grade"] == {"num_categories": 2, "ordered": True}
    assert "'case', 'grade'" in found.notes[0]
    assert "'PANDAS_ATTRS', 'about', 'all', 'enum'" in found.notes[1]


@pytest.mark.parametrize("name", ["line", "activity", None])
def test_parquet_keeps_the_values_of_a_named_range_index(filtered, name):
    frame = events().set_axis(pd.RangeIndex(10, 25, 5, name=name))
    copy = pd.read_parquet(io.BytesIO(filtered(frame.to_parquet(), "rare_variants")[0]))
    assert (copy.index.name, copy.index.tolist()) == (name, [10, 20] if name else [0, 1])
    assert list(copy.columns) == list(frame.columns)


@pytest.mark.parametrize("index", [[], ["case"], ["case", "activity"]])
def test_a_frame_keeps_no_category_level_or_attrs_of_removed_rows(index):
    coded = pd.ArrowDtype(pa.dictionary(pa.int32(), pa.string()))
    frame = events().assign(who=pd.array(["x", "SECRET", "y"], coded))
    frame = frame.set_index(index) if index else frame
    before = pickle.dumps(frame)
    found = filter_log(frame, "rare_variants")
    assert b"SECRET" not in pickle.dumps(found.frame)
    assert found.frame.to_csv() == frame.iloc[[0, 2]].to_csv()
    assert found.frame["grade"].dtype == pd.CategoricalDtype(["low", "high"], ordered=True)
    assert ["'grade'" in found.notes[0], "attrs" in found.notes[1]] == [True, True]
    assert pickle.dumps(frame) == before


def test_a_row_of_totals_goes_from_a_frame_and_from_parquet_with_a_note(filtered):
    frame = pd.DataFrame({"case": ["1", "Total"], "activity": ["a", None], "cost": [1, 1]})
    content, of_file = filtered(frame.to_parquet(), "repeats")
    of_frame = filter_log(frame, "repeats")
    assert pd.read_parquet(io.BytesIO(content))["case"].tolist() == of_frame.frame["case"].tolist() == ["1"]
    assert of_file.notes == of_frame.notes
    assert "Rows without an event (1)" in of_file.notes[0]


EVENTS = [["case", "activity", "cost"], *([case, "a", "5"] for case in ("C1", "C2")), ["SECRET", "b", "5"]]
EVENTS += [[case, "c", "5"] for case in ("C1", "C2")]
SECOND_TABLES = {
    "of cases": [["slowest", "days"], ["SECRET", "9"], ["C2", "1"]],
    "of cases in its second column": [["rank", "which"], ["1", "SECRET"], ["2", "C2"]],
    "with a total": [["slowest", "days"], ["SECRET", "9"], ["C2", "1"], ["Total", "10"]],
    "of activities": [["what", "n"], ["b", "SECRET"], ["c", "2"]],
    "further down": [["", ""], ["slowest", "days"], ["SECRET", "9"]],
    "longer than the log": [["who", "sum"], *([f"SECRET {n}", "1"] for n in range(9))],
}


@pytest.fixture(params=["csv", "xlsx"])
def filtered_cells(request, filtered, workbook):
    """Filter rows as a file, and return the filled cells of each row with the notes."""

    def filtered_cells(rows):
        if request.param == "csv":
            csv.writer(text := io.StringIO()).writerows(rows)
            content, found = filtered(text.getvalue(), "rare_variants")
            rows = csv.reader(io.StringIO(content.decode()))
        else:
            content, found = filtered(
                workbook(Log=[[c or None for c in row] for row in rows]), "rare_variants"
            )
            rows = openpyxl.load_workbook(io.BytesIO(content)).active.values
        return [cells for row in rows if (cells := list(filter(None, row)))], " ".join(found.notes)

    return filtered_cells


def side_by_side(left, right, gap):
    rows = zip_longest(left, right)
    return [[*(a or [""] * len(left[0])), *[""] * gap, *(b or [""] * len(right[0]))] for a, b in rows]


@pytest.mark.parametrize("gap", [0, 1])
@pytest.mark.parametrize("kind", SECOND_TABLES)
def test_a_second_table_on_either_side_is_left_out(filtered_cells, kind, gap):
    for tables in ((EVENTS, SECOND_TABLES[kind]), (SECOND_TABLES[kind], EVENTS)):
        cells, notes = filtered_cells(side_by_side(*tables, gap))
        assert cells == [row for row in EVENTS if row[0] != "SECRET"]
        assert "second table" in notes


def test_a_short_table_beyond_an_empty_column_is_left_out(filtered_cells):
    cells, _ = filtered_cells(side_by_side(EVENTS, [["who"], ["SECRET"]], 1))
    assert cells == [row for row in EVENTS if row[0] != "SECRET"]


@pytest.mark.parametrize(
    ("column", "gap"),
    [
        (["who", "Ann", 'Bo, "B"\nJr', "SECRET", "Ann", "Cy"], 1),
        (["order", "C1", "C2", "SECRET"], 0),
        (["duplicate of", "", "C1"], 0),
        (["invoice", "I1", "I2"], 0),
    ],
)
def test_attributes_are_not_taken_for_a_second_table(filtered_cells, column, gap):
    rows = side_by_side(EVENTS, [[cell] for cell in column], gap)
    cells, notes = filtered_cells(rows)
    assert cells == [list(filter(None, row)) for row in rows if row[0] != "SECRET"]
    assert "second table" not in notes


def test_numbers_are_a_list_of_cases_only_under_such_a_name(filtered):
    text = 'case;activity;note;{}\r\n1;a; "x;""y""\nz";3\r\n2;a;;1\r\n3;b;;\r\n'
    kept = text.removesuffix("3;b;;\r\n")
    assert filtered(text.format("amount"), "rare_variants")[0].decode() == kept.format("amount")
    content, _ = filtered(text.format("slowest case"), "rare_variants")
    assert content == b'case;activity;note\r\n1;a; "x;""y""\nz"\r\n2;a;\r\n'


def test_what_an_xes_header_says_of_the_whole_log_stays(filtered):
    stays = (
        '<string key="source" value="SAP, plant C17x"/><date key="exported" value="2024-05-01T00:00:00Z"/>'
        '<string key="xes:version" value="2"/><global scope="event"><int key="cost" value="2"/></global>'
    )
    goes = '<string key="description" value="All, even C17."/><int key="traces" value="3"/>'
    trace = '<trace><id key="id" value="{}"/><event><id key="concept:name" value="{}"/></event></trace>'
    kept = trace.format(1, "pay") * 2
    removed = trace.format("C17", "wait") + trace.format(2, "call")
    content, _ = filtered(f"<log>{stays}{goes}{kept}{removed}</log>", "rare_variants")
    assert content.decode() == f"<log>{stays}{kept}</log>"


def test_a_rare_attribute_in_the_first_row_is_no_second_table(filtered):
    text = "case,activity,parent\nC0,a,C7\n" + "".join(f"C{n},a,\n" for n in range(1, 200)) + "C200,a,C9\n"
    assert filtered(text, "repeats")[0].decode() == text


def test_parquet_keeps_plain_remarks_and_counts_its_categories_anew(filtered):
    table = pa.Table.from_pandas(events().assign(size=pd.Categorical([1, 2, 1])))
    stays = {b"source": b"SAP, May 2024", b"org.apache.spark.version": b"3.5.2"}
    metadata = table.schema.metadata | stays | {b"note": b"Ask about SECRET.", b"cases": b"3"}
    pq.write_table(table.replace_schema_metadata(metadata), file := io.BytesIO())
    schema = pq.read_schema(io.BytesIO(filtered(file.getvalue(), "rare_variants")[0]))
    assert {key: value for key, value in schema.metadata.items() if key != b"pandas"} == stays
    assert schema.pandas_metadata["columns"][-1]["metadata"]["num_categories"] == 1


def test_json_keys_that_hold_nothing_of_a_case_stay(filtered):
    stays = {"name": "May", "version": 2, "draft": False, "metadata": {"source": "SAP", "year": 2024}}
    goes = {"note": "See C17.", "n_cases": 3, "info": {"C17": "late"}, "owners": {"2": "SECRET"}}
    original = {"ids": ["1", "C17", "3"], "traces": [["pay"], ["wait"], ["pay"]]}
    content, _ = filtered(json.dumps(stays | goes | original), "rare_variants")
    assert json.loads(content) == stays | {"ids": ["1", "3"], "traces": [["pay"], ["pay"]]}


def test_the_result_shows_no_rows_of_the_original(filtered):
    assert "SECRET" not in filtered(events().to_csv(), "rare_variants")[1].model_dump_json()
