"""Advice in sentences."""

from collections.abc import Mapping, Sequence

from shaining.advice.answer import Candidate
from shaining.advice.request import REQUIRED, AdviceRequest
from shaining.advice.trials import Setting, defaults_of
from shaining.analyses.names import MINER_NAMES, metric_name
from shaining.logs.masks import MASKS, top_variants
from shaining.models.labels import some
from shaining.specs.estimates import MARK, Estimate, with_estimates
from shaining.specs.parts import Value
from shaining.studies.kinds.words import enumerated, in_sentence, percent

_Metrics = Mapping[str, float | None]
_MISSED_CONDITIONS = ("unsound", "too_large", "lacks_activities")


def describe(setting: Setting, request: AdviceRequest) -> str:
    """Put a setting in words, such as "Split Miner with eta 0.8 on the 20 most frequent variants"."""
    defaults = defaults_of(setting.miner)
    given = {name: value for name, value in setting.params.items() if value != defaults.get(name, ...)}
    params = enumerated(f"{name} {_value(value)}" for name, value in given.items())
    k = setting.masks.get("top_variants")
    removed = [MASKS[name].describe(value) for name, value in setting.masks.items() if name != "top_variants"]
    whole = "the chosen activities" if request.naming_masks else "the log" if removed else "the whole log"
    log = top_variants(k) if k else whole
    without = "," * bool(k and removed) + ", and".join(f" without {phrase}" for phrase in removed)
    return f"{_miner(setting.miner)}{params and ' with '}{params} on {log}{without}"


def describe_change(setting: Setting, name: str, is_mask: bool) -> str:
    if not is_mask:
        return f"{name} {_value(setting.params[name])}, from {_value(defaults_of(setting.miner)[name])}"
    value = setting.masks[name]
    return (
        f"only {top_variants(value)}" if name == "top_variants" else f"without {MASKS[name].describe(value)}"
    )


def recommendation(best: Candidate, default: Candidate | None, request: AdviceRequest) -> str:
    metrics, start = _marked(best), _marked(default) if default and default.key != best.key else {}
    parts = [
        f"F-score {number(metrics['fscore'])}",
        f"{number(metrics['size'])} nodes",
    ] * request.seeks_quality
    for name in request.weights or {}:
        now, then = _told_apart(metrics[name], start.get(name))
        parts.append(f"{in_sentence(metric_name(name))} {now}" + f", from {then}" * bool(then))
    unsound = ", whose model is unsound" * (start.get("soundness") == 0)
    origin = f" at the miner's defaults{unsound}" * (", from" in parts[-1])
    share = percent(best.share_fitting or 0).capitalize()
    return f"{share} of the cases fit the model of {best.description}: {'; '.join(parts)}{origin}."


def _marked(one: Candidate) -> _Metrics:
    return with_estimates(one.metrics, one.estimated, one.bounds)


def sought(request: AdviceRequest) -> str:
    """Put the objective and the conditions of a resolved request in words."""
    names = [in_sentence(metric_name(name)) for name in request.weights or {}]
    objective = names[0] if len(names) == 1 else f"weighted mean of {enumerated(names)}"
    conditions = enumerated(text for _, text in _conditions(request))
    dropped = [MASKS[name].describe(value) for name, value in request.naming_masks.items()]
    scope = f" Models are mined and scored without {', and without '.join(dropped)}." * bool(dropped)
    return f"Sought is the model with the best {objective} that {conditions}.{scope}"


def no_recommendation(request: AdviceRequest, n_trials: int, unscored: Mapping[str, int], ended: bool) -> str:
    """Say that no model was found. The conditions are not blamed for the trials that failed."""
    causes = {cause: n for cause, n in unscored.items() if cause not in _MISSED_CONDITIONS}
    n_failed, why, so_far = sum(causes.values()), ", ".join(causes), " so far" * (not ended)
    if n_failed == n_trials:
        return f"No trial of {n_trials:,}{so_far} could be scored ({why})."
    others = f" {n_failed:,} more could not be scored ({why})." * bool(n_failed)
    conditions = enumerated(text for _, text in _conditions(request))
    return f"No trial of {n_trials - n_failed:,}{so_far} gave a model that {conditions}.{others}"


def why_not(request: AdviceRequest, metrics: _Metrics, better: _Metrics | None = None) -> str:
    """Say why a setting with these values is not advised. `better` are those of a model of higher quality."""
    if metrics.get("soundness") == 0:
        return "it is not sound"
    unmet = [text for name, text in _conditions(request) if request.shortfall({name: metrics.get(name)})]
    if unmet:
        return f"what is sought is a model that {enumerated(unmet)}"
    if None in metrics.values():
        return "one of its metrics is absent"
    if any(isinstance(value, Estimate) for value in metrics.values()):
        return "its scores are only estimates"
    if better is None:
        return "the request sets its parameters"
    fitting, size = metrics["fitting"] or 0, metrics["size"] or 0
    faults = [f"only {percent(fitting)} of the cases fit it"] * (fitting + 0.01 < (better["fitting"] or 0))
    faults += [f"it takes {number(size)} nodes"] * (size > (better["size"] or 0))
    return enumerated(faults) or "it tells real cases from altered ones less well"


def _conditions(request: AdviceRequest) -> list[tuple[str, str]]:
    """Return each condition in words, after the name of the metric that it is about."""
    conditions = {
        "soundness": "is sound",
        REQUIRED: request.require_activities and f"includes {some(request.require_activities)}",
        "fitness": request.min_fitness and f"has a fitness of at least {request.min_fitness:g}",
        "fitting": request.min_fitting and f"fits at least {100 * request.min_fitting:g} % of the cases",
        "size": request.max_size and f"has at most {request.max_size:,} nodes",
    }
    return [(name, str(text)) for name, text in conditions.items() if text] + [
        (name, f"has {side} {bound:g} in {in_sentence(metric_name(name))}")
        for side, bounds in (("at least", request.at_least), ("at most", request.at_most))
        for name, bound in bounds.items()
    ]


def leaves_out(
    fitting: float | None, unseen: _Metrics, missing: Sequence[str], n_activities: int, cases_mined: float
) -> str:
    sentences = [f"It is mined from {percent(cases_mined)} of the cases."] * (cases_mined < 1)
    if fitting is not None:
        sentences.append(
            f"It fits {percent(fitting)} of all cases exactly." if fitting < 1 else "It fits every case."
        )
    if (fitting := unseen.get("fitting")) is not None and (fscore := unseen["fscore"]) is not None:
        sentences.append(
            f"Of cases held back from the miner, {percent(fitting)} fit, with an F-score of {number(fscore)}."
        )
    lacks = f"It lacks {len(missing):,} of the {n_activities:,} activities: {some(missing)}."
    return " ".join([*sentences, lacks if missing else "It has every activity."])


def number(value: float | None, digits: int = 2) -> str:
    """Round a value for a sentence, so that one below 1 never reads as 1, nor a small one as 0."""
    if value is None:
        return ""
    if isinstance(value, Estimate):
        return MARK + number(float(value), digits)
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
