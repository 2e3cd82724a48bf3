// Keys to the drawing and the trend.

import { html, svg } from "./dom.js";

const patch = (kind) => svg("rect", { class: kind, x: 1, y: 1, width: 18, height: 12 });
const stroke = (kind) => svg("path", { class: kind, d: "M0 7h20" });

const KEYS = {
  bar: ["Measured", () => patch("bar measured")],
  hatchedBar: ["Estimate in use", () => patch("bar substitute")],
  whisker: ["Estimate", () => svg("path", { class: "whisker", d: "M10 2l5 5-5 5-5-5z" })],
  limit: ["Limit", () => stroke("limit")],
  solid: ["Reading", () => stroke("key-measured")],
  dashed: ["Estimate", () => stroke("key-estimated")],
  band: ["95% interval", () => patch("key-band")],
  substituted: ["Reading not used", () => patch("key-substituted")],
};

const key = (label, draw) => html("span", {}, svg("svg", { viewBox: "0 0 20 14" }, draw()), label);

export const legend = (...names) => names.filter(Boolean).map((name) => key(...KEYS[name]));

// With its figures, since a limit far from the curve lies outside the plot.
export const limitKey = (label) => key(label, () => stroke("key-limit"));
