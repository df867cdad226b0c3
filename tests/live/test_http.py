import json
import os
import socket
import subprocess
from contextlib import ExitStack, closing
from types import SimpleNamespace

import pytest
import requests
from live import DAMAGED, RATE_HZ, SOUND, Running, Writer, empty_view, eventually, free_port
from prometheus_client.parser import text_string_to_metric_families

from edgebear.outputs.http.server import Server

NAME = '<img src=x onerror="document.title=1">/pump #7'
TOKEN = "der Schlüssel zum Werk"


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("served"), free_port()
    common = f'rate = {RATE_HZ}\nrpm = 1797\nbearing = 6205\nlearn = "1s"\nmodels = ["mtl-cnn-lite"]\n'
    sensors = f"[[sensor]]\ndevice = 'fan'\n{common}[[sensor]]\nname = '{NAME}'\ndevice = 'pump'\n{common}"
    (folder / "plant.toml").write_text(f"http = {port}\nstate = 'state'\n{sensors}")
    for name in ("fan", "pump"):
        os.mkfifo(folder / name)
    run, writers = Running("--config", folder / "plant.toml"), [Writer(folder / "fan"), Writer(folder / "pump")]
    try:
        run.until("ok", lambda verdict: verdict["sensor"] == NAME)
        writers[1].samples = DAMAGED
        run.until("danger", lambda verdict: verdict["fault"])
        yield SimpleNamespace(url=f"http://127.0.0.1:{port}", port=port, run=run)
    finally:
        run.stop("kill")
        for each in writers:
            each.leave()


def test_the_api(served):
    def get(path, **query):
        return requests.get(served.url + path, query)

    assert [(each["sensor"], each["status"]) for each in get("/v1/verdicts").json()] == [
        ("fan", "ok"),
        (NAME, "danger"),
    ]
    assert get("/healthz").json() == {"ok": True, "problems": []}
    changes = get("/v1/history", sensor=NAME, changes=True).json()
    assert [changes[0]["status"], *(each["status"] for each in changes[-2:])] == ["danger", "ok", "learning"]
    assert get("/v1/history", sensor=NAME, changes=True, before=changes[0]["id"], limit=1).json() == changes[1:2]
    assert get("/v1/history", sensor="' OR 1 --").json() == []
    assert get(f"/v1/waveforms/{changes[0]['waveform']}").content.startswith(b"RIFF")
    assert (
        get("/v1/waveforms/..%2Fstate.sqlite").status_code
        == get("/v1/charts", sensor="a", channel="1").status_code
        == 404
    )
    assert get("/v1/history", limit=10**9).json()["detail"].startswith("query.limit")
    assert {"/v1/predict", "/v1/history", "/metrics"} < set(get("/openapi.json").json()["paths"])
    assert requests.get(served.url, headers={"Host": "rebound.example"}).status_code == 421

    samples = [sample for family in text_string_to_metric_families(get("/metrics").text) for sample in family.samples]
    pump = {(each.name, each.labels.get("status")): each.value for each in samples if each.labels.get("sensor") == NAME}
    assert (pump["edgebear_status", "danger"], pump["edgebear_status", "ok"]) == (1, 0)
    assert pump["edgebear_rms_g", None] == pytest.approx(DAMAGED.std(), rel=0.1)
    flags = {(each.name, *sorted(each.labels.values())) for each in samples if each.value == 1}
    raised = {("edgebear_alarm", "1", NAME, "danger"), ("edgebear_finding", "1", NAME, "outer_race")}
    assert {each for each in flags if each[0] in ("edgebear_alarm", "edgebear_finding")} == raised
    assert (pump["edgebear_alarm_unacknowledged", None], round(pump["edgebear_speed_rpm", None], -2)) == (1, 1800)
    assert pump["edgebear_dropped_samples_total", None] == 0
    assert {("edgebear_latency_seconds", None), ("edgebear_last_sample_age_seconds", None)} < set(pump)

    body = {"samples": (9.80665 * DAMAGED).tolist(), "rate_hz": RATE_HZ, "unit": "m/s2", "rpm": 1797, "bearing": 6205}
    verdict = requests.post(served.url + "/v1/predict", json=body).json()
    assert (verdict["status"], verdict["fault"]["location"], list(verdict["models"])) == (
        "warning",
        "outer_race",
        ["mtl-cnn-lite"],
    )
    assert verdict["levels"]["rms_g"] == pytest.approx(DAMAGED[-RATE_HZ:].std(), rel=0.001)

    for content, status, cause in bad_requests():
        answer = requests.post(served.url + "/v1/predict", content)
        assert (answer.status_code, cause in answer.json()["detail"], len(answer.text) < 300) == (status, True, True), (
            cause
        )
    with socket.create_connection(("127.0.0.1", served.port)) as client:  # refused before any of it is sent
        client.sendall(b"POST /v1/predict HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9000000000\r\n\r\n")
        assert client.recv(99).startswith(b"HTTP/1.1 413")
    heard = len(served.run.verdicts)
    eventually(lambda: len(served.run.verdicts) > heard + 2)
    assert "sensor_fault" not in {each["status"] for each in served.run.verdicts}


