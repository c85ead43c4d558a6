"""How a notebook shows a study, and a figure's file."""

from base64 import b64encode
from html import escape

import pandas as pd

from shaining.analyses.games.gaps import gaps_text
from shaining.analyses.names import attribution_text, feature_name, metric_name, miner_name
from shaining.specs.spec import StudySpec

MEDIA_TYPES = {"svg": "image/svg+xml", "png": "image/png", "pdf": "application/pdf"}
_MOST_ROWS = 60


class Picture(bytes):
    """The bytes of an SVG, PNG or PDF file."""

    @property
    def format(self) -> str:
        return {b"\x89PNG": "png", b"%PDF": "pdf"}.get(self[:4], "svg")

    def __repr__(self) -> str:
        return f"<{self.format.upper()} file of {len(self):,} bytes>"

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        return {MEDIA_TYPES[self.format]: (self if self.format == "svg" else b64encode(self)).decode()}


def study_html(spec: StudySpec, importance: pd.DataFrame, heading: str) -> str:
    """Return HTML with a study's miners, each feature's share of each metric, and the notes on these."""
    miners = ", ".join(map(miner_name, spec.labels))
    parts = [f"<p><b>{escape(heading)}</b>: {escape(miners)}, on {spec.n_coalitions:,} coalitions.</p>"]
    if len(importance):
        shares = importance.pivot(index=["metric", "miner"], columns="feature", values="share")
        order = [(metric, miner) for metric in spec.metrics for miner in spec.labels]
        shares = shares.loc[
            [cell for cell in order if cell in shares.index],
            [name for name in spec.features if name in shares],
        ]
        gaps = {(row["metric"], row["miner"]): gaps_text(row) for row in importance.to_dict("records")}
        entangled = importance.loc[importance["share"].isna(), "feature"].unique()
        shares[entangled] = "entangled"
        shares.columns = [feature_name(name, spec) for name in shares]
        if any(gaps.values()):
            shares["Absent or estimated"] = [gaps[cell] for cell in shares.index]
        shares.index = pd.MultiIndex.from_tuples([(metric_name(k), miner_name(m)) for k, m in shares.index])
        parts.append("<p>Each feature's share of the mean absolute Shapley value:</p>")
        parts.append(shares.to_html(float_format="{:.0%}".format, na_rep="–", max_rows=_MOST_ROWS))
        parts.append(f"<p>{attribution_text(spec, importance.attrs['attribution'])}</p>")
    return "\n".join([*parts, *(f"<p>{escape(note)}</p>" for note in importance.attrs["notes"])])
