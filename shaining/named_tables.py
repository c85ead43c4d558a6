"""The methods that give a study's tables by name, in the library and in the client alike."""

from typing import TYPE_CHECKING, Any, Protocol, Unpack, cast

if TYPE_CHECKING:
    import pandas as pd

    from shaining.analyses import Filters


class _TableMethod(Protocol):
    def __call__(self, **filters: Unpack["Filters"]) -> "pd.DataFrame": ...


class _Table:
    """The method that gives the table whose name it has."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._method: Any = lambda study, **filters: study.table(name, **filters)

    def __get__(self, study: Any, owner: type) -> _TableMethod:
        return cast(_TableMethod, self._method.__get__(study, owner))


class NamedTables:
    """A mixin that makes `effects(...)` short for `table("effects", ...)`, and so for every table."""

    utilities = _Table()
    logs = _Table()
    measurements = _Table()
    shapley = _Table()
    importance = _Table()
    effects = _Table()
    ranking = _Table()
    correlations = _Table()
    findings = _Table()
    robustness = _Table()
    feasibility = _Table()
    feasibility_map = _Table()
    interactions = _Table()
    portfolio = _Table()
    differences = _Table()
    references = _Table()
    activities = _Table()
    validation = _Table()
