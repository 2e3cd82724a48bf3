// node relay.js PLAN ENDPOINT: script.py, written for node-opcua.
const { ua, plan, serve, subscribe, everySecond } = require("./common");

const { Double, UInt32, String: Text, Boolean: Flag } = ua.DataType;
const TYPES = { NUMBER: Double, COUNT: UInt32, CHOICE: UInt32, FLAG: Flag, TEXT: Text };
const BLANKS = { [Double]: 0, [UInt32]: 0, [Text]: "", [Flag]: false };
const types = Object.fromEntries(Object.entries(plan.outputs).map(([name, { kind }]) => [name, TYPES[kind]]));
const scales = Object.fromEntries(Object.entries(plan.outputs).map(([name, { decimals }]) => [name, 10 ** decimals]));
const { inputs, outputs, layers } = plan.network;
const pressures = Object.keys(outputs).map((name) => ({
  name,
  ...outputs[name],
  ...Object.fromEntries(["Measured", "Network", "Estimated", "Best", "Source", "Health"].map((key) => [key, `${name}.${key}`])),
}));

function predict(readings) {
  let row = Object.entries(inputs).map(([name, { centre, half_range }]) => (readings[name] - centre) / half_range);
  layers.forEach(({ weights, biases }, depth) => {
    row = biases.map((bias, column) => row.reduce((sum, x, index) => sum + x * weights[index][column], bias));
    if (depth < layers.length - 1) row = row.map(Math.tanh);
  });
  return row;
}

function show(line, name, value) {
  const dataType = types[name];
  if (dataType === Double) value = Math.round(value * scales[name]) / scales[name];
  if (value !== line.shown[name]) {
    line.shown[name] = value;
    line.tags[name].setValueFromSource({ dataType, value });
  }
}

function step(line) {
  const { readings, offsets } = line;
  predict(readings).forEach((scaled, index) => {
    const pressure = pressures[index];
    const measured = readings[pressure.name];
    const network = scaled * pressure.half_range + pressure.centre;
    const failed = !(measured >= 0 && measured <= plan.pressures[pressure.name]);
    if (!failed) offsets[index] += 0.02 * (measured - network - offsets[index]);
    show(line, pressure.Measured, measured);
    show(line, pressure.Network, network);
    show(line, pressure.Estimated, network + offsets[index]);
    show(line, pressure.Best, failed ? network + offsets[index] : measured);
    show(line, pressure.Source, Number(failed));
    show(line, pressure.Health, Number(failed));
  });
  const volume = 9.1 * readings.screw_speed - 0.5 * readings.head;
  const mass = volume * 0.742 * 0.06;
  const weight = mass / 0.06 / Math.max(readings.line_speed, 0.1);
  const outer = readings.outer_diameter;
  const inner = Math.sqrt(Math.max(outer ** 2 - (4 * weight) / 0.906 / Math.PI, 0));
  show(line, "flow.Volumetric", volume);
  show(line, "flow.Mass", mass);
  show(line, "flow.MassUncertainty", 0.05 * mass);
  show(line, "flow.TotalMass", (line.kg += mass / 3600));
  show(line, "tube.WeightPerMetre", weight);
  show(line, "tube.WeightPerMetreUncertainty", 0.05 * weight);
  show(line, "tube.OuterDiameter", outer);
  show(line, "tube.InnerDiameter", inner);
  show(line, "tube.WallThickness", (outer - inner) / 2);
  show(line, "tube.TotalLength", (line.metres += readings.line_speed / 60));
  show(line, "State", readings.screw_speed > 2 ? 2 : 0);
  show(line, "Heartbeat", (line.beats += 1));
}

async function main() {
  const lines = (await serve(plan.namespace, types)).map((tags) => ({
    tags,
    readings: Object.fromEntries(plan.signals.map((name) => [name, 0])),
    offsets: pressures.map(() => 0),
    shown: {},
    kg: 0,
    metres: 0,
    beats: 0,
  }));
  for (const line of lines) for (const name in types) show(line, name, BLANKS[types[name]]);
  await subscribe(plan.plc, plan.plc_namespace, plan.signals, 500, (number, name, data) => {
    lines[number].readings[name] = data.value.value;
  });
  everySecond(() => lines.forEach(step));
}

main();
