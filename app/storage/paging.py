"""One page of a query's rows."""

from typing import TypeVar

from sqlmodel import Session, func
from sqlmodel.sql.expression import SelectOfScalar

Row = TypeVar("Row")


def page_of_rows(session: Session, query: SelectOfScalar[Row], window: slice) -> tuple[list[Row], int]:
    """Return the query's rows in the window, and how many it has in all."""
    rows = list(session.exec(query.slice(window.start, window.stop)))
    if not window.start and (window.stop is None or len(rows) < window.stop):
        return rows, len(rows)
    counting = query.with_only_columns(func.count(), maintain_column_froms=True).order_by(None)
    return rows, session.connection().execute(counting).scalar_one()
