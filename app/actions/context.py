"""What the server checks a request against: its store, its limits, and the study in the URL."""

from collections.abc import Container, Mapping
from contextlib import suppress
from functools import cached_property, partial
from typing import cast

from app.actions import external, models
from app.errors import NotFound
from app.service import Service
from app.storage.jobs import COLLECTIONS, JobType
from app.storage.studies import spec_of
from shaining.errors import LimitError
from shaining.execution import Limits
from shaining.measuring.choices import CATALOGUES
from shaining.specs.fields import Context
from shaining.specs.spec import StudySpec
from shaining.specs.validation import Mistakes

_KINDS = {"/v1/logs": "log", "/v1/models": "model"} | {path: kind for kind, path in COLLECTIONS.items()}


class ServerContext(Context):
    """The context of one request. `route` is like /v1/logs/{id}, and `path` has its parameters."""

    def __init__(self, service: Service, route: str, path: Mapping[str, str]) -> None:
        stored = {kind: partial(service.job, cast(JobType, kind)) for kind in COLLECTIONS}
        super().__init__(CATALOGUES | stored | {"log": service.log, "model": partial(models.find, service)})
        self.service, self.route, self.path = service, route, path
        self._kind_of_id = _KINDS.get(route.partition("/{id}")[0]) if "id" in path else None

    def check_id_in_path(self) -> None:
        if self._kind_of_id:
            self.find(self._kind_of_id, self.path["id"])

    @cached_property
    def study(self) -> StudySpec | None:  # type: ignore[override]
        with suppress(NotFound):
            return spec_of(self.find("study", self.path["id"])) if self._kind_of_id == "study" else None
        return None

    @cached_property
    def logs_of_study(self) -> Container[str]:  # type: ignore[override]
        return external.log_positions(self.service, self.path["id"])

    def check_limits(self, limits: Limits) -> None:
        with Mistakes() as mistakes:
            for name in ("seconds", "memory_mb"):
                asked, most = getattr(limits, name), getattr(self.service.settings, f"max_{name}")
                if name in limits.model_fields_set and asked > most:
                    remedy = f"(SHAINING_MAX_{name.upper()}). Set it to that or less."
                    mistakes.add(
                        LimitError(f"It is {asked:g}, and this server allows {most:g} {remedy}"), name
                    )
