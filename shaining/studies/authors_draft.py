"""The request that the authors' config stands for, however faulty, and where the config has each field."""

from typing import Any, NamedTuple, Self

from shaining.errors import FieldPath, InputError
from shaining.features import find_feature
from shaining.studies.authors import SIZES, our_features, our_miner, own_step

_SPACE = "system_params", "generator_params", "config_space"


class Draft(NamedTuple):
    """Nothing in it has been checked, so that one mistake hides no other."""

    request: dict[str, Any]
    step: FieldPath
    positions: dict[str, int]  # of each feature in the config's lists

    @classmethod
    def of(cls, config: Any) -> Self:
        """Raises `InputError` unless the config has one step for a study."""
        place, step = own_step(config)
        miners, names, values = (
            own if isinstance(own := step.get(key), list) else []
            for key in ("contestants", "feature_names", "feature_values")
        )
        named = {at: name for at, name in enumerate(names) if isinstance(name, str)}
        positions = dict(zip(our_features(list(named.values())), named, strict=True))
        # Where the lists differ in length, nothing says which values are whose.
        values = values if len(values) == len(names) else [None] * len(names)
        space: Any = step
        for key in _SPACE:
            space = own if isinstance(own := space.get(key), dict) else {}
        sizes = {ours: space[key] for key, ours in SIZES.items() if space.get(key) is not None}
        request = {
            "features": {name: values[at] for name, at in positions.items()},
            "miners": [our_miner(own) if isinstance(own, str) else None for own in miners],
            "generator": {
                key: (own * 2)[:2] if isinstance(own, list) else [own] * 2 for key, own in sizes.items()
            },
        }
        return cls(request, place, positions)

    def in_config(self, path: FieldPath) -> FieldPath:
        """A path that leads into the config already stays as it is."""
        match path:
            case ("features", str(name), *inner) if name in self.positions:
                key = "feature_values" if inner or _is_feature(name) else "feature_names"
                return *self.step, key, self.positions[name], *inner
            case ("features", *_):
                return *self.step, "feature_names"
            case ("miners", *inner):
                return *self.step, "contestants", *inner[:1]
            case ("generator", *inner):
                return *self.step, *_SPACE, *(key for key, ours in SIZES.items() if ours in inner[:1])
        return path


def _is_feature(name: str) -> bool:
    try:
        find_feature(name)
    except InputError:
        return False
    return True
