import io

import openpyxl
import pytest

from shaining.logs.reading import ReadLimits, ReadOptions, read_file


@pytest.fixture(scope="session")
def read(tmp_path_factory):
    """Read text or bytes as a file with no telling name."""
    path = tmp_path_factory.mktemp("read") / "upload"

    def read(content, limits=None, **options):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_file(path, ReadOptions(**options), ReadLimits(**limits or {}))

    return read


@pytest.fixture(scope="session")
def workbook():
    """The bytes of an xlsx file, from each sheet's rows."""

    def workbook(**sheets):
        book, file = openpyxl.Workbook(), io.BytesIO()
        book.remove(book.active)
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
        book.save(file)
        return file.getvalue()

    return workbook
