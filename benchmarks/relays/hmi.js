// node hmi.js PLAN ENDPOINT SAMPLING_MS: watches every output of every line. It answers each line
// of its input with the number of values so far, leaving out those with a Bad status.
const readline = require("node:readline");
const { plan, endpoint, subscribe } = require("./common");

let delivered = 0;

subscribe(endpoint, plan.namespace, Object.keys(plan.outputs), Number(process.argv[4]), (_line, _name, data) => {
  if (!data.statusCode.isBad()) delivered += 1;
}).then(() => {
  readline.createInterface(process.stdin).on("line", () => console.log(`delivered ${delivered}`));
  console.log("ready");
});
