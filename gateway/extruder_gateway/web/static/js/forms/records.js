// What has happened on a line, and its history as a file.

import { titleOf } from "../alarms.js";
import { get, linePath } from "../api.js";
import { button, html } from "../dom.js";
import { NO_VALUE, fixed, localTime, words } from "../format.js";
import { attempt, openDialog } from "./dialog.js";
import { signedIn } from "./session.js";

const alarmTitle = (name) =>
  titleOf({ kind: name.split(":")[0], subject: name.split(":")[1] ?? "" });

const figure = (number) => (number == null ? NO_VALUE : fixed(number, 2));

const RECORDS = {
  alarms: {
    label: "Alarms",
    columns: {
      Alarm: (e) => alarmTitle(e.alarm),
      Change: (e) => e.change,
      Reason: (e) => e.message,
    },
  },
  audit: {
    label: "Actions",
    columns: {
      Who: (e) => e.user,
      Action: (e) => [words(e.action), html("p", { class: "quiet" }, e.parameters)],
      Before: (e) => e.old,
      After: (e) => e.new,
      Note: (e) => e.note,
    },
  },
  samples: {
    label: "Samples",
    columns: {
      Who: (e) => e.user,
      Material: (e) => e.sample.material,
      "Weighed, kg/h": (e) => figure(e.sample.mass_flow_kg_h),
      "Estimated, kg/h": (e) => figure(e.sample.estimate_kg_h),
      "Off by, %": (e) => figure(e.sample.error_percent),
      Counts: (e) => (e.undone ? "No, undone" : "Yes"),
    },
  },
};

const PERIODS = {
  "Last hour": 3600,
  "Last 8 hours": 28800,
  "Last day": 86400,
  "Last week": 604800,
  Everything: null,
};

export async function openRecords(line, kind = "alarms") {
  const entries = await get(linePath(line.name, `/records/${kind}`));
  const kinds = Object.keys(RECORDS).filter((other) => other !== "samples" || line.has_flow);
  const tabs = kinds.map((other) => {
    const tab = button(RECORDS[other].label, { "aria-pressed": String(other === kind) });
    const open = () => openRecords(line, other);
    tab.onclick = () => attempt(() => (other === "alarms" ? open() : signedIn(open)));
    return tab;
  });
  const columns = {
    Time: (entry) => localTime(Date.parse(entry.time) / 1000),
    ...RECORDS[kind].columns,
  };
  const content =
    entries.length > 0 ? table(columns, entries) : html("p", { class: "quiet" }, "Nothing yet.");
  openDialog(
    `Records of ${line.name}`,
    html("div", { class: "stack" }, html("div", { class: "segments" }, tabs), content),
    { wide: true },
  );
}

function table(columns, entries) {
  const heads = Object.keys(columns).map((name) => html("th", {}, name));
  const cells = (entry) =>
    Object.entries(columns).map(([name, read]) => html("td", { "data-label": name }, read(entry)));
  const rows = entries.map((entry) => html("tr", {}, cells(entry)));
  return html(
    "table",
    { class: "records" },
    html("thead", {}, html("tr", {}, heads)),
    html("tbody", {}, rows),
  );
}

export function downloadForm(line) {
  const links = Object.entries(PERIODS).map(([label, span]) => {
    const href = linePath(line.name, span ? `/history.csv?span_s=${span}` : "/history.csv");
    return html("a", { class: "button", href, download: true }, label);
  });
  const about = html(
    "p",
    { class: "quiet" },
    "A CSV file with a row for each second. Times are UTC.",
  );
  openDialog(
    `History of ${line.name}`,
    html("div", { class: "stack" }, about, html("div", { class: "menu" }, links)),
  );
}
