import assert from "node:assert/strict";
import { useSandbox } from "./support";
import * as mesh from "./support/mesh";
import { meshProgram, UP } from "./support/running";

const CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
const [ROUTES, PROFILES] = [`${CRDS}/httproutes.gateway.networking.k8s.io`, `${CRDS}/serviceprofiles.linkerd.io`];
const OWNER = "/apis/rbac.authorization.k8s.io/v1/clusterroles/linkerd-crds-are-deleted-with-this-role";
const BOTH = /applies 2 CRDs: httproutes.gateway.networking.k8s.io, serviceprofiles.linkerd.io/;
const PROFILE = { apiVersion: "linkerd.io/v1alpha2", kind: "ServiceProfile", metadata: { name: "mine" } };

describe("Linkerd's CRDs", () => {
  const sandbox = useSandbox({ realInjector: false });
  let stack;
  const program = (controlPlane, more = "") => meshProgram({ highAvailability: false, controlPlane }) + more;
  before(async () => (stack = await mesh.programStack(sandbox(), "")));

  it("are named in a first preview, which can plan objects of their kinds, and stay out of the state", async () => {
    const group = `new k8s.yaml.v2.ConfigGroup("mine", { objs: [${JSON.stringify(PROFILE)}] }, { dependsOn: mesh });`;
    stack.write(mesh.program(program({ retainCrds: false }, group)));
    assert.match((await stack.up()).output, BOTH);
    assert.doesNotMatch(JSON.stringify(await stack.exportState()), /openAPIV3Schema/);
    const [version] = (await sandbox().api.get(PROFILES)).spec.versions;
    assert.ok(version.schema.openAPIV3Schema["x-kubernetes-preserve-unknown-fields"]);
    assert.equal((await sandbox().api.get(ROUTES)).metadata.ownerReferences, undefined);
  });

  it("stay with their objects when retainCrds turns true, also if --exclude leaves their record out", async () => {
    const { uid } = (await sandbox().api.get(PROFILES)).metadata;
    stack.write(mesh.program(program({})));
    const output = await mesh.refused(sandbox(), stack, ...UP, "--exclude", "**crds-applied");
    assert.match(output, /crds-applied: is new and needed, but --target or --exclude leaves it out/);
    await stack.succeed(...UP);
    assert.equal(await sandbox().api.get(OWNER), undefined);
    const { metadata } = await sandbox().api.get(PROFILES);
    assert.deepEqual([metadata.uid, metadata.ownerReferences, metadata.deletionTimestamp], [uid, undefined, undefined]);
  });

  it("are put back after a deletion or an edit by hand, without a refresh", async () => {
    await sandbox().api.delete(ROUTES);
    const { versions } = (await sandbox().api.get(PROFILES)).spec;
    await sandbox().api.patch(PROFILES, { spec: { versions: [{ ...versions[0], served: false }] } });
    assert.match((await stack.up()).output, BOTH);
    assert.ok(await sandbox().api.get(ROUTES));
    assert.deepEqual((await sandbox().api.get(PROFILES)).spec.versions, versions);
    await stack.preview("--expect-no-changes");
  });
});
