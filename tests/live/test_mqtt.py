"""Against a real Mosquitto on loopback, with TLS and a password."""

import getpass
import json
import os
import shutil
import socket
import subprocess
from contextlib import closing

import pytest
import requests
from live import DAMAGED, DIAGNOSING, empty_view, eventually, free_port
from paho.mqtt.client import CallbackAPIVersion, Client

from edgebear.outputs.mqtt import Publisher


class Broker:
    def __init__(self, folder, mosquitto, program):
        self.port, self._folder, self._mosquitto, self._clients = free_port(), folder, mosquitto, []
        certificate = (
            "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out ca.pem -subj /CN=test"
        )
        openssl = [program("openssl"), *certificate.split(), "-addext", "subjectAltName=IP:127.0.0.1"]
        for command in (openssl, [program("mosquitto_passwd"), "-c", "-b", "passwords", "crew", "secret"]):
            subprocess.run(command, cwd=folder, check=True, capture_output=True)
        settings = f"user {getpass.getuser()}|persistence true|listener {self.port} 127.0.0.1|password_file passwords"
        (folder / "broker.conf").write_text(f"{settings}|certfile ca.pem|keyfile key.pem|".replace("|", "\n"))
        (folder / "password").write_text("secret\n")
        self.url = f"mqtts://127.0.0.1:{self.port}/plant"
        self.login = {
            "EDGEBEAR_MQTT_USERNAME": "crew",
            "EDGEBEAR_MQTT_PASSWORD_FILE": str(folder / "password"),
            "EDGEBEAR_MQTT_CA": str(folder / "ca.pem"),
        }
        self.start()

    def start(self):
        self._process = subprocess.Popen(
            [self._mosquitto, "-c", "broker.conf"], cwd=self._folder, stderr=subprocess.DEVNULL
        )
        eventually(lambda: socket.create_connection(("127.0.0.1", self.port))).close()

    def stop(self):
        self._process.terminate()
        self._process.wait()

    def listen(self, name):
        """The messages that a lasting session gets, as (topic, payload)."""
        client, heard, granted = Client(CallbackAPIVersion.VERSION2, name, clean_session=False), [], []
        client.username_pw_set("crew", "secret")
        client.tls_set(self.login["EDGEBEAR_MQTT_CA"])
        client.reconnect_delay_set(1, 1)
        client.on_message = lambda _, __, message: heard.append((message.topic, json.loads(message.payload or "null")))
        client.on_subscribe = lambda *_: granted.append(True)
        client.connect("127.0.0.1", self.port)
        client.subscribe("plant/#", qos=1)
        client.loop_start()
        self._clients.append(client)
        eventually(lambda: granted)
        return heard

    def close(self):
        for client in self._clients:
            client.disconnect()
            client.loop_stop()
        self.stop()


@pytest.fixture
def broker(tmp_path, need, program):
    mosquitto = need(shutil.which("mosquitto", path=f"{os.environ['PATH']}:/usr/sbin"), "the program mosquitto")
    yield (started := Broker(tmp_path, mosquitto, program))
    started.close()


def changes(heard):
    """One may come twice."""
    return list({each["id"]: each["status"] for topic, each in heard if topic.endswith("/changes")}.values())


def test_changes_outlast_an_outage_and_a_kill_and_the_will_is_left(broker, running, writer, fifo, tmp_path):
    heard = broker.listen("scada")
    options = ("--device", fifo, "--name", "pump/#7", *DIAGNOSING, "--learn", "1s", "--state", tmp_path / "state")
    run, sensor = running(*options, "--mqtt", broker.url, **broker.login), writer(fifo)
    eventually(lambda: changes(heard) == ["learning", "ok"])

    broker.stop()
    sensor.samples = DAMAGED
    run.until("danger")
    broker.start()
    eventually(lambda: changes(heard)[-1] == "danger")

    broker.stop()
    sensor.is_stalled = True
    run.until("sensor_fault")
    sensor.is_stalled = False
    run.until("danger")
    assert run.stop() == 0
    said = [each["status"] for each in run.verdicts]
    broker.start()
    run = running(*options, "--mqtt", broker.url, **broker.login)
    expected = [now for was, now in zip([None, *said], said, strict=False) if now != was]
    eventually(lambda: changes(heard)[: len(expected)] == expected)

    run.until("danger")
    late = broker.listen("late")
    eventually(lambda: (dict(late).get("plant/pump%2F%237/1/status") or {}).get("status") == "danger")
    assert dict(late)["plant/online"] is True
    run.stop("kill")
    eventually(lambda: late[-1] == ("plant/online", False))


