"""Specs as archive format 1 and database format 0001 hold them: one set of keys for every kind."""

from collections.abc import Mapping
from typing import Any

from shaining.metrics import scales_of

_GENERATOR_KEYS = "generator", "base_sample", "max_draws", "search_draws"
_WITHOUT_SPACE = "stored", "masks"


def is_format_1(spec: Mapping[str, Any]) -> bool:
    return "masking" in spec and isinstance(spec.get("generator"), dict) and "undefined" in spec


def upgraded_spec(old: Mapping[str, Any]) -> dict[str, Any]:
    """Upgrade a spec of format 1: drop the empty keys that don't apply, and add the metrics' scales."""
    spec = {
        key: value for key, value in old.items() if value or key not in ("log_id", "undefined", "masking")
    }
    generator = {key: value for key, value in old["generator"].items() if value}
    if generator.get("name") in _WITHOUT_SPACE:
        generator = {key: value for key, value in generator.items() if key not in ("traces", "activities")}
    metrics = old.get("metrics")
    scales = scales_of(map(str, metrics)) if isinstance(metrics, list) else {}
    spec |= {"generator": generator, "scales": {name: scale.model_dump() for name, scale in scales.items()}}
    unused = _GENERATOR_KEYS if old.get("kind") == "table" else ()
    return {key: value for key, value in spec.items() if key not in unused}
