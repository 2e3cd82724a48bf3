// The server and the subscription that the PLC, the relay and the HMI are made of.
const path = require("node:path");
const ua = require("node-opcua");

const [planFile, endpoint] = process.argv.slice(2);
const plan = require(planFile);
const port = Number(new URL(endpoint).port);

const certificates = (role) =>
  new ua.OPCUACertificateManager({ rootFolder: path.join(path.dirname(planFile), `${role}-${port}`) });

// `types` gives each tag's data type. Returns each line's tags by name.
async function serve(uri, types) {
  const manager = certificates("server");
  const server = new ua.OPCUAServer({
    port,
    host: "127.0.0.1",
    hostname: "127.0.0.1",
    securityModes: [ua.MessageSecurityMode.None],
    securityPolicies: [ua.SecurityPolicy.None],
    serverCertificateManager: manager,
    userCertificateManager: manager,
  });
  await server.initialize();
  const space = server.engine.addressSpace;
  const namespace = space.registerNamespace(uri);
  const lines = plan.lines.map((line) => {
    const folder = namespace.addObject({ organizedBy: space.rootFolder.objects, browseName: line });
    const add = (name, dataType) =>
      namespace.addVariable({ componentOf: folder, browseName: name, nodeId: `s=${line}.${name}`, dataType });
    return Object.fromEntries(Object.entries(types).map(([name, type]) => [name, add(name, type)]));
  });
  await server.start();
  return lines;
}

// Calls `changed(line's index, name, data value)`. Waits two minutes for the server to appear.
async function subscribe(url, uri, names, samplingInterval, changed) {
  const client = ua.OPCUAClient.create({
    endpointMustExist: false,
    clientCertificateManager: certificates("client"),
    connectionStrategy: { maxRetry: 120, initialDelay: 500, maxDelay: 1000 },
  });
  await client.connect(url);
  const session = await client.createSession();
  const index = (await session.readNamespaceArray()).indexOf(uri);
  const subscription = await session.createSubscription2({
    requestedPublishingInterval: 500,
    maxNotificationsPerPublish: 0,
    publishingEnabled: true,
  });
  for (const [number, line] of plan.lines.entries()) {
    const items = names.map((name) => ({ nodeId: `ns=${index};s=${line}.${name}`, attributeId: ua.AttributeIds.Value }));
    const group = ua.ClientMonitoredItemGroup.create(subscription, items, { samplingInterval, queueSize: 1 }, ua.TimestampsToReturn.Both);
    group.on("changed", (_, data, position) => changed(number, names[position], data));
    await new Promise((resolve) => group.once("initialized", resolve));
  }
}

// On a fixed grid, as setInterval drifts.
function everySecond(action) {
  let due = performance.now();
  const tick = () => {
    action();
    due += 1000;
    setTimeout(tick, due - performance.now());
  };
  tick();
}

module.exports = { ua, plan, endpoint, serve, subscribe, everySecond };
