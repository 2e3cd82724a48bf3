// All lines on one screen.

import { lineAddress } from "./address.js";
import { alarmRow, lastKnown, titleOf } from "./alarms.js";
import { byId, html, show } from "./dom.js";
import { pressure } from "./format.js";
import { breakable, shortNames } from "./names.js";
import { bestOf, readout, stateOf } from "./readout.js";
import { settle } from "./double_taps.js";

const NAME_LETTERS = 11;
const shortened = new Map();
let lastOrder;
// The screen's width when the tiles overran it. Measured anew, their order could flip for ever.
let crowdedAt;

// Tiles keep their places while all fit on the screen. Otherwise those in alarm come first.
export function showOverview(cycle) {
  const { lines = [], banner, stale, waiting } = cycle;
  const crowded = crowdedAt === innerWidth;
  const priorityOf = ({ headline }) => Math.min(4, ...headline.map((alarm) => alarm.priority));
  const tiles = lines.map((line) => ({ ...line, priority: priorityOf(line) }));
  const rank = ({ name, priority }) => priority - 0.5 * (name === banner?.lead?.line);
  if (crowded) tiles.sort((one, other) => rank(one) - rank(other));
  const order = tiles.map(({ name }) => name).join(" ");
  if (order !== lastOrder) settle();
  lastOrder = order;
  show(
    byId("overview"),
    tiles.map((line) => tile(line, stale || waiting ? {} : line.values, stale)),
  );
  if (crowded || document.documentElement.scrollHeight <= innerHeight) return;
  crowdedAt = innerWidth;
  showOverview(cycle);
}

function shortNamesOf(pressures) {
  const key = pressures.join(" ");
  if (!shortened.has(key)) shortened.set(key, shortNames(pressures, NAME_LETTERS));
  return shortened.get(key);
}

function tile({ name, simulated, pressures, priority, headline, alarms }, values, stale) {
  const short = shortNamesOf(pressures);
  const more = alarms - headline.length;
  return html(
    "a",
    { class: headline.length > 0 ? `tile priority-${priority}` : "tile", href: lineAddress(name) },
    html(
      "div",
      { class: "title" },
      html("h2", {}, breakable(name)),
      simulated && html("span", { class: "tag" }, "SIMULATED"),
      stateOf(values),
    ),
    headline.map((alarm) =>
      alarmRow(alarm, html("div", { class: "text" }, titleOf(alarm), lastKnown(alarm, stale))),
    ),
    more > 0 && html("p", {}, `and ${more} more`),
    html(
      "dl",
      { class: "readouts" },
      pressures.map((each, index) =>
        readout(short[index], bestOf(values, each), pressure.unit, { title: each }),
      ),
    ),
  );
}
