"""Results go to standard output, all else to standard error. A user's text never controls the terminal."""

import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from math import isnan
from pathlib import Path
from typing import TYPE_CHECKING, Any

from typer import Exit

if TYPE_CHECKING:
    from shaining.progress import Reporting

# A file or a pipe has no edge at which to fold a table.
_UNBOUNDED = 100_000


def plain(text: str) -> str:
    """Escape the text's control characters, and those that reorder text."""
    # A pipe on Windows has an encoding without the mark of an estimate.
    if not (sys.stdout.encoding or "utf").lower().startswith("utf"):
        text = text.replace("≈", "~")
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def note(text: str) -> None:
    print(plain(text), file=sys.stderr)


def say(text: str = "") -> None:
    print(plain(text))


def print_json(content: Any, out: Path | None = None) -> None:
    from pydantic_core import to_jsonable_python

    text = json.dumps(to_jsonable_python(content), indent=2, allow_nan=False)
    out.write_text(text + "\n") if out else print(text)


def cell(value: Any, signed: bool = False) -> str:
    if value is None or (isinstance(value, float) and isnan(value)):
        return "-"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if not isinstance(value, int | float):
        return str(value)
    value = round(value, 12)  # what rounding leaves of a zero
    if 0.999 < value < 1:  # a fitness of 1 is a promise, which 0.9996 does not keep
        value = 0.999
    sign = "+" if signed and value else ""
    whole = abs(value) >= 1000 or value == int(value)
    return format(value, sign + ("z,.0f" if whole else ".3f" if abs(value) >= 0.001 else ".1g"))


def marked(value: Any, estimated: object, ends: Iterable[float | None] = (), signed: bool = False) -> str:
    """Write a cell that may be an estimate, with its mark and any ends."""
    from shaining.specs.estimates import MARK

    if not estimated or not isinstance(value, int | float):
        return cell(value, signed)
    span = " to ".join("?" if end is None else cell(end) for end in ends)
    return MARK + cell(value, signed) + f" ({span})" * bool(span)


def print_table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Print a table whose first column names the rows."""
    from rich.box import SIMPLE_HEAD
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    for at, name in enumerate(header):
        table.add_column(Text(plain(name)), justify="right" if at else "left", overflow="fold")
    for row in rows:
        table.add_row(*(Text(plain(cell(value))) for value in row))
    Console(width=None if sys.stdout.isatty() else _UNBOUNDED).print(table)
    print()


@contextmanager
def bars(quiet: bool) -> Iterator["Reporting"]:
    from shaining.progress import Bars

    with closing(Bars(0.3 if sys.stderr.isatty() else 30)) as shown:
        yield False if quiet else shown


def fail_unless(found: object, reason: str = "Every value is absent. The output names the causes.") -> None:
    if not found:
        note(f"Error: {reason}")
        raise Exit(1)
