// Joins stored history and live cycles into one run of samples, each with a low and a high.

import { valueOf } from "../readout.js";

// A longer silence between two cycles is drawn as a gap.
const GAP_S = 3.5;
// Points closer than this are single cycles.
const NARROWEST_BUCKET_S = 1.5;
export const SOURCES = { Measured: 0, Estimated: 1, Unavailable: 2 };

export function samplesOf(names, history, cycles, from) {
  const samples = [];
  const add = (time, read) =>
    samples.push({ time, ...Object.fromEntries(names.map((n) => [n, read(n)])) });
  const stored = history?.times_s ?? [];
  const step = stored.length > 1 ? stored[1] - stored[0] : 0;
  const width = step < NARROWEST_BUCKET_S ? 0 : step;
  const hasData = (index) => names.some((name) => history.high[name][index] != null);
  // The newest buckets may be empty only because the store had not caught up.
  const last = stored.findLastIndex((_, index) => hasData(index));
  for (let index = 0; index <= last; index++) {
    const [low, high] = [history.low, history.high];
    add(Math.min(stored[index] + width / 2, history.asked), (n) =>
      high[n][index] == null ? null : [low[n][index], high[n][index]],
    );
  }
  let reach = last < 0 ? -Infinity : stored[last] + width;
  const storedUntil = Math.min(reach, history?.asked ?? -Infinity) - GAP_S;
  for (const { time, values } of cycles) {
    if (time <= storedUntil) continue;
    if (time - reach > GAP_S) add(time - GAP_S, () => null);
    reach = Math.max(reach, time);
    add(time, (name) => pointOf(valueOf(values, name)));
  }
  return samples
    .filter((sample) => sample.time >= from)
    .sort((one, other) => one.time - other.time);
}

// A bucket counts as a reading only if all of it was measured.
export function splitBySource(samples, { bySource, source, measured, estimated }) {
  if (!bySource) return samples;
  return samples.map((sample) => {
    const curve = sample[source]?.[1] === SOURCES.Measured ? measured : estimated;
    return { ...sample, [curve]: sample[bySource] };
  });
}

function pointOf(value) {
  const number = SOURCES[value] ?? value;
  return number == null ? null : [number, number];
}

// The unbroken stretches in which `holds` is true.
export function stretches(samples, holds) {
  const found = [[]];
  for (const sample of samples) {
    if (holds(sample)) found.at(-1).push(sample);
    else if (found.at(-1).length > 0) found.push([]);
  }
  return found.filter((stretch) => stretch.length > 0);
}
