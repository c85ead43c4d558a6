"""A study of factors on a server."""

import numpy as np

import shaining
from shaining.generators import build_log
from shaining.logs.xes import write_xes
from shaining.studies.kinds import resolve

# Logs of one case are often equal although their processes are not.
SPEC = {
    "factors": {"traces": [1], "optional": [0, 1], "inductive-infrequent.noise": [0.5]},
    "miners": ["inductive-infrequent"],
    "metrics": ["true_fitness"],
    "generator": {"activities": [2, 3]},
    "replicates": 3,
}


def test_a_server_keeps_each_logs_process_also_if_it_has_the_same_traces_already(client, tmp_path):
    local = shaining.run_study(SPEC, workers=1, progress=False).study
    (tmp_path / "log.xes").write_bytes(b"".join(write_xes(build_log(local.sample.logs[0].source))))
    upload = client.upload_log(tmp_path / "log.xes")
    assert upload.digest == local.sample.logs[0].log_id

    assert client.plan(SPEC).spec == resolve(SPEC)
    study = client.run_study(SPEC, progress=False)
    copy = study.clone()
    study.delete()
    copy.add_miners(
        [{"name": "inductive-infrequent", "label": "again"}, {"name": "posted", "external": True}]
    )
    model = client.model(client.evaluate(upload, ["inductive-infrequent"], progress=False)["model_id"].item())
    (tmp_path / "model.pnml").write_bytes(model.file("pnml"))
    copy.wait(False).post_models("posted", {upload.digest: tmp_path / "model.pnml"}).wait(False)

    stored = copy.load().study
    assert stored.sample.logs == local.sample.logs
    assert np.array_equal(stored.values[:, 0], local.values[:, 0])
    equal = local.sample.positions_by_id()[upload.digest]
    assert np.array_equal(stored.values[equal, 2], stored.values[equal, 1])
    assert "are causes" in copy.effects().attrs["notes"][0]
    assert client.plan(copy.spec.model_dump(mode="json")).spec == copy.spec


def test_the_catalogue_is_that_of_the_library_with_the_servers_own_miners(client):
    listed = client.catalogue("factors")
    assert set(listed.index) >= {
        factor.name for factor in shaining.list_factors() if "echo" not in factor.name
    }
    assert listed.loc["traces", ["low", "high", "is_count"]].tolist() == [1, 200_000, True]
