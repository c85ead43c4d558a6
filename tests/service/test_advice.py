import shaining
from tests.service.inputs import TRACES, refused, table
from tests.service.server import until


def test_advice_is_the_librarys_and_its_models_and_logs_stay_until_it_is_deleted(server):
    # No other test has these activities, so no other job keeps one of the masked logs.
    traces = [[f"{step}!" for step in trace] for trace in (*TRACES, "advice")]
    log = server.upload(table(traces))
    options = {"miners": ["split", "inductive"], "trials": 30, "seed": 3}
    job = server.run("/v1/advice", {"log_id": log["id"], **options})
    here = shaining.advise(traces, workers=1, progress=False, **options)
    assert {key: job[key] for key in type(here).model_fields} == here.model_dump(mode="json")
    assert [one["id"] for one in server.items("/v1/advice", log_id=log["id"])] == [job["id"]]

    best = job["best"]
    request = {"miners": [{"name": best["miner"], "params": best["params"]}], "masks": best["masks"]}
    again = server.run("/v1/evaluations", {"log_id": log["id"], **request})
    assert best["masks"] and again["results"][0]["model_id"] == best["model_id"]
    assert again["results"][0]["metrics"].items() >= best["metrics"].items()
    server.http.delete(again["url"])
    assert not server.items("/v1/advice", log_id=best["log_id"])
    assert [one["id"] for one in server.items("/v1/advice", log_id=log["digest"])] == [job["id"]]
    urls = [f"/v1/{kind}s/{one[f'{kind}_id']}" for kind in ("model", "log") for one in job["front"]]
    assert all(map(server.get, urls))
    assert server.get(f"/v1/logs/{best['log_id']}")["cases"] == round(
        best["share_cases_mined"] * log["cases"]
    )
    server.http.delete(job["url"])
    assert refused(server.http.get(f"/v1/logs/{best['log_id']}"), 404)


def test_the_best_so_far_can_be_read_and_a_cancelled_search_goes_on(server, log, gate):
    gate.close(after=15)
    request = {"log_id": log["id"], "miners": ["dawdling"], "trials": 40}
    job = server.post("/v1/advice", request)
    early = until(lambda: (now := server.get(job["url"]))["best"] and now)
    assert early["status"] == "running" and "dawdling" in early["sentence"]
    assert server.http.get(f"/v1/models/{early['best']['model_id']}/file").status_code == 200
    stopped = server.post(f"{job['url']}/cancel")
    assert stopped["status"] == "cancelled" and stopped["best"] and stopped["n_trials"] < 40
    gate.open()
    done = server.ended(server.post(f"{job['url']}/resume"))
    assert done["n_trials"] == 40 and done["best"]["score"] >= stopped["best"]["score"]
    assert all(server.get(f"/v1/models/{one['model_id']}") for one in early["front"] + stopped["front"])


def test_mistakes_are_refused_before_a_job_is_made(server, log):
    def refusal(path, **request):
        return refused(server.http.post(path, json={"log_id": log["id"], **request}), 422)

    assert "Unknown mask" in refusal("/v1/advice", masks=["rare"])
    assert "this server allows" in refusal("/v1/advice", limits={"seconds": 600_000})
    assert "leave no events" in refusal("/v1/evaluations", masks={"rare_variants": 1000})
    assert "Unknown mask" in refusal("/v1/studies", kind="masks", masks=["rare"])
