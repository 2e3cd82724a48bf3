// Alarms: a shape, a number and a colour for each priority.

import { button, html, svg } from "./dom.js";
import { recentTime } from "./format.js";
import { breakable } from "./names.js";

const SHAPES = { 1: "M2 2h16v16H2z", 2: "M10 1l9.5 17.5H.5z", 3: "M10 .5l9.5 9.5-9.5 9.5L.5 10z" };

export const symbol = (priority) =>
  svg(
    "svg",
    { class: `symbol priority-${priority}`, viewBox: "0 0 20 20", role: "img" },
    svg("title", {}, `Priority ${priority}`),
    svg("path", { d: SHAPES[priority] }),
    svg("text", { x: 10, y: priority === 2 ? 16 : 14 }, priority),
  );

export const sounding = (alarms) => alarms.filter((alarm) => alarm.shelved_until == null);

export function looksOf({ priority, acknowledged, shelved_until: until }) {
  const state = until != null ? "shelved" : acknowledged ? "acknowledged" : "unacknowledged";
  return `priority-${priority} ${state}`;
}

export const titleOf = (alarm) => html("strong", {}, breakable(alarm.title));

export const lastKnown = (alarm, stale) => (stale || alarm.last_known) && " (last known)";

export const reasonOf = (alarm, stale) =>
  html("p", { class: "why" }, stale || alarm.last_known ? "Last known: " : "", alarm.reason);

export const alarmRow = (alarm, text, buttons) =>
  html(
    "div",
    { class: `alarm ${looksOf(alarm)}`, "data-name": alarm.name },
    symbol(alarm.priority),
    text,
    buttons && html("div", { class: "buttons" }, buttons),
  );

const aim = (place, deed, { name }) => ({ "data-aim": `${place} ${deed} ${name}` });

// Its place stays taken afterwards, so that no other button moves there.
export const acknowledgeButton = (alarm, stale, place) =>
  alarm.acknowledged
    ? html("span", { class: "acknowledge quiet" }, "Acknowledged")
    : button("Acknowledge", {
        class: "acknowledge",
        "data-acknowledge": alarm.name,
        disabled: stale,
        ...aim(place, "acknowledge", alarm),
      });

export const alarmList = ({ alarms, stale, waiting, time }) => [
  html("div", { class: "title" }, html("h2", {}, stale ? "Alarms, last known" : "Alarms")),
  alarms.length === 0 && !waiting && html("p", { class: "quiet" }, "None"),
  alarms.map((alarm) =>
    alarmRow(alarm, html("div", { class: "text" }, titleOf(alarm), reasonOf(alarm, false)), [
      html("small", {}, timeOf(alarm, time)),
      alarm.may_shelve && shelveButton(alarm, stale),
      acknowledgeButton(alarm, stale, "list"),
    ]),
  ),
];

const timeOf = ({ raised, shelved_until: until }, now) =>
  until == null ? recentTime(raised, now) : `Shelved until ${recentTime(until, now)}`;

function shelveButton(alarm, disabled) {
  const { name, shelved_until: until } = alarm;
  const [label, deed] =
    until == null
      ? ["Shelve", { "data-action": "Shelve", "data-alarm": name }]
      : ["Unshelve", { "data-unshelve": name }];
  return button(label, { ...deed, disabled, ...aim("list", label, alarm) });
}
