"""The status page, in Chromium at a phone's size."""

import re
import threading
import time
from contextlib import ExitStack
from datetime import datetime
from http.server import BaseHTTPRequestHandler, HTTPServer
from zoneinfo import ZoneInfo

import pytest
from bench_plant import BenchPlant
from browsing import PHONE, drawn, legibility
from live import eventually, free_port
from playwright.sync_api import expect

from edgebear.outputs.http.server import Server
from edgebear.storage.trends import DAY_S, HOUR_S, TIERS

NAME = '<img src=x onerror="document.title=1">/pump #7'
ZONE = "Asia/Kolkata"


class Visit(ExitStack):
    """A plant with its server, and a page whose timers the test runs."""

    def __init__(self, browser, names, folder=None, **options):
        super().__init__()
        self.plant, self.url = (
            self.enter_context(BenchPlant(names, folder)),
            f"http://127.0.0.1:{(port := free_port())}",
        )
        self.server = self.plant.output(Server, str(port))
        context = self.enter_context(browser.new_context(viewport=PHONE, timezone_id=ZONE, locale="en-GB", **options))
        self.page, self.errors = context.new_page(), []
        self.page.on("pageerror", lambda error: self.errors.append(error))
        self.page.add_init_script("{const wait = setTimeout; setTimeout = (then, ms) => wait(then, ms / 10)}")
        self.callback(lambda: self.errors and pytest.fail(str(self.errors)))

    def open(self):
        self.page.goto(self.url)
        return self.page

    def card(self, name, place="#channels"):
        return self.page.locator(f"{place} .card", has=self.page.get_by_text(f"{name} · x", exact=True))

    def statuses(self):
        return self.page.locator("#channels .status")


def local(ago_s, form="%H:%M"):
    return datetime.fromtimestamp(time.time() - ago_s, ZoneInfo(ZONE)).strftime(form)


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_an_alarm_shows_since_when_and_its_waveform_and_spectra(browser, tmp_path, scheme):
    with Visit(browser, ["fan", NAME], tmp_path, color_scheme=scheme) as visit:
        visit.plant.bring("fan", "ok")
        visit.plant.bring(NAME, "ok", ago_s=900)
        times = [local(600)]
        visit.plant.bring(NAME, "warning", ago_s=600)
        times.append(local(600))
        visit.plant.feed(NAME, "danger", 24)
        asked, complaints = [], []
        visit.page.on("request", lambda request: asked.append(request.url))
        visit.page.on("console", lambda message: complaints.append(message.text))
        page, card, alarm = visit.open(), visit.card(NAME), visit.card(NAME, "#alarms")
        expect(card.locator(".since")).to_have_text(re.compile(f"Since .*({'|'.join(times)}), not acknowledged"))
        expect(card.locator(".damage")).to_have_text(re.compile(r"Outer-race damage \(6205\)\. Life left"))
        expect(card.locator(".damage")).to_have_css("font-weight", "700")
        for each in (card, alarm):
            each.locator("summary").click()
        spectra = ["Spectrum", "Velocity spectrum .* by order", "Envelope"]
        trends = ["RMS", "limit", "Velocity", "Speed", "Kurtosis", "Waterfall"]
        expect(card.locator("figcaption")).to_have_text([*map(re.compile, trends + spectra)])
        expect(alarm.locator("figcaption")).to_have_text([*map(re.compile, ["Waveform", *spectra])])
        assert page.request.get(f"{visit.url}/{alarm.locator('a').get_attribute('href')}").body().startswith(b"RIFF")

        smallest_px, contrast, overlaps = legibility(page)
        assert (smallest_px >= 12, contrast >= 4.5, overlaps) == (True, True, [])
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
        assert (page.locator("img").count(), complaints) == (0, [])
        assert all(url.startswith(visit.url) for url in asked)


