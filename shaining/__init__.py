"""Which characteristics of an event log make a discovery algorithm do well or badly."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from shaining.api import evaluate as evaluate
    from shaining.api import explain as explain
    from shaining.api import extend_study as extend_study
    from shaining.api import run_study as run_study
    from shaining.api.advising import advise as advise
    from shaining.api.joining import join_study as join_study
    from shaining.api.joining import plan_join as plan_join
    from shaining.api.joining import remove_miners as remove_miners
    from shaining.api.log_features import compute_features as compute_features
    from shaining.archive import load_paper as load_paper
    from shaining.archive import load_real_life as load_real_life
    from shaining.archive import load_study as load_study
    from shaining.archive import save_study as save_study
    from shaining.client import Client as Client
    from shaining.errors import InputError as InputError
    from shaining.features import Feature as Feature
    from shaining.logs import Log as Log
    from shaining.logs.filtering import filter_log as filter_log
    from shaining.logs.reading import read_log as read_log
    from shaining.metrics import Metric as Metric
    from shaining.miners import Miner as Miner
    from shaining.miners import Parameter as Parameter
    from shaining.miners.command import command_miner as command_miner
    from shaining.models.files import read_model as read_model
    from shaining.results import Results as Results
    from shaining.studies.factors import list_factors as list_factors

# Each name's module is imported on first use, so that importing the package is instant.
_HOMES = {
    "Client": "client",
    "Feature": "features",
    "InputError": "errors",
    "Log": "logs",
    "Metric": "metrics",
    "Miner": "miners",
    "Parameter": "miners",
    "Results": "results",
    "advise": "api.advising",
    "command_miner": "miners.command",
    "compute_features": "api.log_features",
    "evaluate": "api",
    "explain": "api",
    "extend_study": "api",
    "filter_log": "logs.filtering",
    "join_study": "api.joining",
    "list_factors": "studies.factors",
    "load_paper": "archive",
    "load_real_life": "archive",
    "load_study": "archive",
    "plan_join": "api.joining",
    "read_log": "logs.reading",
    "read_model": "models.files",
    "remove_miners": "api.joining",
    "run_study": "api",
    "save_study": "archive",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'shaining' has no attribute {name!r}")
    return getattr(import_module(f"shaining.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*globals(), *_HOMES]
