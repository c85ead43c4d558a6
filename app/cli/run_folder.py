"""The folder that `run` and `join` fill: with the request, the work so far, and in the end the results."""

import fcntl
import json
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any
from uuid import uuid4

import shaining
from app.cli.folders import refuse_results, write_report
from app.cli.options import ResumeOptions, SharedOptions
from app.cli.service import settings_with
from app.cli.terminal import bars, note, plain
from shaining.errors import InputError

if TYPE_CHECKING:
    from shaining.api.kept_work import KeptWork, Resume
    from shaining.client import RemoteStudy
    from shaining.execution import Executor
    from shaining.results import Results
    from shaining.specs.spec import StudySpec
    from shaining.specs.study import Study

_VERSION = 1
RECORD, ARCHIVE, _STATE = "run.json", "study.zip", ".state"
_FINISHED = "The study in {} is finished already. To run it anew, add --overwrite."


class RunFolder:
    """The folder of a run. `run.json` has its request and Idempotency-Key, to find a server's job again.

    Each way to fill the folder returns the results, and the files that were written.
    """

    def __init__(self, path: Path, request: dict[str, Any], shared: SharedOptions) -> None:
        self._path, self._request, self._shared = path, request, shared
        self._archive = path / ARCHIVE

    def fill_here(
        self, command: str, start: "Study | StudySpec", logs: dict[str, Any], resuming: ResumeOptions
    ) -> tuple["Results", list[Path]]:
        """Run the study on this machine, as the library does with `keep`."""
        resume = resuming.chosen(self._shared)
        with locked(self._path):
            record = self._record()
            work = self._kept_work(start, logs)
            if self._archive.exists():
                self._refuse_other_code(record, work, resume)
                note(_FINISHED.format(self._path))
            else:
                if (self._path / _STATE).exists() and not work.starts():
                    note(f"Starting anew, since the work in {self._path} is that of another version.")
                self._save(record | {"inputs": work.inputs})
                study = self._run(work, resume)
                shaining.save_study(study, self._archive, {"command": command}, summaries=False)
            return self._report()

    def fill_by_server(self, start: Callable[..., "RemoteStudy"]) -> tuple["Results", list[Path]]:
        """Let a server run the study. `start(request, name=, idempotency_key=)` starts or finds it."""
        with locked(self._path):
            record = self._record()
            if self._archive.exists():
                note(_FINISHED.format(self._path))
            else:
                if (self._path / RECORD).exists():
                    note(f"Resuming the study in {self._path}.")
                self._save(record)
                # A server knows a request only as it was first sent: with its name, and its keys in order.
                study = start(record["request"], name=record["name"], idempotency_key=record["key"])
                with (
                    _interruptible("The server goes on with the study"),
                    bars(self._shared.quiet) as progress,
                ):
                    study.resume().wait(progress).download_archive(self._archive, summaries=True)
            return self._report()

    def _kept_work(self, start: "Study | StudySpec", logs: dict[str, Any]) -> "KeptWork":
        """Find the work of this request. A run that began by prefix precision goes on as it began."""
        from shaining.api.kept_work import KeptWork
        from shaining.specs.precision import PREFIXES
        from shaining.specs.spec import StudySpec

        work = KeptWork(self._path / _STATE, start, logs)
        if work.starts() or not isinstance(start, StudySpec):
            return work
        # The same request then had no `fitting` among its default metrics.
        scales = {name: scale for name, scale in start.scales.items() if name != "fitting"}
        begun = start.model_copy(update={"precision": PREFIXES, "metrics": list(scales), "scales": scales})
        earlier = KeptWork(self._path / _STATE, begun, logs)
        return earlier if earlier.starts() else work

    def _record(self) -> dict[str, Any]:
        """Return `run.json` if it has the same request, or else clear the folder for a new one."""
        earlier = None if self._shared.overwrite else _read(self._path / RECORD)
        if earlier and earlier["request"] == self._request:
            return earlier
        refuse_results(self._path, r"run\.json|study\.zip|report\.html", self._shared.overwrite)
        # The record goes first, so that a kill cannot leave one study's results under another's request.
        (self._path / RECORD).unlink(missing_ok=True)
        self._archive.unlink(missing_ok=True)
        shutil.rmtree(self._path / _STATE, ignore_errors=True)
        name = plain(self._path.resolve().name)[:200]
        return {"version": _VERSION, "key": uuid4().hex, "name": name, "request": self._request}

    def _save(self, record: dict[str, Any]) -> None:
        from shaining.files.packing import drafted

        with drafted(self._path / RECORD) as draft:
            draft.write_text(json.dumps(record, indent=2))

    def _refuse_other_code(self, record: dict[str, Any], work: "KeptWork", resume: "Resume") -> None:
        """Refuse finished results that another version of the user's code made, or may have made."""
        if record.get("inputs", None if work.code else work.inputs) != work.inputs:
            raise InputError(
                f"{self._path} holds other results already: a program, a version or the joined study has "
                "changed. Choose another --out, or add --overwrite."
            )
        if work.unversioned and resume is not True:
            raise InputError(
                f"{self._path} may hold other results, since no version is stated for {work.unversioned}. "
                "Add --resume if nothing has changed. Otherwise choose another --out, or add --overwrite."
            )

    def _run(self, work: "KeptWork", resume: "Resume") -> "Study":
        from shaining.api.session import session
        from shaining.studies.run_loop import run

        if work.goes_on(resume):
            note(f"Resuming the study in {self._path}.")
        store = work.open(resume, "--resume-from {}", note)
        option = " with --resume" if work.unversioned and not resume else ""
        with (
            _interruptible("What is done is kept", option),
            executor_of(self._shared.workers) as executor,
            bars(self._shared.quiet) as progress,
            session(executor, progress) as running,
        ):
            study = run(store, running.batch, running.report)
        study.failures = sorted(set(store.failures))
        return study

    def _report(self) -> tuple["Results", list[Path]]:
        from shaining.studies.store import first_errors

        shutil.rmtree(self._path / _STATE, ignore_errors=True)
        results = shaining.Results(shaining.load_study(self._archive))
        for line in first_errors(results.study.failures):
            note(line)
        return results, [*write_report(results, self._path, self._shared.quiet), self._archive]


def _read(record: Path) -> dict[str, Any] | None:
    """Read `run.json`, or return None if it is absent, damaged or of another format."""
    with suppress(FileNotFoundError, ValueError, TypeError, KeyError, AttributeError):
        content = json.loads(record.read_bytes())
        # An earlier release noted a program's fingerprint among the keys of the request.
        content["request"].pop("fingerprint", None)
        if content["version"] == _VERSION and {"key", "name"} <= set(content):
            return dict(content)
    return None


@contextmanager
def _interruptible(meanwhile: str, option: str = "") -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        note(f"Interrupted. {meanwhile}: run the same command again{option} to get the results.")
        raise


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Make the folder if need be, and keep other runs out of it."""
    refuse_results(folder)
    folder.mkdir(parents=True, exist_ok=True)
    held = os.open(folder, os.O_RDONLY)
    try:
        try:
            # The kernel frees this lock however the process ends.
            fcntl.flock(held, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(
                f"Another run is using {folder}. Wait for it, or choose another --out."
            ) from None
        yield
    finally:
        os.close(held)


def executor_of(workers: int | None) -> "closing[Executor]":
    from app.workers.processes import executor_for

    return closing(executor_for(settings_with(workers=workers)))
