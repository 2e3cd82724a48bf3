// What a line can show a trend of.

import { FIGURES, dimensionsOf, limitsOf } from "../line/product.js";

export function subjectsOf(line) {
  const pressures = line.pressures.map(({ name, alarm_high: limit, low, high }) => ({
    name,
    label: `${name}, bar`,
    measured: `${name}.Measured`,
    source: `${name}.Source`,
    estimated: `${name}.Estimated`,
    uncertainty: `${name}.Uncertainty`,
    limits: () => (limit == null ? [] : [limit]),
    narrowest: 0.02 * (high - low),
    decimals: 1,
  }));
  const tube = dimensionsOf(line).map(({ name, label, decimals, isMeasured }) => ({
    ...output(line, `tube.${name}`, label, decimals),
    ...(isMeasured && { measured: `tube.${name}`, estimated: null }),
    limits: (values) => limitsOf(values, name),
  }));
  const flow = FIGURES.filter(([name]) => name in line.units).map((figure) =>
    output(line, ...figure),
  );
  const inputs = line.inputs.map(({ name, label, unit, decimals }) => ({
    name,
    label: `${label}, ${unit}`,
    measured: name,
    narrowest: 10 ** (1 - decimals),
    decimals,
  }));
  return [...pressures, ...tube, ...flow, ...inputs].map((subject) => ({
    limits: () => [],
    series: [subject.measured, subject.estimated, subject.uncertainty, subject.source].filter(
      Boolean,
    ),
    ...subject,
  }));
}

const output = (line, name, label, decimals) => ({
  name,
  label: `${label}, ${line.units[name]}`,
  estimated: name,
  uncertainty: `${name}Uncertainty` in line.units && `${name}Uncertainty`,
  narrowest: 10 ** (1 - decimals),
  decimals,
});
