"""Uploads get ids of their own, studies store their summaries, and recipes name their generator."""

import json
from typing import Any

import sqlalchemy as sa
from alembic import op

from shaining.studies.format_1 import upgraded_spec

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    _change_uploads()
    for name in ("feature_values", "values", "states"):
        op.add_column("sample", sa.Column(name, sa.LargeBinary(), nullable=True))
    op.create_table(
        "summary",
        sa.Column("job", sa.Integer(), nullable=False),
        sa.Column("baseline", sa.String(), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["job"], ["job.key"], name="fk_summary_job", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("job", "baseline", "name", name="pk_summary"),
    )
    run = op.get_bind().exec_driver_sql
    for log_id, content in run("SELECT id, content FROM log WHERE is_recipe").all():
        run("UPDATE log SET content = ? WHERE id = ?", (b"1 native\n" + content, log_id))
    for key, spec, summary in run("SELECT key, request, summary FROM job WHERE type = 'study'").all():
        _change_study(key, json.loads(spec), json.loads(summary))


def _change_uploads() -> None:
    """An upload keeps the id that it has, which is its digest."""
    for table in ("upload", "input"):
        op.rename_table(table, f"old_{table}")
    op.drop_index("ix_input_log_id")
    op.create_table(
        "upload",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("digest", sa.String(), nullable=False, index=True),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("created_at", sa.Float(), nullable=False),
        sa.Column("summary", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["digest"], ["log.id"], name="fk_upload_digest"),
        sa.PrimaryKeyConstraint("id", name="pk_upload"),
    )
    op.create_table(
        "input",
        sa.Column("job", sa.Integer(), nullable=False),
        sa.Column("log_id", sa.String(), nullable=False, index=True),
        sa.Column("digest", sa.String(), nullable=False, index=True),
        sa.ForeignKeyConstraint(["job"], ["job.key"], name="fk_input_job", ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["digest"], ["log.id"], name="fk_input_digest"),
        sa.PrimaryKeyConstraint("job", "log_id", name="pk_input"),
        sqlite_with_rowid=False,
    )
    op.execute("INSERT INTO upload SELECT log_id, log_id, name, created_at, summary FROM old_upload")
    op.execute("INSERT INTO input SELECT job, log_id, log_id FROM old_input")
    for table in ("upload", "input"):
        op.drop_table(f"old_{table}")


def _change_study(key: int, spec: dict[str, Any], summary: dict[str, Any]) -> None:
    run = op.get_bind().exec_driver_sql
    own = {miner["label"] for miner in spec["miners"] if not miner["external"]}
    if own & summary.get("awaiting", {}).keys():
        # A copy that was made while a miner was added to its original says that it is done, and is not.
        run(
            "UPDATE job SET status = 'queued', stage = 'queued' WHERE key = ? AND status = 'succeeded'",
            (key,),
        )
    if spec["generator"]["name"] == "native":
        # Its logs would be played out in two ways. Nothing is measured yet, so generation starts again.
        run("DELETE FROM checkpoint WHERE job = ?", (key,))
    # `split` is now another algorithm. If work on it goes on, what it has measured so far is done again.
    changed = [
        at for at, miner in enumerate(spec["miners"]) if miner["name"] == "split" and not miner["external"]
    ]
    n_logs = run("SELECT count(*) FROM study_log WHERE job = ?", (key,)).scalar_one()
    count = "SELECT count(*) FROM measurement WHERE job = ? AND miner = ?"
    begun = [at for at in changed if 0 < run(count, (key, at)).scalar_one() < n_logs * len(spec["metrics"])]
    # The same request now has another fingerprint, so an Idempotency-Key alone finds the study.
    run(
        "UPDATE job SET request = ?, summary = ?, fingerprint = NULL WHERE key = ?",
        (json.dumps(upgraded_spec(spec)), json.dumps(summary | ({"outdated": begun} if begun else {})), key),
    )
