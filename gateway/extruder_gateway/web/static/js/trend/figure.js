// The trend as plotly's traces and layout. No text of a user's goes in here: plotly reads markup.

import { localTime } from "../format.js";
import { SOURCES, stretches } from "./series.js";

const INK = "#15181b";
const QUIET = "#4f565e";
const SUBSTITUTE = "#1450b4";
// A limit further from the curve than this share of its value would only flatten it.
const NEAR_LIMIT = 0.3;
const MOST_DASHED_POINTS = 150;
const DAY_S = 86400;
const GAP = [null, null];

const fontSizeOf = (element) => parseFloat(getComputedStyle(element).fontSize);

export function marginsOf(element) {
  const fontSize = fontSizeOf(element);
  return { l: 3.4 * fontSize, r: 8, t: 4, b: 1.6 * fontSize };
}

export function figureOf(subject, samples, { from, to, marks, moment }, element) {
  const { measured, estimated, uncertainty, source, limits, limitSeries, decimals } = subject;
  const traces = [
    source && substituted(samples, subject, (to - from) / 600),
    uncertainty && band(samples, subject.bySource ?? estimated, uncertainty),
    estimated &&
      curve(
        uncertainty ? thinned(samples, estimated) : samples,
        estimated,
        "Estimate ≈",
        decimals,
        { color: QUIET, width: 2, dash: "7px,4px" },
        middle,
      ),
    measured &&
      curve(samples, measured, "Reading ", decimals, { color: INK, width: 1.5 }, extremes),
  ];
  const dotted = { line: { color: INK, width: 1.5, dash: "2px,4px", shape: "hv" } };
  const limitLines = [
    ...limits.map((limit) => [from, to].map((time) => [time, limit])),
    ...limitSeries.map((name) => samples.map((sample) => [sample.time, sample[name]?.[0] ?? null])),
  ].map((points) => trace(points, dotted));
  const moments = moment == null ? [] : [upright(moment, { color: SUBSTITUTE, width: 2 })];
  const axis = {
    gridcolor: "#dcdee1",
    linecolor: "#7b828a",
    showline: true,
    zeroline: false,
    fixedrange: true,
  };
  const layout = {
    margin: marginsOf(element),
    shapes: [...moments, ...marks.map(({ time }) => upright(time, { color: QUIET, width: 1 }))],
    annotations: marks
      .filter(({ number }, index) => number && number !== marks[index - 1]?.number)
      .map(flag),
    font: { family: "system-ui, sans-serif", size: 0.85 * fontSizeOf(element), color: QUIET },
    paper_bgcolor: "transparent",
    plot_bgcolor: "#f7f7f8",
    showlegend: false,
    dragmode: false,
    hovermode: "x",
    xaxis: {
      ...axis,
      type: "date",
      range: [localTime(from), localTime(to)],
      tickformat: tickFormat(to - from),
      tickangle: 0,
      nticks: window.innerWidth > 600 ? 7 : tickFormat(to - from).length > 5 ? 4 : 6,
      hoverformat: "%e %b %H:%M:%S",
    },
    yaxis: { ...axis, range: rangeOf(traces, limitLines, subject), exponentformat: "none" },
    yaxis2: { overlaying: "y", range: [0, 1], visible: false, fixedrange: true },
  };
  return {
    data: [...traces.filter(Boolean), ...limitLines],
    layout,
    config: { displayModeBar: false, responsive: true },
  };
}

function tickFormat(span) {
  if (span < 600) return "%H:%M:%S";
  if (span <= DAY_S) return "%H:%M";
  return span < 7 * DAY_S ? "%a %H:%M" : "%e %b";
}

const upright = (time, line) => {
  const x = localTime(time);
  return { type: "line", x0: x, x1: x, y0: 0, y1: 1, yref: "paper", line };
};

const flag = ({ time, number }) => ({
  x: localTime(time),
  y: 0,
  yref: "paper",
  yanchor: "bottom",
  text: String(number),
  showarrow: false,
  bgcolor: QUIET,
  borderpad: 2,
  font: { color: "#fff" },
});

