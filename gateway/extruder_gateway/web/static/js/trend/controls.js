// The trend's buttons and its key.

import { button, byId, html, show } from "../dom.js";
import { localTime, plain, recentTime } from "../format.js";
import { closeDialog, form, openDialog } from "../forms/dialog.js";
import { field, secondsOf, timeInput } from "../forms/fields.js";
import { legend, limitKey } from "../legend.js";
import { breakable } from "../names.js";

const MENU_LETTERS = 14;
const SPANS = {
  "1 min": 60,
  "10 min": 600,
  "1 h": 3600,
  "8 h": 28800,
  "1 d": 86400,
  "1 wk": 604800,
  "4 wk": 2419200,
};

export function showButtons(period, now) {
  const past = period.isPast(now);
  show(
    byId("trend-spans"),
    Object.entries(SPANS).map(([label, span]) =>
      button(label, { "data-span": span, "aria-pressed": String(span === period.span) }),
    ),
  );
  show(
    byId("trend-pages"),
    button("‹", { "data-page": -1, "aria-label": "Earlier" }),
    button("›", { "data-page": 1, "aria-label": "Later", disabled: !past }),
  );
  show(
    byId("trend-tools"),
    button("Now", { "data-tool": "now", disabled: period.focus == null }),
    button("Go to date", { "data-tool": "date" }),
    button("Download", { "data-tool": "download", title: "The period on screen, as CSV" }),
  );
  byId("trend-past").hidden = !past;
  show(byId("trend-past"), past && `NOT LIVE: UNTIL ${localTime(period.range(now)[1])}`);
}

// `limits` are those at the end of the period.
export function showKey({ subject, limits, marks, past, remark, now }) {
  const { measured, estimated, uncertainty, source, limitSeries, label, unit } = subject;
  // Only a product's limits are in the history.
  const title = past && limitSeries.length === 0 ? "Present limit" : "Limit";
  // The menu above the plot cuts a long name, perhaps before what tells it from the others.
  const heading = [label.length > MENU_LETTERS && label, unit].filter(Boolean).join(", ");
  const numbered = marks.filter(({ number }) => number);
  const others = marks.length - numbered.length;
  show(
    byId("trend-legend"),
    html("strong", {}, breakable(heading)),
    legend(
      measured && "solid",
      estimated && "dashed",
      uncertainty && "band",
      source && "substituted",
    ),
    limits.length > 0 && limitKey(`${title} ${limits.map(plain).join(" to ")}`),
    remark && html("strong", {}, remark),
  );
  show(
    byId("trend-marks"),
    numbered.map(({ number, time, title }) =>
      html("li", {}, html("b", {}, number), ` ${recentTime(time, now)} `, breakable(title)),
    ),
    others > 0 && html("li", {}, "Zoom in to name the earlier ones."),
  );
}

export function askForDate(seconds, go) {
  const minute = 60 * Math.floor(seconds / 60);
  const input = timeInput("at", minute, { required: true, step: 60 });
  const element = form("Show", field("Date and time", input), ({ at }) => {
    closeDialog(dialog);
    go(secondsOf(at));
  });
  const dialog = openDialog("Go to a date", element);
}
