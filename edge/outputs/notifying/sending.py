"""Sends the history's events through Apprise. Each URL keeps its own place, so none holds another up."""

import hashlib
import logging
import math
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress

import apprise

from edgebear.config.secrets import NOTIFY
from edgebear.errors import EdgebearError
from edgebear.outputs.notifying.damping import Damper, Row
from edgebear.outputs.notifying.messages import Message, compose
from edgebear.runtime.result import Result
from edgebear.runtime.view import PlantView
from edgebear.storage.alarms import Event
from edgebear.storage.database import RowKind
from edgebear.storage.trends import unix_time_s

log = logging.getLogger(__name__)

TURN_S, FIRST_RETRY_S, LONGEST_RETRY_S = 0.25, 1, 60
LAST_WAIT_S, LAST_WAIT_OF_REPLAY_S = 0.3, 10
EVENTS_AT_ONCE = 1000


class Notifications:
    def __init__(self, urls: Sequence[str], view: PlantView) -> None:
        self._destinations = [Destination(url, service, view) for url, service in open_services(urls).items()]

    def send(self, result: Result) -> None:
        pass

    def close(self) -> None:
        deadline_s = time.monotonic() + (LAST_WAIT_S if sys.exc_info()[1] else LAST_WAIT_OF_REPLAY_S)
        for each in self._destinations:
            each.closing.set()
        for each in self._destinations:
            each.thread.join(max(deadline_s - time.monotonic(), 0))


def open_services(urls: Sequence[str]) -> dict[str, apprise.Apprise]:
    """Checks each URL, and names a bad one by its place alone."""
    logging.getLogger("apprise").handlers = [logging.NullHandler()]  # its messages quote URLs
    logging.getLogger("apprise").propagate = False
    asset = apprise.AppriseAsset(async_mode=False)
    asset.app_id, asset.app_desc, asset.image_url_mask, asset.image_url_logo = "edgebear", "edgebear", "", ""
    services = {url: apprise.Apprise(asset=asset) for url in urls}
    for number, (url, service) in enumerate(services.items(), 1):
        if not service.add(apprise.Apprise.instantiate(url, asset) or []) or not service:
            raise EdgebearError(
                f"URL {number} of --notify and {NOTIFY} is not a valid Apprise URL. Write one like "
                "mailtos://USER:PASSWORD@HOST?to=ADDRESS, or jsons://HOST/PATH for a webhook."
            )
    return services


class Destination:
    """A URL's cursor passes an event only once the message is accepted, so one may come twice but none is lost."""

    def __init__(self, url: str, service: apprise.Apprise, view: PlantView) -> None:
        self._service, self._view, self._damper = service, view, Damper()
        self._reader = f"notify {hashlib.sha256(url.encode(errors='surrogateescape')).hexdigest()[:8]}"
        self._reader_of_held = f"{self._reader} held"
        self._is_failing, self.closing = False, threading.Event()
        self._read_early: set[tuple[str, ...]] = set()
        self._read_id = self._resume()
        self.thread = threading.Thread(target=self._run, name="notify", daemon=True)
        self.thread.start()

    def _resume(self) -> int:
        """Returns the last event that has been dealt with. A new URL begins with the alarms that still wait."""
        past = self._view.history(None, None, RowKind.EVENT, None, EVENTS_AT_ONCE)[::-1]
        if (place := self._view.place_of(self._reader)) is None:
            waiting = {each.since for each in self._view.alarms() if not each.cleared and not each.acknowledged}
            firsts = (
                row["id"] - 1 for row in past if row["event"] == Event.RAISED and row["alarm"]["since"] in waiting
            )
            place = next(firsts, past[-1]["id"] if past else 0)
            self._view.mark_read(self._reader_of_held, place)
            self._mark(self._reader, place)
        for row in past:
            if row["id"] <= place:
                self._damper.release(unix_time_s(row["time"]))
                self._damper.is_news(row)
        return place

    def _run(self) -> None:
        while True:
            is_last_turn = self.closing.wait(TURN_S)
            with suppress(EdgebearError):  # the state's disk may fail for a while
                news = [row for row in self._unread() if self._damper.is_news(row)]
                released_id = self._view.place_of(self._reader_of_held) or 0
                lasting = [row for row in self._damper.release(time.time()) if (row["id"] or math.inf) > released_id]
                if not self._tell(news, self._reader) or not self._tell(lasting, self._reader_of_held):
                    return
                self._view.mark_read(self._reader, self._read_id)
            if is_last_turn:
                return

    def _unread(self) -> list[Row]:
        """Events that a failing disk holds up are read at once, and passed over when they have been stored."""
        rows = self._view.events_after(self._read_id, EVENTS_AT_ONCE)
        waiting = (
            self._view.history(None, None, RowKind.EVENT, None, EVENTS_AT_ONCE) if self._view.storage_trouble else []
        )
        self._read_id = rows[-1]["id"] if rows else self._read_id
        unstored = [row for row in waiting[::-1] if row["id"] is None]
        unread = [row for row in rows + unstored if _identity(row) not in self._read_early]
        self._read_early.update(map(_identity, unstored))
        return unread

    def _tell(self, rows: list[Row], reader: str) -> bool:
        """Tries until all is sent. Returns False if edgebear stops first."""
        for message in compose(rows):
            wait_s = FIRST_RETRY_S
            while not self._send(message):
                if self.closing.wait(wait_s):
                    return False
                wait_s = min(2 * wait_s, LONGEST_RETRY_S)
            if message.last_id:
                self._mark(reader, message.last_id)
        return True

    def _send(self, message: Message) -> bool:
        is_sent = bool(self._service.notify(message.body, message.title, message.kind, apprise.NotifyFormat.TEXT))
        if is_sent == self._is_failing:
            outcome = "work again" if is_sent else "fail: check the URL and the network. They are kept and tried again"
            log.warning("Notifications by %s %s.", self._service[0].service_name, outcome)
        self._is_failing = not is_sent
        return is_sent

    def _mark(self, reader: str, row_id: int) -> None:
        self._view.mark_read(reader, row_id)
        with suppress(EdgebearError):  # the next write stores it
            self._view.store_places()


def _identity(row: Row) -> tuple[str, ...]:
    return row["sensor"], row["channel"], row["event"], row["time"]
