// A form's field, from the gateway's description of a parameter.

import { html } from "../dom.js";

export const field = (label, control) => html("label", {}, label, control);

export function parameterField(
  { name, kind, label, unit, required, default: preset, choices },
  given,
) {
  const title = unit ? `${label}, ${unit}` : label;
  if (choices) {
    // Nothing is chosen for the operator where a wrong choice could go unnoticed.
    const offered = given || (required && choices.length === 1) ? choices : ["", ...choices];
    const options = offered.map((choice) =>
      html("option", { value: choice, selected: choice === given }, choice),
    );
    return field(title, html("select", { name, required }, options));
  }
  // Text even for a number: a browser's number field drops a decimal comma that its locale lacks.
  const inputmode = kind === "NUMBER" && "decimal";
  return field(
    title,
    html("input", { name, required, inputmode, value: preset, autocomplete: "off" }),
  );
}
