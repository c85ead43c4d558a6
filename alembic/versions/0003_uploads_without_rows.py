"""Uploads no longer keep any cell of their file, and the fingerprints of all jobs have one form."""

import json
import re
from collections import Counter
from typing import Any

from alembic import op

from app.storage.database import ERASURE_OWED
from shaining.logs.lifecycle import reason_for

revision = "0003"
down_revision = "0002"

_QUOTED_CELLS = re.compile(
    r"""^(The values of (?:'(?:\\.|[^\\'])*'|"(?:\\.|[^\\"])*")) \(.*\)(?= do not say)"""
)
_LIFECYCLE = "events with lifecycle "


def upgrade() -> None:
    _erase_cells()
    op.execute(
        "UPDATE job SET fingerprint = substr(fingerprint, 7) WHERE substr(fingerprint, 1, 5) = 'study'"
    )


def _erase_cells() -> None:
    run = op.get_bind().exec_driver_sql
    for upload_id, stored in run("SELECT id, summary FROM upload").all():
        summary = json.loads(stored)
        if reading := summary.get("reading"):
            reading |= _without_cells(reading)
            run("UPDATE upload SET summary = ? WHERE id = ?", (json.dumps(summary), upload_id))
    run(f"PRAGMA user_version = {ERASURE_OWED}")


def _without_cells(reading: dict[str, Any]) -> dict[str, Any]:
    left_out: Counter[str] = Counter()
    for reason, n in reading["left_out"].items():
        left_out[
            reason_for(reason.removeprefix(_LIFECYCLE)) if reason.startswith(_LIFECYCLE) else reason
        ] += n
    notes = [_QUOTED_CELLS.sub(r"\1", note) for note in reading["notes"]]
    return {"preview": [], "left_out": left_out, "notes": notes}
