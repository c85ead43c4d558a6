"""The one rule for resuming: which of the work in a folder a call may go on with.

A folder holds `<digest>/start-<n>/`, each with the files of one `FileStore`. The digest covers the request,
its logs and every stated version. A call that starts anew adds a start, so it destroys no earlier work.
"""

import json
import re
from collections.abc import Callable, Mapping
from hashlib import blake2b
from pathlib import Path

from shaining import __version__
from shaining.analyses.tables.stored import fingerprint
from shaining.api.file_store import MEASUREMENTS, FileStore
from shaining.errors import InputError
from shaining.files.packing import drafted
from shaining.specs.precision import PREFIXES
from shaining.specs.sample import LogSource
from shaining.specs.spec import StudySpec
from shaining.specs.study import Study
from shaining.studies.versions import user_code

# True goes on with the start that was used last, and a name such as "start-1" with that one.
Resume = bool | str
_LAST_USED = "last-used"


class KeptWork:
    """The work that the folder `keep` holds for this study, with these versions of the user's code."""

    def __init__(self, keep: Path, start: Study | StudySpec, logs: Mapping[str, LogSource]) -> None:
        if keep.exists() and not keep.is_dir():
            raise InputError(f"{keep} is a file. Give 'keep' a folder.")
        self._start, self._logs, self.code = start, logs, user_code(start)
        spec, data = (start.spec, fingerprint(start)) if isinstance(start, Study) else (start, None)
        # A digest of all that the results depend on and that a request does not show.
        self.inputs = _digest([data, self.code])
        # Work that was kept before specs named their precision is by prefixes, and must still be found.
        unnamed = {"precision"} if spec.precision == PREFIXES else set()
        # No measurement depends on the attribution or on its controls.
        request = spec.model_dump_json(exclude={"attribution", "controls", *unnamed})
        self.folder = keep / _digest([__version__, request, self.inputs])
        # The code without a version, as a message names it.
        self.unversioned = " and ".join(one.title for one in self.code if not one.version)

    def starts(self) -> list[str]:
        """The names of the starts that the folder holds, in the order of their numbers."""
        names = [path.name for path in self.folder.glob("*") if re.fullmatch(r"start-\d+", path.name)]
        return sorted(names, key=_number)

    def goes_on(self, resume: Resume) -> bool:
        """Return whether a call with this `resume` continues earlier work, and does not start anew."""
        return bool(self.starts() and (resume or not self.unversioned))

    def open(self, resume: Resume, option: str, warn: Callable[[str], object]) -> FileStore:
        """Open the store to run on. `option` shows how the caller names a start, with `{}` for its name."""
        starts = self.starts()
        if isinstance(resume, str) and resume not in starts:
            known = f"Choose from: {', '.join(starts)}." if starts else "It has none of this request."
            raise InputError(f"{self.folder.parent} holds no start {resume[:100]!r} to resume. {known}")
        if self.goes_on(resume):
            name = resume if isinstance(resume, str) else self._last_used(starts)
        else:
            if starts:
                warn(self._how_to_resume(starts, option))
            name = f"start-{_number(starts[-1]) + 1 if starts else 1}"
            # If two calls get here at once, this fails for one, and their work is not mixed.
            (self.folder / name).mkdir(parents=True)
        with drafted(self.folder / _LAST_USED) as draft:
            draft.write_text(name)
        return FileStore(self._start, self._logs, self.folder / name)

    def _last_used(self, starts: list[str]) -> str:
        named = [file.read_text() for file in self.folder.glob(_LAST_USED)]
        return next((name for name in named if name in starts), starts[-1])

    def _how_to_resume(self, starts: list[str], option: str) -> str:
        counts = {name: _n_measurements(self.folder / name) for name in starts}
        last_and_largest = dict.fromkeys([self._last_used(starts), max(starts, key=counts.__getitem__)])
        choices = (f"{option.format(name)} ({counts[name]:,} measurements)" for name in last_and_largest)
        return (
            f"Starting anew, since no version is stated for {self.unversioned}, whose code may have changed. "
            f"The earlier work is still there. If nothing has changed, interrupt this run and repeat it with "
            f"{' or '.join(choices)}."
        )


def _digest(content: object) -> str:
    return blake2b(json.dumps(content).encode(), digest_size=16).hexdigest()


def _number(start: str) -> int:
    return int(start.removeprefix("start-"))


def _n_measurements(start: Path) -> int:
    return sum(file.read_bytes().count(b"\n") for file in start.glob(MEASUREMENTS))
