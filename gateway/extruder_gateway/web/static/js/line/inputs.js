// The machine's own signals, and the other tags that the plant has chosen to watch.

import { sounding, symbol } from "../alarms.js";
import { html } from "../dom.js";
import { breakable } from "../names.js";
import { reading, readingOf, readout, valueOf } from "../readout.js";

export const inputs = (line, { values, entered = [] }) =>
  html(
    "dl",
    { class: "readouts" },
    line.inputs.map(({ name, label, unit, decimals }) => {
      const look = entered.includes(name) ? "entered" : "measured";
      const shown = reading(look, valueOf(values, name), decimals);
      return readout(label, shown, unit, { "data-trend": name });
    }),
  );

export const watched = (line, { values, alarms }) =>
  line.watched.length > 0 && [
    html("div", { class: "title" }, html("h2", {}, "Watched")),
    html(
      "dl",
      { class: "readouts" },
      line.watched.map((signal) => {
        const alarm = sounding(alarms).find(({ subject }) => subject === signal.about);
        const label = [alarm && symbol(alarm.priority), breakable(signal.label)];
        return readout(label, readingOf(signal, values), signal.unit, {
          "data-trend": signal.name,
          class: alarm && `framed priority-${alarm.priority}`,
        });
      }),
    ),
  ];
