// Set-up advice: the speeds for a wanted tube.

import { get, linePath, post } from "../api.js";
import { html } from "../dom.js";
import { sentence } from "../format.js";
import { reading, readout } from "../readout.js";
import { form, openAwaiting, problem } from "./dialog.js";
import { parameterField } from "./fields.js";
import { signedIn } from "./session.js";

const HOW =
  "Pick a product, or give the weight, or two sizes. Give one speed to fix the rate. Nothing is sent to the machine.";

export function openAdvice(line) {
  const path = linePath(line.name, "/advice");
  const load = async () => adviceForm(path, await signedIn(() => get(path)));
  openAwaiting(`Set-up advice for ${line.name}`, load, { wide: true });
}

function adviceForm(path, parameters) {
  const result = html("div", { class: "stack", id: "advice" });
  const fields = [
    html("p", { class: "quiet" }, HOW),
    html(
      "div",
      { class: "fields" },
      parameters.map((parameter) => parameterField(parameter)),
    ),
  ];
  // Advice never stands beside other numbers than those it is for.
  let edits = 0;
  const element = form("Get advice", fields, async (typed) => {
    const asked = edits;
    result.replaceChildren();
    const advice = await signedIn(() => post(path, { parameters: typed }));
    if (asked !== edits) return;
    result.replaceChildren(...described(advice));
    result.scrollIntoView({ block: "nearest" });
  });
  element.oninput = () => {
    edits++;
    result.replaceChildren();
  };
  element.append(result);
  return element;
}

const described = ({ figures, outcome, assumptions, doubts }) => [
  problem(doubts.map((doubt) => `${sentence(doubt)}.`).join(" ")),
  html(
    "dl",
    { class: "readouts" },
    figures.map(({ label, value, unit, decimals }) =>
      readout(
        label,
        reading(doubts.length > 0 ? "uncertain" : "calculated", value, decimals),
        unit,
      ),
    ),
  ),
  html("p", {}, outcome),
  html("h3", {}, "It assumes"),
  html(
    "ul",
    { class: "assumptions" },
    assumptions.map((assumption) => html("li", {}, `${sentence(assumption)}.`)),
  ),
];
