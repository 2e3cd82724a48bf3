// The line, with the pressure profile standing on it.

import { sounding } from "../alarms.js";
import { byId, show, svg } from "../dom.js";
import { plain, pressure as shown } from "../format.js";
import { legend } from "../legend.js";
import { shortNames } from "../names.js";
import { FAILED, bestOf, valueOf } from "../readout.js";
import { column, marksOf } from "./column.js";
import { machine } from "./machine.js";

// Narrower than this, in text heights, three digits do not fit: the drawing scrolls instead.
const NARROWEST_COLUMN = 2.5;
const WIDEST_COLUMN = 11;
const ROUND_TOPS = [1, 1.2, 1.6, 2, 2.4, 3, 4, 5, 6, 8, 10];

const BLIND = { Disconnected: "No readings from the PLC", [FAILED]: "Gateway error: no values" };

export class Drawing {
  #top = 0;

  constructor(line) {
    this.line = line;
    show(byId("process-title"), `Pressure, ${shown.unit}`);
    show(
      byId("legend"),
      line.pressures.length > 0 && legend("bar", "hatchedBar", "whisker", "limit"),
    );
  }

  show({ values, alarms, stale }) {
    const host = byId("drawing");
    const pressures = this.line.pressures.map((pressure) => ({
      ...pressure,
      best: bestOf(values, pressure.name),
      estimate: valueOf(values, `${pressure.name}.Estimated`),
      uncertainty: valueOf(values, `${pressure.name}.Uncertainty`),
      failed: ["Failure", "CheckFunction"].includes(valueOf(values, `${pressure.name}.Health`)),
      alarm: sounding(alarms).find((alarm) => alarm.subject === pressure.name),
    }));
    const plan = planOf(host, pressures, this.line.has_tube);
    const top = this.#fitScale(pressures);
    const y = (value) =>
      plan.floor - Math.min(1.03, Math.max(0, value / top)) * (plan.floor - plan.ceiling);
    const clogging = sounding(alarms).some((alarm) => alarm.kind === "ScreenClogging");
    const blind = stale ? "Not live" : BLIND[valueOf(values, "State")];
    const labels = shortNames(
      pressures.map(({ name }) => name),
      Math.floor(plan.pitch / (0.58 * plan.nameSize)),
    );
    show(
      host,
      svg(
        "svg",
        { width: plan.width, height: plan.height, role: "group", "aria-label": "Pressure profile" },
        pressures.length > 0 && scale(plan, top, y),
        profile(pressures, plan, y),
        pressures.map((pressure, index) =>
          column({ ...pressure, label: labels[index] }, plan.centres[index], plan, y),
        ),
        machine(plan, { tube: this.line.has_tube, clogging }),
        blind &&
          svg(
            "text",
            { class: "blind", x: (plan.start + plan.die) / 2, y: plan.floor - plan.unit },
            blind,
          ),
      ),
    );
  }

  // The scale grows at once and shrinks late, so that a bar moves only when its pressure does.
  #fitScale(pressures) {
    const needed =
      1.05 *
      Math.max(
        10 * shown.per_bar,
        ...pressures.flatMap((p) => [p.best.number ?? 0, p.alarm_high ?? 0]),
      );
    if (needed > this.#top || needed < 0.4 * this.#top) {
      const decade = 10 ** Math.floor(Math.log10(needed));
      this.#top = decade * ROUND_TOPS.find((round) => round * decade >= needed);
    }
    return this.#top;
  }
}

function planOf(host, pressures, tube) {
  const unit = parseFloat(getComputedStyle(host).fontSize);
  const count = Math.max(1, pressures.length);
  const roomy = host.clientWidth > (18 + 4.6 * count) * unit;
  const start = (roomy ? 5 : shown.per_bar > 1 ? 2.6 : 2.1) * unit;
  const after = roomy ? (tube ? Math.max(10 * unit, 0.17 * host.clientWidth) : 2 * unit) : 2;
  const before = pressures.filter((pressure) => !pressure.after_screen).length;
  // With no transducer after the screen, the die still needs room.
  const nose = (before === pressures.length ? 2.6 : 0.3) * unit;
  const width = Math.max(host.clientWidth, start + count * NARROWEST_COLUMN * unit + nose + after);
  const die = width - after;
  const pitch = Math.min((die - nose - start) / count, WIDEST_COLUMN * unit);
  // A few transducers gather at the tip, where they usually sit.
  const first = die - nose - count * pitch;
  const axis = host.clientHeight - 2.6 * unit;
  const numberSize = Math.min(2.8 * unit, pitch / 2.65);
  const markLines = Math.max(1, ...pressures.map((each) => marksOf(each, pitch / unit).length));
  const headHeight = numberSize + (1.5 + 0.9 * markLines) * unit;
  const readings = pressures.filter(({ best }) => best.look === "measured");
  return {
    unit,
    digits: Math.max(1, ...readings.map(({ best }) => best.text.length)),
    headHeight,
    nameSize: (pitch < 5 * unit ? 0.87 : 1.05) * unit,
    roomy,
    width,
    start,
    die,
    pitch,
    axis,
    numberSize,
    height: host.clientHeight,
    end: width,
    screen: pressures.length > 0 ? Math.max(first + before * pitch, start + 2 * unit) : die - nose,
    centres: pressures.map((_, index) => first + (index + 0.5) * pitch),
    ceiling: headHeight + 0.8 * unit,
    floor: axis - 1.9 * unit,
  };
}

const scale = ({ start, die, roomy, unit }, top, y) =>
  [0, top / 2, top].map((value) => [
    svg("path", { class: "grid", d: `M${start} ${y(value)}H${die}` }),
    value > 0 &&
      svg(
        "text",
        { class: "caption end", x: start - (roomy ? 6 : 0), y: y(value) + 0.3 * unit },
        plain(value),
      ),
  ]);

function profile(pressures, { centres }, y) {
  return pressures.slice(1).map(({ best }, index) => {
    const previous = pressures[index].best;
    if (best.number == null || previous.number == null) return null;
    const measured = best.look === "measured" && previous.look === "measured";
    return svg("path", {
      class: measured ? "profile" : "profile estimated",
      d: `M${centres[index]} ${y(previous.number)}L${centres[index + 1]} ${y(best.number)}`,
    });
  });
}
