// Lets a test call these scripts: a line of JSON in, a line of JSON out.
const readline = require("node:readline");
const { OPCUACertificateManager } = require("node-opcua");

const ANSWER = "answer ";

exports.serve = async (functions) => {
  for await (const line of readline.createInterface({ input: process.stdin })) {
    const [name, ...args] = JSON.parse(line);
    let answer;
    try {
      answer = { result: (await functions[name](...args)) ?? null };
    } catch (error) {
      answer = { error: error.message };
    }
    console.log(ANSWER + JSON.stringify(answer));
  }
  process.exit(0);
};

// Trusts one certificate and no other.
exports.trusting = async (rootFolder, certificateHex) => {
  const manager = new OPCUACertificateManager({ rootFolder, automaticallyAcceptUnknownCertificate: false });
  await manager.initialize();
  await manager.trustCertificate(Buffer.from(certificateHex, "hex"));
  return manager;
};
