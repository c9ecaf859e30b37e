import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import * as YAML from "yaml";
import { createStack } from "../e2e/support";
import { adoptOutput, meshOf, toNewRoot } from "../e2e/support/adopt";
import { REAL_CHARTS } from "../e2e/support/charts";
import { helmInstall } from "../e2e/support/helm";
import { meshwright } from "../e2e/support/meshwright";
import * as pki from "../support/pki";
import { propagation, PROPAGATION_SECONDS, useLiveMesh } from "./mesh";

describe("a Helm install under traffic (needs LIVE_KUBECONFIG and LINKERD_CHARTS)", function () {
  const live = useLiveMesh(this);
  let stack;

  async function adopt() {
    const { args } = await adoptOutput(live.cluster, REAL_CHARTS);
    stack = await createStack(live.cluster, { program: meshOf(args) });
    await stack.up("--skip-preview");
    await live.traffic.settled("linkerd");
    return args;
  }

  it("is adopted, and fails no request", async () => {
    const values = { ...(await pki.chartIdentity(await pki.root())), ...YAML.parse(process.env.LIVE_VALUES ?? "") };
    await helmInstall(
      live.cluster,
      REAL_CHARTS,
      { ...values, disableHeartBeat: true, webhookFailurePolicy: "Fail" },
      "--wait",
    );
    live.cleanUp = async () => {
      await stack?.destroy("--skip-preview");
      await live.cluster.kubectl("delete namespace linkerd");
    };
    await live.traffic.start();
    // Helm's pods do not drain, so a webhook's server may end before the API server has heard of it.
    await live.assertUndisturbed(adopt, /failed to call webhook: .*(EOF|reset by peer|connection refused)$/m);
  });

  it("goes from a lost state to a new root, and fails no request", () =>
    live.assertUndisturbed(async () => {
      const args = await adopt();
      await propagation();
      stack.write(meshOf({ ...toNewRoot(args), adopt: false, propagationSeconds: PROPAGATION_SECONDS }));
      let isRunning = true;
      const command = `rotate --stack ${stack.name} --yes --poll-seconds 10`;
      const rotating = meshwright(live.cluster, command, { cwd: stack.dir }).finally(() => (isRunning = false));
      for (; isRunning; await sleep(2000)) await live.traffic.follow();
      const { code, output } = await rotating;
      assert.equal(code, 0, output);
      const roots = await live.cluster.kubectl(
        "-n linkerd get configmap linkerd-identity-trust-roots -o jsonpath={.data.*}",
      );
      assert.ok(!roots.includes(args.trustAnchors.authorities.existing.certPem));
    }));
});
