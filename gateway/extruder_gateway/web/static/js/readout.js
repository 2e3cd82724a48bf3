// The one place that decides how a number looks, by where it comes from.

import { html } from "./dom.js";
import { NO_VALUE, fixed, pressureDecimals } from "./format.js";

const LOOKS = {
  measured: { before: "", after: "", mark: "" },
  doubted: { before: "", after: "?", mark: "DOUBTED" },
  held: { before: "(", after: ")", mark: "PEAK HELD" },
  substitute: { before: "≈", after: "", mark: "ESTIMATE" },
  entered: { before: "", after: "", mark: "ENTERED" },
  calculated: { before: "≈", after: "", mark: "" },
  uncertain: { before: "≈", after: "?", mark: "" },
  missing: { before: "", after: "", mark: "" },
};

const PEAK_STATUSES = ["UncertainEngineeringUnitsExceeded", "UncertainLastUsableValue"];

// `values` holds [value, status] by name, and nothing at all while the page is stale.
export const valueOf = (values, name) => values[name]?.[0] ?? null;
export const isUncertain = (values, name) => values[name]?.[1].startsWith("Uncertain") ?? false;

// The gateway sends this state, and no other value, when an error keeps it from judging the line.
export const FAILED = "Gateway error";
export const stateOf = (values) => valueOf(values, "State") ?? "Unknown";

export function reading(look, number, decimals) {
  if (number == null) return { look: "missing", number, text: NO_VALUE, mark: "" };
  const { before, after, mark } = LOOKS[look];
  return { look, number, text: before + fixed(number, decimals) + after, mark };
}

export function bestOf(values, pressure) {
  const number = valueOf(values, `${pressure}.Best`);
  return reading(lookOfBest(values, pressure), number, pressureDecimals(number));
}

function lookOfBest(values, pressure) {
  const status = values[`${pressure}.Best`]?.[1];
  if (PEAK_STATUSES.includes(status)) return "held";
  if (valueOf(values, `${pressure}.Source`) !== "Measured") return "substitute";
  const healthy = valueOf(values, `${pressure}.Health`) === "Normal";
  return status === "Good" && healthy ? "measured" : "doubted";
}

export const calculated = (values, name, decimals) =>
  reading(isUncertain(values, name) ? "uncertain" : "calculated", valueOf(values, name), decimals);

// Of a signal as the line's description has it. One with a `source` is measured only at times.
export function readingOf({ name, decimals, source, is_measured: isMeasured }, values) {
  const number = valueOf(values, name);
  if (values[name]?.[1] === "UncertainSubstituteValue")
    return reading("substitute", number, decimals);
  if (!isMeasured && valueOf(values, source) !== "Measured")
    return calculated(values, name, decimals);
  return reading(isUncertain(values, name) ? "doubted" : "measured", number, decimals);
}

export const figure = ({ look, text }) => html("span", { class: `value ${look}` }, text);

export const tag = ({ look, mark }) => mark && html("span", { class: `tag ${look}` }, mark);

export const readout = (label, shown, unit, attributes = {}) =>
  html(
    "div",
    attributes,
    html("dt", {}, label),
    html("dd", {}, figure(shown), " ", html("small", {}, unit), " ", tag(shown)),
  );
