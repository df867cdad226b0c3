"""Modbus is read by mbpoll, which is built on libmodbus."""

import asyncio
import re
import socket
import struct
import subprocess

import pytest
from asyncua import Client, ua
from asyncua.crypto import cert_gen, security_policies
from bench_plant import BenchPlant
from cryptography.x509.oid import ExtendedKeyUsageOID
from live import eventually, free_port

from edgebear.outputs.plc.modbus import ModbusServer
from edgebear.outputs.plc.opcua import OpcUaServer
from edgebear.runtime.commands import Acknowledge

TOKEN = "der Schlüssel zum Werk"


@pytest.fixture
def mbpoll(program):
    def poll(port, address, count=1, table="4", unit=1, written=()):
        """Tables 4 and 3 are read by function codes 3 and 4."""
        options = f"-1 -0 -B -p {port} -a {unit} -t {table} -r {address}" + f" -c {count}" * (not written)
        command = [program("mbpoll"), *options.split(), "127.0.0.1", *written]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        return done.stderr if done.returncode else [*map(float, re.findall(r"^\[\d+\]:\s+(\S+)", done.stdout, re.M))]

    return poll


def test_modbus_serves_the_documented_map_and_takes_no_write(mbpoll):
    port = free_port()
    with BenchPlant(["fan", "pump"]) as plant:
        plant.output(ModbusServer, str(port))
        assert mbpoll(port, 1, 4) == [0, 0, 0, 0]
        plant.bring("fan", "ok")
        plant.bring("pump", "ok", "danger")
        verdict = plant.feed("pump", "danger", 16)
        eventually(lambda: mbpoll(port, 51, 4) == [6, 2, 1, 1])
        assert mbpoll(port, 1, 4) == mbpoll(port, 1, 4, table="3", unit=255) == [1, 0, 0, 0]
        levels = [*vars(verdict.levels).values()][:5]
        expected = [*levels, verdict.speed.rpm, verdict.remaining_life.median_s / 3600]
        assert mbpoll(port, 56, 7, "4:float") == pytest.approx(expected, rel=1e-4)
        assert struct.pack(">20H", *map(int, mbpoll(port, 80, 20))).rstrip(b"\0") == b"pump/x"
        beat = mbpoll(port, 0)
        eventually(lambda: mbpoll(port, 0) > beat)

        for table, written in (("4", ["0"]), ("4", ["0", "0"]), ("0", ["1"])):
            assert "Illegal function" in mbpoll(port, 51, table=table, written=written)
        assert "Illegal data address" in mbpoll(port, 65_490, 20)
        with socket.create_connection(("127.0.0.1", port)) as client:
            client.sendall(b"GET / HTTP/1.1\r\n\r\n")
        plant.view.carry_out(Acknowledge("pump"))
        plant.feed("pump", "stopped")
        eventually(lambda: mbpoll(port, 51, 4) == [3, 2, 0, 1])
        plant.feed("pump", "danger", ago_s=60)
        eventually(lambda: mbpoll(port, 51, 2) == [0, 2])
        assert str(mbpoll(port, 56, 1, "4:float")) == "[nan]"
        with open("/proc/net/tcp") as sockets:  # noqa: PTH123
            assert f"0100007F:{port:04X} 00000000:0000" in sockets.read()


def test_a_channel_keeps_its_registers_when_sensors_come_and_go(tmp_path):
    def numbers(*names, channels=("x",), absent=()):
        with BenchPlant(names, tmp_path, channels) as plant:
            for name in reversed(names):
                assert not plant.view.numbered() or name != names[-1]
                if name in absent:
                    (result,) = plant.loop.pipeline.process(plant.sensors[name].miss("absent"), "2027-01-01T00:00Z", 0)
                    plant.loop.latest[name, "all"] = result, 0
                else:
                    plant.feed(name, "ok")
            verdicts = {number: each.result.verdict for number, each in plant.view.numbered().items()}
            return {number: f"{each.sensor} {each.channel}" for number, each in verdicts.items()}

    assert numbers("a", "b", "c", absent=["b"]) == {0: "a x", 1: "b all", 2: "c x"}
    assert numbers("new", "c", "b") == {3: "new x", 2: "c x", 1: "b x"}
    assert numbers("a", channels=("y", "x")) == {4: "a y", 0: "a x"}


