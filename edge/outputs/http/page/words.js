// Puts verdicts and alarms into words. Times are the browser's local ones.
export const words = (name) => name.replaceAll("_", " ");
const round = (value) => Number(value.toPrecision(3));
const joined = (parts, between) => parts.filter(Boolean).join(between);

export function clock(time) {
  const date = new Date(time), now = new Date(), form = { hour: "2-digit", minute: "2-digit", hourCycle: "h23" };
  if (date.toDateString() !== now.toDateString()) Object.assign(form, { day: "numeric", month: "short" });
  if (date.getFullYear() !== now.getFullYear()) form.year = "numeric";
  return date.toLocaleString(undefined, form);
}

function duration(seconds) {
  const [unit, name] = [[86400, "days"], [3600, "h"], [60, "min"]].find(([unit]) => seconds >= 2 * unit) ?? [1, "s"];
  return `${Math.round(seconds / unit)} ${name}`;
}

export function ofChannel({ sensor, channel, status, alarm, stale, heardAt, levels, speed, remaining_life: life, ...rest }) {
  const left = life && `Life left: ${duration(life.median_s)} (80%: ${duration(life.low_s)} to ${duration(life.high_s)})`;
  return {
    name: `${sensor} · ${channel}`,
    status: joined([alarm?.severity, status !== alarm?.severity && words(status), stale && `last heard ${clock(heardAt)}`], ", "),
    damage: joined([rest.damage, left], ". "),
    action: rest.action,
    since: alarm
      ? `Since ${clock(alarm.since)}, ${rest.needs_acknowledging ? "not acknowledged" : "acknowledged"}.`
      : rest.needs_acknowledging ? "An alarm has cleared that nobody has acknowledged." : "",
    reasons: rest.reasons.join("\n"),
    facts: joined([
      rest.simulated && "simulated",
      speed && `${Math.round(speed.rpm)} rpm (${speed.source})`,
      levels.rms_g && `RMS ${round(levels.rms_g)} g`,
      levels.velocity_rms_mm_s && `${round(levels.velocity_rms_mm_s)} mm/s`,
      levels.iso_zone && `zone ${levels.iso_zone}`,
      levels.kurtosis && `kurtosis ${round(levels.kurtosis)}`,
    ], " · "),
  };
}

export function ofAlarm({ sensor, channel, severity, worst, since, cleared, relearned, acknowledged, ...rest }) {
  const ending = relearned ? "reset" : "cleared", by = rest.acknowledged_by ? ` by ${rest.acknowledged_by}` : "";
  return {
    name: `${sensor} · ${channel}`,
    status: cleared ? `${worst}, ${ending}` : joined([severity, worst !== severity && `was ${worst}`], ", "),
    damage: rest.damage,
    since: joined([
      cleared ? `From ${clock(since)} to ${clock(cleared)}.` : `Since ${clock(since)}.`,
      acknowledged ? `Acknowledged ${clock(acknowledged)}${by}.` : "Not acknowledged.",
    ], " "),
    reasons: rest.reasons.join("\n"),
  };
}
