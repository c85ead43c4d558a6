"""Filtered workbooks, as openpyxl sees them."""

import io
import re
import zipfile
from datetime import datetime

import openpyxl
import pytest
from hypothesis import given, settings
from openpyxl.chart import BarChart, Reference
from openpyxl.comments import Comment
from openpyxl.formatting.rule import FormulaRule
from openpyxl.styles import Font
from openpyxl.workbook.defined_name import DefinedName
from openpyxl.worksheet.datavalidation import DataValidation
from openpyxl.worksheet.table import Table

from shaining.files.tables.references import DeletedRows
from tests.logs.test_filtering import MASKS, TRACES, filtered, survivors

__all__ = ["filtered"]
SHEET = "xl/worksheets/sheet1.xml"
SCHEMAS = "http://schemas.openxmlformats.org"


def parts(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name).decode() for name in archive.namelist()}


def zipped(parts):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, text in parts.items():
            archive.writestr(name, text)
    return file.getvalue()


@settings(max_examples=15)
@given(TRACES, MASKS)
def test_the_rows_that_stay_close_up(filtered, workbook, traces, masks):
    traces = [[name.lstrip("=") for name in trace] for trace in traces]  # openpyxl would write a formula
    kept, head = survivors(traces, masks), [(None,) * 3, ("Export", None, None), ("case", "activity", "n")]
    rows = [(f"00{c}", t[at], at) for at in range(5) for c, t in enumerate(traces) if at < len(t)]
    content, found = filtered(workbook(About=[["May"]], Log=head + rows), masks)
    left = [row for row in rows if row[2] in (kept[int(row[0])] or [])]
    assert list(openpyxl.load_workbook(io.BytesIO(content))["Log"].values) == head + left
    assert not found.notes


@pytest.mark.parametrize("spelling", ["{}", " +{} ", "{}.0"])
def test_the_text_of_removed_rows_is_nowhere_in_the_file_unless_another_sheet_shows_it(
    filtered, workbook, spelling
):
    texts = ["case", "activity", "Ann", " a\r", "Secret", "Elsewhere", "Bob"]

    def sheet(*rows):
        cells = ("".join(f'<c t="s"><v>{texts.index(text)}</v></c>' for text in row) for row in rows)
        return "<sheetData>" + "".join(f"<row>{own}</row>" for own in cells) + "</sheetData>"

    log = [("case", "activity"), ("Ann", " a\r"), ("Secret", "Elsewhere"), ("Bob", " a\r")]
    saved = parts(workbook(Log=[["x"]], Other=[["x"]]))
    for name, rows in ((SHEET, log), ("xl/worksheets/sheet2.xml", [["Elsewhere"]])):
        saved[name] = f'<worksheet xmlns="{SCHEMAS}/spreadsheetml/2006/main">{sheet(*rows)}</worksheet>'
    other = saved["xl/worksheets/sheet2.xml"]
    saved["xl/worksheets/sheet2.xml"] = other.replace("<v>5<", f"<v>{spelling.format(5)}<")
    items = "".join(f'<si><r><t xml:space="preserve">{text}</t></r></si>' for text in texts)
    strings = f'<sst xmlns="{SCHEMAS}/spreadsheetml/2006/main">{items}</sst>'.replace("\r", "&#13;")
    saved = {"xl/sharedStrings.xml": strings} | saved
    kind = "application/vnd.openxmlformats-officedocument.spreadsheetml.sharedStrings+xml"
    link = f'Type="{SCHEMAS}/officeDocument/2006/relationships/sharedStrings"'
    for name, entry in {
        "[Content_Types].xml": f'<Override PartName="/xl/sharedStrings.xml" ContentType="{kind}"/>',
        "xl/_rels/workbook.xml.rels": f'<Relationship Id="s" Target="sharedStrings.xml" {link}/>',
    }.items():
        saved[name] = saved[name].replace("</", f"{entry}</")
    content, _ = filtered(zipped(saved), "rare_variants", sheet="Log")
    assert "Secret" not in str(parts(content))
    # LibreOffice reads each of the spellings, and openpyxl does not.
    book = openpyxl.load_workbook(io.BytesIO(zipped(parts(content) | {"xl/worksheets/sheet2.xml": other})))
    assert list(book["Log"].values) == [log[0], log[1], log[3]]
    assert book["Other"]["A1"].value == "Elsewhere"


