"""A study's short tables as LaTeX, for the package booktabs."""

import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Unpack

from shaining.analyses import ANALYSES, Filters, StudyTables
from shaining.analyses.games.attribution import ENTANGLED
from shaining.analyses.games.gaps import gap_shares
from shaining.analyses.names import MINUS, attribution_text, baseline_name, in_plain_names
from shaining.analyses.tables.feasibility import ABSENCE_NAMES, share_of
from shaining.errors import InputError, LimitError, unknown_name
from shaining.specs.estimates import MARK, MARK_MEANING
from shaining.studies.kinds import kind_of

MAX_ROWS = 5000
_PAGE_LINES = 40  # A longer table is a longtable, since a float cannot break across pages.
_ABSENT = "--"
_SPECIAL = str.maketrans(
    {character: "\\" + character for character in "#$%&_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    # These print as other signs in TeX's first font encoding, or mean something after a row's end.
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", '"': r"\texttt{\char34}"}
    | {"`": r"\textasciigrave{}", "[": "{[}", "]": "{]}", "*": "{*}", MARK: r"${\approx}$"}
)

Row = dict[str, Any]


def escape(text: str) -> str:
    """Escape a text so that it prints as it reads, on one line."""
    plain = "".join(character if character.isprintable() else " " for character in text)
    return re.sub(r"([-',])(?=\1)", r"\1{}", plain.translate(_SPECIAL))


def _number(value: float | None) -> str:
    if value is None:
        return _ABSENT
    size = abs(value)
    if size < 1e-12:  # what rounding leaves of a zero
        return "$0$"
    if size < 1e-4 or size >= 1e9:
        mantissa, exponent = f"{value:.1e}".split("e")
        return rf"${mantissa}\cdot10^{{{int(exponent)}}}$"
    if isinstance(value, int) or size >= 99.95:
        return "$" + f"{value:,.0f}".replace(",", "{,}") + "$"
    # A fitness of 1 is a promise, which 0.9996 does not keep.
    return "$0.999$" if 0.999 < value < 1 - 1e-12 else f"${value:#.3g}$"


def _percent(share: float | None) -> str:
    """Write a share in per cent. One that is not quite none or all never reads as if it were."""
    if share is None:
        return _ABSENT
    if 1e-9 < share < 0.0005 or 0.9995 <= share < 1 - 1e-9:
        return "${<}0.1$" if share < 0.5 else "${>}99.9$"
    return f"${100 * share:.1f}$"


class _Column(NamedTuple):
    heading: str
    cell: Callable[[Row], str]
    align: str = "r"


def _text(heading: str, key: str) -> _Column:
    def cell(row: Row) -> str:
        names = row[key] if isinstance(row[key], list) else [row[key]]
        return escape(", ".join(filter(None, names))) or _ABSENT

    return _Column(heading, cell, "l")


def _numbers(heading: str, *keys: str, write: Callable[[Any], str] = _number) -> _Column:
    return _Column(heading, lambda row: "/".join(write(row[key]) for key in keys))


def _unless_entangled(column: _Column) -> _Column:
    def cell(row: Row) -> str:
        text = column.cell(row)
        return "entangled" if text == _ABSENT and row.get("note") == ENTANGLED else text

    return column._replace(cell=cell)


def _interval(heading: str, low: str, high: str) -> _Column:
    return _Column(
        heading,
        lambda row: _ABSENT if row[low] is None else f"[{_number(row[low])}, {_number(row[high])}]",
        "c",
    )


def _marked(heading: str, key: str, flag: str = "n_estimated") -> _Column:
    return _Column(
        heading, lambda row: escape(MARK) * bool(row[flag] and row[key] is not None) + _number(row[key])
    )


def _gaps(row: Row) -> str:
    shares = gap_shares(row).values() if row.get("n_logs") else ()
    return "/".join(_percent(share) if share else "$0$" for share in shares) if any(shares) else _ABSENT


def _absence(absence: str) -> _Column:
    return _Column(ABSENCE_NAMES[absence].name, lambda row: _percent(share_of(row, absence) or None))


def _p_value(row: Row) -> str:
    return _ABSENT if row["p_value"] is None else f"${row['p_value']:.3f}{'^*' * row['significant']}$"


_FEATURE, _VALUE = _text("{Player}", "feature"), _text("Value", "feature_value")
_INTERVAL, _P = _interval(r"95\,\% interval", "ci_low", "ci_high"), _Column("$p$", _p_value, "l")
_GAMES, _MEAN = _numbers("Games", "n_games"), _unless_entangled(_numbers(r"Mean $\phi$", "mean_shapley"))
_HELD_EQUAL, _NOTE = _text("Others equal", "held_equal"), _numbers("Note", "note_number")
_GAPS = _Column(r"E/N/F (\%)", _gaps)
_GAPS_MEANING = (
    "E/N/F are the shares of logs that are estimated, that are not scored, and on which a miner failed."
)
_PHI = r"$\phi$ is the Shapley value."
_STAR = r"A star marks significance at 5\,\% in a permutation test, corrected {corrected}."


class _Table(NamedTuple):
    caption: str
    groups: tuple[str, ...]  # the columns whose values head a group of rows
    columns: Sequence[_Column]


TABLES = {
    "differences": _Table(
        "Mean differences, and the shares of logs won, tied and lost, on the random logs that both scored. "
        f"Failed counts the logs on which only the first, only the second or both failed. {_STAR}",
        ("pair", "feature"),
        [
            _VALUE,
            _text("Metric", "metric"),
            _numbers("Logs", "n_scored"),
            _marked("Difference", "mean_difference"),
            _INTERVAL,
            _P,
            _numbers(r"W/T/L (\%)", "share_wins", "share_ties", "share_losses", write=_percent),
            _numbers("Failed", "n_only_miner_failed", "n_only_versus_failed", "n_both_failed"),
        ],
    ),
    "importance": _Table(
        rf"How much each {{player}} moves the metric. {_PHI} Noise is the mean $|\phi|$ under {{shuffled}}.",
        ("metric", "miner"),
        [
            _FEATURE,
            _unless_entangled(_numbers(r"Mean $|\phi|$", "mean_abs_shapley")),
            _numbers("Noise", "noise_floor"),
            _numbers(r"Share (\%)", "share", write=_percent),
            _GAMES,
        ],
    ),
    "effects": _Table(
        f"What each value of a {{player}} contributes. {_PHI}",
        ("metric", "miner", "feature"),
        [_VALUE, _MEAN, _INTERVAL, _GAMES],
    ),
    "ranking": _Table(
        f"The {{player}}s by mean rank, where 1 matters most. The test is of a whole ranking. {_STAR}",
        ("metric", "miner"),
        [_FEATURE, _numbers("Mean rank", "mean_rank"), _numbers("{By_chance}", "noise_rank"), _P],
    ),
    "correlations": _Table(
        rf"Spearman's $\rho$ of a {{player}}'s value and its Shapley value. {_STAR}",
        ("metric", "miner"),
        [_FEATURE, _numbers(r"$\rho$", "rho"), _P, _GAMES, _HELD_EQUAL, _NOTE],
    ),
    "findings": _Table(
        "Whether each {player} has a clear effect, and what the metric does as the {player} rises.",
        ("metric", "miner"),
        [
            _FEATURE,
            _numbers(r"Share (\%)", "share", write=_percent),
            _Column("Effect", lambda row: row["effect"] + ", leads" * row["leads"], "l"),
            _text("Trend", "trend"),
            _HELD_EQUAL,
            _NOTE,
        ],
    ),
    "robustness": _Table(
        "Mean and variance of the Shapley values, min-max normalised per metric.",
        ("metric",),
        [
            _text("Miner", "miner"),
            _numbers("Mean", "mean"),
            _numbers("Variance", "variance"),
            _GAMES,
        ],
    ),
    "feasibility": _Table(
        "The percentage of coalitions that were scored, and of those lost to each cause.",
        ("metric",),
        [
            _Column("Miner", lambda row: escape(row["miner"] or "All together"), "l"),
            _numbers("Scored", "share", write=_percent),
            _numbers("Of it estimated", "estimated", write=lambda share: _percent(share or None)),
            *map(_absence, ABSENCE_NAMES),
        ],
    ),
    "feasibility_map": _Table(
        "The complete games at each value of a {player}.",
        ("metric", "miner", "feature"),
        [_VALUE, _numbers("Complete", "n_complete"), _GAMES],
    ),
    "interactions": _Table(
        "The Shapley interaction index: what two {plural} add together beyond what they add apart.",
        ("metric", "miner"),
        [
            _FEATURE,
            _text("With", "other_feature"),
            _unless_entangled(_numbers("Mean", "mean_interaction")),
            _numbers("Absolute", "mean_abs_interaction"),
        ],
    ),
    "portfolio": _Table(
        "The best miner at each value of a {player} by the measured means, and its lead over the runner-up. "
        "A miner's failure counts as the worst value.",
        ("metric", "feature"),
        [
            _VALUE,
            _text("Best", "miners"),
            _marked("Mean", "value"),
            _text("Runner-up", "runner_up"),
            _numbers("Lead", "margin"),
            _INTERVAL,
        ],
    ),
    "activities": _Table(
        rf"What each activity does to the metric. {_PHI} A star marks the most blamed activities. Alone is "
        "the measured change when only that activity is dropped.",
        ("metric", "miner"),
        [
            _Column("Activity", lambda row: escape(row["feature"]) + "$^*$" * row["most_blamed"], "l"),
            _numbers("Cases", "n_cases"),
            _marked(r"$\phi$", "shapley_value", "estimated"),
            _INTERVAL,
            _marked("Alone", "alone", "estimated"),
            _text("Harms only with", "harms_with"),
        ],
    ),
    "validation": _Table(
        "What the study expects of public logs, beside what the miners score on them.",
        ("metric", "miner"),
        [
            _Column("Log", lambda row: escape(row["log"]) + " (held back)" * row["held_back"], "l"),
            _marked("Measured", "measured", "estimated"),
            _numbers("Expected", "expected"),
            _interval(r"90\,\% interval", "low", "high"),
        ],
    ),
}


def check_printable(name: str) -> None:
    if name in ANALYSES and name not in TABLES:
        raise InputError(
            f"The table {name} is too long for print. Take it as CSV, or one of: {', '.join(TABLES)}."
        )
    if name not in TABLES:
        raise unknown_name("table", name, TABLES)


def latex_table(results: StudyTables, name: str, **filters: Unpack[Filters]) -> str:
    """Return one of the `TABLES` as LaTeX, with its main columns and its notes below it."""
    check_printable(name)
    table, page = TABLES[name], results.page(name, MAX_ROWS, **filters)
    if page.total > MAX_ROWS:
        raise LimitError(
            f"The table has {page.total:,} rows, and the limit for LaTeX is {MAX_ROWS:,}. Filter it."
        )
    items = [row for row in page.items if row.get("kind", "best_miner") == "best_miner"]
    rows = [in_plain_names(row, results.study.spec) for row in items]
    baseline = baseline_name(page.baseline, results.study.spec)
    about = [f"Baseline: {baseline}."] * ("baseline" in page.row.model_fields)
    if about and name != "portfolio":
        about.append(attribution_text(results.study.spec, page.attribution))
    of_rows = list(dict.fromkeys(filter(None, (row.get("note") for row in rows))))
    if _NOTE in table.columns:
        rows = [row | {"note_number": row["note"] and of_rows.index(row["note"]) + 1} for row in rows]
        of_rows = [f"({number}) {note}" for number, note in enumerate(of_rows, 1)]
    notes = dict.fromkeys(filter(None, [*about, *page.notes, *of_rows]))
    # A column without any number or name says nothing.
    columns = [
        column for column in (*table.columns, _GAPS) if any(column.cell(row) != _ABSENT for row in rows)
    ] or table.columns
    if _GAPS in columns:
        notes[_GAPS_MEANING] = None
    if any(escape(MARK) in column.cell(row) for column in columns for row in rows):
        notes[MARK_MEANING] = None
    words = kind_of(results.study.spec).words
    caption = words.fill(table.caption)
    columns = [column._replace(heading=words.fill(column.heading)) for column in columns]
    return _environment(name, caption, columns, _body(rows, table.groups, columns), escape(" ".join(notes)))


def _body(rows: list[Row], keys: tuple[str, ...], columns: Sequence[_Column]) -> list[str]:
    groups: dict[str, list[str]] = {}
    for row in rows:
        pair = row["miner"] + MINUS + row["versus"] if "versus" in row else None
        about = {
            "metric": row["metric"] or "All metrics",
            "miner": row.get("miner") or "all miners",
            "pair": pair,
        }
        heading = ", ".join(filter(None, ((row | about)[key] for key in keys)))
        groups.setdefault(heading, []).append(" & ".join(column.cell(row) for column in columns) + r" \\")
    return [
        line
        for heading, lines in groups.items()
        for line in (
            r"\midrule",
            rf"\multicolumn{{{len(columns)}}}{{l}}{{\emph{{{escape(heading)}}}}} \\*",
            *lines,
        )
    ]


def _environment(name: str, caption: str, columns: Sequence[_Column], body: list[str], notes: str) -> str:
    aligns = "@{}" + "".join(column.align for column in columns) + "@{}"
    head = [r"\toprule", " & ".join(column.heading for column in columns) + r" \\"]
    title = rf"\caption{{{caption}}}\label{{tab:{name.replace('_', '-')}}}"
    small = r"\footnotesize\setlength{\tabcolsep}{2.5pt}"
    below = [rf"\par\smallskip\noindent\parbox{{\linewidth}}{{\scriptsize {notes}}}"] * bool(notes)
    if len(body) <= _PAGE_LINES:
        opening = [r"% \usepackage{booktabs}", r"\begin{table}", title, rf"\centering{small}"]
        opening += [rf"\begin{{tabular}}{{{aligns}}}", *head]
        closing = [r"\end{tabular}", *below, r"\end{table}"]
    else:
        opening = [
            r"% \usepackage{booktabs,longtable}",
            rf"\begingroup{small}",
            rf"\begin{{longtable}}{{{aligns}}}",
        ]
        opening += [rf"{title} \\", *head, r"\endfirsthead", *head, r"\midrule", r"\endhead"]
        closing = [r"\end{longtable}", *below, r"\endgroup"]
    return "\n".join([*opening, *body, r"\bottomrule", *closing, ""])
