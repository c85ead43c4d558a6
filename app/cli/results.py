"""The commands that read a study: one of its tables, one of its figures, its report, or its method."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

import shaining
from app.cli import options
from app.cli.options import Server, feature_names, out_file
from app.cli.terminal import marked, note, plain, print_json, print_table, say
from shaining.errors import InputError
from shaining.studies.arguments import split_names

if TYPE_CHECKING:
    from shaining.client import RemoteStudy
    from shaining.results import Results

_SHOWN_ROWS = 1000
# The text of a table leaves out these columns where they count nothing.
_IF_ANY = (
    "estimated",
    "miner_failed",
    "n_absent",
    "n_estimated",
    "n_miner_failed",
    "n_undecided",
    "n_unscored",
)
_FORMATS = {".csv": "csv", ".json": "json", ".tex": "latex"}

StudyName = Annotated[
    str,
    Argument(metavar="STUDY", help="real-life, paper, a run's folder, an archive, or with --server an id."),
]
Game = Annotated[str | None, Option(metavar="NAME=VALUE;...", help="One game.")]


@dataclass
class FilterOptions:
    """The options that choose a part of a study."""

    miner: Annotated[
        list[str] | None, Option("--miner", "-m", metavar="LABEL", help="Repeat it for several.")
    ] = None
    versus: Annotated[str | None, Option(metavar="LABEL", help="Make it about --miner minus this miner.")] = (
        None
    )
    metric: Annotated[list[str] | None, Option(metavar="NAME", help="Repeat it, or join by commas.")] = None
    feature: Annotated[list[str] | None, feature_names("By default all.")] = None
    baseline: Annotated[Literal["prior", "zero"] | None, Option(help="By default the study's.")] = None
    attribution: options.Attribution = None

    def filters(self, labels: list[str], game: str | None) -> dict[str, Any]:
        """Return the filters as keyword arguments. A miner that is one of `labels` is not split at commas."""
        miners = [
            one for text in self.miner or [] for one in ([text] if text in labels else split_names([text]))
        ]
        lists = {
            "miner": miners,
            "metric": options.names(self.metric),
            "feature": options.names(self.feature),
        }
        return {key: value for key, value in (vars(self) | lists | {"game": game}).items() if value}


def table(
    study: StudyName,
    name: Annotated[str, Argument(metavar="TABLE", help="Such as differences, importance or effects.")],
    *,
    part: FilterOptions,
    game: Game = None,
    format: Annotated[
        Literal["text", "csv", "json", "latex"] | None, Option(help="By default that of --out, or else text.")
    ] = None,
    out: Annotated[Path | None, out_file("A .csv, .json or .tex file.")] = None,
    server: Server = None,
) -> None:
    """Show a table of a study, or write it as CSV, JSON or LaTeX."""
    from shaining.analyses import ANALYSES
    from shaining.analyses.tables.columns import columns_of, flatten, records
    from shaining.files.csv_export import csv_chunks

    chosen = format or (_FORMATS.get(out.suffix.lower(), "text") if out else "text")
    if out and chosen == "text":
        raise InputError("A file is written as CSV, JSON or LaTeX. End its name in .csv, .json or .tex.")
    with _opened(study, server, part, game) as (results, filters):
        if chosen == "latex":
            return _write([results.latex(name, **filters)], out)
        frame = results.table(name, **filters)
    row = ANALYSES[name].row
    if chosen == "json":
        return print_json({"items": records(columns_of(frame), row), "total": len(frame), **frame.attrs}, out)
    if chosen == "csv":
        _write(csv_chunks(flatten(frame, row)), out)
    else:
        _show(columns_of(flatten(frame[:_SHOWN_ROWS], row).replace("", None).dropna(axis=1, how="all")))
        if len(frame) > _SHOWN_ROWS:
            note(f"These are the first {_SHOWN_ROWS:,} of {len(frame):,} rows. --format csv gives all.")
    for line in frame.attrs["notes"]:
        note(line)


def figure(
    study: StudyName,
    name: Annotated[str, Argument(metavar="FIGURE", help="Such as differences, importance or effects.")],
    out: Annotated[Path | None, out_file("A .pdf, .svg or .png file. By default FIGURE.pdf.")] = None,
    *,
    part: FilterOptions,
    game: Game = None,
    width: Annotated[
        float | None, Option(metavar="INCHES", help="1 to 40. By default what it needs.")
    ] = None,
    height: Annotated[float | None, Option(metavar="INCHES", help="Likewise.")] = None,
    font_size: Annotated[float | None, Option(metavar="POINTS", help="5 to 18. By default 9.")] = None,
    title: Annotated[str | None, Option(metavar="TEXT", help="Empty text leaves it out.")] = None,
    footer: Annotated[bool, Option(help="The lines on how to read it, and its notes.")] = True,
    server: Server = None,
) -> None:
    """Draw a figure of a study, as PDF, SVG or PNG."""
    from shaining.plots import MEDIA_TYPES, render

    out = out or Path(f"{name}.pdf")
    format: Any = out.suffix[1:].lower()
    if format not in MEDIA_TYPES:
        raise InputError("A figure is written as PDF, SVG or PNG. End its name in .pdf, .svg or .png.")
    layout = {"width": width, "height": height, "font_size": font_size, "title": title, "footer": footer}
    with _opened(study, server, part, game) as (results, filters):
        chosen: Any = filters | layout
        out.write_bytes(
            render(results, name, format, **chosen)
            if isinstance(results, shaining.Results)
            else results.figure(name, format, **chosen)
        )
    say(f"Figure: {out}")


def report(
    study: StudyName,
    out: Annotated[Path, out_file("An .html file.")] = Path("report.html"),
    *,
    part: FilterOptions,
    server: Server = None,
) -> None:
    """Write a study's findings, figures and summaries as one web page."""
    from shaining.report import html_report

    if out.suffix.lower() not in (".html", ".htm"):
        raise InputError("A report is a web page. End its name in .html.")
    with _opened(study, server, part, None) as (results, filters):
        if isinstance(results, shaining.Results):
            out.write_text(html_report(results, **filters), encoding="utf-8")
        else:
            results.download_report(out, **filters)
    say(f"Report: {out}")