def test_trends_keep_true_local_time_through_three_days_off_and_limits_outlast_a_restart(browser, tmp_path):
    with BenchPlant(["pump"], tmp_path) as plant:
        for hours in range(24 * 5, 24 * 4, -1):
            plant.feed("pump", "ok", 8, ago_s=hours * HOUR_S)
        for hours in range(24, 0, -1):
            plant.feed("pump", "ok" if hours > 12 else "warning", 16, ago_s=hours * HOUR_S)
    with Visit(browser, ["pump"], tmp_path) as visit:
        visit.plant.feed("pump", "stopped")
        page = visit.open()
        rms = page.locator("figure").first
        expect(rms.locator("text.label")).to_have_text(["warning", "danger"])
        page.select_option("#span", "hour")
        expect(rms).to_contain_text("the mean of 10 s")
        expect(rms.locator("text.label")).to_have_text(["warning", "danger"])
        page.select_option("#span", "week")
        expect(rms).to_contain_text("the mean of 60 min")
        expect(rms.locator("figcaption")).to_contain_text("(IST)")
        figure = drawn(rms)
        (first, last), (again, end) = ((piece[0][0], piece[-1][0]) for piece in figure["curve"])
        assert [first, last, again, end] == pytest.approx([0, 0.2, 0.8, 1], abs=0.02)
        assert figure["shade warning"][0][0][0] == pytest.approx(0.9, abs=0.015)
        assert figure["mark danger"][0][-1][0] == 1
        tick, now = rms.locator(".tick").last, datetime.now(ZoneInfo(ZONE))
        day = next(days for days in range(4) if local(days * DAY_S, "%-d %b") == tick.text_content())
        ago_s = day * DAY_S + (now - now.replace(hour=0, minute=0, second=0)).total_seconds()
        assert float(tick.get_attribute("x")[:-1]) == pytest.approx(100 * (1 - ago_s / (5 * DAY_S)), abs=3)

        visit.plant.feed("pump", "ok", ago_s=360 * DAY_S)
        visit.plant.feed("pump", "stopped")
        page.select_option("#span", "year")
        expect(rms.locator(".tick").first).to_have_text(re.compile(r"\w{3} \d{4}"))


def test_a_standing_alarm_keeps_its_rank_through_a_stop_an_ended_source_and_a_kill(browser):
    with Visit(browser, ["fine", "ended", "snapshots", "late", "stopped", "live"]) as visit:
        plant = visit.plant
        plant.bring("fine", "ok")
        plant.bring("ended", "ok", ago_s=300)
        plant.sources["ended"].is_over = True
        plant.bring("snapshots", "ok")
        plant.bring("late", "ok", "danger", ago_s=300)
        plant.bring("stopped", "ok", "danger", "stopped")
        plant.bring("live", "ok", "danger")
        plant.feed("snapshots", "ok", ago_s=15, snapshot_covers_s=30)
        page, heard = visit.open(), r", last heard (.* )?\d\d:\d\d"
        shown = ["danger, stopped", "danger", f"danger{heard}", f"ok{heard}", "ok", "ok"]
        expect(visit.statuses()).to_have_text([re.compile(f"^{each}$") for each in shown])
        expect(page.locator("#summary")).to_have_text("3 danger, 1 out of date, 2 ok")
        assert (
            len({each.evaluate("e => getComputedStyle(e).backgroundColor") for each in visit.statuses().all()[:3]}) == 1
        )
        assert visit.statuses().nth(2).text_content()[-5:] in {local(300 + each) for each in (-1, 30, 60)}

        visit.server.close()
        page.context.set_offline(True)
        shown = ["danger", "danger, stopped", "danger", "ok", "ok", "ok"]
        expect(visit.statuses()).to_have_text([re.compile(f"^{each}{heard}$") for each in shown])
        expect(page).to_have_title("No connection · 3 danger · edgebear")


def test_a_new_danger_shows_while_scrolled_down_and_the_selection_and_the_tab_order_hold(browser):
    names = [f"fan{number}" for number in range(12)]
    with Visit(browser, names) as visit:
        for name in names:
            visit.plant.feed(name, "ok", 8)
        page = visit.open()
        expect(page.locator("#summary")).to_have_text("12 ok")
        visit.card("fan11").locator("summary").focus()
        visit.card("fan11").locator(".facts").select_text()
        selected = page.evaluate("getSelection().toString()")
        assert page.evaluate("scrollY") > PHONE["height"] / 2
        visit.plant.feed("fan11", "ok", 3)
        visit.plant.bring("fan7", "danger")
        expect(page).to_have_title("1 danger · edgebear")
        expect(page.locator("#summary", has_text="1 danger, 11 ok")).to_be_in_viewport(ratio=1)
        assert "RMS" in page.evaluate("getSelection().toString()") == selected

        page.locator("#span").focus()
        visited = []
        for _ in range(4):
            page.keyboard.press("Tab")
            visited.append(page.evaluate("document.activeElement.closest('.card').querySelector('.name').textContent"))
        assert visited == ["fan7 · x", "fan7 · x", "fan0 · x", "fan1 · x"]


