"""Feature names as tables have them: in any letter case, short, or from older releases of FEEED."""

from shaining.features.catalogue import FEATURES
from shaining.files.tables.table import name_key

_RENAMED = {
    "n_unique_traces": "n_variants",
    "ratio_unique_traces_per_trace": "ratio_variants_per_number_of_traces",
}


def feature_names() -> dict[str, str]:
    """The FEEED name of each known spelling of a feature, keyed by the spelling's `name_key`."""
    names = [feature.name for feature in FEATURES]
    spellings = {
        **_RENAMED,
        **{name.replace("eventropy_", "entropy_").removeprefix("epa_"): name for name in names},
        **{feature.short: feature.name for feature in FEATURES if feature.short},
        **{name: name for name in names},
    }
    return {name_key(spelling): name for spelling, name in spellings.items()}
