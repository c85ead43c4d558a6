"""What a filtered file may keep of the keys and values that describe the file as a whole."""

import re
from collections.abc import Iterable

_STATISTIC = re.compile(
    r"(?i)^meta_|^n_|case|trace|variant|event|count(?!ry)|total|average|median|(\b|_)(sum|min|max|mean|avg)"
)


def may_tell_of(key: str, value: str, gone: Iterable[str] = ()) -> bool:
    """Tell whether an attribute of a whole log may sum up cases, or names a text that is `gone` with them."""
    mentions = (rf"(?<![^\W_]){re.escape(one)}(?![^\W_])" for one in gone if one and one in f"{key} {value}")
    names_one = "version" not in key.lower() and any(re.search(one, f"{key} {value}") for one in mentions)
    return names_one or bool(_STATISTIC.search(key))