def test_a_replay_sends_all_before_it_ends_and_nothing_twice(broker, cli, monkeypatch):
    heard = broker.listen("scada")
    for name, value in broker.login.items():
        monkeypatch.setenv(name, value)
    for lives in (1, 2):
        assert cli("run", "--device", "sim", "--mqtt", broker.url, "--state", "state").status == 0
        eventually(lambda: heard.count(("plant/online", False)) == lives)  # noqa: B023
    statuses = [each["status"] for topic, each in heard if topic == "plant/sim/x/changes"]
    assert statuses == ["learning", "ok", "warning", "danger", "warning", "danger"]


@pytest.mark.parametrize(
    ("without", "cause"),
    [("EDGEBEAR_MQTT_CA", "CERTIFICATE_VERIFY_FAILED"), ("EDGEBEAR_MQTT_PASSWORD_FILE", "Not authorized")],
)
def test_a_broker_that_is_not_trusted_or_refuses_is_named_once(broker, cli, monkeypatch, without, cause):
    monkeypatch.setattr("edgebear.outputs.mqtt.LAST_WAIT_OF_REPLAY_S", 2)
    for name in broker.login.keys() - {without}:
        monkeypatch.setenv(name, broker.login[name])
    finished = cli("run", "--device", "sim", "--mqtt", broker.url)
    assert (finished.status, finished.err.count(cause)) == (0, 1)


@pytest.mark.parametrize(
    "url", ["127.0.0.1", "http://127.0.0.1:1", "mqtt://", "mqtt://127.0.0.1:x", "mqtt://127.0.0.1/a/#"]
)
def test_what_is_no_broker(cli, url):
    assert "is not a valid broker" in cli("run", "--device", "sim", "--mqtt", url).complaint


def test_a_password_in_the_address_is_refused_and_not_repeated(cli):
    complaint = cli("run", "--device", "sim", "--mqtt", "mqtt://crew:hunter2@127.0.0.1").complaint
    assert "EDGEBEAR_MQTT_PASSWORD" in complaint
    assert "hunter2" not in complaint


def test_a_new_connection_replaces_a_lost_one_so_that_its_will_comes_first(broker, monkeypatch):
    for name, value in broker.login.items():
        monkeypatch.setenv(name, value)
    heard = broker.listen("crew")
    with closing(Publisher(broker.url, empty_view())) as publisher:
        eventually(lambda: heard)
        # With its socket still open here, the broker does not learn that the connection is lost.
        with closing(socket.socket(fileno=os.dup(publisher._client.socket().fileno()))):
            with socket.socket() as dead:
                os.dup2(dead.fileno(), publisher._client.socket().fileno())
            eventually(lambda: len(heard) == 3)
        assert heard == [("plant/online", each) for each in (True, False, True)]


def test_a_speed_comes_by_mqtt_or_http_but_not_from_what_the_broker_kept(broker, running, writer, fifo):
    broker.listen("plc")
    plc, port = broker._clients[0], free_port()
    plc.publish("plant/pump%2F7/speed", "1700", qos=1, retain=True).wait_for_publish()
    heard = broker.listen("scada")
    run = running(
        "--device", fifo, "--name", "pump/7", *DIAGNOSING, "--mqtt", broker.url, "--http", port, **broker.login
    )
    writer(fifo)
    eventually(lambda: any(topic.endswith("/status") for topic, _ in heard))
    for payload in ('"fast"', "-1", "[]", '{"rpm": 1790}'):
        plc.publish("plant/pump%2F7/speed", payload)
    assert run.until(test=lambda each: each["speed"] and each["speed"]["source"] == "external")["speed"]["rpm"] == 1790

    def post(headers=None, **body):
        return requests.post(f"http://127.0.0.1:{port}/v1/speed", json=body, headers=headers).status_code

    assert (post(sensor="fan", rpm=1), post(sensor="pump/7", rpm=-1)) == (404, 422)
    assert post({"Origin": "https://elsewhere.example"}, sensor="pump/7", rpm=1) == 403
    assert post(sensor="pump/7", rpm=1810) == 200
    run.until(test=lambda each: each["speed"] == {"rpm": 1810, "source": "external"})
