// What a line can show a trend of.

import { DIMENSIONS } from "../line/product.js";
import { valueOf } from "../readout.js";

export function subjectsOf(line) {
  const pressures = line.pressures.map(({ name, alarm_high: limit, low, high }) => ({
    name,
    label: `${name}, bar`,
    measured: `${name}.Measured`,
    source: `${name}.Source`,
    ...(line.has_pressure_model && { estimated: `${name}.Estimated`, uncertainty: `${name}.Uncertainty` }),
    limits: () => (limit == null ? [] : [limit]),
    narrowest: 0.02 * (high - low),
    decimals: 1,
  }));
  const tube = DIMENSIONS.map(({ name, label, decimals }) => ({
    ...estimate(line, `tube.${name}`, label, decimals),
    limits: (values) => ["Low", "High"].map((end) => valueOf(values, `product.${name}${end}`)).filter((limit) => limit != null),
  }));
  const flow = [estimate(line, "flow.Mass", "Throughput", 1), estimate(line, "flow.Correction", "Sample correction", 1), estimate(line, "flow.SpecificEnergy", "Specific energy", 3)];
  const inputs = line.inputs.map(({ name, label, unit, decimals }) => ({
    name,
    label: `${label}, ${unit}`,
    measured: name,
    narrowest: 10 ** (1 - decimals),
    decimals,
  }));
  const offered = [...tube, ...flow].filter(({ name }) => name in line.units);
  return [...pressures, ...offered, ...inputs].map((subject) => ({
    limits: () => [],
    series: [subject.measured, subject.estimated, subject.uncertainty, subject.source].filter(Boolean),
    ...subject,
  }));
}

const estimate = (line, name, label, decimals) => ({
  name,
  label: `${label}, ${line.units[name]}`,
  estimated: name,
  uncertainty: `${name}Uncertainty` in line.units && `${name}Uncertainty`,
  narrowest: 10 ** (1 - decimals),
  decimals,
});