@pytest.mark.parametrize("option", ["--modbus", "--opcua"])
def test_a_port_that_is_taken_is_named(cli, option):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        complaint = cli("run", "--device", "sim", option, taken.getsockname()[1]).complaint
    assert all(text in complaint for text in ("already in use", option))


def read_opcua(client, *names):
    async def read():
        async with client:
            nodes = [client.get_node(f"ns=2;s={name}") for name in names]
            with pytest.raises((ua.uaerrors.BadNotWritable, ua.uaerrors.BadUserAccessDenied)):
                await client.get_node("ns=2;s=Heartbeat").write_value(ua.Variant(0, ua.VariantType.UInt32))
            values = [await node.read_data_value(raise_on_bad_status=False) for node in nodes]
            return [(each.Value.Value, each.StatusCode.name) for each in values]

    return asyncio.run(read())


def test_opc_ua_says_how_far_each_value_can_be_trusted():
    port = free_port()

    def read(*names):
        return read_opcua(Client(f"opc.tcp://127.0.0.1:{port}"), *(f"a%2Fb/x/{name}" for name in names))

    with BenchPlant(["a/b"]) as plant:
        plant.output(OpcUaServer, str(port))
        rms_g = plant.feed("a/b", "ok", 12).levels.rms_g
        healthy = [("ok", "Good"), (rms_g, "Good"), (None, "BadNoData")]
        eventually(lambda: read("StatusText", "RmsG", "LifeLeftHours") == healthy)
        plant.feed("a/b", "danger", 24)
        alarmed = [(6, "Good"), (2, "Good"), (1, "Good"), ("Outer-race damage (6205)", "Good"), (True, "Good")]
        eventually(lambda: read("Status", "Alarm", "Finding", "FindingText", "NeedsAcknowledging") == alarmed)
        for signal, ago_s, status, code in (
            ("sensor_fault", 0, 4, "BadSensorFailure"),
            ("ok", 60, 0, "BadNoCommunication"),
        ):
            plant.feed("a/b", signal, ago_s=ago_s)
            expected = [(status, "Good"), (2, "UncertainLastUsableValue"), (None, code)]
            eventually(lambda: read("Status", "Alarm", "RmsG") == expected)  # noqa: B023


def test_off_loopback_opc_ua_is_encrypted_and_wants_the_token(cli, tmp_path, monkeypatch):
    port, key, certificate = free_port(), tmp_path / "key.pem", tmp_path / "client.der"
    assert "needs a token" in cli("run", "--device", "sim", "--opcua", f"0.0.0.0:{port}").complaint
    monkeypatch.setenv("EDGEBEAR_TOKEN", TOKEN)
    url, uses = f"opc.tcp://127.0.0.1:{port}", [ExtendedKeyUsageOID.CLIENT_AUTH]
    asyncio.run(cert_gen.setup_self_signed_certificate(key, certificate, Client(url).application_uri, "a", uses, {}))

    def client(password, is_secure=True):
        made = Client(url)
        if password:
            made.set_user("scada")
            made.set_password(password)
        if is_secure:
            asyncio.run(made.set_security(security_policies.SecurityPolicyBasic256Sha256, certificate, key))
        return made

    with BenchPlant(["pump"], tmp_path / "state") as plant:
        plant.feed("pump", "ok")
        plant.output(OpcUaServer, f"0.0.0.0:{port}")
        endpoints = asyncio.run(Client(url).connect_and_get_server_endpoints())
        assert {each.SecurityMode.name for each in endpoints} == {"SignAndEncrypt"}
        eventually(lambda: read_opcua(client(TOKEN), "pump/x/StatusText") == [("learning", "Good")])
        for refused in (client("another password"), client(None), client(TOKEN, is_secure=False)):
            with pytest.raises(ua.UaError):
                read_opcua(refused)
    assert (tmp_path / "state/opcua/key.pem").stat().st_mode & 0o777 == 0o600
