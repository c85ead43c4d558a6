"""A given model's labels, spelt as the log spells them."""

from collections import Counter
from collections.abc import Sequence

from shaining.models.model import Model
from shaining.models.net import Net


def _plain(name: str) -> str:
    """Modelers break long names into lines, and ProM appends the lifecycle step."""
    words = " ".join(name.split())
    return words[:-9] if words.lower().endswith("+complete") else words


def spelt_like(model: Model, activities: Sequence[str]) -> Model:
    """A label that is no activity becomes the only one that differs in white space or a lifecycle step."""
    known, alike = set(activities), Counter(map(_plain, activities))
    spelling = {_plain(name): name for name in activities if alike[_plain(name)] == 1}

    def respelt(label: str | None) -> str | None:
        return label if label is None or label in known else spelling.get(_plain(label), label)

    source = model.source
    if isinstance(source, Net):
        transitions = tuple(t._replace(label=respelt(t.label)) for t in source.transitions)
        return Model(source._replace(transitions=transitions), model.from_tree)
    return Model(source._replace(nodes=tuple(n._replace(label=respelt(n.label)) for n in source.nodes)))
