"""Acknowledging and relearning, by the API and the command line."""

import getpass

import pytest
import requests
from bench_plant import BenchPlant
from live import eventually, free_port

from edgebear.outputs.http.server import Server


@pytest.fixture
def api():
    url = f"http://127.0.0.1:{(port := free_port())}/v1"

    def ask(path, sensor=None, **query):
        if sensor and not query:
            return requests.post(f"{url}/{path}", json={"sensor": sensor}, auth=("Jürgen".encode(), ""))
        return requests.get(f"{url}/{path}", {"sensor": sensor, **query}).json()

    ask.port = str(port)
    return ask


def test_alarms_follow_isa_18_2_through_restarts(api, tmp_path):
    def alarms():
        return [(each["worst"], bool(each["cleared"]), each["acknowledged_by"]) for each in api("alarms", closed=0)]

    with BenchPlant(["pump", "fan"], tmp_path) as plant:
        plant.output(Server, api.port)
        plant.bring("pump", "ok", "warning")
        plant.bring("fan", "ok", "warning")
        assert api("acknowledge", "pump").json() == {"sensor": "pump", "event": "acknowledged"}
        assert [each["alarm"]["acknowledged"] for each in api("verdicts")] == [True, False]
        assert plant.feed("pump", "warning").status == "warning"
        assert alarms() == [("warning", False, None), ("warning", False, "Jürgen at 127.0.0.1")]
        plant.bring("pump", "danger")
        assert alarms()[1] == ("danger", False, None)
        plant.bring("pump", "ok")
    with BenchPlant(["pump", "fan"], tmp_path) as plant:
        plant.output(Server, api.port)
        plant.bring("pump", "ok")
        assert (alarms()[1], api("verdicts")[0]["needs_acknowledging"]) == (("danger", True, None), True)
        api("acknowledge", "pump")
        assert (len(alarms()), len(api("alarms"))) == (1, 2)
        events = [each["event"] for each in api("history", "pump", events=True)]
        assert events[::-1] == ["raised", "acknowledged", "worsened", "cleared", "acknowledged"]
        assert not any("event" in each for each in api("history", changes=True))
        assert api("history", "pump", limit=1)[0]["by"] == "Jürgen at 127.0.0.1"


def test_relearning_one_sensor_leaves_the_others_alone(api):
    with BenchPlant(["pump", "fan", "silent"]) as plant:
        plant.output(Server, api.port)
        for name in ("pump", "fan"):
            plant.bring(name, "ok", "danger")
        assert [api("relearn", each).status_code for each in ("pump", "pumps", 7, "silent")] == [200, 404, 422, 503]
        assert [(each["status"], bool(each["alarm"])) for each in api("verdicts")] == [
            ("learning", False),
            ("danger", True),
        ]
        assert [plant.feed(name, "danger").limits is None for name in ("pump", "fan")] == [True, False]
        assert [each["relearned"] for each in api("alarms")] == [False, False, True]  # the damage is found again
        assert [each["event"] for each in api("history", "pump", events=True)[:2]] == ["raised", "relearned"]


def test_the_command_line_reaches_a_run_even_between_its_verdicts(cli, running, tmp_path, api):
    with BenchPlant(["sim"], tmp_path / "state") as plant:
        plant.bring("sim", "ok", "danger")
    assert cli("acknowledge", "--state", "state").out == "Acknowledged: sim x.\n"
    running("--device", "sim", "--rate", 8000, "--pace", 0.001, "--state", "state", "--http", api.port)
    assert eventually(lambda: api("verdicts"))[0]["alarm"]["acknowledged"]
    assert "Choose from sim" in cli("relearn", "--state", "state", "--sensor", "pump").complaint
    assert cli("relearn", "--state", tmp_path / "state").out == "To be learned anew: sim.\n"
    events = [(each["event"], each["by"]) for each in api("history", events=True)[:2]]
    assert events == [("relearned", getpass.getuser()), ("acknowledged", getpass.getuser())]
    assert (api("verdicts")[0]["status"], api("alarms", closed=0)) == ("learning", [])