def test_a_chart_that_fails_says_so(browser):
    with Visit(browser, ["pump"]) as visit:
        visit.plant.bring("pump", "ok")
        page = visit.open()
        expect(page.locator("figure").first).to_be_visible()
        page.route("**/v1/charts?*", lambda route: route.fulfill(status=503, json={"detail": "The disk fails."}))
        visit.plant.bring("pump", "danger")
        expect(visit.card("pump").locator(".chart-problem")).to_have_text(
            "The charts could not be loaded. The disk fails."
        )
        expect(page.locator("figure")).to_have_count(0)


def test_the_crew_answers_with_umlauts_in_its_login_and_another_site_cannot(browser, monkeypatch):
    class OtherSite(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(f"<!doctype html><iframe src='{visit.url}'></iframe>".encode())

    monkeypatch.setenv("EDGEBEAR_TOKEN", "der Schlüssel zum Werk")
    login = {"username": "Jürgen", "password": "der Schlüssel zum Werk"}
    with Visit(browser, ["pump"], http_credentials=login) as visit, HTTPServer(("127.0.0.1", 0), OtherSite) as other:
        visit.plant.bring("pump", "ok", "warning", "ok", "danger")
        threading.Thread(target=other.handle_request, daemon=True).start()
        page = visit.page
        page.goto(f"http://127.0.0.1:{other.server_port}")
        expect(page.frame_locator("iframe").locator("#summary")).to_have_text("1 danger")
        expect(page.frame_locator("iframe").get_by_role("button")).to_have_count(0)
        for name in ("acknowledge", "relearn"):
            sending = "url => fetch(url, {method: 'POST', mode: 'no-cors', credentials: 'include', body: BODY})"
            page.evaluate(sending.replace("BODY", """'{"sensor": "pump"}'"""), f"{visit.url}/v1/{name}")

        visit.open()
        expect(page.locator("#alarms .status")).to_have_text(["danger", "warning, cleared"])
        expect(page.locator("#unseen")).to_have_text("2 alarms to acknowledge")
        visit.card("pump").get_by_role("button", name="Acknowledge").click()
        expect(page.locator("#alarms .since")).to_contain_text(["by Jürgen at 127.0.0.1"] * 2)
        expect(visit.statuses()).to_have_text("danger")
        for answer, status in (("dismiss", "danger"), ("accept", "learning")):
            page.once("dialog", lambda dialog, answer=answer: getattr(dialog, answer)())
            page.get_by_role("button", name="Relearn").click()
            expect(visit.statuses()).to_have_text(status)
        expect(page.locator("#alarms .status").first).to_have_text("danger, reset")
        assert eventually(lambda: visit.plant.feed("pump", "danger")).limits is None


def test_a_hundred_channels_with_a_year_of_trends(browser, tmp_path):
    """With -s, this prints the times that the manual gives."""
    names, tier, now_s = [f"pump{number}" for number in range(100)], TIERS[-1], int(time.time())
    steps = range(now_s // tier.step_s * tier.step_s - tier.span_s, now_s - tier.step_s, tier.step_s)
    totals = [0.1, 2, 1797, 3, 5, 0.2, 0.3, *[1] * 7, *[0] * 4]
    rows = ((tier.step_s, at_s, name, "x", *totals) for at_s in steps for name in names)
    waiting = """count => new Promise((done) => {
      const look = () => document.querySelectorAll(".name, figure").length < count ? requestAnimationFrame(look)
        : requestAnimationFrame(() => done(performance.now() - (window.openedAt ?? 0)));
      look();
    })"""
    with Visit(browser, names, tmp_path) as visit:
        database = visit.plant.loop.pipeline.database
        database.commit({}, write_more=lambda it: it.executemany(f"INSERT INTO trends VALUES (?{', ?' * 21})", rows))
        for name in names:
            visit.plant.feed(name, "ok")
        page = visit.page
        page.goto(visit.url, wait_until="commit")
        print(f"page {page.evaluate(waiting, 100):.0f} ms")
        page.select_option("#span", "year")
        page.evaluate("window.openedAt = performance.now(); document.querySelector('details').open = true")
        print(f"year {page.evaluate(waiting, 101):.0f} ms")
        (curve,) = drawn(page.locator("figure").first)["curve"]
        assert (len(curve) > 500, curve[0][0] < 0.01, curve[-1][0] > 0.99) == (True, True, True)
