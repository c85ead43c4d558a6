"""The service behind nginx, under a prefix, with the configuration of the manual."""

import json
import os
import re
import shutil
import socket
import subprocess

import httpx
import pytest
from playwright.sync_api import expect
from pydantic import ValidationError

import shaining
from app.cli import main
from app.settings import Settings
from shaining.client import Unreachable
from tests.service.inputs import TRACES, table
from tests.service.server import ROOT, Server, until

PREFIX, KEY = "/tools/shaining", "a-key"
CERTIFY = (
    "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=test "
    "-addext subjectAltName=IP:127.0.0.1"
)
CONFIG = """daemon off; master_process off; pid nginx.pid; events {{}}
http {{
    access_log off;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
    server {{ listen 127.0.0.1:{port}; {location} }}
    ssl_certificate cert.pem; ssl_certificate_key key.pem;
    server {{ listen 127.0.0.1:{tls} ssl; {stripping} }}
}}"""


@pytest.fixture(scope="module")
def behind(server, tmp_path_factory):
    """A server with the prefix and a key, and with the small studies of the shared one."""
    files = {name: server.env[f"SHAINING_{name.upper()}"] for name in ("paper_file", "real_life_file")}
    settings = {"root_path": f"{PREFIX}/", "api_keys": KEY, "workers": 1, "warm_up": False, **files}
    with Server(
        tmp_path_factory.mktemp("behind"), {"PYTHONPATH": server.env["PYTHONPATH"]}, **settings
    ) as running:
        yield running


@pytest.fixture(scope="module")
def proxy(request, tmp_path_factory):
    """An origin that passes the prefix on, one with TLS that strips it, and its certificate."""
    nginx = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin") or pytest.skip("there is no nginx")
    block = re.search(r"```nginx\n(.*?)```", (ROOT / "docs/operating.md").read_text(), re.DOTALL)[1]
    url, folder = request.getfixturevalue("behind").url, tmp_path_factory.mktemp("nginx")
    location, stripping = (block.replace("http://127.0.0.1:8000", own) for own in (url, f"{url}/"))
    with socket.create_server(("127.0.0.1", 0)) as one, socket.create_server(("127.0.0.1", 0)) as other:
        port, tls = one.getsockname()[1], other.getsockname()[1]
    subprocess.run(CERTIFY.split(), cwd=folder, check=True, capture_output=True)
    (folder / "nginx.conf").write_text(
        CONFIG.format(port=port, tls=tls, location=location, stripping=stripping)
    )
    with subprocess.Popen([nginx, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as process:
        try:
            until(lambda: (folder / "nginx.pid").exists())
            yield f"http://127.0.0.1:{port}", f"https://127.0.0.1:{tls}", folder / "cert.pem"
        finally:
            process.terminate()


@pytest.fixture
def origin(proxy):
    return proxy[0]


def test_addresses_in_answers_lead_back_through_the_proxy(origin):
    with httpx.Client(base_url=origin, trust_env=False, timeout=120) as http:
        assert http.get(f"{PREFIX}/v1/logs").status_code == 401
        source = http.get(f"{PREFIX}/healthz").json()["source"]
        http.headers["Authorization"] = f"Bearer {KEY}"
        log = http.post(f"{PREFIX}/v1/logs", files={"file": table(TRACES)})
        stored = log.json() | {"reading": log.json()["reading"] | {"preview": []}}
        assert http.get(log.headers["Location"]).json() == stored
        assert source == f"{PREFIX}/source"
        figure = http.get(f"{PREFIX}/v1/studies/paper/figures").json()["items"][0]
        assert figure["url"].startswith(f"{PREFIX}/v1/studies/paper/figures/")
        assert http.get(f"{PREFIX}/v1/logs/").headers["Location"] == f"{origin}{PREFIX}/v1/logs"
        assert http.put(f"{PREFIX}/v1/logs").headers["Allow"] == "GET, HEAD, POST"
        assert http.get(f"{PREFIX}/openapi.json").json()["servers"] == [{"url": PREFIX}]
        linked = re.findall(r"""["'](/[^"']+)["']""", http.get(f"{PREFIX}/docs").text)
        linked.remove("/docs/oauth2-redirect")  # for a way to log in that the service lacks
        assert len(linked) >= 3 and all(http.get(path).is_success for path in linked)


def test_a_proxy_may_strip_the_prefix_and_speak_tls(proxy, monkeypatch):
    _, origin, certificate = proxy
    with shaining.Client(origin + PREFIX, retries=0) as client, pytest.raises(Unreachable, match="SSL_CERT"):
        client.health()
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    with shaining.Client(origin + PREFIX, KEY) as client:
        assert client.study("paper").url == f"{PREFIX}/v1/studies/paper"
    with httpx.Client(base_url=origin + PREFIX, verify=httpx.create_ssl_context(), trust_env=False) as http:
        assert http.get("/v1/studies/paper").status_code == 401
        assert http.get("/dashboard/main.js").is_success
        moved = http.get("/v1/logs/", headers={"Authorization": f"Bearer {KEY}"})
        assert moved.headers["Location"] == f"{origin}{PREFIX}/v1/logs"


@pytest.mark.parametrize("prefix", ["/v1", "/a b", "https://host/a", "/a/../b"])
def test_a_prefix_that_cannot_work_is_refused(prefix):
    with pytest.raises(ValidationError):
        Settings(root_path=prefix)


def test_the_client_and_the_command_line_take_an_address_with_a_prefix(origin, monkeypatch, capsys, tmp_path):
    with shaining.Client(origin + PREFIX, KEY) as client:
        job = client.start_evaluation([["a", "b"]], ["freely"], metrics=["steps"])
        statuses = [state.status for state in job.events()]
        # The first event came before the job had ended, and so was not held back.
        assert statuses[0] != statuses[-1] == job.refresh().status == "succeeded"
        assert job.url == f"{PREFIX}/v1/evaluations/{job.id}"
        assert len(client.study("paper").importance())
    (tmp_path / "log.csv").write_bytes(table(TRACES))
    monkeypatch.setenv("SHAINING_API_KEY", KEY)
    with pytest.raises(SystemExit) as ended:
        main(["features", str(tmp_path / "log.csv"), "--json", "--server", f"{origin}{PREFIX}/"])
    assert not ended.value.code and json.loads(capsys.readouterr().out)


def test_the_dashboard_works_under_the_prefix(origin, page):
    asked = []
    page.on("response", lambda response: asked.append((response.url, response.status)))
    page.add_init_script(f"sessionStorage.setItem('shaining-key', '{KEY}')")
    page.goto(f"{origin}{PREFIX}#/studies/paper/importance")
    expect(page.get_by_text("Trace length variance").first).to_be_visible()
    assert any("/v1/studies/paper/importance" in url for url, _ in asked)
    assert [(url, status) for url, status in asked if PREFIX not in url or status >= 400] == []
