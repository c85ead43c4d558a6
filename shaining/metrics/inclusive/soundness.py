"""The soundness of a diagram with inclusive joins."""

from shaining.metrics.base import Absent, Cause, Run
from shaining.metrics.budget import STATES_PER_MARKING
from shaining.metrics.inclusive.game import game_of
from shaining.metrics.inclusive.pruning import pruned
from shaining.models.inclusive import InclusiveNet
from shaining.models.token_game import is_sound

_FEW_TOKENS = 2_000


def game_is_sound(run: Run, inclusive: InclusiveNet) -> bool:
    """Whether the diagram is sound. A few markings usually tell, and else the marking equation helps."""
    most_tokens = run.max_states // STATES_PER_MARKING
    if (sound := is_sound(inclusive, min(most_tokens, _FEW_TOKENS))) is not None:
        return sound
    game = pruned(run.shared(game_of))
    if game is None or not game.usable.all():
        return False
    if (sound := is_sound(inclusive, most_tokens)) is None:
        raise Absent(Cause.BUDGET)
    return sound
