"""What each built-in feature says about a log, and the values that it can have."""

from shaining.features.meanings.counts import OF_COUNTS
from shaining.features.meanings.order import OF_ORDER

MEANINGS = OF_COUNTS | OF_ORDER
