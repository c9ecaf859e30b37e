import assert from "node:assert/strict";
import * as YAML from "yaml";
import { repoStack, useSandbox } from "../e2e/support";
import { realRelease, withCharts } from "../e2e/support/charts";
import * as mesh from "../e2e/support/mesh";
import { CONFIG } from "../e2e/support/running";

const RELEASES = [
  "stable-2.14.10",
  "edge-24.2.4",
  "edge-24.8.2",
  "edge-24.11.8",
  "edge-25.4.4",
  "edge-25.10.7",
  "edge-26.6.3",
  "edge-26.8.3",
];

const server = { group: "policy.linkerd.io", kind: "Server", name: "shop" };
const rules = [{ matches: [{ path: { type: "PathPrefix", value: "/cart" } }] }];
const USERS_OBJECTS = [
  ["policy.linkerd.io/v1beta1", "Server", { podSelector: { matchLabels: { app: "shop" } }, port: 8080 }],
  ["policy.linkerd.io/v1alpha1", "MeshTLSAuthentication", { identities: ["*"] }],
  [
    "policy.linkerd.io/v1alpha1",
    "AuthorizationPolicy",
    { targetRef: server, requiredAuthenticationRefs: [{ ...server, kind: "MeshTLSAuthentication" }] },
  ],
  ["policy.linkerd.io/v1beta3", "HTTPRoute", { parentRefs: [server], rules }],
  ["gateway.networking.k8s.io/v1beta1", "HTTPRoute", { parentRefs: [server], rules }],
  ["linkerd.io/v1alpha2", "ServiceProfile", { routes: [{ name: "cart", condition: { pathRegex: "/cart" } }] }],
].map(([apiVersion, kind, spec]) => ({ apiVersion, kind, metadata: { name: "shop", namespace: "apps" }, spec }));

describe("each upgrade from Linkerd 2.14 on, with its own charts (needs LINKERD_RELEASES)", () => {
  before(function () {
    if (!RELEASES.every(realRelease)) this.skip();
  });
  const sandbox = useSandbox({ realInjector: false });
  let stack, first;

  async function kubectl(...args) {
    const input = JSON.stringify({ apiVersion: "v1", kind: "List", items: USERS_OBJECTS });
    const { code, stdout, output } = await sandbox().run("kubectl", [...args, "-f", "-"], { input });
    assert.equal(code, 0, output);
    return stdout;
  }
  const usersObjects = async () =>
    JSON.parse(await kubectl("get", "-o", "json")).items.map(({ metadata, spec }) => ({ uid: metadata.uid, spec }));

  before(async () => {
    stack = await repoStack(sandbox(), "prod", withCharts(realRelease(RELEASES[0])));
    await stack.up("--skip-preview");
    await sandbox().createNamespace("apps");
    await mesh.untilInjecting(sandbox());
    await kubectl("create");
    first = { objects: await usersObjects(), uids: await mesh.metadataOf(sandbox(), "uid") };
  });

  for (const release of RELEASES.slice(1)) {
    it(`reaches ${release}, and keeps users' routes and policies`, async () => {
      stack.configure(withCharts(realRelease(release)));
      await stack.up();
      assert.equal(YAML.parse((await sandbox().api.get(CONFIG)).data.values).linkerdVersion, release);
      assert.deepEqual(await mesh.metadataOf(sandbox(), "uid"), first.uids);
      for (const [index, now] of (await usersObjects()).entries()) {
        const { uid, spec } = first.objects[index];
        // A newer CRD may fill in a default.
        assert.deepEqual(now, { uid, spec: { ...now.spec, ...spec } });
      }
      await mesh.untilInjecting(sandbox());
    });
  }

  it("has no diff at the end", async () => assert.deepEqual(await mesh.plannedChanges(stack), []));
});
