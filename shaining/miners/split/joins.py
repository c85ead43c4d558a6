"""The join gateways before each node with several incoming flows."""

from shaining.miners.split.draft import GatewayDraft
from shaining.miners.split.fragments import Fragment, bonds_and_rigids


def add_joins(draft: GatewayDraft) -> None:
    """Add the join gateways. Branches between one split and one join (a bond) get the split's kind.

    Any other join is inclusive for now.
    """
    # The outermost come first. Among equals, a loop comes after the fragment that leads into it.
    fragments = sorted(
        bonds_and_rigids(draft.successors), key=lambda each: (each.depth, each.entry < draft.first_gateway)
    )
    exits: dict[Fragment, int] = {}
    loop_joins: dict[int, int] = {}  # per task, the gateway that has taken all its incoming flows
    joined: dict[tuple[int, int], int] = {}  # per flow, the gateway that has taken it
    for fragment in reversed(fragments):
        entry, exit, is_bond = fragment.entry, fragment.exit, fragment.shape == "bond"
        if exit < draft.first_gateway and exit not in loop_joins:
            arrivals = fragment.arrivals()
            sources = list(dict.fromkeys(joined.get((source, exit), source) for source in arrivals))
            exits[fragment] = join = draft.add_before(exit, draft.kinds[entry] if is_bond else "or", sources)
            joined |= {(source, exit): join for source in arrivals}
        if entry < draft.first_gateway and entry not in loop_joins:
            loop_joins[entry] = draft.add_before(entry, draft.kinds[exit] if is_bond else "or")
    for node in range(draft.first_gateway):
        if len(draft.predecessors[node]) > 1:
            draft.add_before(node, "or")
    # A gateway may bound several bonds. The exit of each takes the kind of its entry, unless it is parallel.
    for fragment in fragments:
        exit = exits.get(fragment, loop_joins.get(fragment.exit, fragment.exit))
        if fragment.shape == "bond" and draft.kinds[exit] != "and":
            draft.kinds[exit] = draft.kinds[loop_joins.get(fragment.entry, fragment.entry)]
