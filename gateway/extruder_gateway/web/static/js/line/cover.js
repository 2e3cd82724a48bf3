// Whether an estimate could stand in for each transducer, and how well.

import { plusMinus, pressure, pressureDecimals } from "../format.js";
import { FAILED, valueOf } from "../readout.js";

const within = (number) => `${plusMinus(number, pressureDecimals(number))} ${pressure.unit}`;

const WORDS = {
  not_running: () => "Not covered while the line is not running",
  learning: () => "Learning the line",
  covered: ({ rehearsed }) => `Covered: an outage would cost about ${within(rehearsed)}`,
  rough: ({ interval }) => `Roughly covered: the estimate is within ${within(interval)}`,
  standing_in: ({ interval }) => `The estimate stands in, within ${within(interval)}`,
  no_estimate: () => "Not covered: there is no healthy reading to learn from",
};

export function coverOf(name, { values, cover }) {
  const state = valueOf(values, "State");
  if (state == null || state === FAILED) return null;
  if (state === "Disconnected") return "Not covered without readings from the PLC";
  return WORDS[cover[name]]({
    rehearsed: valueOf(values, `${name}.RehearsedError`),
    interval: valueOf(values, `${name}.Uncertainty`),
  });
}

// For the whole line, by its worst transducer.
export function coverSummary({ values, cover }) {
  if (valueOf(values, "State") !== "Running") return null;
  const [names, each] = [Object.keys(cover), Object.values(cover)];
  if (names.length === 0) return null;
  const bare = each.filter((one) => one === "no_estimate").length;
  if (bare > 0) return `${bare} of ${names.length} not covered`;
  if (each.includes("standing_in")) return "Estimate in use";
  if (each.includes("learning")) return WORDS.learning();
  if (each.includes("rough")) return "Roughly covered";
  const errors = names.map((name) => valueOf(values, `${name}.RehearsedError`));
  return `Covered to about ${within(Math.max(...errors))}`;
}
