"""Starting a search for advice."""

from app.jobs.advice import AdviceJob
from app.service import Service
from app.storage.tables import JobRow
from shaining.advice.request import AdviceRequest


def start(service: Service, request: AdviceRequest, name: str | None, key: str | None) -> JobRow:
    # A limit that is left out has another default than one that is given.
    # A retry must find the job of a release in which `min_fitness` was never null.
    asked = request.model_copy(update={"min_fitness": 0.9}) if request.min_fitness is None else request
    sent = service.attempt(key, "advice", asked, name, sorted(request.limits.model_fields_set))
    if job := service.earlier(sent):
        return job
    allowed, logs = service.limited(request).limits, service.logs([request.log_id])
    resolved = request.resolved(service.workers.built(logs[request.log_id]))
    resolved.limits = resolved.limits.within(allowed)
    return service.submit(AdviceJob.new_row(resolved, name), sent, logs)
