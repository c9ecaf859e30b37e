import * as assert from "node:assert/strict";
import { once } from "node:events";
import * as fs from "node:fs";
import * as http from "node:http";
import * as path from "node:path";
import { createStack, useSandbox } from "../e2e/support";
import { judged, packArgs, PRELUDE } from "../e2e/support/policies";
import { assertVerdict, SETUPS, writeChart } from "../support/setups";
import { chartYaml, makeKit, PUBLISHED } from "../support/setups/setup";

/** A Helm repository on loopback. The packs judge a chart in one by its name and values, so each is empty. */
async function serveCharts(folder) {
  const archives = new Map();
  const entries = Object.entries(PUBLISHED).map(([name, versions]) => [
    name,
    versions.map((version) => {
      const file = `${name}-${version}.tgz`;
      archives.set(
        `/${file}`,
        fs.readFileSync(writeChart(folder, { "Chart.yaml": chartYaml(name, version) }, { packed: true })),
      );
      return { apiVersion: "v2", name, version, urls: [file] };
    }),
  ]);
  const index = JSON.stringify({ apiVersion: "v1", entries: Object.fromEntries(entries) });
  const server = http.createServer(({ url }, response) => response.end(archives.get(url) ?? index));
  await once(server.listen(0, "127.0.0.1"), "listening");
  return server;
}

function programOf(resources) {
  const plain = resources.map(({ type, props, ignoreChanges, dependsOn = [] }) => ({
    type,
    props,
    ignoreChanges,
    after: dependsOn.map((other) => resources.indexOf(other)),
  }));
  return `${PRELUDE}
    const provider = new k8s.Provider("cluster");
    const made = [];
    for (const [index, { type, props, ignoreChanges, after }] of ${JSON.stringify(plain)}.entries()) {
      const name = ${JSON.stringify(resources.map(({ name }) => name))}[index];
      made.push(new pulumi.CustomResource(type, name + "-" + index, props, { provider, ignoreChanges, dependsOn: after.map((i) => made[i]) }));
    }`;
}

describe("the policy packs on the engine, on ways to install Linkerd", () => {
  const sandbox = useSandbox({ realInjector: false });
  let stack, server, kit;

  before(async () => {
    stack = await createStack(sandbox());
    server = await serveCharts(stack.dir);
    const chart = (files, options) => `./${path.basename(writeChart(stack.dir, files, options))}`;
    kit = await makeKit(`http://127.0.0.1:${server.address().port}`, chart);
  });
  after(() => server?.close());

  for (const setup of SETUPS.filter(({ offEngine }) => !offEngine)) {
    it(setup.name, async () => {
      for (const bad of [false, true]) {
        stack.write(programOf(await setup.build(bad, kit)));
        const { code, output, violations, mandatory } = await judged(stack, "preview", ...packArgs());
        assert.equal(code !== 0, mandatory.length > 0, output);
        assertVerdict(setup, bad, violations);
      }
    });
  }
});
