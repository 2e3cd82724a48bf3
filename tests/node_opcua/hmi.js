// An HMI on the line "tube".
const ua = require("node-opcua");
const { serve, trusting } = require("./remote");

const EVENT_FIELDS = ["EventId", "EventType", "ConditionName", "ActiveState.Id", "AckedState.Id", "SuppressedOrShelved"];
const latest = {};
const events = [];
let client, session, subscription, namespace;

const node = (name) => `ns=${namespace};s=tube${name && "."}${name}`;
const shown = (data) => [data.value.value, data.statusCode.name];

serve({
  async prepare(folder, gatewayCertificate) {
    client = ua.OPCUAClient.create({
      applicationName: "panel",
      securityMode: ua.MessageSecurityMode.SignAndEncrypt,
      securityPolicy: ua.SecurityPolicy.Aes256_Sha256_RsaPss,
      clientCertificateManager: await trusting(folder, gatewayCertificate),
      connectionStrategy: { maxRetry: 0 },
    });
  },

  async connect(endpoint, userName, password) {
    try {
      await client.connect(endpoint);
      session = await client.createSession({ type: ua.UserTokenType.UserName, userName, password });
    } catch (error) {
      await client.disconnect();
      throw error;
    }
    namespace = (await session.readNamespaceArray()).indexOf("urn:extruder-gateway");
    subscription = await session.createSubscription2({ requestedPublishingInterval: 200, publishingEnabled: true });
  },

  async watch(names) {
    for (const name of names) {
      const target = { nodeId: node(name), attributeId: ua.AttributeIds.Value };
      const item = ua.ClientMonitoredItem.create(subscription, target, { queueSize: 10 }, ua.TimestampsToReturn.Both);
      item.on("changed", (data) => (latest[name] = shown(data)));
    }
  },

  latest: (name) => latest[name],

  async scale(name) {
    const found = await ua.readUAAnalogItem(session, node(name));
    const isBar = found.engineeringUnits.unitId === ua.standardUnits.bar.unitId;
    return [isBar, found.engineeringUnitsRange.low, found.engineeringUnitsRange.high];
  },

  async joinAlarms() {
    const filter = ua.constructEventFilter(EVENT_FIELDS, ua.ofType("AlarmConditionType"));
    filter.selectClauses.push(
      new ua.SimpleAttributeOperand({ typeDefinitionId: ua.resolveNodeId("ConditionType"), attributeId: ua.AttributeIds.NodeId }),
    );
    const target = { nodeId: "Server", attributeId: ua.AttributeIds.EventNotifier };
    const item = await subscription.monitor(target, { filter, queueSize: 100 }, ua.TimestampsToReturn.Both);
    item.on("changed", (fields) => events.push(fields.map((field) => field.value)));
    return (await ua.callConditionRefresh(session, subscription.subscriptionId)).name;
  },

  events: () => events.map(([, type, name, active, acked, shelved]) => [ua.ObjectTypeIds[type.value], name, active, acked, shelved]),

  async acknowledge(name, comment) {
    const event = events.findLast((fields) => fields[2] === name);
    return (await session.acknowledgeCondition(event.at(-1), event[0], comment)).name;
  },

  async call(method, ...texts) {
    const inputArguments = texts.map((value) => ({ dataType: ua.DataType.String, value }));
    const result = await session.call({ objectId: node(""), methodId: node(method), inputArguments });
    return [result.statusCode.name, ...result.outputArguments.map((argument) => argument.value)];
  },

  async history(name, numValuesPerNode) {
    const [start, end] = [new Date(Date.now() - 3600000), new Date()];
    const pages = [];
    let continuationPoint;
    do {
      const target = { nodeId: node(name), continuationPoint };
      const page = await session.readHistoryValue(target, start, end, { numValuesPerNode });
      pages.push(page.historyData.dataValues.map(shown));
      continuationPoint = page.continuationPoint;
    } while (continuationPoint);
    return pages;
  },

  async disconnect() {
    await session.close();
    await client.disconnect();
  },
});
