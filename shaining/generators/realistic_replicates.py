"""In a worker: one replicate of a study of factors."""

from collections.abc import Sequence

from shaining.errors import LimitError
from shaining.generators import realistic_prior
from shaining.generators.draws import log_of
from shaining.generators.factors import with_factors
from shaining.generators.options import RealisticOptions
from shaining.generators.random_kernels import derive
from shaining.generators.recipes import VERSIONS, ProcessRecipe
from shaining.specs.sample import Recipe

Fixed = tuple[tuple[str, float], ...]  # settings and their values
# With more, a study could end up with only the odd processes that stay small whatever is set.
_ATTEMPTS = 30


def varied(drawn: ProcessRecipe, fixed: Fixed) -> ProcessRecipe:
    """The drawn recipe with the `fixed` settings. It keeps the seeds of its structure and its cases."""
    (settings, structure), values = realistic_prior.unpacked(drawn.process), dict(fixed)
    n_traces = int(values.pop("traces", drawn.n_traces))
    process = realistic_prior.packed(with_factors(settings, values), structure)
    return ProcessRecipe(process, n_traces, drawn.seed)


def draw(
    space: RealisticOptions, coalitions: Sequence[Fixed], seed: int, replicate: int
) -> dict[Fixed, tuple[str, Recipe]]:
    """Draw one process, and return the id and the recipe of its log under each coalition.

    If one log passes the limit of events, all are drawn again, so all coalitions keep the same processes.
    """
    for attempt in range(_ATTEMPTS):
        drawn, logs = realistic_prior.draw(derive(derive(seed, replicate), attempt), space), {}
        # The last coalitions have the highest values, and so pass the limit soonest.
        for fixed in reversed(coalitions):
            recipe = varied(drawn, fixed)
            played = realistic_prior.play(recipe, VERSIONS["realistic"], space.max_events)
            if not len(played.offsets):
                break
            logs[fixed] = log_of(played).id, recipe.stored("realistic")
        else:
            return logs
    setting = " and ".join(f"{name} = {value:g}" for name, value in fixed) or "no factor set"
    raise LimitError(
        f"With {setting}, the variants of most logs pass the limit of {space.max_events:,} events. "
        "Raise generator.max_events, or use lower values."
    )
