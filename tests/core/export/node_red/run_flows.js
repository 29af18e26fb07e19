// Runs flows in Node-RED's runtime, with no server and no telemetry.
// Arguments: its package folder, and an empty folder that gets outputs.json. Standard input: [{flow, records}].
const fs = require("node:fs");
const path = require("node:path");
const { once } = require("node:events");
const { mock } = require("node:test");

const [packageFolder, userDir] = process.argv.slice(2);
const RED = require(packageFolder);
const cases = JSON.parse(fs.readFileSync(0, "utf8"));
const nodeOf = (flow, type) => flow.find((node) => node.type === type).id;

let deliveries = 0;

// Messages move one node for each turn of the event loop.
async function settled() {
  for (let quiet = 0, seen = -1; quiet < 3; seen = deliveries, await new Promise(setImmediate)) {
    quiet = seen === deliveries ? quiet + 1 : 0;
  }
}

async function main() {
  fs.writeFileSync(path.join(userDir, "flows.json"), JSON.stringify(cases.flatMap(({ flow }) => flow)));
  RED.init({
    userDir,
    flowFile: "flows.json",
    httpAdminRoot: false,
    httpNodeRoot: false,
    credentialSecret: false,
    telemetry: { enabled: false, updateNotification: false },
    externalModules: { autoInstall: false, palette: { allowInstall: false } },
    logging: { console: { level: "off" } },
  });
  const started = once(RED.events, "flows:started");
  await RED.start();
  await started;

  const arrived = new Map(cases.map(({ flow }) => [nodeOf(flow, "link out"), []]));
  RED.hooks.add("onReceive", ({ destination, msg }) => {
    deliveries += 1;
    arrived.get(destination.id)?.push(JSON.parse(JSON.stringify(msg)));
  });
  mock.timers.enable({ apis: ["setTimeout"] });
  for (const { flow, records } of cases) {
    for (const payload of records) RED.nodes.getNode(nodeOf(flow, "link in")).receive({ payload });
  }
  // Each round lets the joins that wait for a full batch time out.
  for (let before = -1; before !== deliveries; mock.timers.tick(60_000), await settled()) {
    await settled();
    before = deliveries;
  }
  fs.writeFileSync(path.join(userDir, "outputs.json"), JSON.stringify([...arrived.values()]));
  process.exit(0);
}

main();
