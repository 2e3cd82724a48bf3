// Each transducer's health and cover, with its reading beside its estimate.

import { button, html, svg } from "../dom.js";
import { NO_VALUE, plusMinus, pressure, sentence } from "../format.js";
import { breakable } from "../names.js";
import { calculated, figure, reading, valueOf } from "../readout.js";
import { coverOf } from "./cover.js";

// The shapes of NAMUR NE 107.
const HEALTH = {
  Normal: ["M3 3h14v14H3zM6 10l3 3 5-6", ""],
  Failure: ["M10 1a9 9 0 100 18 9 9 0 000-18", "×"],
  CheckFunction: ["M.5 2h19L10 19z", ""],
  OffSpec: ["M10 .5l9.5 18H.5z", "?"],
  MaintenanceRequired: ["M2 2h16v16H2z", "!"],
};

export function transducers(line, cycle) {
  if (line.pressures.length === 0) return null;
  return [
    html("div", { class: "title" }, html("h2", {}, "Transducers")),
    html(
      "table",
      {},
      html(
        "thead",
        {},
        html(
          "tr",
          {},
          html("td", { class: "wide-only" }),
          html("th", {}, "Health"),
          html("th", { class: "right" }, `Reading, ${pressure.unit}`),
          html("th", { class: "right wide-only" }, `Estimate, ${pressure.unit}`),
          line.has_pressure_model &&
            html("th", { class: "right wide-only" }, `Network, ${pressure.unit}`),
          html("td"),
        ),
      ),
      line.pressures.map(({ name }) => row(line, name, cycle)),
    ),
  ];
}

function row(line, name, cycle) {
  const { values, stale } = cycle;
  const health = valueOf(values, `${name}.Health`);
  const reason = valueOf(values, `${name}.Reason`);
  const measured = valueOf(values, `${name}.Measured`);
  const uncertainty = valueOf(values, `${name}.Uncertainty`);
  // Without a reading, nothing is known to be normal.
  const known = health && (health !== "Normal" || measured != null);
  const cells = html(
    "tr",
    {},
    html("th", { scope: "row" }, breakable(name)),
    html("td", {}, known ? badge(health, line.health_words[health]) : NO_VALUE),
    html(
      "td",
      { class: "right" },
      figure(reading(health === "Normal" ? "measured" : "doubted", measured, pressure.fine)),
    ),
    html(
      "td",
      { class: "right wide-only" },
      figure(calculated(values, `${name}.Estimated`, pressure.fine)),
      uncertainty != null && html("small", {}, ` ${plusMinus(uncertainty, pressure.fine)}`),
    ),
    line.has_pressure_model &&
      html(
        "td",
        { class: "right wide-only" },
        figure(calculated(values, `${name}.Network`, pressure.fine)),
      ),
    html("td", { class: "right" }, button("Service", { "data-service": name, disabled: stale })),
  );
  return html(
    "tbody",
    { "data-transducer": name },
    cells,
    remark("reason", reason && sentence(reason)),
    remark("cover quiet", coverOf(name, cycle)),
  );
}

const remark = (kind, text) =>
  text && html("tr", { class: `remark ${kind}` }, html("td", { colspan: 6 }, text));

function badge(health, label) {
  const [outline, sign] = HEALTH[health];
  return html(
    "span",
    { class: `health ${health}` },
    svg(
      "svg",
      { viewBox: "0 0 20 20" },
      svg("path", { d: outline }),
      svg("text", { x: 10, y: health === "OffSpec" ? 16.5 : 14 }, sign),
    ),
    label,
  );
}