def test_no_route_takes_a_post_from_another_sites_page(served):
    paths = [
        path
        for path, methods in requests.get(f"{served.url}/openapi.json").json()["paths"].items()
        if "post" in methods
    ]
    others = [{"Origin": each} for each in ("http://127.0.0.1:1", "null", "http://[")]
    others += [{"Sec-Fetch-Site": each} for each in ("cross-site", "same-site")]
    own = [{}, {"Origin": served.url}, {"Origin": "https://proxy.example", "Sec-Fetch-Site": "same-origin"}]
    assert paths
    for path in paths:
        statuses = [requests.post(served.url + path, json={}, headers=each).status_code for each in others + own]
        assert statuses == [403] * len(others) + [422] * len(own)


def bad_requests():
    def body(**changes):
        return json.dumps({"samples": SOUND[:RATE_HZ].tolist(), "rate_hz": RATE_HZ} | changes)

    yield b"\xff{", 422, "Invalid JSON"
    yield "[" * 100_000, 422, "Invalid JSON"
    yield "{}", 422, "samples: Field required"
    yield body(samples=[0, float("nan")] * 9000), 422, "samples.1: Input should be a finite number"
    yield body(samples=[1e300, 0]), 422, "samples.0"
    yield body(samples=[[1, 2], [3, 4]]), 422, "samples.0"
    yield body(samples=[0] * 300_001), 422, "at most 300000"
    yield body(samples=[0.1, 0.2]), 422, "too short"
    yield body(rate_hz=0), 422, "rate_hz"
    yield body(rate_hz=10), 422, "over 60 s"
    yield body(unit="mm"), 422, "unit"
    yield body(rpms=1), 422, "rpms"
    yield body(rpm=-1), 422, "rpm"
    yield body(models=["/etc"]), 422, "Choose from mtl-cnn-lite"
    yield iter([b" " * 1_000_000] * 9), 413, "over 8,000,000 bytes"


def test_a_token_guards_every_route(running, tmp_path):
    port = free_port()
    (tmp_path / "token").write_text(f"{TOKEN}\n")
    running("--device", "sim", "--pace", 1, "--http", port, EDGEBEAR_TOKEN_FILE=str(tmp_path / "token")).until()
    for path in ("/", "/page.js", "/v1/verdicts", "/v1/history", "/healthz", "/metrics", "/openapi.json"):
        url = f"http://127.0.0.1:{port}{path}"
        logins = (
            {},
            {"auth": ("me", "wrong")},
            {"auth": ("me", TOKEN)},
            {"auth": ("Jürgen".encode(), TOKEN.encode())},
            {"headers": {"Authorization": f"Bearer {TOKEN}"}},
            {"headers": {"Authorization": f"Bearer {TOKEN}".encode()}},
        )
        assert [requests.get(url, **login).status_code for login in logins] == [401, 401, 200, 200, 200, 200]
    assert requests.post(f"http://127.0.0.1:{port}/v1/predict", json={}).status_code == 401
    listening = subprocess.run(["cat", "/proc/net/tcp"], capture_output=True, text=True, check=True).stdout
    assert f"0100007F:{port:04X} 00000000:0000" in listening


@pytest.mark.parametrize(
    ("address", "token", "cause"),
    [
        ("0.0.0.0:8080", "", "needs a token"),
        ("[::]:8080", "short", "needs a token"),
        ("99999", "", "not a valid address"),
        (":80", "", "not a valid address"),
    ],
)
def test_an_address_that_may_not_be_served_is_refused(cli, monkeypatch, address, token, cause):
    monkeypatch.setenv("EDGEBEAR_TOKEN", token)
    assert cause in cli("run", "--device", "sim", "--http", address).complaint


def test_with_a_certificate_it_serves_over_tls(running, cli, program, monkeypatch):
    request = "req -x509 -newkey rsa:2048 -nodes -keyout key -out cert -subj /CN=a -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([program("openssl"), *request.split()], check=True, capture_output=True)
    port = free_port()
    running(
        "--device", "sim", "--pace", 1, "--http", port, EDGEBEAR_HTTP_CERTIFICATE="cert", EDGEBEAR_HTTP_KEY="key"
    ).until()
    assert requests.get(f"https://127.0.0.1:{port}/healthz", verify="cert").json()["ok"]
    monkeypatch.setenv("EDGEBEAR_HTTP_KEY", "key")
    assert "TLS cannot be set up" in cli("run", "--device", "sim", "--http", free_port()).complaint


def test_answers_do_not_wait_for_an_acknowledgement():
    port = free_port()
    with closing(Server(str(port), empty_view())) as server, requests.Session() as session:
        eventually(lambda: session.get(f"http://127.0.0.1:{port}/healthz"))
        (connection,) = server._server.server_state.connections
        assert connection.transport.get_extra_info("socket").getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)


def test_a_port_that_is_taken_is_named(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "already in use" in cli("run", "--device", "sim", "--http", taken.getsockname()[1]).complaint


def test_idle_connections_crowd_nobody_out():
    port = free_port()
    with closing(Server(str(port), empty_view())) as server, ExitStack() as idle:
        for _ in range(150):
            idle.enter_context(socket.create_connection(("127.0.0.1", port)))
        assert [requests.get(f"http://127.0.0.1:{port}/{path}").status_code for path in ("healthz", "metrics")] == [
            200
        ] * 2
        assert len(server._server.server_state.connections) <= 101
