"""Choosing features that say different things about a set of logs."""

from functools import partial

import pandas as pd

from app.actions import logs
from app.actions.files import SentFile
from app.service import Service
from shaining import schemas
from shaining.features import choose_features
from shaining.features.selection import propose_study, read_feature_table, select_features
from shaining.files.options import ReadOptions


def from_table(
    service: Service, file: SentFile, options: ReadOptions, steps: int
) -> schemas.FeatureSelection:
    with file.on_disk(service.database.scratch) as path:
        read = partial(read_feature_table, path, file.name, options, service.settings.read_limits)
        return service.workers.inputs.call(lambda: _selection(read(), steps))


def from_logs(service: Service, log_ids: list[str], names: list[str], steps: int) -> schemas.FeatureSelection:
    """Choose among the features of these logs. Uploads with the same traces count once."""
    features = choose_features(names or ["all"])
    distinct = {source: log_id for log_id, source in service.logs(log_ids).items()}
    frame = pd.DataFrame(
        [logs.features(service, log_id, features) for log_id in distinct.values()], dtype=float
    )
    return service.workers.inputs.call(partial(_selection, frame, steps))


def _selection(frame: pd.DataFrame, steps: int) -> schemas.FeatureSelection:
    found = select_features(frame)
    return schemas.FeatureSelection(
        items=[schemas.Choice(**item) for item in found.items.to_dict("records")],
        total=len(found.items),
        elbow=found.elbow,
        left_out=found.left_out,
        spec=propose_study(frame, found.features, steps),
    )
