// node plc.js PLAN ENDPOINT READINGS: plays each line's readings, a row a second, in a loop.
const { ua, plan, serve, everySecond } = require("./common");

const readings = require(process.argv[4]);
const dataType = ua.DataType.Double;

serve(plan.plc_namespace, Object.fromEntries(plan.signals.map((name) => [name, dataType]))).then((lines) => {
  let second = 0;
  everySecond(() => {
    lines.forEach((tags, number) => {
      const rows = readings[plan.lines[number]];
      for (const [name, value] of Object.entries(rows[second % rows.length])) {
        tags[name].setValueFromSource({ dataType, value });
      }
    });
    second += 1;
  });
  console.log("ready");
});
