"""Against a webhook and a mail server on loopback."""

import email
import email.policy
import json
import threading
import time
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from aiosmtpd.controller import Controller
from bench_plant import BenchPlant
from live import eventually, free_port

from edgebear.outputs.notifying import sending
from edgebear.outputs.notifying.damping import QUIET_S
from edgebear.outputs.notifying.sending import Notifications
from edgebear.runtime.commands import Acknowledge, Relearn

SECRET = "hunter2hunter2"


class Webhook(ThreadingHTTPServer):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            message, status = json.loads(self.rfile.read(int(self.headers["Content-Length"]))), self.server.status
            (self.server.messages if status == 200 else self.server.refused).append(message)
            self.send_response(status)
            self.end_headers()

        def log_message(self, *_):
            pass

    def __init__(self):
        super().__init__(("127.0.0.1", 0), self.Handler)
        self.messages, self.refused, self.status = [], [], 200
        self.url = f"json://127.0.0.1:{self.server_port}/{SECRET}"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def titles(self, count=0):
        eventually(lambda: len(self.messages) >= count)
        return [each["title"] for each in self.messages]


@pytest.fixture
def hook(monkeypatch):
    monkeypatch.setattr(sending, "TURN_S", 0.01)
    monkeypatch.setattr(sending, "FIRST_RETRY_S", 0.02)
    with Webhook() as server:
        yield server
        server.shutdown()


def test_one_message_when_an_alarm_rises_worsens_and_clears(hook):
    with BenchPlant(["pump"], channels=("x", "y")) as plant:
        plant.output(Notifications, [hook.url])
        plant.bring("pump", "ok", "warning", "stopped", "warning", "danger")
        plant.view.carry_out(Acknowledge("pump"))
        plant.bring("pump", "ok")
    assert hook.titles() == ["pump: warning", "pump: worsened to danger", "pump: the alarm has cleared"]
    assert [each["type"] for each in hook.messages] == ["warning", "failure", "success"]
    for text in ("Channel x: Outer-race damage (6205); the machine vibrates", "Channel y:", "What to do: Inspect"):
        assert text in hook.messages[1]["message"]


def test_an_outage_and_a_restart_lose_none_and_repeat_none(hook, tmp_path, caplog):
    hook.status = 503
    with Webhook() as other, BenchPlant(["pump"], tmp_path) as plant:
        plant.output(Notifications, [hook.url, other.url])
        plant.bring("pump", "ok", "warning", "danger")
        eventually(lambda: len(hook.refused) > 2)
        assert len(other.titles(2)) == 2
        other.shutdown()
    hook.status = 200
    for _ in range(2):
        with BenchPlant(["pump"], tmp_path) as plant:
            plant.output(Notifications, [hook.url])
            plant.bring("pump", "danger")
    assert hook.titles() == ["pump: warning", "pump: worsened to danger"]
    assert (caplog.text.count("fail"), SECRET in caplog.text) == (1, False)
    assert SECRET.encode() not in (tmp_path / "state.sqlite").read_bytes()


def test_a_full_disk_holds_no_message_up(hook, tmp_path):
    with BenchPlant(["pump"], tmp_path) as plant:
        plant.output(Notifications, [hook.url])
        plant.bring("pump", "ok")
        database = plant.loop.pipeline.database
        database.read(lambda connection: connection.execute("PRAGMA query_only = ON"))
        plant.bring("pump", "warning", "ok")
        assert (len(hook.titles(2)), bool(plant.view.storage_trouble)) == (2, True)
        database.read(lambda connection: connection.execute("PRAGMA query_only = OFF"))
        plant.loop.store()
    assert hook.titles() == ["pump: warning", "pump: the alarm has cleared"]


def test_an_alarm_that_comes_and_goes_floods_nobody_and_its_end_outlasts_a_restart(hook, tmp_path, monkeypatch):
    with BenchPlant(["pump"], tmp_path) as plant:
        plant.output(Notifications, [hook.url])
        plant.bring("pump", "ok", *["warning", "ok"] * 5)
    told = ["pump: warning", "pump: the alarm has cleared", "pump: warning"]
    assert hook.titles() == told
    now_s = time.time()
    monkeypatch.setattr(time, "time", lambda: now_s + QUIET_S)
    for _ in range(2):
        with BenchPlant(["pump"], tmp_path) as plant:
            plant.output(Notifications, [hook.url])
    assert hook.titles() == [*told, told[1]]


