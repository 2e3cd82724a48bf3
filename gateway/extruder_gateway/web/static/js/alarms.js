// Alarms: a shape, a number and a colour for each priority.

import { button, html, svg } from "./dom.js";
import { recentTime, words } from "./format.js";

const SHAPES = { 1: "M2 2h16v16H2z", 2: "M10 1l9.5 17.5H.5z", 3: "M10 .5l9.5 9.5-9.5 9.5L.5 10z" };

export const symbol = (priority) =>
  svg(
    "svg",
    { class: `symbol priority-${priority}`, viewBox: "0 0 20 20", role: "img" },
    svg("title", {}, `Priority ${priority}`),
    svg("path", { d: SHAPES[priority] }),
    svg("text", { x: 10, y: priority === 2 ? 16 : 14 }, priority),
  );

export function titleOf({ kind, subject }) {
  const isOurName = kind === "OutOfTolerance" || kind === "InputFailed";
  return words(kind) + (subject && `: ${isOurName ? words(subject).toLowerCase() : subject}`);
}

// Without the subject, which the title already names.
export const reasonOf = ({ subject, message }) =>
  message.startsWith(`${subject}: `) ? message.slice(subject.length + 2) : message;

export const sounding = (alarms) => alarms.filter((alarm) => alarm.shelved_until == null);

export function alarmRow(alarm, text, ...buttons) {
  const shelved = alarm.shelved_until != null;
  const state = shelved ? "shelved" : alarm.acknowledged ? "acknowledged" : "unacknowledged";
  return html(
    "div",
    { class: `alarm priority-${alarm.priority} ${state}` },
    symbol(alarm.priority),
    html("div", { class: "text" }, html("strong", {}, titleOf(alarm)), text && html("p", {}, text)),
    buttons.length > 0 && html("div", { class: "buttons" }, buttons),
  );
}

const acknowledgeButton = (alarm, stale) =>
  !alarm.acknowledged && button("Acknowledge", { "data-acknowledge": alarm.name, disabled: stale });

export const calm = (text) => html("p", { class: "calm" }, text);

export function alarmBanner({ alarms, stale, waiting }) {
  const [first, ...others] = sounding(alarms);
  if (!first) return calm(stale || waiting ? "Alarms unknown" : shelvedOrNone(alarms.length));
  const unseen = others.filter((alarm) => !alarm.acknowledged).length;
  const news = first.acknowledged && unseen > 0 ? ` (${unseen} new)` : "";
  const more = html(
    "span",
    {},
    `+${others.length}`,
    html("span", { class: "wide-only" }, " more"),
    news,
  );
  return alarmRow(
    first,
    (stale ? "Last known: " : "") + reasonOf(first),
    others.length > 0 && button(more, { "data-reveal": "alarms", title: "Show all alarms" }),
    acknowledgeButton(first, stale),
  );
}

const shelvedOrNone = (count) => (count ? `No alarms, but for ${count} shelved` : "No alarms");

export const alarmList = ({ alarms, stale, waiting, time }) => [
  html("div", { class: "title" }, html("h2", {}, stale ? "Alarms, last known" : "Alarms")),
  alarms.length === 0 && !waiting && html("p", { class: "quiet" }, "None"),
  alarms.map((alarm) =>
    alarmRow(
      alarm,
      reasonOf(alarm),
      html("small", {}, timesOf(alarm, time)),
      alarm.may_shelve && shelveButton(alarm, stale),
      acknowledgeButton(alarm, stale),
    ),
  ),
];

function timesOf({ raised, acknowledged, shelved_until: until }, now) {
  if (until != null) return `Shelved until ${recentTime(until, now)}`;
  return recentTime(raised, now) + (acknowledged ? ", acknowledged" : "");
}

const shelveButton = ({ name, shelved_until: until }, disabled) =>
  until == null
    ? button("Shelve", { "data-action": "Shelve", "data-alarm": name, disabled })
    : button("Unshelve", { "data-unshelve": name, disabled });
