import { ask, Card, CardList, setText } from "./cards.js";
import { ofAlarm, ofChannel, words } from "./words.js";

const REFRESH_MS = 2000, ANSWER_MS = 5000, REDRAW_MS = 10000, CLOSED_ALARMS = 10;
const ORDER = ["danger", "warning", "sensor_fault", "out_of_date", "learning", "ok", "stopped"];
const find = (selector) => document.querySelector(selector);
const zone = Intl.DateTimeFormat().resolvedOptions().timeZone ?? "UTC";
// Another site could frame this page, and have its buttons clicked under a disguise.
const mayCommand = window.top === window;
let verdicts = [], alarms = [], isConnected = true, closedAlarms = CLOSED_ALARMS, asked = 0;

const channels = new CardList(find("#channels"), ({ sensor, channel }) => {
  const card = new Card("Trends and spectra", () => `v1/charts?${new URLSearchParams({ sensor, channel, span: find("#span").value, zone })}`);
  const question = `Forget the baseline and the alarms of ${sensor}? Do this only after a repair: the machine as it is now will count as healthy.`;
  card.part("details").open = verdicts.length === 1;
  card.part(".relearn").hidden = !mayCommand;
  card.part(".relearn").addEventListener("click", () => confirm(question) && command(card, "relearn"));
  return answerable(card);
});
const alarmList = new CardList(find("#alarms"), ({ id }) =>
  answerable(new Card("Waveform and spectra", () => `v1/alarms/${id}/charts`)));

function answerable(card) {
  card.part(".acknowledge").addEventListener("click", () => command(card, "acknowledge"));
  return card;
}

async function command(card, name) {
  try {
    await ask(`v1/${name}`, { method: "POST", body: JSON.stringify({ sensor: card.item.sensor }) });
    card.write({ problem: "" });
    card.part("summary").focus({ preventScroll: true }); // the button is about to go
    await refresh();
  } catch (error) {
    card.write({ problem: `Could not ${name}. ${error.message}` });
  }
}

// A standing alarm keeps its colour and its rank, whatever else has happened to the channel.
const stateOf = ({ alarm, status, stale }) => alarm?.severity ?? (stale && status !== "sensor_fault" ? "out_of_date" : status);
const rankOf = (verdict) => 2 * ORDER.indexOf(stateOf(verdict)) + verdict.stale;

function showChannels() {
  const ranked = verdicts.map((each) => ({ ...each, stale: each.stale || !isConnected })).sort((a, b) => rankOf(a) - rankOf(b));
  for (const card of channels.show(ranked.map((each) => [JSON.stringify([each.sensor, each.channel]), each]))) {
    const before = card.node.dataset.status;
    Object.assign(card.node.dataset, { status: stateOf(card.item), stale: card.item.stale });
    card.write(ofChannel(card.item));
    card.part(".acknowledge").hidden = !(mayCommand && card.item.needs_acknowledging);
    if (isConnected && (before !== card.node.dataset.status || !(Date.now() - card.drawnAt < REDRAW_MS))) card.drawCharts();
  }
  return ranked;
}

function showAlarms() {
  const isOpen = (alarm) => !alarm.cleared || !alarm.acknowledged, closed = alarms.filter((each) => !isOpen(each));
  const urgency = (alarm) => 4 * !!alarm.cleared + 2 * (alarm.severity !== "danger") + !!alarm.acknowledged;
  const listed = [...alarms.filter(isOpen).sort((a, b) => urgency(a) - urgency(b)), ...closed.slice(0, closedAlarms)];
  for (const card of alarmList.show(listed.map((each) => [each.id, each]))) {
    const alarm = card.item, link = card.part(".download");
    card.node.dataset.status = !isOpen(alarm) ? "closed" : alarm.cleared ? alarm.worst : alarm.severity;
    card.write(ofAlarm(alarm));
    card.part(".acknowledge").hidden = !mayCommand || !!alarm.acknowledged;
    link.hidden = !alarm.waveform;
    if (card.waveform !== alarm.waveform) {
      link.href = `v1/waveforms/${(card.waveform = alarm.waveform)}`;
      card.drawCharts();
    }
  }
  const unseen = alarms.filter((each) => !each.acknowledged).length;
  setText(find("#unseen"), unseen ? `${unseen} alarm${unseen > 1 ? "s" : ""} to acknowledge` : "Alarms");
  find("#no-alarms").hidden = alarms.length > 0 || !isConnected;
  find("#older").hidden = closed.length <= closedAlarms;
}

function showSummary(ranked) {
  const counts = new Map();
  for (const state of ranked.map(stateOf)) counts.set(state, (counts.get(state) ?? 0) + 1);
  const parts = [...counts].map(([state, count]) => `${count} ${words(state)}`), worst = ranked[0] && stateOf(ranked[0]);
  const lead = isConnected ? [] : ["No connection"], trouble = ORDER.slice(0, 4).includes(worst) ? [parts[0]] : [];
  setText(find("#summary"), [...lead, ...parts].join(", ") || "Starting…");
  find("header").dataset.status = worst ?? "";
  document.title = [...lead, ...trouble, "edgebear"].join(" · ");
}

async function refresh() {
  const number = ++asked, get = async (path) => (await ask(path, { signal: AbortSignal.timeout(ANSWER_MS) })).json();
  const answers = await Promise.all([get("v1/verdicts"), get(`v1/alarms?closed=${closedAlarms + 1}`)]).catch(() => null);
  if (number !== asked) return;
  isConnected = !!answers;
  if (answers) {
    // An age does not depend on the device's clock, which may be wrong.
    verdicts = answers[0].map((each) => ({ ...each, heardAt: Date.now() - 1000 * each.age_s }));
    alarms = answers[1];
  }
  showSummary(showChannels());
  showAlarms();
}

async function keepRefreshing() {
  await refresh().finally(() => setTimeout(keepRefreshing, REFRESH_MS));
}

find("#span").addEventListener("change", () => channels.cards.forEach((card) => card.drawCharts()));
find("#older").addEventListener("click", () => {
  closedAlarms += 5 * CLOSED_ALARMS;
  refresh();
});
keepRefreshing();