def test_what_refers_to_the_rows_follows_them(filtered):
    book = openpyxl.Workbook()
    sheet, other, plain = book.active, book.create_sheet("Sums"), book.create_sheet("Plain")
    sheet.title = "Bob's log"
    sheet.append(["case", "activity", "cost", "gross", "when"])
    for row, (case, activity) in enumerate([("x", "b"), ("=1+1", "a"), ("y", "c"), ("007", "a")], 2):
        sheet.append([case, activity, row, f"=C{row}*2", datetime(2024, 5, row)])
    sheet["A3"].data_type, sheet["A5"].font, sheet.row_dimensions[5].height = "s", Font(bold=True), 40
    sheet["B2"].comment, sheet["B5"].comment = Comment("goes", "Ann"), Comment("stays", "Ann")
    sheet["A2"].hyperlink = "#Sums!A1"
    sheet.merge_cells("G4:H4")
    sheet.add_table(Table(displayName="Events", ref="A1:E5"))
    sheet.conditional_formatting.add("A2:E5", FormulaRule(["$C2>3"], font=Font(italic=True)))
    sheet.add_data_validation(DataValidation("list", '"a,b"', sqref="B2 B4"))
    other.append(["=SUM('Bob''s log'!C2:C5)+C5", "='Bob''s log'!C4"])
    plain.append(["=A5", 1])
    chart = BarChart()
    chart.add_data(Reference(sheet, 3, 2, 3, 5))
    other.add_chart(chart)
    book.defined_names["costs"] = DefinedName("costs", attr_text="'Bob''s log'!$C$2:$C$5")
    book.save(file := io.BytesIO())

    content, _ = filtered(file.getvalue(), "rare_variants")
    book = openpyxl.load_workbook(io.BytesIO(content))
    sheet = book.active
    assert [row[:5] for row in sheet.values][1:] == [
        ("=1+1", "a", 3, "=C2*2", datetime(2024, 5, 3)),
        ("007", "a", 5, "=C3*2", datetime(2024, 5, 5)),
    ]
    assert (sheet["A2"].data_type, sheet["A3"].font.bold, sheet.row_dimensions[3].height) == ("s", True, 40)
    assert (sheet["B2"].comment, sheet["B3"].comment.text) == (None, "stays")
    assert sheet.tables["Events"].ref == sheet.tables["Events"].autoFilter.ref == "A1:E3"
    assert [(str(f.sqref), f.rules[0].formula) for f in sheet.conditional_formatting] == [
        ("A2:E3", ["$C2>3"])
    ]
    assert list(book["Sums"].values) == [("=SUM('Bob''s log'!C2:C3)+C5", "='Bob''s log'!#REF!")]
    assert book.defined_names["costs"].attr_text == "'Bob''s log'!$C$2:$C$3"
    before, after = parts(file.getvalue()), parts(content)
    assert not re.search("mergeCells|hyperlinks|dataValidations", after[SHEET])
    assert "$C$2:$C$3" in after["xl/charts/chart1.xml"]
    assert re.findall(r"Row>(\d+)<", after["xl/drawings/commentsDrawing1.vml"]) == ["2"]
    assert all(after[name] == before[name] for name in ("xl/worksheets/sheet3.xml", "xl/styles.xml"))


def test_formulas_as_excel_saves_them_keep_their_values(filtered, workbook):
    """The case is the row above plus one, and one formula is shared by all rows."""
    rows = "".join(
        f'<row r="{n}"><c r="A{n}"><f t="shared" si="0"{first}</f><v>{n}</v></c>'
        f'<c r="B{n}" t="inlineStr"><is><t>{activity}</t></is></c></row>'
        for n, activity, first in [(2, "b", ' ref="A2:A4">N(A1)+1'), (3, "a", ">"), (4, "a", ">")]
    )
    rows += '<row r="5"><c r="C5"><f>SUM(A:A)</f><v>9</v></c></row>'
    saved = parts(workbook(Log=[["case", "activity", "sum"]]))
    saved[SHEET] = saved[SHEET].replace("</sheetData>", f"{rows}</sheetData>")
    saved["xl/calcChain.xml"] = '<calcChain><c r="A4" i="1"/></calcChain>'
    listed = '<Override PartName="/xl/calcChain.xml" ContentType="text/xml"/></Types>'
    saved["[Content_Types].xml"] = saved["[Content_Types].xml"].replace("</Types>", listed)
    content, found = filtered(zipped(saved), "rare_variants")
    for data_only, cells in [(False, [3, "=N(A2)+1", "=SUM(A:A)"]), (True, [3, 4, None])]:
        sheet = openpyxl.load_workbook(io.BytesIO(content), data_only=data_only).active
        assert [sheet[place].value for place in ("A2", "A3", "C4")] == cells
    assert "calcChain" not in str(parts(content))
    assert not found.notes


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("A1+$B$5+SUM(C2:C4,3:6,D:D)", "A1+$B$3+SUM(C2:C2,3:4,D:D)"),
        ("A3+SUM(A3:B4)", "#REF!+SUM(#REF!)"),
        ('"A5"&LOG10(A5)&1E5&Rate5x', '"A5"&LOG10(A3)&1E5&Rate5x'),
        ("Other!A5:A6+'Q5 b'!A5+LOG!A5+[1]Log!A5+T[Q5]", "Other!A5:A6+'Q5 b'!A5+LOG!A3+[1]Log!A5+T[Q5]"),
    ],
)
def test_only_references_to_the_sheet_move(before, after):
    assert DeletedRows("Log", [3, 4]).formula(before, on_sheet=True) == after


def test_only_a_range_of_the_sheet_or_of_its_tables_makes_a_value_stale():
    deleted = DeletedRows("Log", [3], table_names=["Events"])
    formulas = "SUM(Log!C:C)", "SUM(Events[cost])", "SUM(C1:C9)", "SUM(OldEvents[cost])", "Log!C2"
    assert [deleted.has_range(text, on_sheet=False) for text in formulas] == [True, True, False, False, False]
