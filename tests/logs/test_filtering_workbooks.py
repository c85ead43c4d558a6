"""Filtered workbooks, as openpyxl sees them."""

import gzip
import io
import zipfile
from datetime import datetime, time, timedelta

import openpyxl
import pytest
from hypothesis import given, settings
from openpyxl.comments import Comment
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH
from openpyxl.workbook.defined_name import DefinedName
from openpyxl.worksheet.table import Table
from python_calamine import CalamineWorkbook

from shaining import InputError
from tests.logs.test_filtering import MASKS, TRACES, filtered, survivors

__all__ = ["filtered"]
SHEET = "xl/worksheets/sheet1.xml"


def parts(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name).decode() for name in archive.namelist()}


def zipped(parts):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, text in parts.items():
            archive.writestr(name, text)
    return file.getvalue()


def saved(book):
    book.save(file := io.BytesIO())
    return file.getvalue()


def loaded(content):
    (sheet,) = openpyxl.load_workbook(io.BytesIO(content))
    return sheet


@settings(max_examples=15)
@given(TRACES, MASKS)
def test_the_rows_that_stay_close_up_below_the_header(filtered, workbook, traces, masks):
    traces = [[name.lstrip("=") for name in trace] for trace in traces]  # openpyxl would write a formula
    kept, empty, header = survivors(traces, masks), (None,) * 4, (None, "case", "activity", "n")
    rows = [(None, f"00{c}", t[at], at) for at in range(5) for c, t in enumerate(traces) if at < len(t)]
    original = workbook(About=[["May"]], Log=[empty, (None, "Export"), header, *rows])
    content, found = filtered(original, masks, header_row=3)
    left = [row for row in rows if row[3] in (kept[int(row[1])] or [])]
    assert list(loaded(content).values) == [empty, empty, header, *left]
    assert found.notes[1:] == [
        "The other sheets were left out: 'About'.",
        "Rows without an event (1), such as titles and totals, were left out.",
    ]


def test_nothing_of_a_removed_case_is_in_any_part(filtered):
    book = openpyxl.Workbook()
    sheet = book.active
    for row in [["All but SECRET"], ["case", "activity", "cost"], [1, "a", 5], ["SECRET", "SECRET", 424200]]:
        sheet.append(row)
    sheet.append([3, "a", 37])
    sheet.append(["Total", None, 424242])
    sheet["A4"].comment, sheet["A4"].hyperlink = Comment("SECRET", "SECRET"), "mailto:SECRET"
    sheet["C4"].number_format, sheet.oddFooter.left.text = '0 "SECRET"', "SECRET"
    sheet.auto_filter.ref = "A2:C5"
    sheet.auto_filter.add_filter_column(0, ["SECRET"])
    book.create_sheet("Pivot").append(["SECRET"])
    book.defined_names["SECRET"], book.properties.title = DefinedName("SECRET", attr_text="1"), "SECRET"
    content, _ = filtered(saved(book), "rare_variants")
    assert [name for name, text in parts(content).items() if "SECRET" in text or "4242" in text] == []
    assert list(loaded(content).values)[2:] == [(1, "a", 5), (3, "a", 37)]


@pytest.mark.parametrize("epoch", [WINDOWS_EPOCH, MAC_EPOCH])
def test_cells_keep_their_values_types_and_formats(filtered, epoch):
    values = [
        "=1+1",
        "#N/A",
        "#N/A",
        "007",
        " x ",
        True,
        12.5,
        datetime(2024, 5, 1, 9),
        time(9),
        timedelta(2),
    ]
    book = openpyxl.Workbook()
    book.epoch, sheet = epoch, book.active
    for row in (["case", "activity", *"cdefghijkl"], [1, "b"], [2, "a", *values], [3, "a", *values]):
        sheet.append(row)
    sheet["C3"].data_type = sheet["C4"].data_type = sheet["D3"].data_type = "s"
    sheet["I3"].number_format, sheet["I4"].number_format = '#,##0.00 "€"', "0%"
    sheet.column_dimensions["J"].width = 30
    content, _ = filtered(saved(book), "rare_variants", time_column="none")
    before, after = (
        [[(cell.value, cell.data_type, cell.number_format) for cell in row] for row in loaded(data)]
        for data in (saved(book), content)
    )
    assert after == [before[0], *before[2:]]
    assert [cell[1] for cell in after[1][2:5]] == ["s", "s", "e"]
    assert loaded(content).column_dimensions["J"].width == 30


def test_formulas_become_their_saved_values_with_every_digit(filtered, workbook):
    row = (
        '<row><c><f>N(A1)+YTD2024</f><v>{}</v></c><c t="str"><f>"a"</f><v>{}</v></c>'
        '<c><v>0.30000000000000004</v></c><c t="inlineStr"><is><t>_x0007__x005F_x0041_</t></is></c>'
        "<c><f>1+1</f></c></row>"
    )
    rows = "".join(row.format(*cells) for cells in [(2, "b"), (3, "a"), (4, "a")])
    original = parts(workbook(Log=[["case", "activity", "x", "y", "z"]]))
    original[SHEET] = original[SHEET].replace("</sheetData>", f"{rows}</sheetData>")
    content, found = filtered(zipped(original), "rare_variants")
    sheet = CalamineWorkbook.from_filelike(io.BytesIO(content)).get_sheet_by_name(
        "Log", load_merged_cells=False
    )
    assert sheet.to_python()[1:] == [[n, "a", 0.1 + 0.2, "\a_x0041_", ""] for n in (3, 4)]
    assert "<f" not in parts(content)[SHEET]
    assert found.notes[1:] == ["Formulas without a saved value (2) became empty cells."]


@pytest.mark.parametrize("column", [4, 3])
def test_a_second_table_beside_the_log_is_left_out_with_a_note(filtered, column):
    book = openpyxl.Workbook()
    sheet, log = book.active, [("case", "activity"), (1, "a"), ("SECRET", "b"), (3, "a")]
    for row in log:
        sheet.append(row)
    for row, cells in enumerate([("who", "sum"), ("SECRET", 2), ("x", 1)], 1):
        for at, value in enumerate(cells, column):
            sheet.cell(row, at, value)
    if column == 3:
        sheet.add_table(Table(displayName="Sums", ref="C1:D3"))
    content, found = filtered(saved(book), "rare_variants")
    assert list(loaded(content).values) == [log[0], log[1], log[3]]
    assert found.notes[1:] == [
        "The columns 'who', 'sum' were left out, since they are a second table beside the log."
    ]


def test_a_sheet_that_was_given_by_number_is_named_in_a_note(filtered, workbook):
    original = workbook(About=[["May"]], Log=[["case", "activity"], [1, "a"]])
    assert "Read it with sheet='Log'" in filtered(original, "repeats", sheet=2)[1].notes[-1]


def test_a_workbook_can_be_packed(filtered, workbook):
    content, _ = filtered(workbook(Log=[["case", "activity"], [1, "a"]]), "repeats", "out.xlsx.gz")
    assert list(loaded(gzip.decompress(content)).values) == [("case", "activity"), (1, "a")]


def test_damaged_formats_get_a_clear_error(filtered, workbook):
    original = parts(workbook(Log=[["case", "activity"], [1, "a"]]))
    original[SHEET] = original[SHEET].replace("<sheetData>", '<cols><col min="x"/></cols><sheetData>')
    with pytest.raises(InputError, match="formats are damaged"):
        filtered(zipped(original), "repeats")
