"""The first tables."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "job",
        sa.Column("key", sa.Integer(), nullable=False),
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("type", sa.String(), nullable=False),
        sa.Column("name", sa.String(), nullable=True),
        sa.Column("status", sa.String(), nullable=False),
        sa.Column("stage", sa.String(), nullable=False),
        sa.Column("done", sa.Integer(), nullable=False),
        sa.Column("total", sa.Integer(), nullable=False),
        sa.Column("seconds_left", sa.Float(), nullable=True),
        sa.Column("error", sa.String(), nullable=True),
        sa.Column("created_at", sa.Float(), nullable=False),
        sa.Column("started_at", sa.Float(), nullable=True),
        sa.Column("finished_at", sa.Float(), nullable=True),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("idempotency_key", sa.String(), nullable=True),
        sa.Column("fingerprint", sa.String(), nullable=True),
        sa.Column("request", sa.JSON(), nullable=False),
        sa.Column("summary", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("key", name="pk_job"),
        sa.UniqueConstraint("id", name="uq_job_id"),
        sa.UniqueConstraint("idempotency_key", name="uq_job_idempotency_key"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_job_status", "job", ["status"], unique=False)
    op.create_table(
        "log",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("is_recipe", sa.Boolean(), nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_log"),
    )
    op.create_table(
        "model",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("name", sa.String(), nullable=True),
        sa.Column("created_at", sa.Float(), nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_model"),
    )
    op.create_table(
        "checkpoint",
        sa.Column("job", sa.Integer(), nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["job"], ["job.key"], name="fk_checkpoint_job", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("job", name="pk_checkpoint"),
    )
    op.create_table(
        "input",
        sa.Column("job", sa.Integer(), nullable=False),
        sa.Column("log_id", sa.String(), nullable=False),
        sa.ForeignKeyConstraint(["job"], ["job.key"], name="fk_input_job", ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["log_id"], ["log.id"], name="fk_input_log_id"),
        sa.PrimaryKeyConstraint("job", "log_id", name="pk_input"),
        sqlite_with_rowid=False,
    )
    op.create_index("ix_input_log_id", "input", ["log_id"], unique=False)
    op.create_table(
        "measurement",
        sa.Column("job", sa.Integer(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("miner", sa.Integer(), nullable=False),
        sa.Column("metric", sa.Integer(), nullable=False),
        sa.Column("state", sa.Integer(), nullable=False),
        sa.Column("value", sa.Float(), nullable=True),
        sa.Column("error", sa.String(), nullable=True),
        sa.ForeignKeyConstraint(["job"], ["job.key"], name="fk_measurement_job", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("job", "position", "miner", "metric", name="pk_measurement"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "sample",
        sa.Column("job", sa.Integer(), nullable=False),
        sa.Column("scored_on", sa.String(), nullable=True),
        sa.Column("members", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["job"], ["job.key"], name="fk_sample_job", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("job", name="pk_sample"),
    )
    op.create_table(
        "score",
        sa.Column("job", sa.Integer(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("model_id", sa.String(), nullable=True),
        sa.Column("outcomes", sa.JSON(), nullable=False),
        sa.Column("error", sa.String(), nullable=True),
        sa.ForeignKeyConstraint(["job"], ["job.key"], name="fk_score_job", ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["model_id"], ["model.id"], name="fk_score_model_id"),
        sa.PrimaryKeyConstraint("job", "position", name="pk_score"),
    )
    op.create_index("ix_score_model_id", "score", ["model_id"], unique=False)
    op.create_table(
        "study_log",
        sa.Column("job", sa.Integer(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("log_id", sa.String(), nullable=False),
        sa.Column("origin", sa.String(), nullable=False),
        sa.ForeignKeyConstraint(["job"], ["job.key"], name="fk_study_log_job", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("job", "position", name="pk_study_log"),
        sqlite_with_rowid=False,
    )
    op.create_index("ix_study_log_log_id", "study_log", ["log_id"], unique=False)
    op.create_table(
        "submission",
        sa.Column("job", sa.Integer(), nullable=False),
        sa.Column("miner", sa.String(), nullable=False),
        sa.Column("log_id", sa.String(), nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["job"], ["job.key"], name="fk_submission_job", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("job", "miner", "log_id", name="pk_submission"),
    )
    op.create_table(
        "upload",
        sa.Column("log_id", sa.String(), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("created_at", sa.Float(), nullable=False),
        sa.Column("summary", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["log_id"], ["log.id"], name="fk_upload_log_id"),
        sa.PrimaryKeyConstraint("log_id", name="pk_upload"),
    )
    op.create_table(
        "utility",
        sa.Column("job", sa.Integer(), nullable=False),
        sa.Column("miner", sa.Integer(), nullable=False),
        sa.Column("metric", sa.Integer(), nullable=False),
        sa.Column("numbers", sa.LargeBinary(), nullable=False),
        sa.Column("counts", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["job"], ["job.key"], name="fk_utility_job", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("job", "miner", "metric", name="pk_utility"),
    )
