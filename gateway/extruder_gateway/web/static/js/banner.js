// The alarm that needs attention next, and beside it those that must never be out of sight.

import { lineAddress } from "./address.js";
import {
  acknowledgeButton,
  alarmRow,
  lastKnown,
  looksOf,
  reasonOf,
  symbol,
  titleOf,
} from "./alarms.js";
import { button, byId, html, show } from "./dom.js";
import { breakable } from "./names.js";

// `line` is null on the overview.
export function showBanner(plant, line, cycle) {
  const { lead, also = [] } = cycle.banner ?? {};
  const first = !lead ? calm(plant, line, cycle) : line ? ownAlarm(cycle) : anyLinesAlarm(cycle);
  const chips = also.map((alarm) => chip(alarm, line, cycle));
  show(byId("banner"), first, chips.length > 0 && html("nav", { class: "also" }, chips));
}

function calm({ lines }, line, { alarms, stale, waiting }) {
  const where = !line ? ` on ${lines.length} lines` : lines.length > 1 ? " on this line" : "";
  const shelved = alarms.length > 0 ? `, but for ${alarms.length} shelved` : "";
  const text = stale || waiting ? "Alarms unknown" : `No alarms${where}${shelved}`;
  return html("p", { class: "calm" }, text);
}

function ownAlarm({ banner: { lead, more, unseen }, stale }) {
  const news = unseen > 0 ? ` (${unseen} new)` : "";
  return alarmRow(
    lead,
    button([titleOf(lead), reasonOf(lead, stale)], { class: "text", "data-reveal": lead.name }),
    [
      more > 0 && button(`+${more} more${news}`, { "data-reveal": "", title: "Show all alarms" }),
      acknowledgeButton(lead, stale, "banner"),
    ],
  );
}

function anyLinesAlarm({ banner: { lead, lines_in_alarm: count }, stale }) {
  const text = [html("p", {}, breakable(lead.line)), titleOf(lead), reasonOf(lead, stale)];
  return alarmRow(lead, html("div", { class: "text" }, text), [
    count > 1 && html("span", {}, `${count} lines in alarm`),
    html("a", { class: "button", href: lineAddress(lead.line) }, "Go to line"),
  ]);
}

function chip(alarm, line, { banner: { lines_in_alarm: count }, stale }) {
  const looks = `button chip ${looksOf(alarm)}`;
  const isOwn = alarm.line === line?.name;
  const lines = count > 2 ? "lines" : "line";
  const others = line && !isOwn && count > 1 && ` (+${count - 1} ${lines} in alarm)`;
  const where = !isOwn && html("small", {}, breakable(alarm.line));
  const text = html("span", {}, where, titleOf(alarm), lastKnown(alarm, stale), others);
  const content = [symbol(alarm.priority), text];
  if (isOwn) return button(content, { class: looks, "data-reveal": alarm.name });
  return html("a", { class: looks, href: lineAddress(alarm.line) }, content);
}

// How far down the screen the banner reaches.
export const covered = () => byId("banner").getBoundingClientRect().bottom;

export function scrollUnderBanner(element) {
  // On a phone, the first step takes the header away.
  for (let step = 0; step < 2; step++) scrollBy(0, element.getBoundingClientRect().top - covered());
}

// By as little as it takes.
export function bringIntoSight(element) {
  element.scrollIntoView({ block: "nearest" });
  if (element.getBoundingClientRect().top < covered()) scrollUnderBanner(element);
}

// With no name, the list from its top.
export function revealAlarm(name) {
  const row = [...byId("alarms").children].find((each) => each.dataset.name === name);
  const list = byId("alarms").getBoundingClientRect();
  const room = innerHeight - covered();
  const isFarDown = row && row.getBoundingClientRect().bottom - list.top > room;
  scrollUnderBanner(isFarDown ? row : byId("alarms"));
}
