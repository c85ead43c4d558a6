"""The results of a study, as scripts and notebooks read them: its tables, figures and texts."""

from typing import TYPE_CHECKING, Any, Unpack

from shaining.analyses import Filters, StudyTables
from shaining.analyses.notebook import study_html
from shaining.analyses.query import asked_valuation
from shaining.defaults import none_as_default
from shaining.named_tables import NamedTables
from shaining.plots import draw
from shaining.specs.valuation import AttributionMethod
from shaining.texts.latex import latex_table
from shaining.texts.method import describe_method

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@none_as_default
class Results(StudyTables, NamedTables):
    """The tables, figures and texts of a study as it is now. Make a new one after the study has changed.

    Each table is computed once, and threads may share the object. A frame holds coalitions as
    `name=value;...`, and its `attrs` hold `baseline`, `attribution`, `partial` and `notes`.
    """

    def figure(self, name: str, **options: Any) -> "Figure":
        """Draw a figure. It takes filters, `width`, `height`, `font_size`, `title` and `footer`."""
        return draw(self, name, **options)

    def latex(self, name: str, **filters: Unpack[Filters]) -> str:
        return latex_table(self, name, **filters)

    def method(self, format: str = "text", attribution: AttributionMethod | None = None) -> str:
        """Say how the study was made, as a paragraph for a paper in the format `text` or `latex`."""
        asked = asked_valuation(self.study.spec, {"attribution": attribution})
        return describe_method(self.study, self._used(asked), format)

    def _repr_html_(self) -> str:
        heading = f"A {self.study.spec.kind} study of {len(self.study.sample.logs):,} logs"
        return study_html(self.study.spec, self.importance(), heading)
