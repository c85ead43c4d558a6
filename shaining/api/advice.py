"""Advice for one log, without a server."""

from collections.abc import Sequence
from typing import Any

from pydantic import PrivateAttr

from shaining.advice.answer import Advice, Candidate
from shaining.advice.request import AdviceRequest
from shaining.advice.search import AdviceSearch
from shaining.api.session import Workers, session
from shaining.api.user_parts import by_name
from shaining.defaults import none_as_default
from shaining.logs import Log
from shaining.logs.masks import masked
from shaining.logs.reading import read_log
from shaining.measuring.choices import check_request
from shaining.models import Model
from shaining.progress import Reporting


class Advised(Advice):
    """Advice with its models and masked logs."""

    _log: Log = PrivateAttr()
    _models: dict[str | None, Model] = PrivateAttr()

    def model(self, candidate: Candidate | None = None) -> Model:
        """Return the model of an item of `alternatives` or `front`, or by default of `best`."""
        return self._models[self.chosen(candidate).model_id]

    def log(self, candidate: Candidate | None = None) -> Log:
        """Return the masked log of an item of `alternatives` or `front`, or by default of `best`."""
        return masked(self.chosen(candidate).masks, self._log)


@none_as_default
def advise(
    log: Any,
    miners: Sequence[Any] | None = None,
    *,
    workers: Workers = None,
    progress: Reporting = True,
    **options: Any,
) -> Advised:
    """Search for the miner, parameters and masks whose model does best on this log.

    `options` are `masks`, `metrics`, `weights`, `require_activities`, `min_fitness`, `min_fitting`,
    `max_size`, `at_least`, `at_most`, `trials`, `seed` and `limits`.
    A function for `progress` gets steps whose `advice` is the best so far.
    """
    log = read_log(log)
    request = check_request(AdviceRequest, by_name({"miners": miners, **options}) | {"log_id": log.id})
    search = AdviceSearch(request.resolved(log), log)
    with session(workers, progress) as running:
        for step in search.run(running.batch):
            running.report(step)
    advised = Advised(**dict(search.advice()))
    shown = (one.model_id for one in advised.candidates if one.model_id)
    advised._log, advised._models = log, {model_id: search.models[model_id] for model_id in shown}
    return advised
