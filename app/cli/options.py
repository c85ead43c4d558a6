"""The options that several commands share, and how they become a request."""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import wraps
from inspect import Parameter, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from shaining.errors import InputError
from shaining.studies.arguments import listed, split_names

if TYPE_CHECKING:
    from shaining.miners import Miner

Miners = Annotated[
    list[str] | None,
    Option(
        "--miner", "-m", metavar="NAME", help="Repeat it, or join by commas. NAME:noise=0.3 sets a parameter."
    ),
]
Commands = Annotated[
    list[str] | None,
    Option(
        "--command",
        metavar="NAME=COMMAND",
        help="A program as a miner, such as 'mine=./miner {log} {model}'. It can be repeated.",
    ),
]
Metrics = Annotated[
    list[str] | None, Option("--metric", metavar="NAME", help="By default the seven usual ones.")
]
Factors = Annotated[
    list[str] | None,
    Option("--factor", metavar="NAME=VALUES", help="Such as noise=0,0.05,0.2. Repeat it for each factor."),
]
Masks = Annotated[
    list[str] | None,
    Option("--mask", metavar="NAME", help="Repeat it, or join by commas. NAME=20 sets its threshold."),
]
Overrides = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="Any key of the request, such as limits.seconds=30."),
]
Server = Annotated[
    str | None,
    Option(
        metavar="URL",
        envvar="SHAINING_SERVER",
        show_envvar=False,
        help="Let this server do the work. Its key comes from SHAINING_API_KEY.",
    ),
]
Workers = Annotated[
    int | None,
    Option(
        min=1,
        metavar="N",
        envvar="SHAINING_WORKERS",
        show_envvar=False,
        help="Processes on this machine. By default one per core.",
    ),
]
AsJson = Annotated[bool, Option("--json", help="Print JSON in place of tables.")]
Quiet = Annotated[bool, Option("--quiet", "-q", help="Show no progress.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace results that the folder holds already.")]

# The fields of `ReadOptions`, which takes too long to import for `--help`.
READING = {
    "case_column": "The column of case ids.",
    "activity_column": "The column, or XES attribute, of activities.",
    "time_column": "The column to order by, or none for file order.",
    "order_column": "The column of numbers that orders events with equal times, or none.",
    "lifecycle_column": "The column of lifecycle transitions, or none to keep all events.",
    "classifier": "One that the XES declares, or attributes joined by +.",
    "date_format": "day-first, month-first, or like %d/%m/%Y.",
    "encoding": "Such as cp1250.",
    "separator": "The character between cells, or tab.",
    "sheet": "The worksheet's name, or its number from 1.",
    "header_row": "The row that names the columns, or none.",
}


@dataclass(frozen=True)
class LogFile:
    path: Path
    options: dict[str, str]


def reads_a_log(command: Callable[..., None]) -> Callable[..., None]:
    """The command's first parameter, a `LogFile`, becomes an argument and the reading options."""

    @wraps(command)
    def with_log(log: Path, **given: Any) -> None:
        options = {name: value for name in READING if (value := given.pop(name)) is not None}
        command(LogFile(log, options), **given)

    argument = Annotated[
        Path, Argument(metavar="LOG", help="XES, CSV or TSV (also gzipped), Parquet, xlsx or JSON.")
    ]
    parameters = [Parameter("log", Parameter.POSITIONAL_OR_KEYWORD, annotation=argument)]
    parameters += list(signature(command).parameters.values())[1:]
    for name, meaning in READING.items():
        option = Option(
            help=meaning, metavar="TEXT", rich_help_panel="Reading the log, where it needs saying"
        )
        annotation = Annotated[str | None, option]
        parameters.append(Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=annotation))
    with_log.__signature__ = signature(command).replace(parameters=parameters)  # type: ignore[attr-defined]
    with_log.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return with_log


def names(given: list[str] | None) -> list[str] | None:
    return given and split_names(given)


