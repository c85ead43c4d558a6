"""What an earlier release left unsaid in the specs and requests that it stored."""

from collections.abc import Mapping
from typing import Any

from shaining.specs.precision import PREFIXES, UNKNOWN

# These became built-in miners together with the key `precision`. Until then, each could only be a user's.
_LATER_MINERS = (
    *("top-variant", "flower", "prefix-tree"),
    *("directly-follows", "history", "refined", "inductive-robust"),
)


def upgraded(stored: Any) -> Any:
    """Complete a stored spec or request. One that names no precision is older than that over whole cases."""
    if not isinstance(stored, Mapping) or "precision" in stored:
        return stored
    if stored.get("kind") == "table":
        return {**stored, "precision": UNKNOWN}
    completed = {**stored, "precision": PREFIXES}
    if isinstance(miners := stored.get("miners"), list):
        completed["miners"] = list(map(_marked, miners))
    return completed


def _marked(miner: Any) -> Any:
    is_users = isinstance(miner, Mapping) and miner.get("name") in _LATER_MINERS and not miner.get("external")
    return {**miner, "user_defined": True} if is_users else miner
