import assert from "node:assert/strict";
import { handshake, proxyIdentity } from "../support/mtls";
import { eventually, useSandbox } from "./support";
import * as mesh from "./support/mesh";
import { ADDED, apply, deployedProd, FINISHED, propagation, SIGNING } from "./support/rotation";

const PODS = "/api/v1/namespaces/apps/pods";
const DEPLOYMENTS = "/apis/apps/v1/namespaces/apps/deployments";
const template = {
  metadata: { labels: { app: "shop" }, annotations: { "linkerd.io/inject": "enabled" } },
  spec: { containers: [{ name: "app", image: "app" }] },
};

describe("the rotation of the trust anchor", () => {
  const sandbox = useSandbox();
  const checks = mesh.linkerdChecks(sandbox);
  /** What each live pod's proxy would hold, by the pod's UID. */
  const proxies = new Map();
  let stack, first;

  /** Gives each new pod a certificate from the live issuer, and has every pair of live pods shake hands. */
  async function allPairsConnect() {
    const issuer = await mesh.secretData(sandbox(), mesh.PATHS.issuer);
    const pods = await sandbox().api.list(PODS);
    for (const { metadata, spec } of pods.filter(({ metadata }) => !proxies.has(metadata.uid))) {
      const { env } = [...spec.containers, ...(spec.initContainers ?? [])].find(({ name }) => name === "linkerd-proxy");
      const bundle = env.find(({ name }) => name === "LINKERD2_PROXY_IDENTITY_TRUST_ANCHORS").value;
      assert.equal(bundle.trim(), (await sandbox().api.get(mesh.PATHS.trustRoots)).data["ca-bundle.crt"]);
      proxies.set(metadata.uid, await proxyIdentity(issuer, bundle));
    }
    const alive = pods.map(({ metadata }) => proxies.get(metadata.uid));
    for (const client of alive) for (const server of alive) await handshake(client, server);
    return alive;
  }

  async function step(trustAnchors, podName) {
    await apply(stack, { trustAnchors });
    await propagation();
    await sandbox().api.create(PODS, {
      ...template,
      metadata: { annotations: template.metadata.annotations, name: podName },
    });
    return allPairsConnect();
  }

  /** Runs the commands that a refusal printed, and waits for the pods that they replace to go. */
  async function follow(refusal) {
    const commands = [...new Set(refusal.match(/kubectl -n .*/g))];
    for (const command of commands) assert.equal((await sandbox().run("sh", ["-c", command])).code, 0, command);
    await eventually(async () => {
      const shop = await sandbox().api.list(`${PODS}?labelSelector=app=shop`);
      const rolled = ({ metadata, status }) =>
        status.observedGeneration === metadata.generation && status.replicas === status.updatedReplicas;
      const deployments = await sandbox().api.list("/apis/apps/v1/deployments");
      const ending = (await sandbox().api.list("/api/v1/pods")).some(({ metadata }) => metadata.deletionTimestamp);
      return shop.length === 1 && !proxies.has(shop[0].metadata.uid) && deployments.every(rolled) && !ending;
    }, 120_000);
    await allPairsConnect();
    return commands.filter((command) => command.includes("-n apps"));
  }

  before(async () => {
    stack = await deployedProd(sandbox());
    await sandbox().api.create(DEPLOYMENTS, {
      metadata: { name: "shop" },
      spec: { selector: { matchLabels: { app: "shop" } }, template },
    });
    await eventually(async () => (await sandbox().api.list(PODS)).length === 1);
    [first] = await allPairsConnect();
  });

  it("refuses a renamed root", async () => {
    stack.configure({ trustAnchors: FINISHED });
    assert.match(
      await mesh.refused(sandbox(), stack),
      /would add "next" and make "next" the signer and remove "OU=\w+, CN=root.linkerd/,
    );
  });

  it("adds a root, and can take it out again at once", async () => {
    assert.equal((await step(ADDED, "after-step-1")).length, 2);
    await checks.take();
    await checks.take({
      args: ["--proxy", "--namespace", "apps"],
      expected: ["l5d-identity-data-plane-proxies-certs-match-ca"],
    });
    stack.configure({ trustAnchors: undefined });
    await stack.preview();
  });

  it("lets it sign only once every pod trusts it", async () => {
    stack.configure({ trustAnchors: SIGNING });
    const refusal = await mesh.refused(sandbox(), stack, "up", "--yes", "--skip-preview");
    assert.match(refusal, /"next" cannot sign yet: it is not trusted by 1 pod/);
    assert.deepEqual(await follow(refusal), ["kubectl -n apps rollout restart deployment/shop"]);

    const alive = await step(SIGNING, "after-step-2");
    assert.equal(new Set(alive.map(({ issuerPem }) => issuerPem)).size, 2);
    // The pod that held the step up would indeed have been cut off.
    await assert.rejects(
      handshake(
        first,
        alive.find(({ issuerPem }) => issuerPem !== first.issuerPem),
      ),
    );
    await checks.take();
  });

  it("can hand the signing back", async () => {
    stack.configure({ trustAnchors: ADDED });
    await stack.preview();
  });

  it("removes the old root only once no proxy can hold a certificate from it", async () => {
    stack.configure({ trustAnchors: FINISHED });
    const refusal = await mesh.refused(sandbox(), stack);
    assert.match(refusal, /cannot be removed yet: \d+ pods may still hold a certificate from it. Wait 2[45] hours/);
    assert.deepEqual(await follow(refusal), [
      "kubectl -n apps delete pod/after-step-1",
      "kubectl -n apps rollout restart deployment/shop",
    ]);

    assert.equal((await step(FINISHED, "after-step-3")).length, 3);
    const { trustAnchorsPem, nextStep } = await stack.outputs();
    assert.equal(mesh.certificatesOf(trustAnchorsPem).length, 1);
    assert.match(nextStep, /trustAnchors: No rotation is under way/);
    await checks.take();
  });

  checks.verdict();
});
