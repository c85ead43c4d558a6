"""A prior that is shaped on real logs. A recipe's process is a seed and its `Settings`."""

import random
import struct
from collections.abc import Callable, Sequence

from shaining.generators.case_kernels import play_cases
from shaining.generators.factors import DEVIATIONS, SETTINGS
from shaining.generators.options import Space
from shaining.generators.process_kernels import build_process
from shaining.generators.recipes import Played, ProcessRecipe
from shaining.generators.settings import PRIOR, Settings, Spread
from shaining.generators.true_models import program_model
from shaining.models import Model

REDRAWS = 1000
_PROCESS = struct.Struct(f"<q{len(Settings._fields)}f")
# Sizes are log-uniform after adding this, or else a fifth of the processes would have under six activities.
_ACTIVITY_SHIFT = 3
_MOST_WEIGHT = 100
_NEW_STRUCTURE, _FURTHER_EDIT = 0.15, 0.4  # chances in a mutation


def packed(settings: Settings, seed: int) -> bytes:
    return _PROCESS.pack(seed, *settings)


def unpacked(process: bytes) -> tuple[Settings, int]:
    seed, *settings = _PROCESS.unpack(process)
    return Settings(*settings), seed


def _whole(span: tuple[int, int], shift: int, share: float) -> int:
    drawn = Spread(span[0] + shift, span[1] + 1 + shift).quantile(share)
    return min(max(int(drawn) - shift, span[0]), span[1])


def _setting(name: str, space: Space, share: float) -> float:
    if name == "activities":
        return _whole(space.activities, _ACTIVITY_SHIFT, share)
    return PRIOR[name].quantile(share)


def draw(seed: int, space: Space) -> ProcessRecipe:
    rng = random.Random(seed)
    settings = Settings(*(_setting(name, space, rng.random()) for name in Settings._fields))
    n_traces = _whole(space.traces, 0, rng.random())
    return ProcessRecipe(packed(settings, rng.getrandbits(63)), n_traces, rng.getrandbits(63))


def mutate(process: bytes, seed: int, space: Space) -> bytes:
    """Draw a few settings again, or the structure."""
    rng, (settings, structure) = random.Random(seed), unpacked(process)
    if rng.random() < _NEW_STRUCTURE:
        return packed(settings, rng.getrandbits(63))
    while True:
        name = rng.choice(Settings._fields)
        settings = settings._replace(**{name: _setting(name, space, rng.random())})
        if rng.random() >= _FURTHER_EDIT:
            return packed(settings, structure)


def without_noise(process: bytes) -> bytes:
    settings, structure = unpacked(process)
    return packed(settings._replace(noise=0, cut_off=0), structure)


def model(process: bytes, names: Callable[[int], Sequence[str]]) -> Model:
    settings, seed = unpacked(process)
    return program_model(build_process(settings, seed), names(int(settings.activities)))


def is_playable(process: bytes) -> bool:
    settings, _ = unpacked(process)
    # The kinds of deviation are weights, and no shares.
    return all(
        SETTINGS[name].low <= value <= (_MOST_WEIGHT if name in DEVIATIONS else SETTINGS[name].high)
        for name, value in settings._asdict().items()
    )


def play(recipe: ProcessRecipe, version: int, max_events: int) -> Played:
    settings, seed = unpacked(recipe.process)
    variants = play_cases(build_process(settings, seed), settings, recipe.n_traces, recipe.seed, max_events)
    return Played(int(settings.activities), *variants)
