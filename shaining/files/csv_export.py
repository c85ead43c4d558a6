"""The one CSV writer: what users named stays text in a spreadsheet, and can be read back whole."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import pandas as pd

_ROWS_PER_CHUNK = 10_000
# Where a spreadsheet may start a cell: many split at semicolons or tabs, whatever the quoting.
_CELL_START = r"(?:^|(?<=[;\t\r\n]))"
# What may start a formula there, and the mark itself, so that marking can be undone.
_RISKY = r"(?=[\s\"]*[=+\-@＝＋－＠'])"
_TO_MARK = re.compile(_CELL_START + _RISKY)
_MARK = re.compile(_CELL_START + "'" + _RISKY)


def protect(text: str) -> str:
    """Put an apostrophe before whatever a spreadsheet would take for a formula, or a reader would trim."""
    if text != text.strip():
        return "'" + _TO_MARK.sub("'", f"_{text}")[1:]
    return _TO_MARK.sub("'", text)


def restore(cell: str) -> str:
    """Undo `protect`. A cell without its mark is trimmed."""
    rest = cell[1:]
    if cell.startswith("'") and rest != rest.strip():
        return _MARK.sub("", f"_{rest}")[1:]
    return _MARK.sub("", cell.strip())


def csv_chunks(frames: Iterable[pd.DataFrame] | pd.DataFrame) -> Iterator[str]:
    """Write frames with the same columns as one table. Numbers keep every digit, and nulls are empty."""
    for number, frame in enumerate([frames] if isinstance(frames, pd.DataFrame) else frames):
        if number == 0:
            header = pd.DataFrame(columns=[protect(str(name)) for name in frame.columns])
            yield header.to_csv(index=False, lineterminator="\r\n")
        for start in range(0, len(frame), _ROWS_PER_CHUNK):
            rows = frame.iloc[start : start + _ROWS_PER_CHUNK]
            safe = pd.concat([_protected(column) for _, column in rows.items()], axis=1)
            yield safe.to_csv(index=False, header=False, lineterminator="\r\n")


def save_csv(frame: pd.DataFrame, path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        file.writelines(csv_chunks(frame))


def _protected(column: pd.Series) -> pd.Series:
    column = column.reset_index(drop=True)
    if pd.api.types.is_numeric_dtype(column):
        return column
    cells = column.tolist()
    safe = {text: protect(text) for text in {cell for cell in cells if isinstance(cell, str)}}
    return pd.Series([safe[cell] if isinstance(cell, str) else _other(cell) for cell in cells], dtype=object)


def _other(cell: object) -> object:
    return protect(str(cell)) if isinstance(cell, list | tuple | dict | set) else cell
