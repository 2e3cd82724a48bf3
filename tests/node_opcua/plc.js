// A PLC that offers only encrypted sessions.
const ua = require("node-opcua");
const { serve, trusting } = require("./remote");

const tags = {};

serve({
  async start(port, folder, gatewayCertificate, names) {
    const certificates = await trusting(folder, gatewayCertificate);
    const server = new ua.OPCUAServer({
      port,
      host: "127.0.0.1",
      hostname: "127.0.0.1",
      securityModes: [ua.MessageSecurityMode.SignAndEncrypt],
      securityPolicies: [ua.SecurityPolicy.Basic256Sha256],
      serverCertificateManager: certificates,
      userCertificateManager: certificates,
    });
    await server.initialize();
    const space = server.engine.addressSpace;
    const namespace = space.registerNamespace("urn:node-plc");
    for (const name of names) {
      tags[name] = namespace.addVariable({
        organizedBy: space.rootFolder.objects,
        browseName: name,
        nodeId: `s=${name}`,
        dataType: "Float",
      });
    }
    await server.start();
    return server.getCertificate().toString("hex");
  },

  // Null is a failed sensor.
  set(readings) {
    for (const [name, value] of Object.entries(readings)) {
      const status = value === null ? ua.StatusCodes.BadSensorFailure : ua.StatusCodes.Good;
      tags[name].setValueFromSource({ dataType: ua.DataType.Float, value: value ?? 0 }, status);
    }
  },
});
