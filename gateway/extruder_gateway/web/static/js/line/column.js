// One pressure in the drawing: its number, its bar, its limit and its estimate.

import { svg } from "../dom.js";
import { fixed, plain, pressure as shown } from "../format.js";

const SHORT_MARKS = { substitute: "EST.", doubted: "DOUBT", held: "PEAK" };

export function column(pressure, x, plan, y) {
  const { name, label, best, alarm, alarm_low: lowLimit, alarm_high: limit } = pressure;
  const { unit, pitch, floor, numberSize, nameSize, headHeight } = plan;
  const half = Math.min(1.2 * unit, 0.2 * pitch);
  const left = x - pitch / 2;
  const over = limit != null && best.number > limit;
  return svg(
    "g",
    { "data-trend": name, class: alarm && `priority-${alarm.priority}` },
    svg("title", {}, `${name}: ${best.text} ${shown.unit} ${best.mark}`),
    svg("rect", { class: "touch", x: left, y: 0, width: pitch, height: floor }),
    alarm &&
      svg("rect", {
        class: "frame",
        x: left + 2,
        y: 2,
        width: pitch - 4,
        height: headHeight,
      }),
    svg("text", { class: "name", x, y: 1.3 * unit, "font-size": nameSize }, label),
    svg(
      "text",
      {
        class: `value ${best.look}`,
        x,
        y: 1.4 * unit + 0.87 * numberSize,
        "font-size": sizeOf(best, plan),
      },
      best.text,
    ),
    marksOf(pressure, pitch / unit).map((mark, line) =>
      svg(
        "text",
        { class: `mark ${best.look}`, x, y: (2.2 + 0.9 * line) * unit + numberSize },
        mark,
      ),
    ),
    svg("path", { class: "stem", d: `M${x} ${floor}V${plan.axis}` }),
    best.number != null && bar(best, x, half, floor, y, over),
    best.number == null && pressure.failed && cross(x, floor - 8),
    limit != null && limitMark(limit, x, half, y(limit), unit, over),
    lowLimit != null && best.number != null && lowLimitMark(lowLimit, x, half, y(lowLimit), unit),
    estimateMark(pressure, x + half + 0.5 * unit, y),
  );
}

// The lines under the number. An interval that does not fit beside its mark goes below it.
export function marksOf({ best, uncertainty }, room) {
  if (!best.mark) return [];
  const step = 10 ** -shown.coarse;
  const hasReach = best.look === "substitute" && uncertainty != null;
  const reach = hasReach ? [`±${fixed(step * Math.ceil(uncertainty / step), shown.coarse)}`] : [];
  const [long, short] = [best.mark, SHORT_MARKS[best.look]].map((mark) => [mark, ...reach]);
  const line = [long.join(" "), short.join(" ")].find((text) => 0.6 * text.length < room);
  return line ? [line] : short;
}

// Three bold digits fill a column. Slanted ones are narrower. None is larger than the longest
// reading, or the lowest pressure would stand out most.
const sizeOf = ({ text, look }, { numberSize, digits }) =>
  numberSize * Math.min(1, 3.2 / digits, (look === "substitute" ? 3.45 : 3.2) / text.length);

const cross = (x, y) => svg("path", { class: "cross", d: `M${x - 6} ${y - 6}l12 12m0-12-12 12` });

function bar({ look, number }, x, half, floor, y, over) {
  const height = Math.max(2, floor - y(number));
  return svg("rect", {
    class: over ? `bar ${look} over` : `bar ${look}`,
    x: x - half,
    y: floor - height,
    width: 2 * half,
    height,
  });
}

const limitLine = (x, half, y) =>
  ["limit-edge", "limit"].map((kind) =>
    svg("path", { class: kind, d: `M${x - half - 4} ${y}h${2 * half + 8}` }),
  );

// On a bar that has passed it, the figure goes under the line: above, it would read as the bar's.
const limitMark = (limit, x, half, y, unit, over) => [
  limitLine(x, half, y),
  svg(
    "text",
    { class: "caption limit-value", x, y: y + (over ? 1.05 : -0.3) * unit },
    plain(limit),
  ),
];

// A healthy bar stands behind it, so it needs a label and a word.
function lowLimitMark(limit, x, half, y, unit) {
  const text = `min ${plain(limit)}`;
  const [width, height] = [0.46 * unit * text.length + 4, 1.1 * unit];
  return [
    svg("rect", { class: "label", x: x - width / 2, y: y - height, width, height }),
    limitLine(x, half, y),
    svg("text", { class: "caption", x, y: y - 0.3 * unit }, text),
  ];
}

function estimateMark({ estimate, uncertainty }, x, y) {
  if (estimate == null) return null;
  const [high, low] = [y(estimate + (uncertainty ?? 0)), y(estimate - (uncertainty ?? 0))];
  return [
    svg("path", {
      class: "whisker",
      d: `M${x - 4} ${high}h8M${x} ${high}V${low}M${x - 4} ${low}h8`,
    }),
    svg("path", { class: "whisker", d: `M${x} ${y(estimate) - 5}l5 5-5 5-5-5z` }),
  ];
}