def miners(given: list[str] | None) -> list[Any] | None:
    """One with parameters is labelled as it was typed, so that two settings can be compared."""
    chosen = names(given)
    return chosen and [_miner(text) if ":" in text else text for text in chosen]


def _miner(text: str) -> dict[str, Any]:
    name, *settings = text.split(":")
    return {"name": name, "label": text, "params": dict(map(assignment, settings))}


def programs(commands: list[str] | None, server: str | None) -> "list[Miner]":
    """The miner of each `--command`. From here on, this process knows it by its name."""
    if not commands:
        return []
    if server:
        raise InputError(
            "A server runs no command that a request brings. Leave --server and SHAINING_SERVER out, or "
            "add an external miner there."
        )
    from shaining.api.own_parts import by_name
    from shaining.miners.command import command_miner

    made = []
    for text in commands:
        if not (parts := re.fullmatch(r"([\w.+-]+)=(.*)", text, re.DOTALL)):
            raise InputError(f"{text[:100]!r} has no name. Write it as --command 'NAME=COMMAND'.")
        made.append(command_miner(parts[1], parts[2]))
    by_name({"miners": made})
    return made


def with_programs(request: dict[str, Any], own: "list[Miner]") -> dict[str, Any]:
    """Each is chosen as if by `--miner`, unless the request names it already."""
    chosen = listed(request.get("miners") or [])
    named = [miner.get("name") if isinstance(miner, dict) else miner for miner in chosen]
    return request | {"miners": chosen + [m.name for m in own if m.name not in named]} if own else request


def factors(given: list[str] | None) -> dict[str, Any] | None:
    """A miner's label may hold `=` too, so the values follow the last one."""
    chosen: dict[str, Any] = {}
    for text in given or []:
        name, _, values = text.rpartition("=")
        if name.strip() in chosen:
            raise InputError(f"The factor {name[:100]!r} is repeated. Join its values by commas.")
        try:
            chosen[name.strip()] = [float(value) for value in split_names([values.strip("[] ")])]
        except ValueError:
            name = ""
        if not name:
            raise InputError(f"{text[:100]!r} is no factor with numbers. Write it as noise=0,0.05,0.2.")
    return chosen or None


def masks(given: list[str] | None) -> dict[str, Any] | None:
    """`--mask none` chooses none."""
    if (chosen := names(given)) is None:
        return None
    return dict(assignment(text) if "=" in text else (text, True) for text in chosen if text != "none")


def weights(given: list[str] | None) -> dict[str, Any] | None:
    return dict(map(assignment, names(given) or [])) or None


def assignment(text: str) -> tuple[str, Any]:
    """The value is JSON, or else text."""
    key, equals, value = text.partition("=")
    if not (key.strip() and equals):
        raise InputError(f"{text[:100]!r} sets nothing. Write it as KEY=VALUE.")
    try:
        return key.strip(), json.loads(value)
    except (ValueError, RecursionError):
        return key.strip(), value


def request_of(base: Mapping[str, Any], overrides: list[str] | None, **options: Any) -> dict[str, Any]:
    """`base` with the options that were given, and then with each `--set`."""
    request = {**base, **{key: value for key, value in options.items() if value is not None}}
    for path, value in map(assignment, overrides or []):
        request = _with(request, path.split("."), value)
    return request


def _with(holder: Any, path: list[str], value: Any) -> dict[str, Any]:
    if not isinstance(holder, dict):
        raise InputError(
            f"--set cannot reach {path[0]!r}: what stands before it has no keys. Set that whole."
        )
    key, *rest = path
    return holder | {key: _with(holder.get(key) or {}, rest, value) if rest else value}


def as_keywords(request: dict[str, Any], *more: str) -> dict[str, Any]:
    """For a Python call, whose own parameters are no keys of a request."""
    for key in request.keys() & {
        "self",
        "log",
        "logs",
        "kind",
        "models",
        "progress",
        "workers",
        "name",
        "spec",
        *more,
    }:
        raise InputError(f"--set cannot change {key!r}. See --help for the option that does.")
    return request
