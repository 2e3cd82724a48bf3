// Lets a test call these scripts: a line of JSON in, a line of JSON out.
const { X509Certificate } = require("node:crypto");
const fs = require("node:fs");
const path = require("node:path");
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

// Trusts one certificate and no other. `trustCertificate` would move it through the folder of
// rejected ones, in a race with the manager's own watch on that folder.
exports.trusting = async (rootFolder, certificateHex) => {
  const trusted = path.join(rootFolder, "trusted", "certs");
  const certificate = new X509Certificate(Buffer.from(certificateHex, "hex"));
  fs.mkdirSync(trusted, { recursive: true });
  fs.writeFileSync(path.join(trusted, "gateway.pem"), certificate.toString());
  const manager = new OPCUACertificateManager({ rootFolder, automaticallyAcceptUnknownCertificate: false });
  await manager.initialize();
  return manager;
};
