"""How a spec names its miners, metrics and generator. It opens without the plug-ins that it names."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field, JsonValue

from shaining.specs.validation import Strict

Value = JsonValue


class MinerSpec(Strict):
    name: str = Field(min_length=1, max_length=100)
    params: dict[str, Value] = Field({})
    label: str = Field("", max_length=100, description="What results call it. By default, its name.")
    external: bool = Field(False, description="It runs elsewhere, and its results are posted to the study.")
    user_defined: bool = Field(
        False,
        description="It is the user's miner of this name, and the built-in one may not stand in for it.",
        exclude_if=lambda user_defined: not user_defined,
    )


class Cut(Strict):
    """Where a joined study has its logs from, and the measurements of its first miners."""

    study: str
    taken_over: list[str] = Field(description="The labels of that study's miners. The others have joined.")
    seed: int | None = Field(description="Of the sample. Null if no log was left out.")
    n_logs: int
    of_logs: int = Field(description="Those that the study has for these features.")
    n_games: int
    of_games: int = Field(description="Those whose coalitions all have logs there.")

    @property
    def note(self) -> str:
        if self.seed is None:
            return f"The logs are all that {self.study} has for these features."
        games = f"{self.n_games:,} of its" if self.n_games < self.of_games else "all its"
        return (
            f"All miners are compared on a random sample of {self.study} (seed {self.seed}): {self.n_logs:,} "
            f"of its {self.of_logs:,} logs, for {games} {self.of_games:,} games with logs. "
            "A coalition outside the sample is unreached, which is no failure of a miner."
        )


class Scale(Strict):
    """A metric's direction and range."""

    higher_is_better: bool
    low: float | None = Field(None, description="The least value that it can have, if that is known.")
    high: float | None = None


class GeneratorSpec(BaseModel):
    """A generator's `name`, and beside it that generator's own options. GET /v1/generators lists them."""

    model_config = ConfigDict(extra="allow")

    name: str = "native"

    @property
    def options(self) -> dict[str, Any]:
        return dict(self.model_extra or {})

    @property
    def log_ids(self) -> list[str]:
        """The ids of the stored logs that the generator is given, if it has this option."""
        return list(self.options.get("log_ids") or [])
