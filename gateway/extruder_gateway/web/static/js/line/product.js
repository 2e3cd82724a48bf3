// Flow and the tube's dimensions, against the product's tolerances.

import { button, html, svg } from "../dom.js";
import { fixed, sentence } from "../format.js";
import { calculated, figure, isUncertain, readout, valueOf } from "../readout.js";

export const DIMENSIONS = [
  { name: "WeightPerMetre", label: "Weight", decimals: 1 },
  { name: "InnerDiameter", label: "Inner diameter", decimals: 2 },
  { name: "WallThickness", label: "Wall", decimals: 2 },
];

const FIGURES = [
  ["flow.Mass", "Throughput", 1],
  ["flow.Correction", "Sample correction", 1],
  ["flow.SpecificEnergy", "Specific energy", 3],
];

export function product(line, { values, stale }) {
  if (!line.has_flow) return null;
  const names = [valueOf(values, "product.Name"), valueOf(values, "product.Material")];
  const connected = valueOf(values, "State") !== "Disconnected";
  const reason = connected && (valueOf(values, "tube.Reason") || valueOf(values, "flow.Reason"));
  const uncertain = isUncertain(values, "tube.WeightPerMetre") || isUncertain(values, "flow.Mass");
  // A first figure with no model comes from a catch, which needs no laser and no line speed.
  const sample = line.has_tube && line.has_flow_model ? "EnterWeighedLength" : "EnterTimedCatch";
  return [
    html(
      "div",
      { class: "title" },
      html("div", {}, html("h2", {}, line.has_tube ? "Tube, estimated" : "Flow, estimated"), html("small", {}, names.filter(Boolean).join(", "))),
      button("Enter sample", { "data-action": sample, disabled: stale }),
    ),
    line.has_tube && DIMENSIONS.map((dimension) => gauge(dimension, line.units, values)),
    html(
      "dl",
      { class: "readouts" },
      FIGURES.filter(([name]) => name in line.units).map(([name, label, decimals]) =>
        readout(label, calculated(values, name, decimals), line.units[name], { "data-trend": name }),
      ),
    ),
    reason && html("p", { class: "reason" }, uncertain && html("span", { class: "tag" }, "UNCERTAIN"), ` ${sentence(reason)}.`),
  ];
}

function gauge({ name, label, decimals }, units, values) {
  const shown = calculated(values, `tube.${name}`, decimals);
  const reach = valueOf(values, `tube.${name}Uncertainty`);
  const [low, high] = ["Low", "High"].map((end) => valueOf(values, `product.${name}${end}`));
  const limited = low != null && high != null;
  const verdict = limited && shown.number != null && (shown.number < low ? "LOW" : shown.number > high && "HIGH");
  return html(
    "div",
    { class: verdict ? "gauge outside" : "gauge", "data-trend": `tube.${name}` },
    html(
      "div",
      { class: "reading" },
      html("div", {}, label, " ", verdict && html("span", { class: "tag verdict" }, verdict)),
      figure(shown),
      html("small", {}, reach != null && [`±${fixed(reach, decimals)}`, html("br")], units[`tube.${name}`]),
    ),
    limited && scale(shown.number, reach ?? 0, low, high, decimals),
  );
}

// The tolerance takes the middle half, so that all gauges read alike.
function scale(number, reach, low, high, decimals) {
  const at = (value) => `${Math.min(98, Math.max(2, 25 + (50 * (value - low)) / (high - low)))}%`;
  return svg(
    "svg",
    { "aria-hidden": "true" },
    svg("rect", { class: "track", y: 4, width: "100%", height: 10 }),
    svg("rect", { class: "allowed", x: "25%", y: 4, width: "50%", height: 10 }),
    svg("line", { class: "target", x1: "50%", x2: "50%", y1: 4, y2: 14 }),
    [low, high].map((limit) => svg("text", { x: at(limit), y: "92%" }, fixed(limit, decimals))),
    number != null && [
      svg("line", { class: "interval", x1: at(number - reach), x2: at(number + reach), y1: 9, y2: 9 }),
      svg("svg", { x: at(number), y: 9 }, svg("path", { class: "pointer", d: "M0-8l8 8-8 8-8-8z" })),
    ],
  );
}
