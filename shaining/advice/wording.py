"""Advice in sentences."""

from collections.abc import Mapping, Sequence

from shaining.advice.answer import Candidate
from shaining.advice.request import AdviceRequest
from shaining.advice.trials import Setting, defaults_of
from shaining.analyses.names import MINER_NAMES, metric_name
from shaining.logs.masks import MASKS, top_variants
from shaining.models.labels import some
from shaining.specs.parts import Value
from shaining.studies.kinds.words import enumerated, in_sentence


def describe(setting: Setting) -> str:
    """Put a setting in words, such as "Split Miner with eta 0.8 on the 20 most frequent variants"."""
    defaults = defaults_of(setting.miner)
    given = {name: value for name, value in setting.params.items() if value != defaults.get(name, ...)}
    params = enumerated(f"{name} {_value(value)}" for name, value in given.items())
    k = setting.masks.get("top_variants")
    removed = [MASKS[name].describe(value) for name, value in setting.masks.items() if name != "top_variants"]
    log = top_variants(k) if k else "the log" if removed else "the whole log"
    without = "," * bool(k and removed) + ", and".join(f" without {phrase}" for phrase in removed)
    return f"{_miner(setting.miner)}{params and ' with '}{params} on {log}{without}"


def describe_change(setting: Setting, name: str, is_mask: bool) -> str:
    if not is_mask:
        return f"{name} {_value(setting.params[name])}, from {_value(defaults_of(setting.miner)[name])}"
    value = setting.masks[name]
    return (
        f"only {top_variants(value)}" if name == "top_variants" else f"without {MASKS[name].describe(value)}"
    )


def recommendation(best: Candidate, default: Candidate | None, weights: Mapping[str, float]) -> str:
    parts = []
    for name in weights:
        before = default.metrics[name] if default and default.key != best.key else None
        now, then = _told_apart(best.metrics[name], before)
        parts.append(f"{in_sentence(metric_name(name))} {now}" + f", from {then}" * (before is not None))
    return f"{best.description}: {'; '.join(parts)}."


def no_recommendation(request: AdviceRequest, n_trials: int, unscored: Mapping[str, int]) -> str:
    """Say that no model was found. The conditions are not blamed for the trials that failed."""
    causes = {cause: n for cause, n in unscored.items() if cause not in ("unsound", "too_large")}
    n_failed, why = sum(causes.values()), ", ".join(causes)
    if n_failed == n_trials:
        return f"No trial of {n_trials:,} could be scored ({why})."
    others = f" {n_failed:,} more could not be scored ({why})." * bool(n_failed)
    conditions = enumerated(text for _, text in _conditions(request))
    return f"No trial of {n_trials - n_failed:,} gave a model that {conditions}.{others}"


def why_not(request: AdviceRequest, metrics: Mapping[str, float | None]) -> str:
    """Say why a setting with these values is not advised."""
    unmet = [text for name, text in _conditions(request) if request.shortfall({name: metrics.get(name)})]
    if unmet:
        return f"what is sought is a model that {enumerated(unmet)}"
    return "one of its metrics is absent" if None in metrics.values() else "the request sets its parameters"


def _conditions(request: AdviceRequest) -> list[tuple[str, str]]:
    """Return each condition in words, after the name of the metric that it is about."""
    conditions = {
        "soundness": "is sound",
        "fitness": request.min_fitness and f"has a fitness of at least {request.min_fitness:g}",
        "fitting": request.min_fitting and f"fits at least {100 * request.min_fitting:g} % of the cases",
        "size": request.max_size and f"has at most {request.max_size} nodes",
    }
    return [(name, str(text)) for name, text in conditions.items() if text] + [
        (name, f"has {side} {bound:g} in {in_sentence(metric_name(name))}")
        for side, bounds in (("at least", request.at_least), ("at most", request.at_most))
        for name, bound in bounds.items()
    ]


def leaves_out(fitting: float | None, missing: Sequence[str], n_activities: int, cases_mined: float) -> str:
    sentences = [f"It is mined from {percent(cases_mined)} of the cases."] * (cases_mined < 1)
    if fitting is not None:
        sentences.append(
            f"It fits {percent(fitting)} of all cases exactly." if fitting < 1 else "It fits every case."
        )
    lacks = f"It lacks {len(missing):,} of the {n_activities:,} activities: {some(missing)}."
    return " ".join([*sentences, lacks if missing else "It has every activity."])


def percent(share: float) -> str:
    """Format a share as a percentage, which reads 0 or 100 only if it is exactly that."""
    return "under 1 %" if 0 < share < 0.005 else "over 99 %" if 0.995 <= share < 1 else f"{100 * share:.0f} %"


def number(value: float | None, digits: int = 2) -> str:
    """Round a value for a sentence, so that one below 1 never reads as 1, nor a small one as 0."""
    if value is None:
        return ""
    if value == int(value):
        return f"{value:,.0f}"
    if abs(value) < 10**-digits:
        return f"{value:.2g}"
    return f"{min(value, 1 - 10**-digits) if value < 1 else value:.{digits}f}"


def _told_apart(one: float | None, other: float | None) -> tuple[str, str]:
    digits = next((n for n in (2, 3, 4) if number(one, n) != number(other, n)), 2)
    return number(one, digits), number(other, digits)


def _miner(name: str) -> str:
    family, *kind = MINER_NAMES[name].split() if name in MINER_NAMES else [None]
    return " ".join([family, "Miner", *kind]) if family else name


def _value(value: Value) -> str:
    return f"{value:.12g}" if isinstance(value, float) else str(value)
