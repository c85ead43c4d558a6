"""A measurement may be an estimate, with its bounds."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    for name in ("low", "high"):
        op.add_column("measurement", sa.Column(name, sa.Float(), nullable=True))
