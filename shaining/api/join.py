"""Adding one's miner to a finished study, such as a shipped one, and taking a miner out again."""

import atexit
import shutil
import warnings
from collections.abc import Mapping, Sequence
from functools import cache, partial
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from shaining.api.kept_work import KeptWork, Resume
from shaining.api.session import Session, Workers, session
from shaining.api.user_parts import by_name
from shaining.archive import open_study
from shaining.defaults import none_as_default
from shaining.measuring.choices import check_request
from shaining.progress import Reporting
from shaining.results import Results
from shaining.specs.study import Study
from shaining.studies import miner_removal
from shaining.studies.arguments import as_list, join_request
from shaining.studies.join import JoinRequest, joined
from shaining.studies.join_plan import JoinPlan, Rehearsal

Source = str | PathLike[str] | Results | Study


@none_as_default
def join_study(
    study: Source,
    miners: Any,
    *,
    keep: str | PathLike[str] | None = None,
    resume: Resume = False,
    workers: Workers = None,
    progress: Reporting = True,
    **options: Any,
) -> Results:
    """Compare miners with those of "real-life", "paper", an archive or a study, on a sample of its logs.

    `options` are `features`, `metrics`, `sample`, `seed`, `against`, `max_players` and `limits`.
    After an interruption, the same call goes on where it was if your miners and metrics state an unchanged
    `version`, or with `resume=True`. With the folder `keep`, so does a call in another process.
    """
    folder = Path(_temporary_folder().name if keep is None else keep)
    work = KeptWork(folder, unmeasured_join(study, miners, options), {})
    with session(workers, progress) as running:
        finished = _finish(running, work, resume)
    if keep is None:
        shutil.rmtree(work.folder, ignore_errors=True)
    return Results(finished)


@none_as_default
def plan_join(
    study: Source, miners: Any, *, workers: Workers = None, progress: Reporting = True, **options: Any
) -> JoinPlan:
    """The dry run of `join_study`. It times the miners on a few logs, for about ten seconds."""
    rehearsal = Rehearsal.of(unmeasured_join(study, miners, options))
    with session(workers, progress) as running:
        return running.batch.run(partial(rehearsal.plan, running.batch.executor.workers))


def remove_miners(study: Results | Study, labels: str | Sequence[str]) -> Results:
    """A copy of the study without the miners of these labels."""
    if isinstance(study, Results):
        return type(study)(miner_removal.remove_miners(study.study, as_list(labels)))
    return Results(miner_removal.remove_miners(study, as_list(labels)))


def unmeasured_join(study: Source, miners: Any, options: Mapping[str, Any]) -> Study:
    """The joined study before anything is measured."""
    if isinstance(study, Results | Study):
        source, name = study.study if isinstance(study, Results) else study, "an earlier study"
    else:
        source, name = open_study(study), Path(study).stem
    return joined(
        source, name, check_request(JoinRequest, by_name(join_request(miners, options)), source.spec)
    )


def _finish(running: Session, work: KeptWork, resume: Resume) -> Study:
    store = work.open(resume, "resume={!r}", partial(warnings.warn, stacklevel=5))
    try:
        return running.finish(store)
    except KeyboardInterrupt as interrupt:
        option = " with resume=True" if work.unversioned else ""
        interrupt.add_note(f"What is done is kept. To go on, repeat the call{option}.")
        raise


@cache
def _temporary_folder() -> TemporaryDirectory[str]:
    """The folder for joins that name none. It is removed when this process ends."""
    folder = TemporaryDirectory(prefix="shaining-joins-")
    atexit.register(folder.cleanup)
    return folder
