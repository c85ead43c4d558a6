"""A paragraph on how a study was made, for a paper. It says only what the study itself has stored."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Literal, get_args

from shaining.analyses.names import feature_name, in_sentence, metric_name, miner_name, value_name
from shaining.errors import unknown_name
from shaining.generators.recipes import FRESH_TRACES
from shaining.metrics import METRICS
from shaining.specs.kinds import FactorsSpec, FeaturesSpec, GeneratedSpec, MasksSpec
from shaining.specs.parts import MinerSpec
from shaining.specs.sample import Recipe
from shaining.specs.spec import StudySpec
from shaining.specs.study import MEASURED, Study
from shaining.texts.latex import escape

Format = Literal["text", "latex"]

_PAPER = (
    "Maldonado et al. (SHAining on Process Mining: Explaining Event Log Characteristics Impact on "
    "Algorithms, ICPM 2025)"
)
_ORIGINS = {
    "base": "in the base sample",
    "drawn": "drawn later for coalitions that lacked logs",
    "searched": "found by a search, and so not at random",
}
_PACKAGES = {"shaining": "SHAining", "python": "Python", "feeed": "FEEED", "gedi": "GEDI"}


def describe_method(study: Study, format: str = "text") -> str:
    if format not in get_args(Format):
        raise unknown_name("format", format, get_args(Format))
    parts = _players(study.spec), _logs(study), _measuring(study), _attribution(study), _releases(study)
    text = " ".join(sentence for part in parts for sentence in part)
    return escape(text) if format == "latex" else text


def _listed(words: Iterable[str]) -> str:
    *first, last = words
    return f"{', '.join(first)} and {last}" if first else last


def _count(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'s' * (n != 1)}"


def _settings(values: Mapping[str, Any]) -> str:
    return ", ".join(f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in values.items())


def _players(spec: StudySpec) -> Iterator[str]:
    subject = {
        "masks": "masks, which each remove a kind of behaviour from one log",
        "factors": "factors that we set",
    }.get(spec.kind, "log features")
    yield f"Following {_PAPER}, we attributed model quality by Shapley values to {subject}."
    subject = "The players were" if len(spec.features) > 1 else "The only player was"
    yield f"{subject} {_listed(_player(spec, name) for name in spec.features)}."
    if isinstance(spec, FeaturesSpec):
        yield "Their values were those of the log that is explained."
    yield (
        f"Sets of up to {_count(spec.max_players, 'player')} gave {_count(spec.n_coalitions, 'coalition')} "
        f"and {_count(spec.n_games, 'game')}."
    )


def _player(spec: StudySpec, name: str) -> str:
    if isinstance(spec, MasksSpec):
        threshold = spec.masking.thresholds.of([name])[name]
        return name.replace("_", " ") + f" (threshold {threshold})" * (threshold is not True)
    values = sorted(spec.features[name])
    if isinstance(spec, FactorsSpec):
        about = _listed(value_name(name, value) for value in values)
    elif name in spec.edges:
        about = _count(len(values), "bin")
    else:
        about = f"{len(values)} values from " * (len(values) > 1) + value_name(name, values[0], values[-1])
        about += (
            f", within {value_name(name, spec.tolerance[name], digits=3)}" if name in spec.tolerance else ""
        )
    plain = feature_name(name, spec)
    return (
        f"{name} ({about})"
        if name in (plain, in_sentence(plain))
        else f"{in_sentence(plain)} ({name}; {about})"
    )


def _logs(study: Study) -> Iterator[str]:
    spec, logs = study.spec, study.sample.logs
    if not isinstance(spec, GeneratedSpec):
        yield f"The utilities were measured elsewhere, and imported as {_count(len(logs), 'row')}."
    elif isinstance(spec, MasksSpec):
        yield f"Each model was mined from the masked log, and scored on the {spec.masking.score_on} one."
    elif isinstance(spec, FactorsSpec):
        yield (
            f"We drew {spec.replicates:,} processes from the generator {_generator(study, spec)}. Each was "
            "played under every coalition, with its factors set and the same random numbers for all else."
        )
    elif spec.generator.log_ids:
        yield f"We used {_count(len(logs), 'given log')}, and generated none."
    else:
        yield from _generated(study, spec)


def _generator(study: Study, spec: GeneratedSpec) -> str:
    logs, generator = study.sample.logs, spec.generator
    versions = sorted({log.source.version for log in logs if isinstance(log.source, Recipe)})
    about = [
        *(f"version {version}" for version in versions),
        _settings(generator.options),
        f"seed {spec.seed}",
    ]
    return f"{generator.name} ({', '.join(filter(None, about))})"


def _generated(study: Study, spec: GeneratedSpec) -> Iterator[str]:
    yield (
        f"Logs came from the generator {_generator(study, spec)}, which was "
        f"asked for at least {_count(spec.replicates, 'log')} per coalition."
    )
    if (cut := spec.cut) and cut.seed is not None:
        yield (
            f"Of the {cut.of_logs:,} such logs of {cut.study} we used a random sample (seed {cut.seed}): "
            f"{cut.n_games:,} of its {cut.of_games:,} games with logs, all with the same chance, and for "
            "each of their coalitions a uniform sample of its logs."
        )
    origins = Counter[str](log.origin for log in study.sample.logs)
    if parts := [
        f"{_count(origins[origin], 'log')} {words}" for origin, words in _ORIGINS.items() if origins[origin]
    ]:
        reached = len(set(study.sample.coalition_of.tolist()) - {0})
        yield f"We had {_listed(parts)}. They met {reached:,} of the coalitions."
    if isinstance(spec, FeaturesSpec) and spec.forecast and spec.forecast.study:
        yield (
            f"These logs and their measurements were taken from the study {spec.forecast.study}, and the "
            "expected values rest on all of its logs."
        )


def _measuring(study: Study) -> Iterator[str]:
    spec, limits = study.spec, study.spec.limits
    metrics = _listed(in_sentence(metric_name(metric)) for metric in spec.metrics)
    yield f"We evaluated {_listed(map(_miner, spec.miners))} by {metrics}."
    if (cut := spec.cut) and cut.taken_over:
        taken_over = _listed(map(miner_name, cut.taken_over))
        timed = ", and all miners were timed anew" * ("exec_time" in spec.metrics)
        yield f"Scores of {taken_over} were taken from {cut.study} where it has them{timed}."
    if study.timed_apart():
        yield "The shipped miners were timed on another machine than the others."
    if any(name in METRICS and METRICS[name].needs_process for name in spec.metrics):
        yield (
            f"The true metrics score a model on {FRESH_TRACES:,} fresh, noise-free traces of the process "
            "behind its log."
        )
    if spec.has_logs:
        # What is taken from another study was measured under the limits of that one.
        new = "new " * bool(spec.cut or (isinstance(spec, FeaturesSpec) and spec.forecast))
        yield (
            f"Each {new}discovery and metric that SHAining ran was limited to {limits.seconds:g} s and "
            f"{limits.memory_mb:,} MB, and each search to {limits.states:,} states."
        )
    if absent := int((study.states > MEASURED).sum()):
        yield f"Of {study.states.size:,} measurements, {absent:,} gave no value, and none was imputed."
    if study.partial:
        yield "The study is not finished."


def _miner(miner: MinerSpec) -> str:
    about = [
        miner.name * (miner.name != miner.label),
        _settings(miner.params),
        "run elsewhere" * miner.external,
    ]
    return miner_name(miner.label) + (f" ({', '.join(filter(None, about))})" if any(about) else "")


def _attribution(study: Study) -> Iterator[str]:
    spec = study.spec
    if spec.baseline == "zero":
        baseline = "zero"
    else:
        baseline = "the mean of the empty coalition" if spec.sampled else "the result on the unmasked log"
    utility = "A coalition's utility is the mean over its measured logs. " * spec.sampled
    yield (
        f"{utility}Shapley values were computed exactly for each game whose coalitions all have a utility, "
        f"with {baseline} as the baseline."
    )
    if isinstance(spec, FactorsSpec):
        yield (
            "A game counts the processes that have all its measurements. Trends were tested at 5 % by "
            f"flipping the signs of processes (seed {spec.seed}), corrected by min-P. The factors are "
            "interventions, so the results are causes."
        )
    elif spec.sampled:
        yield (
            f"Significance was decided at 5 % by permutation tests over logs (seed {spec.seed}), corrected "
            "by max-T. The results describe association, not cause."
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
    return _listed(f"{_PACKAGES.get(name, name)} {versions[name]}" for name in names)
