"""Publishes each channel's status, and every change of it, to an MQTT broker, and takes speeds from it."""

import contextlib
import json
import logging
import math
import os
import secrets
import sys
import threading
import time
from urllib.parse import unquote

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from edgebear.config.addresses import Broker, topic_level
from edgebear.config.secrets import secret
from edgebear.errors import EdgebearError
from edgebear.runtime.commands import SetSpeed
from edgebear.runtime.result import Result
from edgebear.runtime.sensor import UNHEARD
from edgebear.runtime.view import PlantView
from edgebear.verdict import Verdict

log = logging.getLogger(__name__)

KEEPALIVE_S, LONGEST_RETRY_S = 15, 10
STATUS_EVERY_S, TURN_S = 10, 0.1
CHANGES_AT_ONCE = 20  # paho's window of messages in flight
LAST_WAIT_S, LAST_WAIT_OF_REPLAY_S = 0.4, 5
CURSOR = "mqtt"
MOST_SPEED_BYTES, REFUSAL_EVERY_S = 500, 600


class Publisher:
    """Changes are read from the history, so none is lost to an outage or a restart. One may come twice, by its id."""

    def __init__(self, url: str, view: PlantView) -> None:
        self._broker = broker = Broker.parse(url)
        self._view, self._online = view, f"{broker.prefix}/online"
        self._latest: dict[tuple[str, str], Verdict] = {}
        self._published: dict[tuple[str, str], tuple[Verdict, float]] = {}
        self._acknowledged: set[int] = set()
        self._complaint: str | None = None
        self._closing_by_s: float | None = None
        self._refused_at_s = -math.inf

        # With no name, a broker keeps a lost connection beside the new one, and its will then marks us offline.
        self._client = client = Client(CallbackAPIVersion.VERSION2, f"edgebear{secrets.token_hex(7)}")
        if username := secret("EDGEBEAR_MQTT_USERNAME"):
            client.username_pw_set(username, secret("EDGEBEAR_MQTT_PASSWORD"))
        if broker.uses_tls:
            ca, certificate, key = (os.environ.get(f"EDGEBEAR_MQTT_{name}") for name in ("CA", "CERTIFICATE", "KEY"))
            try:
                client.tls_set(ca or None, certificate or None, key or None)
            except (OSError, ValueError) as error:
                raise EdgebearError(
                    f"TLS cannot be set up ({error}). Check the files of EDGEBEAR_MQTT_CA, _CERTIFICATE and _KEY."
                ) from error
        client.will_set(self._online, "false", qos=1, retain=True)
        client.reconnect_delay_set(1, LONGEST_RETRY_S)
        client.on_connect = lambda _client, _data, _flags, reason, _properties: self._on_connect(reason)
        client.on_connect_fail = lambda _client, _data: self._complain(str(sys.exc_info()[1] or "it cannot be reached"))
        client.on_publish = lambda _client, _data, number, _reason, _properties: self._acknowledged.add(number)
        client.on_message = lambda _client, _data, message: self._on_speed(message)
        client.connect_async(broker.host, broker.port, KEEPALIVE_S)
        client.loop_start()
        self._thread = threading.Thread(target=self._run, name="mqtt", daemon=True)
        self._thread.start()

    def send(self, result: Result) -> None:
        self._latest[result.verdict.sensor, result.verdict.channel] = result.verdict

    def close(self) -> None:
        wait_s = LAST_WAIT_S if sys.exc_info()[1] else LAST_WAIT_OF_REPLAY_S
        self._closing_by_s = time.monotonic() + wait_s
        self._thread.join(wait_s + TURN_S)
        with contextlib.suppress(RuntimeError):  # if it is not connected, the broker has used the will
            self._client.publish(self._online, "false", qos=1, retain=True).wait_for_publish(TURN_S * 2)
        self._client.disconnect()
        try:
            self._view.store_places()
        except EdgebearError:
            log.warning("Some changes of status will be published again.")

    def _on_connect(self, reason: ReasonCode) -> None:
        if reason.is_failure:
            self._complain(str(reason))
            return
        self._published, self._complaint = {}, None  # the broker may have lost what it retained
        self._client.publish(self._online, "true", qos=1, retain=True)
        self._client.subscribe(f"{self._broker.prefix}/+/speed")

    def _on_speed(self, message: MQTTMessage) -> None:
        """The broker marks as retained only what it kept from before the connection, which may be of any age."""
        if message.retain:
            return
        sensor = unquote(message.topic.split("/")[-2])
        try:
            sent = json.loads(message.payload[:MOST_SPEED_BYTES])
            rpm = float(sent["rpm"] if isinstance(sent, dict) else sent)
        except (ValueError, KeyError, TypeError, OverflowError):
            self._refuse_speed(EdgebearError("It must be a number in rpm."))
            return
        self._view.submit(SetSpeed(sensor, rpm)).add_done_callback(lambda done: self._refuse_speed(done.exception()))

    def _refuse_speed(self, error: BaseException | None) -> None:
        if error and time.monotonic() - self._refused_at_s >= REFUSAL_EVERY_S:
            self._refused_at_s = time.monotonic()
            log.warning("A speed from MQTT is not used. %s", error)

    def _complain(self, cause: str) -> None:
        if cause != self._complaint:
            self._complaint = cause
            log.warning("The MQTT broker %s is not connected (%s). Changes are kept for it.", self._broker.host, cause)

    def _run(self) -> None:
        while not self._is_out_of_time():
            with contextlib.suppress(EdgebearError):  # the state's disk may fail for a while
                is_closing = self._closing_by_s is not None
                if self._client.is_connected():
                    self._publish_statuses(is_closing)
                    if self._publish_changes():
                        continue
                    if is_closing:
                        return
            time.sleep(TURN_S)

    def _publish_statuses(self, is_closing: bool) -> None:
        now_s, published = time.monotonic(), self._published
        for key, verdict in list(self._latest.items()):
            last, at_s = published.get(key, (None, 0))
            is_due = (
                not last
                or (last.status, last.alarm) != (verdict.status, verdict.alarm)
                or is_closing
                or now_s - at_s >= STATUS_EVERY_S
            )
            if last is verdict or not is_due:
                continue
            if not last and verdict.channel != UNHEARD:  # it may once have been absent, under that name
                self._latest.pop((verdict.sensor, UNHEARD), None)
                self._client.publish(self._topic(verdict.sensor, UNHEARD, "status"), None, retain=True)
            self._client.publish(self._topic(*key, "status"), verdict.to_json(), retain=True)
            published[key] = verdict, now_s

    def _publish_changes(self) -> bool:
        """The cursor passes a change only once the broker has it. paho sends it again after a lost connection."""
        changes = self._view.unread_changes(CURSOR, CHANGES_AT_ONCE)
        topics = [self._topic(change["sensor"], change["channel"], "changes") for change in changes]
        self._acknowledged.clear()
        sent = [
            self._client.publish(topic, json.dumps(each), qos=1).mid
            for topic, each in zip(topics, changes, strict=True)
        ]
        for change, number in zip(changes, sent, strict=True):
            while number not in self._acknowledged:
                if self._is_out_of_time():
                    return False
                time.sleep(0.01)
            self._view.mark_read(CURSOR, change["id"])
        return bool(changes)

    def _is_out_of_time(self) -> bool:
        return self._closing_by_s is not None and time.monotonic() > self._closing_by_s

    def _topic(self, sensor: str, channel: str, leaf: str) -> str:
        return f"{self._broker.prefix}/{topic_level(sensor)}/{topic_level(channel)}/{leaf}"
