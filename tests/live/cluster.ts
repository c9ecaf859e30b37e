/** The throwaway cluster that `LIVE_KUBECONFIG` names. No other kubeconfig is ever read. */
import assert from "node:assert/strict";
import * as fs from "node:fs";
import * as path from "node:path";
import { ensureToolchain } from "../../sandbox";
import { openWorkspace } from "../../sandbox/workspace";

export const { LIVE_NODE_POWER } = process.env;
const SIGNS_OF_LINKERD = "namespaces,mutatingwebhookconfigurations,validatingwebhookconfigurations,clusterroles";

export async function openLiveCluster(kubeconfig) {
  const workspace = openWorkspace(await ensureToolchain());
  async function kubectl(args, input?) {
    const { code, stdout, stderr } = await workspace.run("kubectl", args.split(" "), { input: JSON.stringify(input) });
    assert.equal(code, 0, `kubectl ${args}: ${stderr}`);
    return stdout;
  }
  try {
    // A copy of the current context alone, so that nothing can write to the file or stray to another cluster in it.
    fs.accessSync(kubeconfig);
    const view = ["config", "view", "--minify", "--flatten", "--kubeconfig", path.resolve(kubeconfig)];
    const { code, stdout, stderr } = await workspace.run("kubectl", view);
    assert.equal(code, 0, stderr);
    fs.writeFileSync(workspace.kubeconfig, stdout, { mode: 0o600 });

    const found = (await kubectl(`get ${SIGNS_OF_LINKERD} -o name`)).match(/.*\/linkerd.*/g);
    if (found) throw new Error(`LIVE_KUBECONFIG names a cluster that has Linkerd (${found[0]}). Use an empty one.`);
    return { ...workspace, kubectl, context: (await kubectl("config current-context")).trim() };
  } catch (error) {
    await workspace.stop();
    throw error;
  }
}

/** The names of the nodes that take pods. */
export async function workers({ kubectl }) {
  const { items } = JSON.parse(await kubectl("get nodes -o json"));
  return items.filter(({ spec }) => !spec.taints?.length).map(({ metadata }) => metadata.name);
}

export async function switchNodes(cluster, action, names) {
  for (const name of names) {
    const { code, output } = await cluster.run("sh", ["-c", `${LIVE_NODE_POWER} ${action} ${name}`]);
    assert.equal(code, 0, output);
  }
}
