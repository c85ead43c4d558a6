"""Run a sampling generator's tasks in a worker, under the limits of their study.

The limits hold for one feature of one log. They concern the features that FEEED or a plug-in computes:
the work of the kernels is bounded by `MAX_GENERATED_EVENTS`.
"""

from collections.abc import Callable, Generator, Hashable, Iterator
from functools import partial
from typing import Any, NamedTuple, TypeVar

from shaining.errors import LimitError
from shaining.execution import Limits, Worker, WorkerFailure
from shaining.features.compute import prepare_feature
from shaining.generators.tasks import Problem
from shaining.registry import call

Result = TypeVar("Result")
# Work that yields a feature's name before it computes that feature, and None when the kernels take over.
Steps = Generator[str | None, None, Result]

_KERNEL_SECONDS = 60  # enough for the largest log that is played out


class _Done(NamedTuple):
    result: Any


def supervise(
    function: str, problem: Problem, arguments: tuple[Any, ...], limits: Limits, worker: Worker
) -> Any:
    """Run the steps of `function(problem, *arguments)`: by name, so that only workers load kernels."""
    steps = partial(_steps, function, problem, arguments)
    slow = [feature for feature in problem.features if not feature.fast]
    prepare: dict[Hashable, Callable[[], object]] = {
        ("generator", problem.generator): partial(
            call, "shaining.generators.draws:warm_up", problem.generator
        ),
        **{("feature", feature.name): partial(prepare_feature, feature) for feature in slow},
    }
    allowed = limits if slow else None
    while True:
        step = None
        try:
            for step in worker.stream(steps, allowed, prepare):  # noqa: B007
                pass
        except WorkerFailure as failure:
            if isinstance(step, str):
                raise LimitError(_failure_message(step, failure, limits)) from None
            if failure.cause != "timeout" or allowed is not limits:
                raise
            # The time went into a large log's play-out, which is no feature's fault.
            allowed = limits.model_copy(update={"seconds": limits.seconds + _KERNEL_SECONDS})
        else:
            assert isinstance(step, _Done)
            return step.result


def _steps(function: str, problem: Problem, arguments: tuple[Any, ...]) -> Iterator[str | _Done | None]:
    yield _Done((yield from call(function, problem, *arguments)))


def _failure_message(feature: str, failure: WorkerFailure, limits: Limits) -> str:
    passed = {"timeout": f"seconds ({limits.seconds:g} s)", "memory": f"memory_mb ({limits.memory_mb} MB)"}
    if failure.cause not in passed:
        return f"The feature {feature!r} crashed on a generated log. {failure} Mend it, or leave it out."
    return (
        f"The feature {feature!r} passed limits.{passed[failure.cause]} on one generated log. "
        "Raise that limit, lower the generator's traces or activities, or leave the feature out."
    )
