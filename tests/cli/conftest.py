import json
from typing import NamedTuple

import pytest

from app.cli import main
from tests.client.conftest import plugged, plugin_folder, plugins_installed, server
from tests.service.inputs import TRACES, table

__all__ = ["plugged", "plugin_folder", "plugins_installed", "server"]


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def shaining(capsys, tmp_path, monkeypatch):
    """Runs the command in this process, in a folder that holds log.csv."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "log.csv").write_bytes(table(TRACES))

    def run(line, *more):
        with pytest.raises(SystemExit) as ended:
            main([*line.split(), *map(str, more)])
        return Outcome(ended.value.code, *capsys.readouterr())

    return run
