"""A study on a server: its tables, figures and files, and the results that are brought to it."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, Literal, Self, Unpack

from shaining import schemas
from shaining.client.connection import FilePath, segment
from shaining.client.jobs import Job
from shaining.client.uploads import frame, model_file, stored_log
from shaining.defaults import none_as_default
from shaining.games.lattice import format_coalition
from shaining.named_tables import NamedTables
from shaining.specs.valuation import AttributionMethod, Baseline
from shaining.studies.arguments import as_list, join_request

if TYPE_CHECKING:
    import pandas as pd

    from shaining.analyses import Filters
    from shaining.analyses.explanation import Explanation
    from shaining.analyses.notebook import Picture
    from shaining.analyses.rows import Lookup
    from shaining.plots.layout import FigureOptions
    from shaining.results import Results
    from shaining.studies.join_plan import JoinPlan

_MODELS_AT_ONCE = 1000


@none_as_default
class RemoteStudy(Job, schemas.Study, NamedTables):
    """A study on a server, with the tables of `Results`. While it runs, it answers from what it has."""

    def table(self, name: str, **filters: Unpack["Filters"]) -> "pd.DataFrame":
        """Fetch all rows of a table. Its `attrs` hold `baseline`, `attribution`, `partial` and `notes`."""
        from shaining.client.tables import fetch_table

        return fetch_table(self._connection, self._path, name, _query(filters))

    def errors(self) -> "pd.DataFrame":
        """List the error messages of the miners and metrics that failed."""
        return frame(self._connection.items(f"{self._path}/errors")).reindex(
            columns=["log_id", "miner", "error"]
        )

    @property
    def explanation(self) -> "Explanation":
        """What helps or hurts each miner, if this is a study of one log."""
        return self.explanation_with()

    def explanation_with(
        self, versus: str | None = None, attribution: AttributionMethod | None = None
    ) -> "Explanation":
        """Fetch the explanation of the differences from one miner, or under another attribution."""
        from shaining.analyses.explanation import Explanation

        answer = self._connection.get(f"{self._path}/explanation", versus=versus, attribution=attribution)
        return Explanation.model_validate(answer, extra="ignore")

    def contributions(
        self, alone: bool = False, versus: str | None = None, attribution: AttributionMethod | None = None
    ) -> "pd.DataFrame":
        """Return each miner's values on the log, and each player's share in them or its effect `alone`."""
        return self.explanation_with(versus, attribution).frame(alone)

    def lookup(self, values: Any, **filters: Unpack["Filters"]) -> "Lookup":
        """Expected metrics and contributions, for a mapping of feature values or for a log."""
        from shaining.analyses.rows import Lookup

        by_name = isinstance(values, Mapping)
        request = (
            {"features": dict(values)} if by_name else {"log_id": stored_log(self._connection, values).id}
        )
        answer = self._connection.post(f"{self._path}/lookup", request, **_query(filters))
        return Lookup.model_validate(answer, extra="ignore")

    def figures(self) -> "pd.DataFrame":
        """The figures that suit this study, and how to read each."""
        return frame(self._connection.items(f"{self._path}/figures"))

    def figure(
        self, name: str, format: Literal["svg", "png", "pdf"] = "svg", **options: Unpack["FigureOptions"]
    ) -> "Picture":
        """Fetch a figure as bytes, which a notebook shows. It takes the options of `Results.figure`."""
        from shaining.analyses.notebook import Picture

        url = f"{self._path}/figures/{segment(name)}"
        return Picture(self._connection.content(url, format=format, **_query(options)))

    def latex(self, name: str, **filters: Unpack["Filters"]) -> str:
        from shaining.texts.latex import check_printable

        check_printable(name)
        return self._connection.content(
            f"{self._path}/{segment(name)}", format="latex", **_query(filters)
        ).decode()

    def method(
        self, format: Literal["text", "latex"] = "text", attribution: AttributionMethod | None = None
    ) -> str:
        """How the study was made, as a paragraph for a paper."""
        return self._connection.content(
            f"{self._path}/method", format=format, attribution=attribution
        ).decode()

    def _repr_html_(self) -> str:
        from shaining.analyses.explanation.display import explanation_html
        from shaining.analyses.notebook import study_html

        heading = f"{self.name or self.id} ({self.status})"
        if self.spec.explained_log:
            return explanation_html(self.explanation, self.spec, heading)
        return study_html(self.spec, self.importance(), heading)

    def download_table(self, name: str, path: FilePath, **filters: Unpack["Filters"]) -> Path:
        """Write a table to a CSV file, without holding it in memory."""
        return self._connection.download(
            f"{self._path}/{segment(name)}", path, format="csv", **_query(filters)
        )

    def download_report(self, path: FilePath, baseline: Baseline | None = None, **filters: Any) -> Path:
        """Write the report, which is one self-contained HTML page."""
        query = _query({"baseline": baseline, **filters})
        return self._connection.download(f"{self._path}/report", path, **query)

    def download_archive(self, path: FilePath, summaries: bool = False) -> Path:
        """Save the study for `shaining.load_study`. With `summaries`, the file holds its analyses too."""
        return self._connection.download(f"{self._path}/archive", path, summaries=summaries)

    def download_logs(self, path: FilePath) -> Path:
        """Save a zip file that holds each log as `<log_id>.xes`."""
        return self._connection.download(f"{self._path}/logs.zip", path)

    def load(self) -> "Results":
        """Download the study as it is now, with its summaries, to analyse it in this process."""
        from shaining.archive import load_study
        from shaining.results import Results

        with TemporaryDirectory() as folder:
            return Results(load_study(self.download_archive(Path(folder, "study.zip"), summaries=True)))

    def clone(self, name: str | None = None) -> Self:
        """A copy of a finished study, also of a read-only one."""
        return self.of(self._connection, self._connection.post(f"{self._path}/copy", name=name))

    def add_miners(self, miners: Sequence[Any]) -> Self:
        """Start measuring more miners on the same logs."""
        return self._become(self._connection.post(f"{self._path}/miners", {"miners": as_list(miners)}))

    def remove_miners(self, labels: str | Sequence[str]) -> Self:
        """Remove miners and their measurements. `wait` then waits until the summaries are renewed."""
        self._connection.delete(f"{self._path}/miners", miner=as_list(labels))
        return self.refresh()

    def join(
        self, miners: Any, *, name: str | None = None, idempotency_key: str | None = None, **options: Any
    ) -> Self:
        """Start a new study, as `shaining.join_study` makes of this one."""
        request = join_request(miners, options)
        answer = self._connection.post(f"{self._path}/join", request, idempotency_key, name=name)
        return self.of(self._connection, answer)

    def plan_join(self, miners: Any, **options: Any) -> "JoinPlan":
        """Estimate a `join` without starting it. The server times the miners on a few logs."""
        from shaining.studies.join_plan import JoinPlan

        answer = self._connection.post(f"{self._path}/join", join_request(miners, options), dry_run=True)
        return JoinPlan.model_validate(answer, extra="ignore")

    def post_models(self, miner: str, models: Mapping[str, Any], *, pool: str | None = None) -> Self:
        """Send an external miner's models by log id, for the study to score. Each 1,000 are a batch."""
        pairs = list(models.items())
        for start in range(0, len(pairs), _MODELS_AT_ONCE):
            batch = [(log_id, *model_file(model)) for log_id, model in pairs[start : start + _MODELS_AT_ONCE]]
            files = [("files", (log_id + Path(name).suffix, content)) for log_id, name, content in batch]
            form = {"miner": miner, "pool": pool}
            self._become(self._connection.post_files(f"{self._path}/models", files, form)["study"])
        return self

    def post_results(self, miner: str, results: Iterable[Mapping[str, Any]]) -> Self:
        """Send an external miner's results. Each has a `log_id`, and `metrics` or a failure's `cause`."""
        receipt = self._connection.post(f"{self._path}/results", {"miner": miner, "results": list(results)})
        return self._become(receipt["study"])


def _query(filters: Mapping[str, Any]) -> dict[str, Any]:
    return {
        key: [format_coalition(one) if isinstance(one, Mapping) else one for one in as_list(value)]
        for key, value in filters.items()
        if value is not None
    }
