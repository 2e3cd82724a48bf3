// The machine's own signals.

import { html } from "../dom.js";
import { reading, readout, valueOf } from "../readout.js";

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
