"""Adding one's miner to a finished study, such as a shipped one, and taking a miner out again."""

import io
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from os import PathLike
from pathlib import Path
from typing import IO, Any

from cachetools import LRUCache

from shaining.analyses.tables import stored
from shaining.api.own_parts import by_name
from shaining.api.session import Session, Workers, session
from shaining.archive import open_study
from shaining.metrics import METRICS
from shaining.miners import MINERS
from shaining.miners.fingerprint import fingerprint
from shaining.progress import Reporting
from shaining.results import Results
from shaining.specs.provenance import made_here
from shaining.specs.study import Study
from shaining.specs.validation import parse
from shaining.studies import removing
from shaining.studies.arguments import join_request, listed
from shaining.studies.join_plan import JoinPlan, Rehearsal
from shaining.studies.joining import JoinRequest, joined
from shaining.studies.store import FileStore

Source = str | PathLike[str] | Results | Study
# The work of the last interrupted calls that had no folder.
_unfinished = LRUCache[str, io.BytesIO](8)


def join_study(
    study: Source,
    miners: Any,
    *,
    keep: str | PathLike[str] | None = None,
    workers: Workers = None,
    progress: Reporting = True,
    **options: Any,
) -> Results:
    """Compare miners with those of "real-life", "paper", an archive or a study, on a sample of its logs.

    `options` are `features`, `metrics`, `sample`, `seed`, `against`, `max_players` and `limits`.
    After an interruption the same call goes on where it was. With the folder `keep`, so does another process.
    """
    start = cut_for(study, miners, options)
    with session(workers, progress) as running:
        return Results(resumed(running, start, keep))


def plan_join(
    study: Source, miners: Any, *, workers: Workers = None, progress: Reporting = True, **options: Any
) -> JoinPlan:
    """The dry run of `join_study`. It times the miners on a few logs, for about ten seconds."""
    rehearsal = Rehearsal.of(cut_for(study, miners, options))
    with session(workers, progress) as running:
        return running.batch.run(partial(rehearsal.plan, running.batch.executor.workers))


def remove_miners(study: Results | Study, labels: str | Sequence[str]) -> Results:
    """The study without the miners of these labels. The one that is given stays as it is."""
    if isinstance(study, Results):
        return type(study)(removing.remove_miners(study.study, listed(labels)))
    return Results(removing.remove_miners(study, listed(labels)))


def cut_for(study: Source, miners: Any, options: Mapping[str, Any]) -> Study:
    """The joined study before anything is measured."""
    request = parse(JoinRequest, by_name(join_request(miners, options)))
    if isinstance(study, Results | Study):
        return joined(study.study if isinstance(study, Results) else study, "an earlier study", request)
    return joined(open_study(study), Path(study).stem, request)


def resumed(running: Session, study: Study, keep: str | PathLike[str] | None) -> Study:
    """Work is kept under a digest of all that it depends on, so nothing else can ever take it up."""
    spec, owed = study.spec, study.owed()
    miners = [MINERS[miner.name] for miner in spec.miners if miner.label in owed and not miner.external]
    metrics = [METRICS[name] for name in spec.metrics]
    key = fingerprint(
        [made_here()["versions"], spec.model_dump_json(), stored.fingerprint(study), miners, metrics]
    )
    with _work_file(key, keep) as file:
        return running.finish(FileStore(study, file))


@contextmanager
def _work_file(key: str, keep: str | PathLike[str] | None) -> Iterator[IO[bytes]]:
    if keep is None:
        yield _unfinished.setdefault(key, io.BytesIO())
        _unfinished.pop(key, None)
    else:
        Path(keep).mkdir(parents=True, exist_ok=True)
        with Path(keep, f"{key}.jsonl").open("a+b") as file:
            yield file
