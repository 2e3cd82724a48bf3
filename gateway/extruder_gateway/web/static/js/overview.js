// All lines on one screen.

import { alarmRow, calm, reasonOf } from "./alarms.js";
import { byId, html, show } from "./dom.js";
import { bestOf, readout, valueOf } from "./readout.js";

export const lineAddress = (name) => `#/line/${encodeURIComponent(name)}`;

export function showOverview({ lines = [], stale, waiting }) {
  show(byId("overview"), lines.map((line) => tile(line, stale || waiting ? {} : line.values)));
  const alarmed = lines.filter((line) => line.alarm);
  const [worst] = alarmed.sort((one, other) => other.alarm.severity - one.alarm.severity);
  show(byId("banner"), worst ? banner(worst, alarmed.length, stale) : noAlarms(lines, stale || waiting));
}

const noAlarms = (lines, unknown) =>
  calm(unknown ? "Alarms unknown" : `No alarms on ${lines.length} lines`);

const banner = ({ name, alarm }, count, stale) =>
  alarmRow(
    alarm,
    `${stale ? "Last known: " : ""}${count} in alarm. Worst on ${name}: ${reasonOf(alarm)}`,
    html("a", { class: "button", href: lineAddress(name) }, "Go to line"),
  );

const tile = ({ name, pressures, alarm, alarms }, values) =>
  html(
    "a",
    { class: alarm ? `tile priority-${alarm.priority}` : "tile", href: lineAddress(name) },
    html("div", { class: "title" }, html("h2", {}, name), valueOf(values, "State") ?? "Unknown"),
    html(
      "dl",
      { class: "readouts" },
      pressures.map((pressure) => readout(`${pressure}, bar`, bestOf(values, pressure), "")),
    ),
    alarm && alarmRow(alarm, alarms > 1 && `and ${alarms - 1} more`),
  );
