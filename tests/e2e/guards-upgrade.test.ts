import assert from "node:assert/strict";
import * as YAML from "yaml";
import { useSandbox } from "./support";
import * as mesh from "./support/mesh";
import {
  addMeshedPod,
  CONFIG,
  deployRunning,
  followCommands,
  meshProgram,
  UP,
  valuesOfInjector,
} from "./support/running";

const CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
const [ROUTES, PROFILES] = [`${CRDS}/httproutes.gateway.networking.k8s.io`, `${CRDS}/serviceprofiles.linkerd.io`];
const INJECTOR = "/apis/apps/v1/namespaces/linkerd/deployments/linkerd-proxy-injector";
const BUNDLE_VERSION = "gateway.networking.k8s.io/bundle-version";
const [V18, V19, V20] = ["edge-25.4.4", "edge-25.10.7", "edge-26.6.3"];

describe("a change of Linkerd's release", () => {
  const sandbox = useSandbox({ realInjector: false });
  let stack, assertIntact;
  /** The small chart plays any release that its values name. */
  const release = (linkerdVersion, settings = {}) =>
    meshProgram({ controlPlane: { values: { linkerdVersion }, ...settings } });
  const refused = (...args) => (stack.write(mesh.program(release(...args))), mesh.refused(sandbox(), stack, ...UP));
  async function apply(...args) {
    stack.write(mesh.program(release(...args)));
    const { output } = await stack.succeed(...UP);
    assert.equal(YAML.parse((await sandbox().api.get(CONFIG)).data.values).linkerdVersion, args[0]);
    assert.equal(valuesOfInjector(await sandbox().api.get(INJECTOR)).linkerdVersion, args[0]);
    return output;
  }
  const labelRoutes = (version) =>
    sandbox().api.patch(ROUTES, { metadata: { annotations: { [BUNDLE_VERSION]: version } } });

  before(async () => ({ stack, assertIntact } = await deployRunning(sandbox(), release(V18))));
  afterEach("the mesh is intact", () => assertIntact());

  it("cannot skip a milestone, leave a proxy two behind or strand stored objects, until the advice is followed", async () => {
    assert.match(
      await refused(V20),
      /runs edge-25.4.4, and the chart is edge-26.6.3. Upgrade one milestone.*: 2.19, 2.20/,
    );

    await addMeshedPod(sandbox(), { "linkerd.io/proxy-version": "edge-24.11.8" });
    const { versions } = (await sandbox().api.get(PROFILES)).spec;
    const older = (storage) => [
      { ...versions[0], name: "v1alpha1", storage },
      { ...versions[0], storage: !storage },
    ];
    for (const storage of [true, false]) await sandbox().api.patch(PROFILES, { spec: { versions: older(storage) } });
    const output = await refused(V19);
    assert.match(output, /proxies of 1 pod would be more than one milestone behind/);
    assert.match(output, /serviceprofiles.linkerd.io: may have objects stored as v1alpha1/);
    await followCommands(sandbox(), output);
    assert.match(
      (await stack.preview()).output,
      /Linkerd goes from edge-25.4.4 to edge-25.10.7.*\s+New images: \S+:edge-25.10.7\s+Former images: \S+:edge-25.4.4\s+These roll: Deployment linkerd\/linkerd-destination, /,
    );
    await apply(V19);
  });

  it("needs a Gateway API from elsewhere to be new enough, and never puts its own over a newer one", async () => {
    await labelRoutes("v1.2.0");
    assert.match(await refused(V19, { gatewayApi: true }), /is from the Gateway API 1.2.0.*Remove gatewayApi/);
    assert.match(
      await refused(V20),
      /supports the Gateway API 1.2.1 to 1.5.1, and the cluster has 1.2.0. Upgrade .* to 1.2.1 first/,
    );
    await labelRoutes("v1.6.0");
    assert.match(
      await apply(V20),
      /warning: Linkerd 2.20 supports the Gateway API 1.2.1 to 1.5.1, and the cluster has 1.6.0/,
    );
    assert.equal((await sandbox().api.get(ROUTES)).metadata.annotations[BUNDLE_VERSION], "v1.6.0");
  });

  it("cannot go back, except by the override that the refusal prints", async () => {
    const [, jump] = /does not support a downgrade.*\n.*set allowJump to (\{.*\})/.exec(await refused(V19));
    await apply(V19, { allowJump: YAML.parse(jump) });
  });
});
