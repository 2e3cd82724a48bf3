// The extruder and what follows it, in side view. All lengths are pixels.

import { svg } from "../dom.js";

const box = (kind, x, y, width, height) =>
  svg("rect", { class: kind, x, y, width: Math.max(0, width), height });
const caption = (x, y, text) => svg("text", { class: "caption", x, y }, text);

export function machine({ start, screen, die, end, axis, unit, roomy }, { tube, clogging }) {
  const half = 1.15 * unit;
  const bore = 0.7 * unit;
  const below = axis + half + unit;
  const feed = start - (roomy ? 1.2 : 0.7) * unit;
  const mouth = (roomy ? 1.1 : 0.6) * unit;
  const back = feed - mouth;
  return svg(
    "g",
    {},
    roomy && box("steel", 1, axis - half - 3, back - 1, 2 * half + 6),
    svg("path", {
      class: "steel",
      d: `M${feed - mouth} ${axis - half - 1.5 * unit}h${2 * mouth}L${feed + 4} ${axis - half}h-8z`,
    }),
    svg("path", {
      class: "steel",
      d: `M${back} ${axis - half}H${die - unit}L${die} ${axis - 7}v14L${die - unit} ${axis + half}H${back}z`,
    }),
    svg("path", {
      class: "bore",
      d: `M${back} ${axis - bore}H${die - 1.3 * unit}L${die} ${axis - 3}v6L${die - 1.3 * unit} ${axis + bore}H${back}z`,
    }),
    screw(back, screen - 0.9 * unit, axis, bore),
    clogging && box("screen-alarm", screen - 9, axis - half - 4, 18, 2 * half + 8),
    svg("path", { class: "screen", d: `M${screen} ${axis - half}v${2 * half}` }),
    box("bore", die, axis - 3, end - die, 6),
    tube && roomy && downstream(die, end, axis, unit, below),
    roomy && caption(back / 2, below, "Drive"),
    caption((start + screen) / 2, below, "Screw"),
    caption(Math.min(screen, die - 3.2 * unit), below, "Screen"),
    caption(die - 0.7 * unit, below, "Die"),
  );
}

// The root grows towards the tip, as the channel gets shallower.
function screw(from, to, axis, bore) {
  const flights = [];
  for (let x = from + 4; x < to - 1.6 * bore; x += 1.7 * bore) {
    flights.push(`M${x} ${axis + bore}l${0.7 * bore} ${-2 * bore}`);
  }
  const [thin, thick] = [0.35 * bore, 0.7 * bore];
  const root = `M${from} ${axis - thin}L${to - bore} ${axis - thick}L${to} ${axis}L${to - bore} ${axis + thick}L${from} ${axis + thin}z`;
  return [
    svg("path", { class: "steel", d: root }),
    svg("path", { class: "flights", d: flights.join("") }),
  ];
}

function downstream(from, to, axis, unit, below) {
  const at = (share) => from + share * (to - from);
  const belt = (y) =>
    svg("rect", {
      class: "steel",
      x: at(0.68),
      y,
      width: 0.28 * (to - from),
      height: 0.7 * unit,
      rx: 0.35 * unit,
    });
  return [
    svg("path", {
      class: "flights",
      d: `M${at(0.05)} ${axis - 0.7 * unit}v${1.5 * unit}H${at(0.33)}v${-1.5 * unit}`,
    }),
    box("steel", at(0.48) - 0.45 * unit, axis - 1.15 * unit, 0.9 * unit, 0.6 * unit),
    box("steel", at(0.48) - 0.45 * unit, axis + 0.55 * unit, 0.9 * unit, 0.6 * unit),
    svg("path", {
      class: "profile estimated",
      d: `M${at(0.48)} ${axis - 0.55 * unit}v${1.1 * unit}`,
    }),
    belt(axis - 4 - 0.7 * unit),
    belt(axis + 4),
    caption(at(0.19), below, "Bath"),
    caption(at(0.48), below, "Laser"),
    caption(at(0.82), below, "Haul-off"),
  ];
}
