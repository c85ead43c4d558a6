"""Nothing of a removed case is in the filtered file. Whatever belongs to one is marked SECRET."""

import gzip
import io
import json
import pickle
import zipfile
from xml.etree import ElementTree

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


def test_an_xes_header_keeps_only_its_declarations_and_the_logs_name(filtered):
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
        "such as 'slowest', 'lifecycle:model', 'event', and XML comments (4)."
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


def test_a_note_warns_of_a_second_table_in_a_csv_file(filtered):
    assert "second table" in filtered("case,activity,,who\n1,a,,x\n2,a,,y\n", "repeats")[1].notes[0]
    assert not filtered("case,activity,,\n1,a,,\n2,a,,\n", "repeats")[1].notes


def test_the_result_shows_no_rows_of_the_original(filtered):
    assert "SECRET" not in filtered(events().to_csv(), "rare_variants")[1].model_dump_json()