def test_a_sensor_is_reported_once_when_it_stays_faulty(hook, tmp_path):
    for _ in range(2):
        with BenchPlant(["pump"], tmp_path) as plant:
            plant.output(Notifications, [hook.url])
            for signal in ["ok", "sensor_fault"] * 20:
                plant.feed("pump", signal, 2)
            assert hook.titles() in ([], ["pump: the sensor is faulty"])
            for _ in range(12):
                plant.feed("pump", "sensor_fault", 9)
                plant.feed("pump", "ok")
    with BenchPlant(["pump"], tmp_path) as plant:
        plant.output(Notifications, [hook.url])
        plant.feed("pump", "ok", 61)
    assert hook.titles() == ["pump: the sensor is faulty", "pump: the sensor works again"]
    assert "the signal is flat" in hook.messages[0]["message"]


def test_a_new_url_hears_of_standing_alarms_only_and_many_are_summed_up(hook):
    names = [f"pump{number}" for number in range(13)]
    with BenchPlant(names) as plant:
        plant.bring("pump0", "ok", "danger", "ok")
        for name in names[1:]:
            plant.bring(name, "ok", "warning")
        plant.output(Notifications, [hook.url])
        assert hook.titles(1) == ["12 changes, of which the worst is pump1: warning"]
        assert [f"{name}:" in hook.messages[0]["message"] for name in names] == [False, *[True] * 12]
        plant.view.carry_out(Relearn("pump1"))
    assert hook.titles()[1].startswith("pump1: the alarm was reset")


def test_an_email_keeps_a_name_as_text():
    class Mailbox(list):
        async def handle_DATA(self, _server, _session, envelope):
            self.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
            return "250 OK"

    name, mails = "<b>Lüfter</b>\r\nBcc: x@example.org", Mailbox()
    (server := Controller(mails, "127.0.0.1", free_port())).start()
    url = f"mailto://127.0.0.1:{server.port}?from=edgebear@example.org&to=crew@example.org"
    with BenchPlant([name]) as plant, closing(Notifications([url], plant.view)):
        plant.bring(name, "ok", "warning")
    server.stop()
    (mail,) = mails
    assert (mail["Subject"], mail["Bcc"]) == ("<b>Lüfter</b> Bcc: x@example.org: warning", None)
    assert (mail.get_content_type(), "<b>Lüfter</b>" in mail.get_content()) == ("text/plain", True)


def test_only_run_takes_urls_from_the_environment(hook, cli, monkeypatch):
    monkeypatch.setenv("EDGEBEAR_NOTIFY", f" {hook.url}\n")
    assert (cli("analyze", "sim").status, hook.titles()) == (0, [])
    finished = cli("run", "--device", "sim", "--changes")
    assert hook.titles() == ["sim (simulated): warning", "sim (simulated): worsened to danger"]
    assert SECRET not in finished.out + finished.err


@pytest.mark.parametrize("command", ["run", "service"])
def test_a_bad_url_is_refused_and_not_repeated(cli, command):
    finished = cli(command, "--device", "sim", "--notify", f"nothing://{SECRET}")
    assert ("URL 1 of --notify" in finished.complaint, SECRET in finished.err) == (True, False)


def test_a_service_keeps_its_urls_in_a_file_that_only_root_reads(cli):
    finished = cli("service", "--device", "sim", "--notify", f'json://127.0.0.1/{SECRET}?a=b "$c', "--modbus", 502)
    (path,) = [each for each in Path("edgebear-service").iterdir() if SECRET in each.read_text()]
    assert path.read_text() == f'EDGEBEAR_SERVICE_NOTIFY="json://127.0.0.1/{SECRET}?a=b%20%22%24c"\n'
    assert (path.stat().st_mode & 0o777, SECRET in finished.out, "-Dm600" in finished.out) == (0o600, False, True)
    unit = Path("edgebear-service/edgebear.service").read_text()
    assert all(each in unit for each in (f"=/etc/edgebear/{path.name}\n", "AmbientCapabilities=CAP_NET_BIND_SERVICE"))
