"""pm4py's Split Miner, fed with activity sequences instead of event objects."""

import re
from typing import Any

from pm4py.algo.discovery.split_miner.dtypes.log import END_LABEL, START_LABEL
from pm4py.algo.discovery.split_miner.variants.classic import ClassicSplitMiner, Parameters

from shaining.logs import Log
from shaining.models import Diagram, Node
from shaining.models.pm4py import diagram_from_pm4py

# pm4py uses activity names as node ids, beside ids of its own that look like these.
_RESERVED = re.compile(r"|(xor|and|or)_\d+|__.*__|.*__loop_(join|split)", re.DOTALL)


class _FromTraces(ClassicSplitMiner):
    def do_extract_traces(self, log: list[list[str]], parameters: Any = None) -> list[list[str]]:
        return log


def discover(log: Log, epsilon: float, eta: float) -> Diagram:
    aliases = {name: f"{name}\0" if _RESERVED.fullmatch(name) else name for name in log.activities}
    traces = []
    for trace, n in log.variants():
        traces += [[START_LABEL, *map(aliases.__getitem__, trace), END_LABEL]] * (n if trace else 0)
    bpmn = _FromTraces().apply(traces, {Parameters.EPSILON: epsilon, Parameters.ETA: eta})
    names: dict[str | None, str] = {alias: name for name, alias in aliases.items()}
    diagram = diagram_from_pm4py(bpmn)
    nodes = tuple(Node(node.kind, names.get(node.label)) for node in diagram.nodes)
    return Diagram(nodes, diagram.flows, as_pm4py_reads=True)
