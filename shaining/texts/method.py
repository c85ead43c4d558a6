"""A paragraph on how a study was made, for a paper. It says only what the study itself has stored."""

from collections.abc import Iterator, Mapping
from typing import Literal, get_args

from shaining.analyses.names import feature_name, metric_name, miner_name
from shaining.errors import unknown_name
from shaining.generators.recipes import FRESH_TRACES
from shaining.metrics import METRICS
from shaining.specs.parts import MinerSpec
from shaining.specs.precision import FOLLOW_PRECISION
from shaining.specs.spec import StudySpec
from shaining.specs.study import MEASURED, Study
from shaining.specs.valuation import SIZE_FEATURES, Valuation
from shaining.studies.kinds import kind_of
from shaining.studies.kinds.words import counted, enumerated, in_sentence, settings_text
from shaining.texts.latex import escape

Format = Literal["text", "latex"]

_PAPER = (
    "Maldonado et al. (SHAining on Process Mining: Explaining Event Log Characteristics Impact on "
    "Algorithms, ICPM 2025)"
)
_PRECISIONS = {
    "whole_cases": "Precision counts escaping edges over whole cases, each replaced by its aligned run.",
    "prefixes": "Precision counts escaping edges over each case's prefix up to its first deviation.",
    "unknown": "How precision was measured is not recorded.",
}
_MEAN = "A coalition's utility is the mean over its measured logs. "
_CONDITIONAL = "This is the paper's conditional attribution, which holds no other feature equal. "
_PACKAGES = {"shaining": "SHAining", "python": "Python", "feeed": "FEEED", "gedi": "GEDI"}


def describe_method(study: Study, valuation: Valuation, format: str = "text") -> str:
    """Describe a study whose results are shown under this valuation, which must be one that applies to it."""
    if format not in get_args(Format):
        raise unknown_name("format", format, get_args(Format))
    logs = kind_of(study.spec).describe_logs(study.sample)
    parts = _players(study.spec), logs, _measuring(study), _attribution(study, valuation), _releases(study)
    text = " ".join(sentence for part in parts for sentence in part)
    return escape(text) if format == "latex" else text


def _players(spec: StudySpec) -> Iterator[str]:
    kind = kind_of(spec)
    yield f"Following {_PAPER}, we attributed model quality by Shapley values to {kind.words.players}."
    subject = "The players were" if len(spec.features) > 1 else "The only player was"
    players = (kind.describe_player(name, feature_name(name, spec)) for name in spec.features)
    yield f"{subject} {enumerated(players)}."
    yield from kind.choice
    yield kind.describe_coalitions()


def _measuring(study: Study) -> Iterator[str]:
    spec, limits = study.spec, study.spec.limits
    metrics = enumerated(in_sentence(metric_name(metric)) for metric in spec.metrics)
    yield f"We evaluated {enumerated(map(_miner, spec.miners))} by {metrics}."
    if set(spec.metrics) & set(FOLLOW_PRECISION):
        yield _PRECISIONS[spec.precision]
    if (cut := spec.cut) and cut.taken_over:
        taken_over = enumerated(map(miner_name, cut.taken_over))
        timed = ", and all miners were timed anew" * ("exec_time" in spec.metrics)
        yield f"Scores of {taken_over} were taken from {cut.study} where it has them{timed}."
    if study.timed_apart():
        yield "The shipped miners were timed on another machine than the others."
    if any(name in METRICS and METRICS[name].needs_process for name in spec.metrics):
        yield (
            f"The true metrics score a model on {FRESH_TRACES:,} fresh, noise-free traces of the process "
            "behind its log."
        )
    if "true_accuracy" in spec.metrics:
        yield "True accuracy also uses traces that are one edit from these, and that the process cannot make."
    if spec.has_logs:
        # What is taken from another study was measured under the limits of that one.
        new = "new " * kind_of(spec).takes_over
        yield (
            f"Each {new}discovery and metric that SHAining ran was limited to {limits.seconds:g} s and "
            f"{limits.memory_mb:,} MB, and each search to {limits.states:,} states."
        )
    if absent := int((study.states > MEASURED).sum()):
        instead = kind_of(spec).if_absent
        yield f"Of {study.states.size:,} measurements, {absent:,} gave no value, and {instead}."
        yield f"The miner had failed in {int(study.miner_failed.sum()):,} of these."
    if estimated := int(study.estimated.sum()):
        yield f"{counted(estimated, 'measurement')} could only be estimated, and counted at that value."
    if study.partial:
        yield "The study is not finished."


def _miner(miner: MinerSpec) -> str:
    about = [
        miner.name * (miner.name != miner.label),
        settings_text(miner.params),
        "run elsewhere" * miner.external,
    ]
    return miner_name(miner.label) + (f" ({', '.join(filter(None, about))})" if any(about) else "")


def _attribution(study: Study, valuation: Valuation) -> Iterator[str]:
    spec = study.spec
    if valuation.baseline == "zero":
        baseline = "zero"
    else:
        baseline = "the mean of the empty coalition" if spec.sampled else kind_of(spec).words.baseline
    marginal = valuation.attribution == "marginal"
    utility = _marginal_utility(spec) if marginal else _MEAN * spec.sampled + _CONDITIONAL * spec.drifts
    yield f"{utility}{kind_of(spec).describe_solving()}, with {baseline} as the baseline."
    if marginal:
        yield (
            "Significance was decided at 5 % by flipping the signs of the regression's errors on groups of "
            f"logs (seed {spec.seed}), corrected by max-T. The results describe association, not cause."
        )
    else:
        yield from kind_of(spec).describe_tests()


def _marginal_utility(spec: StudySpec) -> str:
    sizes = [size for name, size in SIZE_FEATURES.items() if name in spec.predictors + spec.controls]
    held = enumerated(["the other features", *(f"the number of {size}" for size in sizes)])
    return (
        "Unlike the paper, we used the marginal attribution, which credits a feature only with its own "
        f"effect. A coalition's utility is the mean with its features at their values, and with {held} as in "
        "the base sample. It was estimated by a ridge regression with a piecewise linear curve per feature "
        "and a surface per pair. "
    )


def _releases(study: Study) -> Iterator[str]:
    if not study.spec.has_logs:
        return
    first, later = study.provenance.get("versions"), study.provenance.get("later_versions", [])
    yield (f"The study was made with {_versions(first)}." if first else "Its versions were not recorded.")
    for versions in later:
        changed = {name: version for name, version in versions.items() if (first or {}).get(name) != version}
        yield f"Some measurements were made later, with {_versions(changed or versions)}."


def _versions(versions: Mapping[str, str]) -> str:
    names = sorted(versions, key=lambda name: name != "shaining")
    return enumerated(f"{_PACKAGES.get(name, name)} {versions[name]}" for name in names)
