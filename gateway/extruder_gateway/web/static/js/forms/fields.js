// A form's field, from the gateway's description of a parameter.

import { html } from "../dom.js";
import { localTime, recentTime } from "../format.js";
import { breakable } from "../names.js";

// The gateway takes no time outside these.
const [EARLIEST, LATEST] = ["2000-01-01T00:00", "2200-01-01T00:00"];

export const field = (label, control) => html("label", {}, label, control);

export function parameterField(
  { name, kind, label, unit, required, default: preset, placeholder, choices },
  given,
) {
  const title = unit ? `${label}, ${unit}` : label;
  if (given) return chosen(title, name, given, choices);
  if (choices?.some((choice) => "time" in choice)) return entries(title, name, choices);
  if (choices) {
    // Nothing is chosen for the operator where a wrong choice could go unnoticed.
    const blank = required && choices.length === 1 ? [] : [{ value: "", label: placeholder }];
    return field(title, select({ name, required }, [...blank, ...choices]));
  }
  // Text even for a number: a browser's number field drops a decimal comma that its locale lacks.
  const inputmode = kind === "NUMBER" && "decimal";
  return field(
    title,
    html("input", { name, required, inputmode, placeholder, value: preset, autocomplete: "off" }),
  );
}

export const select = (attributes, choices) =>
  html(
    "select",
    attributes,
    choices.map(({ value, label }) => html("option", { value }, label)),
  );

// What the operator pressed stays the subject, even if it is no longer among the choices.
function chosen(title, name, value, choices) {
  const label = choices.find((choice) => choice.value === value)?.label ?? "No longer active";
  return html(
    "p",
    {},
    `${title}: `,
    html("strong", {}, breakable(label)),
    html("input", { type: "hidden", name, value }),
  );
}

// Earlier entries, each written out in full.
const entries = (title, name, choices) =>
  html(
    "fieldset",
    {},
    html("legend", {}, title),
    choices.map(({ value, label, time }) =>
      html(
        "label",
        { class: "entry" },
        html("input", {
          type: "radio",
          name,
          value,
          required: true,
          checked: choices.length === 1,
        }),
        [time && recentTime(time, Date.now() / 1000), label].filter(Boolean).join(", "),
      ),
    ),
  );

export const timeText = (seconds) => (seconds == null ? "" : localTime(seconds).replace(" ", "T"));

export const secondsOf = (text) => (text ? new Date(text).getTime() / 1000 : null);

export const timeInput = (name, seconds, attributes) =>
  html("input", {
    type: "datetime-local",
    name,
    value: timeText(seconds),
    step: 1,
    min: EARLIEST,
    max: LATEST,
    ...attributes,
  });
