"""Ebi's miners, on real logs and samples of their cases.

Its models are not compared: its Inductive Miners have another operator, and its Split Miner is simplified.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import ebi

from benchmarks.peers import ours
from benchmarks.peers.logs import published, with_parts
from benchmarks.peers.timing import Comparison
from shaining.logs import Log
from shaining.logs.pm4py import to_pm4py
from shaining.miners import MINERS

_CAP = 2
_TINY = Log.from_traces(["abc", "acb"])


def _logs() -> list[Log]:
    return with_parts(published("real") + published("corpus"), (0.05, 0.25))


def _variants_as_text(log: Log) -> str:
    """Ebi's own format for variants, the quickest for it to take in."""
    lines = ["finite stochastic language", str(log.n_variants)]
    for trace, count in log.variants():
        lines += [f"{count}/{log.n_cases}", str(len(trace)), *trace]
    return "\n".join(lines) + "\n"


def _call(command: Any, form: Callable[[Log], Any], params: list[str], log: Log) -> Callable[[], Any]:
    command(form(_TINY), *params)  # starts its threads
    given = form(log)

    def call() -> Any:
        try:
            return command(given, *params)
        except Exception as error:
            # Its Split Miner rejects some of its own models.
            if "structural correctness" not in str(error):
                raise
            return None

    return call


def _defaults(miner: str, *names: str) -> list[str]:
    return [str(MINERS[miner].parameters[name].default) for name in names]


def inductive() -> Iterator[Comparison]:
    """Ebi is given pm4py's event log, as its manual shows."""
    theirs = partial(_call, ebi.discover_non_stochastic_inductive_miner, to_pm4py, [])
    yield Comparison("inductive, Ebi", _logs(), partial(ours.discovery, "inductive"), theirs, _CAP)


def infrequent() -> Iterator[Comparison]:
    miner, command = "inductive-infrequent", ebi.discover_non_stochastic_inductive_miner_infrequent
    theirs = partial(_call, command, to_pm4py, _defaults(miner, "noise"))
    yield Comparison(f"{miner}, Ebi", _logs(), partial(ours.discovery, miner), theirs, _CAP)


def split() -> Iterator[Comparison]:
    """Less the time that Ebi takes for a flower model of the same log, which is all intake."""
    params = _defaults("split", "epsilon", "eta")
    yield Comparison(
        "split, Ebi without its intake",
        _logs(),
        partial(ours.discovery, "split"),
        partial(_call, ebi.discover_non_stochastic_split_miner, _variants_as_text, params),
        _CAP,
        intake=partial(_call, ebi.discover_non_stochastic_flower_process_tree, _variants_as_text, []),
        repeats=3,
    )
