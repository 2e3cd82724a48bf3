// Flow and the tube's dimensions, against the product's tolerances.

import { button, html, svg } from "../dom.js";
import { fixed, sentence } from "../format.js";
import { calculated, figure, isUncertain, measured, readout, valueOf } from "../readout.js";

const DIMENSIONS = [
  { name: "WeightPerMetre", label: "Weight", decimals: 1 },
  { name: "InnerDiameter", label: "Inner diameter", decimals: 2 },
  { name: "WallThickness", label: "Wall", decimals: 2 },
  { name: "OuterDiameter", label: "Outer diameter", decimals: 2, isMeasured: true },
];

// The laser's reading is among the inputs, and gets a gauge only to show its tolerance.
export const dimensionsOf = ({ units }) =>
  DIMENSIONS.filter(
    ({ name, isMeasured }) => (isMeasured ? `product.${name}Low` : `tube.${name}`) in units,
  );

export const limitsOf = (values, name) =>
  ["Low", "High"]
    .map((end) => valueOf(values, `product.${name}${end}`))
    .filter((limit) => limit != null);

export const FIGURES = [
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
      html(
        "div",
        {},
        html("h2", {}, line.has_tube ? "Tube" : "Flow"),
        html("small", {}, names.filter(Boolean).join(", ")),
      ),
      button("Enter sample", { "data-action": sample, disabled: stale }),
    ),
    dimensionsOf(line).map((dimension) => gauge(dimension, line.units, values)),
    html(
      "dl",
      { class: "readouts" },
      FIGURES.filter(([name]) => name in line.units).map(([name, label, decimals]) =>
        readout(label, calculated(values, name, decimals), line.units[name], {
          "data-trend": name,
        }),
      ),
    ),
    reason &&
      html(
        "p",
        { class: "reason" },
        uncertain && html("span", { class: "tag" }, "UNCERTAIN"),
        ` ${sentence(reason)}.`,
      ),
  ];
}

function gauge({ name, label, decimals, isMeasured }, units, values) {
  const shown = (isMeasured ? measured : calculated)(values, `tube.${name}`, decimals);
  const reach = valueOf(values, `tube.${name}Uncertainty`);
  const [low, high] = limitsOf(values, name);
  const limited = high != null;
  const keepsRoom = `product.${name}Low` in units;
  const verdict =
    limited && shown.number != null && (shown.number < low ? "LOW" : shown.number > high && "HIGH");
  return html(
    "div",
    { class: verdict ? "gauge outside" : "gauge", "data-trend": `tube.${name}` },
    html(
      "div",
      { class: "reading" },
      html("div", {}, label, " ", verdict && html("span", { class: "tag verdict" }, verdict)),
      figure(shown),
      html(
        "small",
        {},
        reach != null && [`±${fixed(reach, decimals)}`, html("br")],
        units[`tube.${name}`],
      ),
    ),
    limited
      ? scale(shown, reach ?? 0, low, high, decimals)
      : keepsRoom && svg("svg", { class: "scale" }),
  );
}

// The tolerance always takes the same part of the track, so that all gauges read alike.
function scale({ number, look }, reach, low, high, decimals) {
  const at = (value) => `${Math.min(98, Math.max(2, 20 + (60 * (value - low)) / (high - low)))}%`;
  const [top, height, middle] = ["6%", "40%", "26%"];
  return svg(
    "svg",
    { class: "scale" },
    svg("rect", { class: "track", y: top, width: "100%", height }),
    svg("rect", { class: "allowed", x: "20%", y: top, width: "60%", height }),
    svg("line", { class: "target", x1: "50%", x2: "50%", y1: top, y2: "46%" }),
    [low, high].map((limit) => svg("text", { x: at(limit), y: "97%" }, fixed(limit, decimals))),
    number != null && [
      svg("line", {
        class: "interval",
        x1: at(number - reach),
        x2: at(number + reach),
        y1: middle,
        y2: middle,
      }),
      svg(
        "svg",
        { x: at(number), y: middle },
        svg("path", { class: `pointer ${look}`, d: "M0-7l7 7-7 7-7-7z" }),
      ),
    ],
  );
}
