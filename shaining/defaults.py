"""The rule of the public calls that None for an optional argument stands for its default."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

Public = TypeVar("Public", bound=Callable[..., Any])


def none_as_default(public: Public) -> Public:
    """Make a function, or the constructor and public methods of a class, treat None as left out."""
    if isinstance(public, type):
        for name, method in vars(public).items():
            if inspect.isfunction(method) and (name == "__init__" or not name.startswith("_")):
                setattr(public, name, none_as_default(method))
        return public
    parameters = inspect.signature(public).parameters
    required = {name for name, parameter in parameters.items() if parameter.default is parameter.empty}

    @wraps(public)
    def call(*arguments: Any, **keywords: Any) -> Any:
        filled = [
            parameter.default if value is None and parameter.name not in required else value
            for value, parameter in zip(arguments, parameters.values(), strict=False)
        ]
        given = {name: value for name, value in keywords.items() if value is not None or name in required}
        return public(*filled, *arguments[len(filled) :], **given)

    return cast(Public, call)
