"""Studies and evaluations without a server, for scripts and notebooks.

In each call, `workers` is a number of processes (by default one per core) or an executor, and `progress` is
True for a bar, False for none, or a function that gets each `Progress`. Wherever a request names a miner, a
metric or a feature, a function or a `Miner`, `Metric` or `Feature` may stand.
"""

from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, cached_property, partial
from typing import Any, Literal

import pandas as pd

from shaining.analyses.explanation import Explanation, explanation
from shaining.analyses.explanation.display import explanation_html
from shaining.analyses.shipped_sample import asks_for_own_logs, borrowed_study, borrowing_spec
from shaining.api.session import Session, Workers, session
from shaining.api.user_parts import by_name
from shaining.archive import load_real_life
from shaining.defaults import none_as_default
from shaining.errors import unknown_name
from shaining.logs import Log
from shaining.logs.reading import read_log
from shaining.measuring.choices import check_request
from shaining.measuring.evaluation import EvaluationPlan, EvaluationRequest, rank, unranked
from shaining.measuring.score_frame import scores_frame
from shaining.models.files import model_from
from shaining.progress import Reporting
from shaining.results import Results
from shaining.specs.kinds import GridSpec
from shaining.specs.sample import Sample
from shaining.specs.spec import StudySpec
from shaining.specs.study import Study
from shaining.specs.valuation import AttributionMethod
from shaining.studies.arguments import named_models, study_request
from shaining.studies.bins import sample_of
from shaining.studies.external import NewMiners, add_miners
from shaining.studies.kinds import kind_of, resolve, resolve_for_log, with_given_logs
from shaining.studies.request import REQUESTS, FeaturesRequest
from shaining.studies.store import MemoryStore


class Explained(Results):
    """The results of a study of one log."""

    @cached_property
    def explanation(self) -> Explanation:
        return explanation(self)

    def explanation_with(
        self, versus: str | None = None, attribution: AttributionMethod | None = None
    ) -> Explanation:
        """Return the explanation of the differences from one miner, or under another attribution."""
        if versus or attribution:
            return explanation(self, versus=versus, attribution=attribution)
        return self.explanation

    def contributions(
        self, alone: bool = False, versus: str | None = None, attribution: AttributionMethod | None = None
    ) -> pd.DataFrame:
        """Return each miner's values on the log, and each player's share in them or its effect `alone`."""
        return self.explanation_with(versus, attribution).frame(alone)

    def _repr_html_(self) -> str:
        return explanation_html(self.explanation, self.study.spec, kind_of(self.study.spec).words.title)


@none_as_default
def run_study(
    spec: str | Mapping[str, Any] | None = None,
    *,
    logs: Iterable[Any] | None = None,
    workers: Workers = None,
    progress: Reporting = True,
    **options: Any,
) -> Results:
    """Run a study of a grid, or of factors: a preset's name or a request, whose keys `options` override.

    With `logs`, each anything that `read_log` takes, it runs on those in place of generated ones.
    """
    given: dict[str, Log] = {}

    def identify(source: Any) -> str:
        log = read_log(source)
        return given.setdefault(log.id, log).id

    known = partial(with_given_logs, given=given, mend="Pass the logs themselves as 'logs'.")

    def trial_sample(trial: GridSpec) -> Sample:
        with session(workers, progress) as running:
            return sample_of(known(trial), running.batch, given)

    resolved = known(resolve(by_name(study_request(spec, options, logs, identify)), trial_sample))
    with session(workers, progress) as running:
        return Results(_run(running, resolved, given))


@none_as_default
def extend_study(
    study: Results | Study, miners: Sequence[Any], *, workers: Workers = None, progress: Reporting = True
) -> Results:
    """Return the study with more miners, which run on its logs. Nothing else is made or measured again."""
    before = study.study if isinstance(study, Results) else study
    grown = add_miners(before, check_request(NewMiners, by_name({"miners": miners}), before.spec).miners)
    with session(workers, progress) as running:
        return (Explained if grown.spec.explained_log else Results)(_run(running, grown, {}))


@none_as_default
def explain(
    log: Any,
    kind: Literal["masks", "features", "activities"] = "masks",
    *,
    workers: Workers = None,
    progress: Reporting = True,
    **options: Any,
) -> Explained:
    """Explain why miners do as they do on this log. `options` are the keys of a request of that kind."""
    if kind not in (kinds := ("masks", "features", "activities")):
        raise unknown_name("kind", kind, kinds).at("kind")
    log = read_log(log)
    given = by_name(options) | {"kind": kind, "log_id": log.id}
    request = check_request(REQUESTS[kind], given)
    with session(workers, progress) as running:
        with ThreadPoolExecutor(1) as beside:
            if isinstance(request, FeaturesRequest) and not asks_for_own_logs(request):
                # The fit takes about as long as the start of the worker that computes the log's features.
                beside.submit(lambda: _real_life().prepare_lookups())
            spec = running.batch.run(partial(resolve_for_log, request, log, request.limits))
        start: Study | StudySpec = spec
        if isinstance(request, FeaturesRequest) and (
            taken := borrowing_spec(request, spec, _real_life().study.spec)
        ):
            start = borrowed_study(taken, log, _real_life(), "real-life")
        return Explained(_run(running, start, {log.id: log}))


@cache
def _real_life() -> Results:
    return Results(load_real_life())


def _run(running: Session, start: Study | StudySpec, logs: Mapping[str, Log]) -> Study:
    return running.finish(MemoryStore(start, logs))


@none_as_default
def evaluate(
    log: Any,
    miners: Sequence[Any] | None = None,
    *,
    models: Sequence[Any] | Mapping[str, Any] = (),
    pool: str | None = None,
    workers: Workers = None,
    progress: Reporting = True,
    **options: Any,
) -> pd.DataFrame:
    """Score miners, or finished models, on a log: one row each, the best first.

    A model is a PNML, BPMN or PTML file, a `Model` or one of pm4py's. `pool` chooses one in BPMN files.
    `options` are `metrics`, `masks`, `weights`, `precision` and `limits`. The columns are the metrics, then
    `score`, `rank`, `pareto`, `causes`, `error`, `unmatched_labels`, `unmatched_activities`, `estimated`,
    `bounds`, `score_span`, `shortfalls` and `model`.
    `attrs["references"]` has what no mining achieves, and `shortfalls` says where a row is no better.
    """
    log = read_log(log)
    named = {name: model_from(model, pool) for name, model in named_models(models).items()}
    given = by_name({"miners": miners, **options}) | {"log_id": log.id, "model_ids": list(named)}
    plan = EvaluationPlan.of(check_request(EvaluationRequest, given).resolved(), log, named)
    with session(workers, progress) as running:
        measured = dict(plan.run(running.batch, running.report))
    references = {name: one for name, one in measured.items() if isinstance(name, str)}
    measurements = [measured[position] for position in range(len(measured) - len(references))]
    results = rank(plan.request, measurements, plan.matches, references)
    names = [result.miner or result.model_id for result in results]
    found = [m.model or named.get(name or "") for name, m in zip(names, measurements, strict=True)]
    return scores_frame(results, names, unranked(references), plan.request.precision, model=found)
