from pathlib import Path

import pandas as pd
import pytest

from shaining.models.files import write_bpmn
from tests.library.test_deviations import MODEL, texts


@pytest.mark.parametrize("remote", [False, True])
def test_deviations_are_printed_and_written(shaining, server, remote):
    where = ["--server", server.url] * remote
    Path("model.bpmn").write_bytes(write_bpmn(MODEL))
    done = shaining("deviations log.csv model.bpmn --mask drop_activities=x -o out", *where)
    assert done.out.startswith("7 of 40 cases (18 %) deviate from the model. This compares 5 of"), done.err
    assert "Variant 3 (5 cases) inserts 'b'." in done.out
    assert "The model lacks these activities: 'e'." in done.err
    assert pd.read_csv("out/cases.csv")["case"].tolist() == [32, 33, 34, 35, 36, 37, 39]
    assert pd.read_csv("out/deviations.csv").iloc[0, :3].tolist() == ["b", 1, 8]
    assert pd.read_csv("out/alignments.csv")["cases"].sum() == 40
    assert "1 skips it" in texts(Path("out/deviations.svg").read_bytes())
    assert "add --overwrite" in shaining("deviations log.csv model.bpmn -o out", *where).err
    assert "not 'repeats'" in shaining("deviations log.csv model.bpmn --mask repeats", *where).err
    if remote:
        assert shaining("deviations log.csv model.bpmn --json", *where).json["n_deviating"] == 8