def method(
    study: StudyName,
    format: Annotated[Literal["text", "latex"], Option(help="LaTeX has its special signs escaped.")] = "text",
    server: Server = None,
    attribution: options.Attribution = None,
) -> None:
    """Say how a study was made, with its seed and versions, as a paragraph for a paper."""
    with _opened(study, server, FilterOptions(), None) as (results, _):
        say(results.method(format, attribution))


@contextmanager
def _opened(
    study: str, server: str | None, part: FilterOptions, game: str | None
) -> Iterator[tuple["Results | RemoteStudy", dict[str, Any]]]:
    """Yield the study and its filters. A folder or archive is read here, whatever SHAINING_SERVER says."""
    if server and not Path(study).exists():
        with shaining.Client(server) as client:
            remote = client.study(study)
            yield remote, part.filters(remote.spec.labels, game)
        return
    from shaining.archive import open_study

    results = shaining.Results(open_study(study))
    yield results, part.filters(results.study.spec.labels, game)


def _show(columns: dict[str, list[Any]]) -> None:
    """Print a table. Columns that are the same in all rows stand above it, and few wide rows are turned."""
    from shaining.specs.estimates import MARK, MARK_MEANING

    flags = columns.get("estimated") or columns.get("n_estimated") or []
    for name in {"value", "measured", "mean_difference"} & columns.keys() if any(flags) else ():
        columns[name] = list(map(marked, columns[name], flags))
    columns = {name: col for name, col in columns.items() if any(col) or not name.startswith(_IF_ANY)}
    same = {name: col[0] for name, col in columns.items() if isinstance(col[0], str) and len(set(col)) == 1}
    if same:
        say(", ".join(f"{name}: {value}" for name, value in same.items()))
    rest = {name: col for name, col in columns.items() if name not in same}
    lines = [list(rest), *zip(*rest.values(), strict=True)]
    if len(rest) > 2 * len(lines):
        lines = [[name, *col] for name, col in rest.items()]
        lines.insert(0, lines.pop(0) if "metric" in list(rest)[:1] else [""] * len(lines[0]))
    if rest:
        print_table(lines[0], lines[1:])
    if any(str(value).startswith(MARK) for column in rest.values() for value in column):
        note(MARK_MEANING)


def _write(pieces: Iterable[str], out: Path | None) -> None:
    if out:
        with out.open("w", encoding="utf-8", newline="") as file:
            file.writelines(pieces)
    elif sys.stdout.isatty():
        sys.stdout.writelines(plain(line) + "\n" for piece in pieces for line in piece.splitlines())
    else:
        sys.stdout.writelines(pieces)
