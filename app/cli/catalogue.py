"""The commands that describe the features and the factors."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

from typer import Argument

import shaining
from app.cli.options import AsJson, Server
from app.cli.terminal import print_json, say
from shaining.errors import unknown_name

if TYPE_CHECKING:
    from pydantic import BaseModel

Info = TypeVar("Info", bound="BaseModel")


def list_features(
    names: Annotated[list[str] | None, Argument(metavar="[NAME]...", help="By default all.")] = None,
    server: Server = None,
    as_json: AsJson = False,
) -> None:
    """Say what each feature means, and its possible and usual values."""
    from app.routes.catalogues import FeatureInfo
    from shaining.features.catalogue import FEATURES, range_in_words

    features = _catalogue(FeatureInfo, "features", FEATURES, server)
    known = {alias: one for one in features for alias in (one.name, one.short) if alias}
    for name in names or []:
        if name not in known:
            raise unknown_name("feature", name, known)
    chosen = [known[name] for name in names] if names else features
    if as_json:
        print_json({"items": chosen, "total": len(chosen)})
        return
    for one in chosen:
        say(one.name + (f" ({one.short})" if one.short else "") + ("" if one.fast else ", slow to compute"))
        say(f"  {one.description}")
        say(f"  Possible: {range_in_words(one.low, one.high)}.")
        for generator, usual in one.usual.items():
            logs = f"{usual.draws:,} {'smaller ' * usual.small_logs}logs"
            say(f"  Usual with {generator}: {range_in_words(usual.low, usual.high)}, in 90 % of {logs}.")
        say()


def list_factors(server: Server = None, as_json: AsJson = False) -> None:
    """Say what a study of factors can set, and to which values."""
    from app.routes.catalogues import FactorInfo

    factors = _catalogue(FactorInfo, "factors", shaining.list_factors(), server)
    if as_json:
        print_json({"items": factors, "total": len(factors)})
        return
    for one in factors:
        suggested = ", ".join(f"{value:g}" for value in one.suggested)
        say(f"{one.name}: {one.low:g} to {one.high:g}, such as {suggested}")
        say(f"  {one.description}")


def _catalogue(info: type[Info], kind: Any, here: Iterable[object], server: str | None) -> list[Info]:
    if server is None:
        return [info.model_validate(one, from_attributes=True) for one in here]
    with shaining.Client(server) as client:
        frame = client.catalogue(kind).reset_index().astype(object)
    return [info.model_validate(row) for row in frame.where(frame.notna(), None).to_dict("records")]
