// A line's history, and its production report, as files.

import { getFile, linePath, queryOf } from "../api.js";
import { button, html } from "../dom.js";
import { attempt, closeDialog, form, hideNotice, notify, openDialog } from "./dialog.js";
import { field, secondsOf, select, timeInput, timeText } from "./fields.js";
import { signedIn } from "./session.js";

const [SHIFT_S, DAY_S] = [28800, 86400];
// Long enough for a browser to ask where the file should go.
const KEPT_MS = 300000;
const ROWS = [
  { value: 1, label: "Every second" },
  { value: 10, label: "Every 10 seconds" },
  { value: 60, label: "Every minute" },
];
const FORMATS = [
  { value: "html", label: "A page to read and print (HTML)" },
  { value: "csv", label: "A row for each run (CSV)" },
];

async function download(line, file, query) {
  const saved = await signedIn(() => {
    notify("Preparing the download…");
    return getFile(linePath(line.name, `/${file}${queryOf(query)}`)).finally(hideNotice);
  });
  const href = URL.createObjectURL(saved);
  html("a", { href, download: saved.name }).click();
  setTimeout(() => URL.revokeObjectURL(href), KEPT_MS);
  const size =
    saved.size < 1e6 ? `${Math.ceil(saved.size / 1e3)} kB` : `${Math.round(saved.size / 1e6)} MB`;
  notify(`Sent to this browser's downloads: ${saved.name}, ${size}.`);
}

// More than a shift is tens of megabytes, so the operator is asked first.
export function downloadPeriod(line, [from, to]) {
  if (Math.round(to - from) > SHIFT_S) return openHistoryForm(line, [from, to]);
  return attempt("Download", () => download(line, "history.csv", { start_s: from, end_s: to }));
}

export function openHistoryForm(line, period) {
  const about = "A CSV file of every reading and result. Its times are UTC.";
  const rows = field("A row", select({ name: "every_s" }, ROWS));
  openPeriodForm(`History of ${line.name}`, about, period, "On screen", rows, (query) =>
    download(line, "history.csv", query),
  );
}

export function openReportForm(line, period) {
  const about = "What the line made, how much of it was in tolerance, and what went wrong.";
  const format = field("As", select({ name: "format" }, FORMATS));
  const { timeZone: zone } = Intl.DateTimeFormat().resolvedOptions();
  openPeriodForm(`Production report of ${line.name}`, about, period, "Last 8 h", format, (query) =>
    download(line, "report", { ...query, zone }),
  );
}

function presetsOf(onScreen) {
  const now = new Date();
  const [year, month, day] = [now.getFullYear(), now.getMonth(), now.getDate()];
  const midnight = (...date) => new Date(year, ...date) / 1000;
  const last = (seconds) => [now / 1000 - seconds, now / 1000];
  return {
    "On screen": onScreen,
    "Last 8 h": last(SHIFT_S),
    Yesterday: [midnight(month, day - 1), midnight(month, day)],
    "Last 7 days": last(7 * DAY_S),
    "Last month": [midnight(month - 1, 1), midnight(month, 1)],
    Everything: [null, null],
  };
}

function openPeriodForm(title, about, onScreen, first, extra, send) {
  const presets = presetsOf(onScreen);
  const ends = ["from", "to"].map((name, index) => timeInput(name, presets[first][index]));
  const buttons = Object.entries(presets).map(([label, period]) => {
    const onclick = () => ends.forEach((input, index) => (input.value = timeText(period[index])));
    return Object.assign(button(label, {}), { onclick });
  });
  const fields = [
    html("p", { class: "quiet" }, about),
    html("div", { class: "presets" }, buttons),
    field("From", ends[0]),
    field("To", ends[1]),
    extra,
  ];
  const element = form("Download", fields, async ({ from, to, ...rest }) => {
    await send({ start_s: secondsOf(from), end_s: secondsOf(to), ...rest });
    closeDialog(dialog);
  });
  const dialog = openDialog(title, element);
}
