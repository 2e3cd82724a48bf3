// Flow and the tube's dimensions, against the product's tolerances.

import { button, html, svg } from "../dom.js";
import { fixed, plusMinus, sentence } from "../format.js";
import { breakable } from "../names.js";
import { figure, isUncertain, reading, readingOf, readout, tag, valueOf } from "../readout.js";

const AGE = "flow.SampleAge";

export function product(line, { values, stale }) {
  if (!line.has_flow) return null;
  const names = [valueOf(values, "product.Name"), valueOf(values, "product.Material")];
  const connected = valueOf(values, "State") !== "Disconnected";
  const reasons = new Set(["tube", "flow"].map((part) => valueOf(values, `${part}.Reason`)));
  const reason = connected && [...reasons].filter(Boolean).map(sentence).join(". ");
  const uncertain = isUncertain(values, "tube.WeightPerMetre") || isUncertain(values, "flow.Mass");
  // A first figure with no model comes from a catch, which needs no laser and no line speed.
  const sample = line.has_tube && line.has_flow_model ? "EnterWeighedLength" : "EnterTimedCatch";
  return [
    html(
      "div",
      { class: "title" },
      html(
        "div",
        {},
        html("h2", {}, line.has_tube ? "Tube" : "Flow"),
        html("small", {}, breakable(names.filter(Boolean).join(", "))),
      ),
      button("Enter sample", { "data-action": sample, disabled: stale }),
    ),
    line.dimensions.map((dimension) => gauge(dimension, values)),
    html(
      "dl",
      { class: "readouts" },
      line.figures.map((each) => {
        const [shown, unit] =
          each.name === AGE ? ageOf(values) : [readingOf(each, values), each.unit];
        return readout(each.label, shown, unit, { "data-trend": each.name });
      }),
    ),
    reason &&
      html(
        "p",
        { class: "reason" },
        uncertain && html("span", { class: "tag" }, "UNCERTAIN"),
        ` ${reason.replaceAll("`", '"')}.`,
      ),
  ];
}

function ageOf(values) {
  const minutes = valueOf(values, AGE);
  if (minutes == null) {
    const isUncorrected = valueOf(values, "flow.Correction") === 0;
    return [isUncorrected ? { look: "missing", text: "None yet" } : reading("missing"), ""];
  }
  const [each, unit] = minutes < 120 ? [1, "min"] : minutes < 2880 ? [60, "h"] : [1440, "days"];
  return [reading("measured", Math.floor(minutes / each), 0), `${unit} ago`];
}

function gauge(dimension, values) {
  const { name, label, unit, decimals, uncertainty, tolerance } = dimension;
  const shown = readingOf(dimension, values);
  const reach = valueOf(values, uncertainty);
  const [low, high] = tolerance.map((limit) => valueOf(values, limit));
  const limited = high != null;
  const keepsRoom = tolerance.length > 0;
  const verdict =
    limited && shown.number != null && (shown.number < low ? "LOW" : shown.number > high && "HIGH");
  return html(
    "div",
    { class: verdict ? "gauge outside" : "gauge", "data-trend": name },
    html(
      "div",
      { class: "reading" },
      html(
        "div",
        {},
        label,
        " ",
        verdict && html("span", { class: "tag verdict" }, verdict),
        tag(shown),
      ),
      figure(shown),
      html("small", {}, reach != null && [plusMinus(reach, decimals), html("br")], unit),
    ),
    limited
      ? scale(shown, reach ?? 0, low, high, decimals)
      : keepsRoom && svg("svg", { class: "scale" }),
  );
}

// The tolerance always takes the same part of the track, so that all gauges read alike.
function scale({ number, look }, reach, low, high, decimals) {
  const at = (value) => `${Math.min(98, Math.max(2, 20 + (60 * (value - low)) / (high - low)))}%`;
  // A limit may be finer than the reading is shown.
  const limitText = (limit) => fixed(limit, decimals + (Number(limit.toFixed(decimals)) !== limit));
  const [top, height, middle] = ["6%", "40%", "26%"];
  return svg(
    "svg",
    { class: "scale" },
    svg("rect", { class: "track", y: top, width: "100%", height }),
    svg("rect", { class: "allowed", x: "20%", y: top, width: "60%", height }),
    svg("line", { class: "target", x1: "50%", x2: "50%", y1: top, y2: "46%" }),
    [low, high].map((limit) => svg("text", { x: at(limit), y: "97%" }, limitText(limit))),
    number != null && [
      svg("line", {
        class: "interval",
        x1: at(number - reach),
        x2: at(number + reach),
        y1: middle,
        y2: middle,
      }),
      svg(
        "svg",
        { x: at(number), y: middle },
        svg("path", { class: `pointer ${look}`, d: "M0-7l7 7-7 7-7-7z" }),
      ),
    ],
  );
}
