"""The options that several commands share, and how they become a request."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, is_dataclass
from functools import wraps
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

from shaining.errors import InputError
from shaining.studies.arguments import as_list, split_names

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
Attribution = Annotated[
    Literal["marginal", "conditional"] | None,
    Option(help="Each feature's own effect, or the paper's method. By default the study's."),
]
Factors = Annotated[
    list[str] | None,
    Option("--factor", metavar="NAME=VALUES", help="Such as noise=0,0.05,0.2. Repeat it for each factor."),
]
Masks = Annotated[
    list[str] | None,
    Option(
        "--mask",
        metavar="NAME",
        help="Repeat it, or join by commas. NAME=20 sets its threshold. "
        "Repeat 'keep_activities=NAME' or 'drop_activities=NAME' for each activity.",
    ),
]
Pool = Annotated[
    str | None, Option(metavar="NAME", help="The pool to read of a BPMN model that has several.")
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
# The parameters of the library's and the client's calls, which are no keys of a request.
_PARAMETERS = {"self", "log", "logs", "kind", "models", "progress", "workers", "name", "spec", "study"}
_PARAMETERS |= {"keep", "resume", "idempotency_key"}

# The fields of `ReadOptions`, which takes too long to import for `--help`.
READING = {
    "case_column": "The column of case ids, or several joined by +.",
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
_Log = Annotated[Path, Argument(metavar="LOG", help="XES, CSV or TSV (also gzipped), Parquet, xlsx or JSON.")]


def _reading_option(name: str) -> Parameter:
    option = Option(
        help=READING[name], metavar="TEXT", rich_help_panel="Reading the log, where it needs saying"
    )
    return Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[str | None, option])


@dataclass(init=False)
class LogFile:
    """The argument LOG, and the reading options that were given."""

    path: Path
    options: dict[str, str]

    def __init__(self, log: Path, **given: str | None) -> None:
        self.path, self.options = log, {name: value for name, value in given.items() if value is not None}

    __signature__ = Signature(
        [Parameter("log", Parameter.KEYWORD_ONLY, annotation=_Log), *map(_reading_option, READING)]
    )


@dataclass
class SharedOptions:
    """The options of every command that runs miners."""

    miner: Miners = None
    command: Commands = None
    overrides: Overrides = None
    overwrite: Overwrite = False
    server: Server = None
    workers: Workers = None
    as_json: AsJson = False
    quiet: Quiet = False

    def request(self, base: Mapping[str, Any], versions: list[str] | None, **options: Any) -> dict[str, Any]:
        """Build a request from `base`, then the given options, each `--set` and each `--command`."""
        given = {"miners": _miners(self.miner), **options}
        request = {**base, **{key: value for key, value in given.items() if value is not None}}
        for path, value in map(assignment, self.overrides or []):
            request = _with(request, path.split("."), value)
        chosen = as_list(request.get("miners") or [])
        named = [miner.get("name") if isinstance(miner, dict) else miner for miner in chosen]
        added = [name for name in self._register_programs(versions or []) if name not in named]
        return request | {"miners": chosen + added} if added else request

    def keywords(self, versions: list[str] | None = None, **options: Any) -> dict[str, Any]:
        """Build the request as the keyword arguments of a call of the library or the client."""
        request = self.request({}, versions, **options)
        for key in request.keys() & _PARAMETERS:
            raise InputError(f"--set cannot change {key!r}. See --help for the option that does.")
        return request

    def _register_programs(self, versions: list[str]) -> list[str]:
        """Make each `--command` a miner that this process knows by its name, and return the names."""
        commands = [_named(text, "--command 'NAME=COMMAND'") for text in self.command or []]
        stated = dict(_named(text, "--command-version NAME=VERSION") for text in versions)
        for name in stated.keys() - dict(commands):
            raise InputError(f"--command-version names {name[:100]!r}, but no --command has that name.")
        if not commands:
            return []
        if self.server:
            raise InputError(
                "A server runs no command that a request brings. Leave --server and SHAINING_SERVER out, or "
                "add an external miner there."
            )
        from shaining.api.user_parts import by_name
        from shaining.miners.command import command_miner

        programs = [command_miner(name, command, version=stated.get(name)) for name, command in commands]
        return list(by_name({"miners": programs})["miners"])


@dataclass
class ResumeOptions:
    """The options that let a study go on with the earlier work of a program or a plug-in."""

    command_version: Annotated[
        list[str] | None,
        Option(
            metavar="NAME=VERSION", help="The version of a --command. Its work is resumed while it stays."
        ),
    ] = None
    resume: Annotated[
        bool, Option("--resume", help="Go on with earlier work, also of code that states no version.")
    ] = False
    resume_from: Annotated[
        str | None, Option(metavar="START", help="Go on with this start, such as start-1, and not the last.")
    ] = None

    def chosen(self, shared: SharedOptions) -> bool | str:
        """Return the value for the library's parameter `resume`."""
        if shared.overwrite and (self.resume or self.resume_from):
            raise InputError(
                "--overwrite deletes the work that --resume goes on with. Leave one of them out."
            )
        return self.resume_from or self.resume


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Wrap a command for Typer, so that each dataclass parameter becomes an option per field."""
    parameters, groups = [], {}
    for name, parameter in signature(command).parameters.items():
        members = [parameter]
        if is_dataclass(group := parameter.annotation) and isinstance(group, type):
            groups[name], members = group, list(signature(group).parameters.values())
        parameters += [member.replace(kind=Parameter.KEYWORD_ONLY) for member in members]

    @wraps(command)
    def flat(**given: Any) -> None:
        for name, group in groups.items():
            given[name] = group(**{key: given.pop(key) for key in signature(group).parameters})
        command(**given)

    flat.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    flat.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return flat


def out_folder(meaning: str) -> Any:
    return Option("--out", "-o", metavar="FOLDER", help=meaning)


def out_file(meaning: str) -> Any:
    return Option("--out", "-o", metavar="FILE", help=meaning)


def feature_names(meaning: str) -> Any:
    return Option("--feature", "-f", metavar="NAME", help=f"Repeat it, or join by commas. {meaning}")


def names(given: list[str] | None) -> list[str] | None:
    return given and split_names(given)


def _miners(given: list[str] | None) -> list[Any] | None:
    """Parse `--miner`. One with parameters is labelled as it was typed, so two settings can be compared."""
    chosen = names(given)
    return chosen and [_miner(text) if ":" in text else text for text in chosen]


def _miner(text: str) -> dict[str, Any]:
    name, *settings = text.split(":")
    return {"name": name, "label": text, "params": dict(map(assignment, settings))}


def _named(text: str, form: str) -> tuple[str, str]:
    if not (parts := re.fullmatch(r"([\w.+-]+)=(.*)", text, re.DOTALL)):
        raise InputError(f"{text[:100]!r} has no name. Write it as {form}.")
    return parts[1], parts[2]


def factors(given: list[str] | None) -> dict[str, Any] | None:
    """Parse each `--factor`. Its values follow the last `=`, since a miner's label may hold one too."""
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
    """Parse each `--mask` to its threshold, or to True for its default. `--mask none` chooses no mask.

    All that follows `keep_activities=` or `drop_activities=` is one activity's name, whatever it holds.
    """
    from shaining.logs.masks import NAMING_MASKS

    if given is None:
        return None
    chosen: dict[str, Any] = {}
    activities = defaultdict(list)
    for joined in given:
        others, *naming = re.split(rf"(?:^|,)\s*({'|'.join(NAMING_MASKS)})\s*=", joined, maxsplit=1)
        texts = [text for text in split_names([others]) if text != "none"]
        chosen |= dict(assignment(text) if "=" in text else (text, True) for text in texts)
        if naming:
            activities[naming[0]].append(naming[1])
    for mask in chosen.keys() & NAMING_MASKS:
        raise InputError(f"Name an activity, as in --mask '{mask}=Pay'. Repeat that for each one.")
    return chosen | activities


def shown_metrics(given: list[str] | None, as_json: bool) -> list[str] | None:
    """Read `--metric`. On screen `fitting` joins `fitness`, which can be high though no case fits."""
    chosen = names(given)
    if chosen and not as_json and "fitness" in chosen and "fitting" not in chosen:
        chosen.insert(chosen.index("fitness") + 1, "fitting")
    return chosen


def weights(given: list[str] | None) -> dict[str, Any] | None:
    return dict(map(assignment, names(given) or [])) or None


def assignment(text: str) -> tuple[str, Any]:
    """Split `KEY=VALUE`. The value is read as JSON, or else stays text."""
    key, equals, value = text.partition("=")
    if not (key.strip() and equals):
        raise InputError(f"{text[:100]!r} sets nothing. Write it as KEY=VALUE.")
    try:
        return key.strip(), json.loads(value)
    except (ValueError, RecursionError):
        return key.strip(), value


def _with(holder: Any, path: list[str], value: Any) -> dict[str, Any]:
    if not isinstance(holder, dict):
        raise InputError(
            f"--set cannot reach {path[0]!r}: what stands before it has no keys. Set that whole."
        )
    key, *rest = path
    return holder | {key: _with(holder.get(key) or {}, rest, value) if rest else value}
