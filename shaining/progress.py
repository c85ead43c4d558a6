"""Progress bars, for work in this process and for jobs on a server."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import Any, NamedTuple, Protocol

from tqdm import tqdm


class Progress(NamedTuple):
    """How far a stage is. A generator that is given `checkpoint` goes on from here, to the same end."""

    stage: str
    done: int
    total: int
    checkpoint: bytes | None = None


class StageProgress(Protocol):
    """What every report of progress has, be it a study's, a search's or a remote job's."""

    @property
    def stage(self) -> str: ...
    @property
    def done(self) -> int: ...
    @property
    def total(self) -> int: ...


# True for a bar, False for none, or a function that gets each `StageProgress`.
Reporting = bool | Callable[[Any], object]


class Bars:
    """Shows a progress bar per stage, as plain text, which a notebook displays without widgets."""

    def __init__(self, redraw_seconds: float = 0.3) -> None:
        self._redraw_seconds = redraw_seconds
        self._bar: tqdm | None = None

    def __call__(self, step: StageProgress) -> None:
        if self._bar is None or self._bar.desc != step.stage:
            self.close()
            self._bar = tqdm(
                desc=step.stage,
                # What a resumed job did earlier says nothing about its pace.
                initial=step.done,
                total=step.total,
                bar_format="{l_bar}{bar}| {n:,}/{total:,} [{elapsed}, {remaining} left]"
                if step.total > 1
                else "{desc} [{elapsed}]",
                mininterval=self._redraw_seconds,
                miniters=0,
                smoothing=0.05,
            )
        self._bar.total = step.total
        self._bar.update(step.done - self._bar.n)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
        self._bar = None


@contextmanager
def reporter(progress: Reporting) -> Iterator[Callable[[StageProgress], object]]:
    with closing(Bars()) as bars:
        yield progress if callable(progress) else bars if progress else lambda _: None
