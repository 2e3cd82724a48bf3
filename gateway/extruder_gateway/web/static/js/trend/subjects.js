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
    const { measured, estimated, uncertainty, source } = subject;
    const series = [measured, estimated, uncertainty, source, ...limitSeries].filter(Boolean);
    return { ...subject, limitSeries, series };
  });
}

const limitsOf = ({ alarm_low: low, alarm_high: high }) =>
  [low, high].filter((limit) => limit != null);

const subjectOf = ({ name, about, label, unit, decimals, uncertainty, ...rest }) => ({
  name,
  about,
  label,
  unit,
  [rest.is_measured ? "measured" : "estimated"]: name,
  uncertainty,
  limits: limitsOf(rest),
  limitSeries: rest.tolerance,
  narrowest: 10 ** (1 - decimals),
  decimals,
});
