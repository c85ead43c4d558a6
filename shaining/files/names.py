"""The one spelling of an activity's name, in logs and in models."""

from unicodedata import normalize

_INVISIBLE = dict.fromkeys(map(ord, "\xad\u200b\u200e\u200f\u2060\ufeff"))


def activity_name(text: str) -> str:
    """Spell a name in one way, however its accents are stored and whatever white space parts its words."""
    return normalize("NFC", " ".join(text.translate(_INVISIBLE).split()))


def caseless(text: str) -> str:
    return normalize("NFKC", activity_name(text).casefold())
