import assert from "node:assert/strict";
import * as fs from "node:fs";
import * as path from "node:path";
import * as YAML from "yaml";
import { repoStack } from "../../../sandbox";
import { REAL_CHARTS, withCharts } from "../../e2e/support/charts";
import { EXEMPTION_LABEL, untilInjecting } from "../../e2e/support/mesh";
import { MESHWRIGHT, template } from "../../e2e/support/meshwright";
import { measure } from "../measure";

const { LINKERD_CLI, LINKERD_CONTROLLER } = process.env;
const WRITERS = 8;

/** A mesh from Linkerd's charts, with ready copies of a pod that its own injector has changed, among twice as many without a proxy. */
async function meshWith(sandbox, count) {
  const { api } = sandbox;
  await (await repoStack(sandbox, "prod", withCharts(REAL_CHARTS))).up("--skip-preview");
  await untilInjecting(sandbox, "default");
  await sandbox.createNamespace("apps");
  const path = "/api/v1/namespaces/apps/pods";
  const given = template("web");
  await api.create(path, { ...given, metadata: { ...given.metadata, name: "web" } });
  await api.patch("/api/v1/namespaces/apps", { metadata: { labels: { [EXEMPTION_LABEL]: "disabled" } } });
  await sandbox.run("kubectl", ["wait", "-n", "apps", "pod/web", "--for=condition=Ready"]);
  const { metadata, spec, status } = await api.get(`${path}/web`);

  let made = 1;
  async function writer() {
    while (made < count * 3) {
      const [name, isMeshed] = [`web-${made}`, made++ < count];
      const { labels, annotations } = isMeshed ? metadata : { labels: given.metadata.labels };
      const own = isMeshed ? spec : given.spec;
      await api.create(path, { metadata: { name, labels, annotations }, spec: { ...own, schedulerName: "none" } });
      await api.patch(`${path}/${name}/status`, {
        status: isMeshed ? status : { phase: status.phase, conditions: status.conditions },
      });
    }
  }
  await Promise.all(Array.from({ length: WRITERS }, writer));
  return YAML.parse(fs.readFileSync(sandbox.kubeconfig, "utf8"));
}

/** `meshwright status` against Linkerd's own check of the proxies. */
export async function status({ newSandbox, scaled }) {
  if (!REAL_CHARTS || !LINKERD_CLI || !LINKERD_CONTROLLER) return "LINKERD_CHARTS, LINKERD_CLI and LINKERD_CONTROLLER";
  const [few, many] = [scaled(1000), scaled(1000) * 10];
  const [small, large] = [await newSandbox(), await newSandbox()];
  const config = await meshWith(small, few);
  await meshWith(large, many);

  // Several names for one cluster, so that each has the same work.
  const contexts = ["a", "b", "c"];
  const thrice = path.join(small.dir, "thrice");
  fs.writeFileSync(
    thrice,
    YAML.stringify({ ...config, contexts: contexts.map((name) => ({ ...config.contexts[0], name })) }),
  );

  const reading =
    (sandbox, pods, ...flags) =>
    async () => {
      const result = await measure(sandbox, sandbox.dir, process.execPath, MESHWRIGHT, "status", "--json", ...flags);
      for (const { versions } of JSON.parse(result.output).clusters)
        assert.ok(versions.proxies[REAL_CHARTS.linkerdVersion] >= pods);
      return result;
    };
  const check = ["check", "--proxy", "--expected-version", REAL_CHARTS.linkerdVersion, "--wait", "0s"];
  const [ours, fewer, theirs, three] = [
    `status, ${many} pods`,
    `status, ${few} pods`,
    `linkerd check --proxy, ${many} pods`,
    `status, 3 contexts of ${few} pods`,
  ];
  return {
    cases: {
      [ours]: reading(large, many),
      [fewer]: reading(small, few),
      [three]: reading(small, few, "--kubeconfig", thrice, ...contexts.flatMap((name) => ["--context", name])),
      [theirs]: () => measure(large, large.dir, LINKERD_CLI, ...check),
    },
    comparisons: [
      { of: ours, to: theirs, atMost: 0.35 },
      { of: ours, to: fewer, atMost: 10 },
      { of: three, to: fewer },
    ],
  };
}
