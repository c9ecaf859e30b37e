/** Five ways to install a whole highly available Linkerd. Each is set up in a new cluster, and gives its commands. */
import assert from "node:assert/strict";
import * as fs from "node:fs";
import * as path from "node:path";
import { repoStack, SANDBOX_CHART_VALUES, tofuPluginDir, tool } from "../../sandbox";
import { builtCommit, findCommit } from "../../sandbox/toolchain/releases";
import { REAL_CHARTS, withCharts } from "../e2e/support/charts";
import { runWith } from "../e2e/support/checkout";
import { programStack } from "../e2e/support/mesh";
import * as pki from "../support/pki";
import { measure, measurePulumi } from "./measure";

export const EARLIER = "8dd40f3";
const CHART = "linkerd-control-plane";
const chartAt = (name) => path.join(REAL_CHARTS.charts, name);
const haValues = () => path.join(chartAt(CHART), "values-ha.yaml");

/** What a user of the charts adds to their HA values. The certificates are made beforehand. */
const values = async () => ({ ...SANDBOX_CHART_VALUES, ...(await pki.chartIdentity(await pki.root())) });

function pulumiCommands(sandbox, stack) {
  const run = (...args) => measurePulumi(sandbox, stack, ...args);
  return {
    install: () => run("up", "--yes"),
    preview: () => run("preview", "--expect-no-changes"),
    update: () => run("up", "--yes", "--expect-no-changes"),
    stateBytes: async () => JSON.stringify(await stack.exportState()).length,
  };
}

const prod = (sandbox) => repoStack(sandbox, "prod", withCharts(REAL_CHARTS));

export const CONTENDERS = {
  Mesh: async (sandbox) => pulumiCommands(sandbox, await prod(sandbox)),

  async [EARLIER](sandbox) {
    const stack = await prod(sandbox);
    stack.configure({ deletionProtection: undefined });
    runWith(stack, await builtCommit((await findCommit(EARLIER)) ?? assert.fail(`Git lacks the commit ${EARLIER}.`)));
    return pulumiCommands(sandbox, stack);
  },

  async "bare Charts"(sandbox) {
    const body = `
      const { charts, ha, values } = require("./install.json");
      const namespace = new k8s.core.v1.Namespace("linkerd", { metadata: { name: "linkerd" } });
      const chart = (name, args, dependsOn) =>
        new k8s.helm.v4.Chart(name, { chart: charts + "/" + name, namespace: "linkerd", ...args }, { dependsOn });
      const crds = chart("linkerd-crds", { values: { installGatewayAPI: true } }, namespace);
      chart("${CHART}", { values, valueYamlFiles: [new pulumi.asset.FileAsset(ha)] }, crds.resources);`;
    // Or the chart would make new certificates in each run.
    const root = await pki.root();
    const serving = async (service) => {
      const { certPem, privateKeyPem } = await pki.serving(root, `linkerd-${service}.linkerd.svc`);
      return { crtPEM: certPem, keyPEM: privateKeyPem, caBundle: root.certPem };
    };
    const own = {
      proxyInjector: await serving("proxy-injector"),
      profileValidator: await serving("sp-validator"),
      policyValidator: await serving("policy-validator"),
      heartbeatSchedule: "0 0 * * *",
    };
    const install = { charts: REAL_CHARTS.charts, ha: haValues(), values: { ...(await values()), ...own } };
    const program = `const pulumi = require("@pulumi/pulumi"), k8s = require("@pulumi/kubernetes");${body}`;
    const stack = await programStack(sandbox, "", { program, files: { "install.json": JSON.stringify(install) } });
    return pulumiCommands(sandbox, stack);
  },

  async Helm(sandbox) {
    fs.writeFileSync(path.join(sandbox.dir, "values.json"), JSON.stringify(await values()));
    const script = `
      "$1" install linkerd-crds "$2/linkerd-crds" -n linkerd --create-namespace --wait --set installGatewayAPI=true &&
      "$1" install ${CHART} "$2/${CHART}" -n linkerd --wait --values "$3" --values values.json`;
    const args = [await tool("helm"), REAL_CHARTS.charts, haValues()];
    return { install: () => measure(sandbox, sandbox.dir, "sh", "-c", script, "sh", ...args) };
  },

  async OpenTofu(sandbox) {
    const release = (name, given, more) => ({
      name,
      chart: chartAt(name),
      namespace: "linkerd",
      values: given,
      ...more,
    });
    const helm_release = {
      crds: release("linkerd-crds", ["installGatewayAPI: true"], { create_namespace: true }),
      mesh: release(CHART, [`\${file("${haValues()}")}`, JSON.stringify(await values())], {
        depends_on: ["helm_release.crds"],
      }),
    };
    const config = {
      terraform: { required_providers: { helm: { source: "registry.terraform.io/hashicorp/helm" } } },
      provider: { helm: { kubernetes: { config_path: sandbox.kubeconfig } } },
      resource: { helm_release },
    };
    const dir = fs.mkdtempSync(path.join(sandbox.dir, "tofu-"));
    fs.writeFileSync(path.join(dir, "main.tf.json"), JSON.stringify(config));
    const tofu = await tool("tofu");
    const run = (...args) => measure(sandbox, dir, tofu, ...args, "-no-color");
    await run("init", `-plugin-dir=${await tofuPluginDir()}`);
    const apply = () => run("apply", "-auto-approve");
    return { install: apply, preview: () => run("plan", "-detailed-exitcode"), update: apply };
  },
};
