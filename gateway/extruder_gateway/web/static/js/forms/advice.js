// Set-up advice: the speeds for a wanted tube.

import { get, linePath, post } from "../api.js";
import { html } from "../dom.js";
import { fixed, sentence } from "../format.js";
import { reading, readout } from "../readout.js";
import { parameterField } from "./fields.js";
import { form, openDialog, problem } from "./dialog.js";

const FIGURES = [
  ["screw_speed_rpm", "Screw speed", "rpm", 1],
  ["line_speed_m_min", "Line speed", "m/min", 2],
  ["pressure_bar", "Pressure", "bar", 0],
  ["mass_flow_kg_h", "Throughput", "kg/h", 1],
];

export async function adviceForm(line) {
  const path = linePath(line.name, "/advice");
  const result = html("div", { class: "stack", id: "advice" });
  const fields = [
    html(
      "p",
      { class: "quiet" },
      "Pick a product, or give the weight, or two sizes. Give one speed to fix the rate. Nothing is sent to the machine.",
    ),
    html(
      "div",
      { class: "fields" },
      (await get(path)).map((parameter) => parameterField(parameter)),
    ),
  ];
  const element = form("Get advice", fields, async (parameters) => {
    result.replaceChildren(...described(await post(path, { parameters })));
    result.scrollIntoView({ block: "nearest" });
  });
  element.oninput = () => result.replaceChildren();
  element.append(result);
  openDialog(`Set-up advice for ${line.name}`, element, { wide: true });
}

const described = (advice) => [
  html(
    "dl",
    { class: "readouts" },
    FIGURES.map(([name, label, unit, decimals]) =>
      readout(label, reading("calculated", advice[name], decimals), unit),
    ),
  ),
  html(
    "p",
    {},
    `For ${fixed(advice.weight_g_m, 1)} ±${fixed(advice.weight_uncertainty_g_m, 1)} g/m of ${advice.material}${advice.die && `, die ${advice.die}`}.`,
  ),
  problem(advice.doubts.map((doubt) => `${sentence(doubt)}.`).join(" ")),
];
