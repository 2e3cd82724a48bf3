// All lines on one screen.

import { alarmRow, calm, reasonOf, symbol } from "./alarms.js";
import { byId, html, show } from "./dom.js";
import { shortened } from "./format.js";
import { bestOf, readout, valueOf } from "./readout.js";

// Tiles keep their places. With more than this, those in alarm may be off the screen.
const FIT_ON_A_PANEL = 9;

export const lineAddress = (name) => `#/line/${encodeURIComponent(name)}`;

export function showOverview({ lines = [], stale, waiting }) {
  const alarmed = lines
    .filter((line) => line.alarm)
    .sort((one, other) => other.alarm.severity - one.alarm.severity);
  const [worst] = alarmed;
  show(
    byId("overview"),
    html("nav", { class: "in-alarm" }, lines.length > FIT_ON_A_PANEL && alarmed.map(shortcut)),
    lines.map((line) => tile(line, stale || waiting ? {} : line.values)),
  );
  show(
    byId("banner"),
    worst ? banner(worst, alarmed.length, stale) : noAlarms(lines, stale || waiting),
  );
}

const noAlarms = (lines, unknown) =>
  calm(unknown ? "Alarms unknown" : `No alarms on ${lines.length} lines`);

const banner = ({ name, alarm }, count, stale) =>
  alarmRow(
    alarm,
    `${stale ? "Last known: " : ""}${count} in alarm. Worst on ${name}: ${reasonOf(alarm)}`,
    html("a", { class: "button", href: lineAddress(name) }, "Go to line"),
  );

const shortcut = ({ name, alarm }) =>
  html("a", { class: "button", href: lineAddress(name) }, symbol(alarm.priority), name);

const tile = ({ name, simulated, pressures, alarm, alarms }, values) =>
  html(
    "a",
    { class: alarm ? `tile priority-${alarm.priority}` : "tile", href: lineAddress(name) },
    html(
      "div",
      { class: "title" },
      html("h2", {}, name),
      simulated && html("span", { class: "tag" }, "SIMULATED"),
      valueOf(values, "State") ?? "Unknown",
    ),
    html(
      "dl",
      { class: "readouts" },
      pressures.map((pressure) =>
        readout(shortened(pressure, 10), bestOf(values, pressure), "bar"),
      ),
    ),
    alarm && alarmRow(alarm, alarms > 1 && `and ${alarms - 1} more`),
  );
