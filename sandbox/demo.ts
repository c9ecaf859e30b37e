/** `npm start`: deploys one of the checkout's stacks to a throwaway cluster, and shows the result. */
import * as path from "node:path";
import { UPSTREAM } from "../core/linkerd/chart-source";
import { DEFAULT_NAMESPACE } from "../core/linkerd/names";
import { SANDBOX_CHART_VALUES } from "./cluster/network";
import { runCommand } from "./command";
import { type DemoOptions, parseOptions } from "./demo/options";
import * as report from "./demo/report";
import { eventually } from "./eventually";
import { ROOT } from "./paths";
import { exitStatus } from "./processes";
import { PACKS, repoStack } from "./project";
import { type Sandbox, startSandbox } from "./sandbox";
import type { Stack } from "./stack";
import { isOffline } from "./toolchain/install";
import { onPath } from "./toolchain/steps";

const APP_NAMESPACE = "demo";
const STAND_IN = path.join(ROOT, "tests/e2e/charts");
const STAND_IN_NOTE =
  "A small stand-in, since Linkerd's repository is out of reach. For the real ones: npm start -- --charts <folder or URL>";

function section(title: string, lines: readonly string[]): void {
  console.log(["", title, ...lines.map((line) => `  ${line}`)].join("\n"));
}

/** Linkerd's own charts where they can be had, and otherwise the stand-in. */
async function findCharts({ charts = process.env.LINKERD_CHARTS }: DemoOptions): Promise<string> {
  if (charts) return charts;
  const url = `${UPSTREAM}/edge`;
  const isServed =
    !isOffline() &&
    (await fetch(`${url}/index.yaml`, { method: "HEAD", signal: AbortSignal.timeout(8000) }).catch(() => undefined))
      ?.ok;
  return isServed ? url : STAND_IN;
}

function configure(stack: Stack, charts: string, { linkerdVersion }: DemoOptions): void {
  const own = stack.setting<{ values?: object }>("controlPlane");
  const values = { ...own?.values, ...SANDBOX_CHART_VALUES };
  stack.configure({
    controlPlane: { ...own, enabled: true, charts, gatewayApi: true, values },
    ...(linkerdVersion && { linkerdVersion }),
  });
}

/** Shows Pulumi's own progress, warnings and policy results as they come. */
async function deploy(sandbox: Sandbox, stack: Stack): Promise<void> {
  const args = ["up", "--yes", "--non-interactive", "--suppress-outputs", "--suppress-progress", ...PACKS];
  const pulumi = sandbox.spawn("pulumi", args, { cwd: stack.dir, stdio: ["ignore", "inherit", "inherit"] });
  if ((await exitStatus(pulumi)) !== 0) throw new Error("The deployment failed: Pulumi gives the reason above.");
}

async function admitPod(sandbox: Sandbox): Promise<string[]> {
  await sandbox.createNamespace(APP_NAMESPACE);
  // The API server takes a moment to load a new webhook configuration.
  const pod = await eventually(async () => {
    const { injected, message, pod } = await sandbox.admit(APP_NAMESPACE);
    if (!injected || !pod) throw new Error(`A pod got no proxy: ${message || "the injector was not reached"}`);
    return pod;
  });
  return report.describeAdmission(pod, sandbox.webhooks.usingRealInjector);
}

/** Returns whether no check failed. */
async function check(sandbox: Sandbox, namespace: string): Promise<boolean> {
  const cli = process.env.LINKERD_CLI || onPath("linkerd");
  const checks = cli ? await sandbox.linkerdCheck({ cli, namespace }) : undefined;
  section("linkerd check", checks ? report.describeChecks(checks) : ["Not run: linkerd is not on PATH."]);
  return !checks?.some(({ result }) => result === "error");
}

runCommand(async (command) => {
  const options = parseOptions();
  console.log("Starting a throwaway cluster: etcd, kube-apiserver and kube-controller-manager on loopback.");
  const sandbox = await startSandbox();
  command.defer(sandbox.stop);
  const stack = await repoStack(sandbox, options.stack);
  const charts = await findCharts(options);
  configure(stack, charts, options);
  console.log(`Deploying the stack ${stack.name} with the policy packs linkerd-ha and linkerd-pki.\n`);
  await deploy(sandbox, stack);

  const namespace = stack.setting<string>("namespace") ?? DEFAULT_NAMESPACE;
  const [state, outputs] = await Promise.all([stack.exportState<report.State>(), stack.outputs<report.Outputs>()]);
  section("Deployed", report.describeObjects(state));
  section("Charts", [charts === STAND_IN ? STAND_IN_NOTE : `Linkerd's own, from ${charts}`]);
  section("Certificates", report.describeExpiries(outputs.expiries, new Date()));
  section("Next step", outputs.nextStep.split("\n"));
  section("Admission", await admitPod(sandbox));
  return charts === STAND_IN || (await check(sandbox, namespace)) ? 0 : 1;
});
