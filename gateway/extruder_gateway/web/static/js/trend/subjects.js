// What a line can show a trend of.

import { pressure } from "../format.js";

export function subjectsOf(line) {
  const pressures = line.pressures.map(({ name, span, ...rest }) => ({
    name,
    about: name,
    label: name,
    unit: pressure.unit,
    measured: `${name}.Measured`,
    source: `${name}.Source`,
    estimated: `${name}.Estimated`,
    uncertainty: `${name}.Uncertainty`,
    limits: limitsOf(rest),
    narrowest: 0.02 * span,
    decimals: pressure.fine,
  }));
  const others = [...line.dimensions, ...line.figures, ...line.inputs, ...line.watched];
  return [...pressures, ...others.map(subjectOf)].map(({ limitSeries = [], ...subject }) => {
    const { measured, estimated, bySource, uncertainty, source } = subject;
    const curves = bySource ? [bySource] : [measured, estimated];
    const series = [...curves, uncertainty, source, ...limitSeries].filter(Boolean);
    return { ...subject, limitSeries, series };
  });
}

const limitsOf = ({ alarm_low: low, alarm_high: high }) =>
  [low, high].filter((limit) => limit != null);

// An output with a source, such as a gauged wall, is a reading at some times and an estimate at
// others. Its one series is split in two.
function curvesOf(name, { source, is_measured: isMeasured }) {
  if (source) return { bySource: name, source, measured: "reading", estimated: "estimate" };
  return isMeasured ? { measured: name } : { estimated: name };
}

const subjectOf = ({ name, about, label, unit, decimals, uncertainty, ...rest }) => ({
  name,
  about,
  label,
  unit,
  ...curvesOf(name, rest),
  uncertainty,
  limits: limitsOf(rest),
  limitSeries: rest.tolerance,
  narrowest: 10 ** (1 - decimals),
  decimals,
});
