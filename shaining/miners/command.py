"""A miner in any language: a program that reads an XES file and writes a model file.

Only the caller's own code and command line make one. A spec holds no more than its name and parameters.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from shaining.defaults import none_as_default
from shaining.errors import InputError
from shaining.execution.scratch import scratch
from shaining.logs import Log
from shaining.logs.xes import save_xes
from shaining.miners.base import Keywords, Miner, Parameter
from shaining.miners.clock import only_programs_count
from shaining.models import Model
from shaining.specs.parts import Value

_PLACEHOLDER = re.compile(r"\{(\{[A-Za-z_]\w*\}|[A-Za-z_]\w*)\}")
_PATHS = {"log": "log.xes", "log_stem": "log", "model": "model"}
_ENDINGS = "", ".pnml", ".bpmn", ".ptml"
_SHELL_SIGNS = {"|", "||", "&", "&&", "<", ">", ">>", "2>", "2>&1"}
# How much of standard error a message quotes. Java names its error first, and Python last.
_FIRST_BYTES, _LAST_BYTES = 150, 220


class CommandError(Exception):
    """The program failed, or wrote no model."""


@none_as_default
def command_miner(
    name: str,
    command: str | Sequence[str | os.PathLike[str]],
    description: str = "",
    parameters: Mapping[str, Parameter] | None = None,
    version: str | int | None = None,
) -> Miner:
    """The miner that runs `command`: a list of arguments, or a text that is split into one here and now.

    In an argument, `{log}` is the XES file, and `{log_stem}` the same without `.xes`. `{model}` is the file
    to write, to which `.pnml`, `.bpmn` or `.ptml` may be added. Any other `{name}` is a parameter, and
    `{{name}}` stands for the braces themselves. `version` is as that of a `Miner`.
    """
    try:
        arguments = shlex.split(command) if isinstance(command, str) else [str(part) for part in command]
    except ValueError as error:
        raise InputError(f"The command of {name!r} cannot be split into arguments: {error}.") from None
    if isinstance(command, str) and (signs := sorted(_SHELL_SIGNS.intersection(arguments))):
        raise InputError(f"No shell runs the command of {name!r}. Put what needs {signs[0]} into a script.")
    used = [key for argument in arguments for key in _PLACEHOLDER.findall(argument) if key[0] != "{"]
    if "model" not in used or not {"log", "log_stem"}.intersection(used):
        raise InputError(
            f"The command of {name!r} needs {{log}} for the XES file that it reads, and {{model}} for the "
            "file that it writes."
        )
    if not shutil.which(arguments[0]):
        raise InputError(
            f"The command of {name!r} starts with {arguments[0][:200]!r}, which is no program that can be "
            "run. Check its path, as in ./miner, and its permissions."
        )
    keywords = tuple(key for key in dict.fromkeys(used) if key not in _PATHS)
    for key in sorted(set(parameters or {}) - set(keywords)):
        raise InputError(f"The command of {name!r} does not use its parameter {key!r}. Add {{{key}}} to it.")
    needed = Keywords(keywords, required=keywords)
    return Miner(name, Command(arguments), description, parameters or {}, needed, version)


class Command:
    """A program as a miner's function. It gets the folder and PYTHONPATH of the caller, not of the worker."""

    def __init__(self, arguments: Sequence[str]) -> None:
        self.arguments = tuple(arguments)
        self.folder = Path.cwd()
        self.python_path = os.environ.get("PYTHONPATH")

    def __call__(self, log: Log, /, **params: Value) -> Model:
        with only_programs_count(), scratch() as folder:
            from shaining.models.files import read_model
            from shaining.models.labels import spelt_like

            paths = {key: str(folder / name) for key, name in _PATHS.items()}
            save_xes(log, paths["log"])
            status = self._run(self._filled({**params, **paths}), folder)
            written = [path for ending in _ENDINGS if (path := folder / f"model{ending}").is_file()]
            if status or not written:
                what = f"ended with status {status}" if status else "wrote no file at {model}"
                raise CommandError(f"{Path(self.arguments[0]).name} {what}. {_excerpt(folder / 'stderr')}")
            return spelt_like(read_model(written[0], "Its model"), log.activities)

    def _filled(self, values: Mapping[str, Value]) -> list[str]:
        def text(found: re.Match[str]) -> str:
            value = found[1] if found[1][0] == "{" else values[found[1]]
            return value if isinstance(value, str) else json.dumps(value)

        return [_PLACEHOLDER.sub(text, argument) for argument in self.arguments]

    def _run(self, arguments: list[str], folder: Path) -> int:
        changes = {"TMPDIR": str(folder), "PYTHONPATH": self.python_path}
        environment = {key: value for key, value in (os.environ | changes).items() if value is not None}
        with (folder / "stderr").open("wb") as errors:
            return subprocess.call(
                arguments,
                cwd=self.folder,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=errors,
            )


def _excerpt(path: Path) -> str:
    with path.open("rb") as file:
        text = file.read(_FIRST_BYTES)
        if (skipped := path.stat().st_size - _LAST_BYTES) > _FIRST_BYTES:
            file.seek(skipped)
            text += b" ... "
        text += file.read(_LAST_BYTES)
    said = " ".join(text.decode(errors="replace").split())
    return f"Its standard error: {said}" if said else "Its standard error is empty."
