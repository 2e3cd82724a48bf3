// What has happened on a line, newest first and as far back as it is kept.

import { momentAddress } from "../address.js";
import { get, linePath, queryOf } from "../api.js";
import { button, html } from "../dom.js";
import { NO_VALUE, fixed, localTime, sentence } from "../format.js";
import { breakable } from "../names.js";
import { attempt, openDialog, problem } from "./dialog.js";
import { field, secondsOf, timeInput } from "./fields.js";
import { signedIn } from "./session.js";

const PAGE = 200;

const figure = (number) => (number == null ? NO_VALUE : fixed(number, 2));

const recordsOf = ({ has_flow: hasFlow, pressures, throughput_unit: unit }) => ({
  alarms: {
    label: "Alarms",
    isPublic: true,
    columns: {
      Alarm: (e) => breakable(e.title),
      Change: (e) => sentence(e.change),
      Reason: (e) => e.reason,
    },
  },
  failures: pressures.length > 0 && {
    label: "Failures",
    isPublic: true,
    columns: { Transducer: (e) => breakable(e.about), Reason: (e) => e.reason },
  },
  audit: {
    label: "Actions",
    columns: {
      Who: (e) => e.user,
      Action: (e) => [e.title, html("p", { class: "quiet" }, breakable(e.entered))],
      Before: (e) => e.old,
      After: (e) => e.new,
      Note: (e) => e.note,
    },
  },
  samples: hasFlow && {
    label: "Samples",
    columns: {
      Who: (e) => e.user,
      Material: (e) => e.material,
      [`Sample, ${unit}`]: (e) => figure(e.weighed),
      [`Estimated, ${unit}`]: (e) => figure(e.estimated),
      "Off by, %": (e) => figure(e.error_percent),
      Counts: (e) => e.counts,
    },
  },
});

export function openRecords(line) {
  const records = recordsOf(line);
  const until = timeInput("until", null, { step: 60 });
  const listing = html("div");
  let kind;
  const tabs = Object.keys(records)
    .filter((name) => records[name])
    .map((name) =>
      Object.assign(button(records[name].label, {}), { name, onclick: () => turn(name) }),
    );

  function turn(name) {
    kind = name;
    for (const tab of tabs) tab.setAttribute("aria-pressed", tab.name === kind);
    listing.replaceChildren(list(line, kind, records[kind], secondsOf(until.value)));
  }

  until.onchange = () => until.validity.valid && turn(kind);
  const choices = [html("div", { class: "segments" }, tabs), field("Up to", until)];
  const content = html(
    "div",
    { class: "stack" },
    html("div", { class: "choices" }, choices),
    listing,
  );
  openDialog(`Records of ${line.name}`, content, { wide: true });
  turn("alarms");
}

// Grows as its end comes into view.
function list(line, kind, { isPublic, columns }, until) {
  const heads = ["Time", ...Object.keys(columns)].map((name) => html("th", {}, name));
  const [body, refusal] = [html("tbody"), problem("")];
  const older = button("Show older", { disabled: true });
  const table = html(
    "table",
    { class: "records" },
    html("thead", {}, html("tr", {}, heads, html("td"))),
    body,
  );
  const element = html("div", { class: "stack" }, table, refusal, older);

  async function grow() {
    const path = linePath(line.name, `/records/${kind}`);
    const ask = () => get(path + queryOf({ until_s: until, skip: body.children.length }));
    const entries = await (isPublic ? ask() : signedIn(ask));
    // What is recorded meanwhile must not shift the next page.
    if (entries.length > 0) until ??= Math.max(...entries.map(({ time }) => time));
    body.append(...entries.map((entry) => row(line, columns, entry)));
    if (entries.length === PAGE) return;
    const end = body.children.length > 0 ? "There is nothing older." : "Nothing is recorded.";
    older.replaceWith(html("p", { class: "quiet" }, end));
  }

  older.onclick = async () => {
    [older.disabled, refusal.textContent] = [true, ""];
    await attempt("Records", grow, (text) => (refusal.textContent = text));
    older.disabled = false;
  };
  older.onclick();
  const inView = ([end]) => end.isIntersecting && body.children.length > 0 && older.click();
  new IntersectionObserver(inView).observe(older);
  return element;
}

function row(line, columns, entry) {
  const href = momentAddress(line.name, entry.time, entry.about);
  return html(
    "tr",
    {},
    html("td", { class: "time" }, localTime(entry.time)),
    Object.entries(columns).map(([name, read]) => html("td", { "data-label": name }, read(entry))),
    html("td", { class: "link" }, html("a", { class: "button", href }, "Trend")),
  );
}