const trace = (points, style) => ({
  x: points.map(([time]) => (time == null ? null : localTime(time))),
  y: points.map(([, value]) => value),
  mode: "lines",
  hoverinfo: "skip",
  ...style,
});

// Through both ends of each bucket, so that no peak is averaged away.
function extremes(time, [low, high], [before] = [low]) {
  if (low === high) return [[time, low]];
  const ends = [
    [time, low],
    [time, high],
  ];
  return before > (low + high) / 2 ? ends.reverse() : ends;
}
// A dashed line that zigzags would look solid. The band keeps the estimate's peaks.
const middle = (time, [low, high]) => [[time, (low + high) / 2]];

function thinned(samples, name) {
  const step = Math.ceil(samples.length / MOST_DASHED_POINTS);
  const isInside = (index) => [-1, 0, 1].every((side) => samples[index + side]?.[name]);
  return samples.filter((_, index) => index % step === 0 || !isInside(index));
}

function curve(samples, name, label, decimals, line, pointsOf) {
  const points = stretches(samples, (sample) => sample[name]).flatMap((stretch) => {
    const drawn = stretch.flatMap((sample, index) =>
      pointsOf(sample.time, sample[name], stretch[index - 1]?.[name]),
    );
    return [...drawn, GAP];
  });
  const hovertemplate = `${label}%{y:.${decimals}f}<extra></extra>`;
  return trace(points, { line: { ...line, simplify: false }, hoverinfo: "all", hovertemplate });
}

function band(samples, estimated, uncertainty) {
  const reach = (sample) => sample[uncertainty]?.[1] ?? 0;
  const points = stretches(samples, (sample) => sample[estimated]).flatMap((stretch) => [
    ...stretch.map((sample) => [sample.time, sample[estimated][1] + reach(sample)]),
    ...stretch.map((sample) => [sample.time, sample[estimated][0] - reach(sample)]).reverse(),
    GAP,
  ]);
  return trace(points, {
    fill: "toself",
    fillcolor: "#d3d6da",
    line: { width: 1, color: "#d3d6da" },
  });
}

function substituted(samples, { source, measured, bySource }, pad) {
  // With no reading and no estimate, the gap says it all.
  const inPart = (sample) =>
    sample[source]?.includes(SOURCES.Estimated) || (sample[source]?.[1] > 0 && sample[measured]);
  // A feeder refills every few minutes, which must not hatch a whole week.
  const throughout = (sample) => sample[source]?.[0] === SOURCES.Estimated;
  const replaced = bySource ? throughout : inPart;
  const points = stretches(samples, replaced).flatMap((stretch) => {
    const [start, end] = [stretch[0].time - pad, stretch.at(-1).time + pad];
    return [[start, 0], [start, 1], [end, 1], [end, 0], GAP];
  });
  const fillpattern = { shape: "/", size: 9, solidity: 0.08, fgcolor: SUBSTITUTE, fgopacity: 0.6 };
  return trace(points, {
    yaxis: "y2",
    fill: "toself",
    fillcolor: "transparent",
    fillpattern,
    line: { width: 0 },
  });
}

// Never so narrow that noise fills the plot and looks like trouble.
function rangeOf(traces, limitLines, { narrowest }) {
  const values = traces.flatMap((one) => (one && !one.yaxis ? one.y : [])).filter((y) => y != null);
  if (values.length === 0) return [0, narrowest];
  const [least, most] = [Math.min(...values), Math.max(...values)];
  const reach = NEAR_LIMIT * Math.max(-least, most);
  const limits = new Set(limitLines.flatMap(({ y }) => y).filter((y) => y != null));
  values.push(...[...limits].filter((limit) => limit > least - reach && limit < most + reach));
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const half = 0.56 * Math.max(high - low, narrowest, 0.15 * Math.abs(high));
  return [(low + high) / 2 - half, (low + high) / 2 + half];
}
