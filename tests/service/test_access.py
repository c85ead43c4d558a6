import re
from xml.etree import ElementTree

import httpx

from tests.service.inputs import SMALL, csv_rows, refused, table

OTHER = "https://other.example"


def test_with_keys_all_but_the_health_check_needs_one(launch_process):
    server = launch_process(api_keys="first-key, second-key", cors_origins="https://friend.example").start()
    bearer = {"Authorization": "Bearer second-key"}
    paths = server.http.get("/openapi.json", headers=bearer).json()["paths"]
    routes = [(method, path.replace("{id}", "paper")) for path in paths for method in paths[path]]
    for method, path in [*routes, ("get", "/docs"), ("get", "/openapi.json")]:
        assert server.http.request(method, path).status_code == (200 if path == "/healthz" else 401), path
    for wrong in ("Bearer", "Bearer second", "Bearer first-key, second-key", "second-key", "Basic !"):
        assert "API key" in refused(server.http.get("/v1/logs", headers={"Authorization": wrong}), 401)
    assert server.http.get("/v1/logs", headers=bearer | {"Host": "any.example"}).status_code == 200

    challenge = server.http.get("/docs", headers={"Accept": "text/html"}).headers["www-authenticate"]
    assert challenge.startswith("Basic")
    password = httpx.BasicAuth("anyone", "first-key")
    assert server.http.get("/docs", auth=password).status_code == 200
    assert refused(server.http.post("/v1/studies", json=SMALL, auth=password, headers={"Origin": OTHER}), 403)

    for origin, allowed in (("https://friend.example", True), (OTHER, False)):
        asking = {"Origin": origin, "Access-Control-Request-Method": "POST"}
        assert (
            "access-control-allow-origin" in server.http.options("/v1/logs", headers=asking).headers
        ) == allowed
    server.stop()
    assert "-key" not in "".join(server.lines)


def test_serving_beyond_loopback_without_keys_is_refused(launch_process, tmp_path):
    assert "SHAINING_API_KEYS" in launch_process(host="0.0.0.0").refusal()
    assert not (tmp_path / "data").exists()


def test_without_keys_a_page_of_another_origin_can_neither_write_nor_read(server):
    before = server.get("/v1/studies")["total"]
    for headers, setting in (
        ({"Origin": OTHER}, "CORS_ORIGINS"),
        ({"Origin": "null"}, "CORS_ORIGINS"),
        ({"Origin": "http://127.0.0.1:1"}, "CORS_ORIGINS"),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "image"}, "CORS_ORIGINS"),
        ({"Host": "other.example", "Origin": "http://other.example"}, "ALLOWED_HOSTS"),
        ({"Host": "localhost.other.example"}, "ALLOWED_HOSTS"),
    ):
        assert setting in refused(server.http.get("/v1/logs", headers=headers), 403)
        assert setting in refused(server.http.post("/v1/studies", json=SMALL, headers=headers), 403)
    assert server.get("/v1/studies")["total"] == before
    for headers in (
        {"Origin": server.url},
        {"Host": "localhost:8000"},
        {"Host": "[::1]:8000"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"},
    ):
        assert server.http.get("/v1/logs", headers=headers).status_code == 200


def test_listed_origins_and_hosts_are_let_in(launch):
    server = launch(cors_origins=f"{OTHER},https://b.example", allowed_hosts="shaining.example").start()
    response = server.http.get("/v1/logs", headers={"Origin": OTHER, "Host": "Shaining.example:8000"})
    assert (response.status_code, response.headers["access-control-allow-origin"]) == (200, OTHER)


def test_names_from_users_stay_text(server):
    name = '=1+1 <script>x</script> $\\x$ "q"\r\nSet-Cookie: a=b'
    log = server.upload(table([[name, "b"], ["b"]]), "../../=up.csv")
    assert log["name"] == "=up.csv"
    assert "'=up.csv" in [row["name"] for row in csv_rows(server, "/v1/logs")]

    request = SMALL | {"miners": [{"name": "freely", "label": name}]}
    job = server.run("/v1/studies", request, params={"name": name})
    assert job["name"] == name
    assert {row["miner"] for row in csv_rows(server, f"{job['url']}/importance")} == {f"'{name}"}
    evaluation = server.run(
        "/v1/evaluations", {"log_id": log["id"], "miners": ["freely"], "metrics": ["steps"]}
    )
    for url in (
        f"{job['url']}/figures/importance",
        f"/v1/models/{evaluation['results'][0]['model_id']}/picture",
    ):
        picture = server.http.get(url)
        assert not [node for node in ElementTree.fromstring(picture.content).iter() if "script" in node.tag]
        assert "sandbox" in picture.headers["content-security-policy"]
    report = server.http.get(f"{job['url']}/report").text
    assert ("&lt;script&gt;x" in report, "<script" in report) == (True, False)
    for url in (f"{job['url']}/archive", f"/v1/logs/{log['id']}/file"):
        disposition = server.http.get(url).headers["content-disposition"]
        assert re.fullmatch(r'attachment; filename="\w[\w.-]+"', disposition)
