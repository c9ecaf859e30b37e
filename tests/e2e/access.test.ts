import assert from "node:assert/strict";
import * as path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { hasProxy } from "../../core/linkerd/injection";
import { ROOT, useSandbox } from "./support";
import { policyObjectsIn, policyPath, servePolicyKinds } from "./support/access";
import { plannedChanges, program, programStack, refused } from "./support/mesh";
import { meshProgram, UP } from "./support/running";

const WEB = { serviceAccount: "web" };
const METRICS = { namespace: "monitoring", paths: ["/metrics"] };
const PACK = ["--policy-pack", path.join(ROOT, "policies/linkerd-workloads")];
const json = JSON.stringify;

const policy = (allow, name = "cart") =>
  `new linkerd.AccessPolicy("${name}", { namespace: shop.name, podSelector: { app: "cart" }, port: "http", allow: ${json(allow)} });`;
const application = (more, args = {}) =>
  program(`
    const shop = new linkerd.MeshedNamespace("shop", ${json(args)});
    const container = { name: "app", image: "app", ports: [{ name: "http", containerPort: 80 }], readinessProbe: { httpGet: { path: "/up", port: 80 } } };
    const metadata = { name: "cart", namespace: shop.name, labels: { app: "cart" } };
    new k8s.core.v1.Pod("cart", { metadata, spec: { containers: [container] } });
    ${more}`);

describe("an application's stack", function () {
  this.bail(true);
  const sandbox = useSandbox({ realInjector: false });
  const pod = () => sandbox().api.get("/api/v1/namespaces/shop/pods/cart");
  let stack;

  /** Updates while it plays Linkerd's policy controller, late. Returns each state that it saw. */
  async function updateWatching() {
    let isRunning = true;
    const update = stack.succeed(...UP).finally(() => (isRunning = false));
    const seen = [];
    for (; isRunning; await sleep(30)) {
      const objects = await policyObjectsIn(sandbox());
      seen.push(objects);
      const isThere = ({ name }) => objects.some(({ kind, metadata }) => kind === "Server" && metadata.name === name);
      const due = objects.filter(
        ({ kind, spec, status }) => kind === "HTTPRoute" && !status && spec.parentRefs.every(isThere),
      );
      if (due.length === 0) continue;
      await sleep(500);
      seen.push(await policyObjectsIn(sandbox()));
      const status = { parents: [{ conditions: [{ type: "Accepted", status: "True" }] }] };
      for (const { metadata } of due)
        await sandbox().api.patch(`${policyPath("httproutes")}/${metadata.name}`, { status });
    }
    await update;
    return [...seen, await policyObjectsIn(sandbox())];
  }
  const inForce = (objects) => objects.filter(({ kind, spec }) => kind === "Server" && spec.port === "http");
  const partsOf = (objects, { metadata }) => objects.filter((one) => one.metadata.name.startsWith(`${metadata.name}-`));

  it("starts no pod while there is no injector, and says why", async () => {
    stack = await programStack(sandbox(), "");
    stack.write(application("", { timeoutSeconds: 1 }));
    assert.match(await refused(sandbox(), stack, ...UP), /Namespace shop: gives no pod a proxy after 1 second/);
    assert.equal(await pod(), undefined);
  });

  it("waits for a mesh that another stack installs meanwhile", async () => {
    stack.write(application(""));
    const platform = await programStack(sandbox(), meshProgram());
    await Promise.all([stack.succeed(...UP), platform.succeed(...UP)]);
    assert.ok(hasProxy(await pod()));
  });

  it("puts a Server in force only beside all its parts, and leaves no gap in an edit", async () => {
    await servePolicyKinds(sandbox());
    stack.write(application(policy([WEB])));
    const before = (await updateWatching()).at(-1);
    stack.write(application(policy([WEB, METRICS])));
    const states = await updateWatching();
    const after = states.at(-1);
    assert.equal(after.filter(({ kind }) => kind === "Server").length, 1);
    for (const objects of states) {
      assert.notEqual(inForce(objects).length, 0);
      for (const server of inForce(objects)) {
        const parts = partsOf(objects, server);
        assert.equal(parts.length, partsOf([...before, ...after], server).length);
        assert.ok(parts.every(({ kind, status }) => kind !== "HTTPRoute" || status));
      }
    }
    assert.match(json(after), /"Exact","value":"\/up"/);
    assert.deepEqual(await plannedChanges(stack, "--refresh", ...PACK), []);
  });

  it("refuses a second policy for the port, and the pack blocks a label", async () => {
    stack.write(application(policy([WEB, METRICS]) + policy([WEB], "more")));
    assert.match(await refused(sandbox(), stack, ...UP), /port: belongs to the policy/);
    stack.write(
      application('new k8s.core.v1.Namespace("other", { metadata: { labels: { "linkerd.io/inject": "enabled" } } });'),
    );
    assert.match(await refused(sandbox(), stack, "preview", ...PACK), /\[mandatory\] +inject-annotation/);
  });

  it("takes the Server away before its parts", async () => {
    stack.write(application(""));
    const states = await updateWatching();
    for (const objects of states) if (inForce(objects).length > 0) assert.equal(objects.length, states[0].length);
    assert.deepEqual(states.at(-1), []);
  });

  it("meshes another's namespace as its refusal advises, names the pods to restart, and leaves it standing", async () => {
    const { api, createNamespace } = sandbox();
    await createNamespace("old");
    await api.create("/api/v1/namespaces/old/pods", {
      metadata: { name: "early" },
      spec: { containers: [{ name: "app", image: "app" }] },
    });
    const other = await programStack(sandbox(), 'new linkerd.MeshedNamespace("old");');
    assert.match(await refused(sandbox(), other, ...UP), /Set create to false/);
    other.write(program('new linkerd.MeshedNamespace("old", { create: false });'));
    assert.match(
      (await other.succeed(...UP)).output,
      /1 pod in old will get a proxy only after a restart:\s+kubectl .*early/,
    );
    await other.destroy("--skip-preview");
    const { metadata } = await api.get("/api/v1/namespaces/old");
    assert.deepEqual([metadata.deletionTimestamp, metadata.annotations?.["linkerd.io/inject"]], [undefined, undefined]);
  });
});
