// Which models run, and how well they did on data that they never saw.

import { html } from "../dom.js";
import { localTime } from "../format.js";
import { valueOf } from "../readout.js";

export const isExtrapolating = (values) =>
  valueOf(values, "State") === "Running" && valueOf(values, "InTrainingRange") === false;

export const isStale = (values) => valueOf(values, "PressureModelStale") === true;

export function models(line, { values }) {
  if (line.models.length === 0) return null;
  const running = line.models.some((model) => model.trained != null);
  return [
    html("div", { class: "title" }, html("h2", {}, "Models")),
    running &&
      isExtrapolating(values) &&
      html("p", { class: "problem" }, "The line runs outside their training range."),
    isStale(values) &&
      html(
        "p",
        { class: "problem" },
        "The trained pressure model is stale: the line has moved away from what it learned. Run ",
        html("code", {}, "extruder-gateway train pressure CONFIG"),
        ", activate the new model, then reload.",
      ),
    html("ul", {}, line.models.map(model)),
  ];
}

const model = ({ title, trained, simulated, notes, errors }) =>
  html(
    "li",
    {},
    html("h3", {}, title, " ", simulated && html("span", { class: "tag" }, "SIMULATED DATA")),
    trained != null && html("p", { class: "quiet" }, `Trained ${localTime(trained).slice(0, 10)}`),
    notes.map((note) => html("p", { class: "quiet" }, note)),
    errors && errorTable(errors),
  );

const errorTable = ([head, ...rows]) =>
  html(
    "table",
    {},
    html("thead", {}, cells("th", head)),
    html(
      "tbody",
      {},
      rows.map((row) => cells("td", row)),
    ),
  );

const cells = (tag, row) =>
  html(
    "tr",
    {},
    row.map((cell, index) => html(tag, { class: index > 0 && "right" }, cell)),
  );
