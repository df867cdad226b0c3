// Everything from the server goes in as text, never as markup.
const REFRESH_MS = 2000, STALE_S = 10;
const WIDTH = 360, HEIGHT = 150, LEFT = 36, RIGHT = 8, TOP = 16, BOTTOM = 18;
const cards = new Map();

const words = (name) => name.replaceAll("_", " ");
const round = (value) => Number(value.toPrecision(3));

function element(tag, text) {
  return Object.assign(document.createElement(tag), { textContent: text });
}

function shape(tag, attributes, text = "") {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.textContent = text;
  return node;
}

async function get(path) {
  const response = await fetch(new URL(path, location.origin + location.pathname), { signal: AbortSignal.timeout(5000) });
  if (!response.ok) throw new Error(response.statusText);
  return response.json();
}

function duration(seconds) {
  const [unit, name] = [[86400, "days"], [3600, "h"], [60, "min"]].find(([unit]) => seconds >= 2 * unit) ?? [1, "s"];
  return `${Math.round(seconds / unit)} ${name}`;
}

function ticks(low, high) {
  const rough = (high - low) / 5, power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((multiple) => multiple * power >= rough), first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, index) => round((first + index) * step));
}

// `limits` are level lines and `marks` upright ones, each as [value, class, label].
function chart(title, xs, ys, { xLabels, limits = [], marks = [], floor }) {
  const known = [...ys.filter((y) => y !== null), ...limits.map(([y]) => y)];
  if (!known.length) return "";
  const low = Math.min(...known, floor ?? Infinity), high = low + 1.05 * (Math.max(...known) - low || 1), last = xs.at(-1) || 1;
  const x = (value) => LEFT + (value / last) * (WIDTH - LEFT - RIGHT);
  const y = (value) => HEIGHT - BOTTOM - ((value - low) / (high - low)) * (HEIGHT - TOP - BOTTOM);
  const svg = shape("svg", { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": title });
  const level = (value, kind) => shape("path", { class: kind, d: `M${LEFT} ${y(value)}H${WIDTH - RIGHT}` });

  for (const value of ticks(low, high)) {
    svg.append(level(value, "grid"), shape("text", { x: LEFT - 4, y: y(value) + 4, "text-anchor": "end" }, value));
  }
  for (const [value, label] of xLabels ?? ticks(0, last).map((value) => [value, value])) {
    const anchor = value === 0 ? "start" : value > 0.95 * last ? "end" : "middle";
    svg.append(shape("text", { x: x(value), y: HEIGHT - 4, "text-anchor": anchor }, label));
  }
  limits.forEach(([value, kind, label], index) => {
    const text = shape("text", { class: `mark ${kind}`, x: LEFT + 4 + 60 * index, y: y(value) - 3 }, label);
    svg.append(level(value, `mark ${kind}`), text);
  });
  for (const [value, kind] of marks) {
    svg.append(shape("path", { class: `mark ${kind}`, d: `M${x(value)} ${TOP}V${HEIGHT - BOTTOM}` }));
  }
  marks.filter(([, , label]) => label).forEach(([, kind, label], index) => {
    svg.append(shape("text", { class: `mark ${kind}`, x: LEFT + 95 * index, y: TOP - 5 }, label));
  });
  const steps = ys.map((value, index) => value === null ? "" : `${ys[index - 1] == null ? "M" : "L"}${x(xs[index])} ${y(value)}h0`);
  svg.append(shape("path", { class: "curve", d: steps.join("") }));
  const figure = element("figure", "");
  figure.append(element("figcaption", title), svg);
  return figure;
}

function charts({ trend, spectrum, envelope }, limits) {
  // The trend goes by rows, a minute apart, so a clock that has jumped cannot fold it.
  const rows = trend.map((_, index) => index);
  const when = (index) => new Date(trend[index][0]).toLocaleString([], { dateStyle: "short", timeStyle: "short" });
  const xLabels = [[0, when(0)], [rows.at(-1) || 1, when(rows.at(-1))]];
  const rmsLimits = limits?.warning_rms_g ? ["warning", "danger"].map((kind) => [limits[`${kind}_rms_g`], kind, kind]) : [];
  const frequencies = (curve) => curve.values.map((_, index) => curve.first_hz + index * curve.step_hz);
  const figures = [
    chart("RMS, g", rows, trend.map((row) => row[1]), { xLabels, limits: rmsLimits, floor: 0 }),
    limits ? chart("The level nearest its limit, dB", rows, trend.map((row) => row[2] === null ? null : -row[2]), {
      xLabels, limits: [[0, "warning", "warning"]],
    }) : "",
  ];
  if (spectrum) figures.push(chart(`Spectrum, ${spectrum.unit}, by Hz`, frequencies(spectrum), spectrum.values, {}));
  if (envelope) {
    const marks = Object.entries(envelope.marks_hz).flatMap(([kind, hz]) => [1, 2, 3].map((n) => [n * hz, kind, n === 1 && words(kind)]));
    const band = envelope.band_hz.map((hz) => round(hz / 1000)).join("–");
    figures.push(chart(`Envelope of ${band} kHz, % by Hz`, frequencies(envelope), envelope.values, { marks, floor: 0 }));
  }
  return figures;
}

function facts({ levels, remaining_life: life, fault, simulated }) {
  return [
    simulated && "simulated",
    fault && `damage: ${words(fault.location)}`,
    life && `life left ${duration(life.median_s)} (80%: ${duration(life.low_s)} to ${duration(life.high_s)})`,
    levels.rms_g && `RMS ${round(levels.rms_g)} g`,
    levels.velocity_rms_mm_s && `${round(levels.velocity_rms_mm_s)} mm/s`,
    levels.iso_zone && `zone ${levels.iso_zone}`,
    levels.kurtosis && `kurtosis ${round(levels.kurtosis)}`,
  ].filter(Boolean).join(" · ");
}

function setStatus(card, status) {
  card.dataset.status = status;
  card.querySelector(".status").textContent = words(status);
}

async function drawCharts(card) {
  if (!card.open) return;
  const { sensor, channel, limits } = card.verdict;
  card.querySelector(".charts").replaceChildren(...charts(await get(`v1/charts?${new URLSearchParams({ sensor, channel })}`), limits));
}

function show(verdict, isAlone) {
  const key = JSON.stringify([verdict.sensor, verdict.channel]);
  if (!cards.has(key)) {
    const card = document.querySelector("#channel").content.firstElementChild.cloneNode(true);
    card.open = isAlone;
    card.addEventListener("toggle", () => drawCharts(card));
    cards.set(key, document.querySelector("#channels").appendChild(card));
  }
  const card = Object.assign(cards.get(key), { verdict });
  setStatus(card, verdict.age_s > STALE_S ? "out_of_date" : verdict.status);
  card.querySelector(".name").textContent = `${verdict.sensor} · ${verdict.channel}`;
  card.querySelector(".reasons").replaceChildren(...verdict.reasons.map((reason) => element("li", reason)));
  card.querySelector(".facts").textContent = facts(verdict);
  return card;
}

async function refresh() {
  const summary = document.querySelector("#summary");
  try {
    const verdicts = await get("v1/verdicts"), shown = verdicts.map((verdict) => show(verdict, verdicts.length === 1));
    for (const [key, card] of cards) if (!shown.includes(card)) { card.remove(); cards.delete(key); }
    const counts = {};
    for (const { dataset } of shown) counts[dataset.status] = (counts[dataset.status] ?? 0) + 1;
    summary.textContent = Object.entries(counts).map(([status, count]) => `${count} ${words(status)}`).join(", ") || "Starting…";
    await Promise.allSettled(shown.map(drawCharts));
  } catch {
    summary.textContent = "No connection";
    for (const card of cards.values()) setStatus(card, "out_of_date");
  }
  setTimeout(refresh, REFRESH_MS);
}

refresh();
