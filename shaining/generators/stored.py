"""A grid study on logs that exist already. They are its base sample, and nothing is searched for."""

from collections.abc import Iterator

from shaining.generators.base import GeneratorContext
from shaining.generators.targets import as_sample, coalitions_met, profiles
from shaining.progress import Progress
from shaining.specs.sample import Sample, SampledLog


def generate(context: GeneratorContext) -> Iterator[Progress | Sample]:
    spec = context.spec
    # Two uploads with the same traces are one log.
    logs = sorted({context.logs[log_id] for log_id in context.options.log_ids}, key=lambda log: log.id)
    values = []
    for profile in profiles(logs, context):
        values.append(profile)
        yield Progress("profiling", len(values), len(logs))
    met = [coalitions_met(spec, profile) for profile in values]
    yield as_sample([SampledLog(log.id, "base", log) for log in logs], met, values)
