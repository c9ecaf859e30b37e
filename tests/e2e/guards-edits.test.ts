import assert from "node:assert/strict";
import * as YAML from "yaml";
import { useSandbox } from "./support";
import * as mesh from "./support/mesh";
import { ADDED, SIGNING } from "./support/rotation";
import { addMeshedPod, CONFIG, deployRunning, followCommands, meshProgram, UP } from "./support/running";

describe("a hurried edit of a running mesh", () => {
  const sandbox = useSandbox({ realInjector: false });
  let stack, assertIntact;
  /** What has been applied so far. */
  let base = {};
  const write = (edit, more = "") => stack.write(mesh.program(meshProgram({ ...base, ...edit }) + more));
  const refused = (edit, ...command) => (
    write(edit),
    mesh.refused(sandbox(), stack, ...(command.length ? command : UP))
  );
  const apply = (edit) => (write(edit), (base = { ...base, ...edit }), stack.succeed(...UP));
  const urnOf = async (pattern) =>
    (await stack.exportState()).deployment.resources.find(({ urn }) => pattern.test(urn)).urn;

  before(async () => ({ stack, assertIntact } = await deployRunning(sandbox())));
  afterEach("the mesh is intact", () => assertIntact());

  it("cannot rename it, with adopt or without, until it has an alias", async () => {
    const output = await refused({ name: "linkerd", adopt: true }, "preview");
    assert.match(output, /Namespace linkerd: belongs to this stack already, as "mesh-namespace".*option aliases/);
    await apply({ name: "linkerd", options: { aliases: [{ name: "mesh" }] } });
  });

  it("cannot replace a root's key, a Secret or a Deployment, and a plain update still works", async () => {
    const key = await urnOf(/anchors-initial-key$/);
    assert.match(await refused({}, ...UP, "--replace", key), /cannot be replaced.*Run again without --replace/);
    for (const pattern of [/:Secret::.*proxy-injector$/, /:Deployment::.*linkerd-identity$/])
      assert.match(await refused({}, ...UP, "--replace", await urnOf(pattern)), /replacing it would delete/);
    await stack.succeed(...UP, "--expect-no-changes");
  });

  it("cannot scale a fail-closed injector to nothing, move it, or change the trust domain under meshed pods", async () => {
    await addMeshedPod(sandbox());
    const output = await refused({ trustDomain: "example.test", controlPlane: { values: { controllerReplicas: 0 } } });
    assert.match(output, /controllerReplicas: 0 would leave the fail-closed injector with no server/);
    assert.match(output, /trustDomain: .*only while no workload is meshed/);
    assert.match(
      await refused({ namespace: "mesh" }, "preview"),
      /namespace: this change would delete ConfigMap linkerd/,
    );

    await followCommands(sandbox(), output);
    await apply({ trustDomain: "example.test" });
    assert.equal(YAML.parse((await sandbox().api.get(CONFIG)).data.values).identityTrustDomain, "example.test");
  });

  it("is refused in words, before any change, if --target leaves out a certificate that it needs", async () => {
    await apply({ webhookAuthorities: ADDED });
    const output = await refused(
      { webhookAuthorities: SIGNING },
      ...UP,
      "--target",
      "**proxy-injector*",
      "--target-dependents",
    );
    assert.match(output, /sp-validator-next-request: is new and needed.*without that flag/);
    assert.doesNotMatch(output, /TypeError|\n +at /);
    await apply({ webhookAuthorities: SIGNING });
  });

  it("cannot give an overlay the mesh's namespace, until the overlay removes it", async () => {
    const namespace = { apiVersion: "v1", kind: "Namespace", name: "linkerd" };
    const manifests = [{ ...namespace, name: undefined, metadata: { name: "linkerd" } }];
    const overlay = (args) =>
      `new linkerd.Overlay("apps", ${JSON.stringify({ manifests, ...args })}, { dependsOn: mesh });`;
    write({}, overlay({}));
    assert.match(
      await mesh.refused(sandbox(), stack, ...UP),
      /Namespace linkerd: belongs to the mesh.*overlay's remove/,
    );
    write({}, overlay({ remove: [namespace] }));
    await stack.preview();
  });

  it("deletes nothing after a refusal that comes from a hook, even under --continue-on-error", async () => {
    const manifests = [{ apiVersion: "v1", kind: "ConfigMap", metadata: { name: "orders", namespace: "apps" } }];
    const overlay = (name) => `new linkerd.Overlay("${name}", ${JSON.stringify({ manifests })});`;
    write({}, overlay("apps"));
    await stack.succeed(...UP);
    write({}, overlay("shop"));
    assert.match(await mesh.refused(sandbox(), stack, ...UP, "--continue-on-error"), /belongs to this stack already/);
    assert.ok(await sandbox().api.get("/api/v1/namespaces/apps/configmaps/orders"));
  });

  it("cannot switch the control plane off, until it has been handed over; and can take it back", async () => {
    await addMeshedPod(sandbox());
    const off = { controlPlane: { enabled: false }, webhooks: { enabled: false } };
    const output = await refused(off);
    assert.match(
      output,
      /controlPlane.enabled: this change would delete Deployment.*leave 1 meshed pod.*retainOnDelete/,
    );
    assert.match(output, /webhooks.enabled: this change would delete MutatingWebhookConfiguration/);

    await apply({ options: { ...base.options, retainOnDelete: true } });
    await apply(off);
    await assertIntact();
    const on = { controlPlane: {}, webhooks: {} };
    assert.match(await refused(on, "preview"), /linkerd-config: exists already.*meshwright adopt/);
    await apply({ ...on, adopt: true, options: { aliases: base.options.aliases } });
  });

  it("can move it to another stack, roots and all", async () => {
    const other = await mesh.programStack(sandbox(), meshProgram(base));
    await stack.succeed("state", "move", "--dest", other.name, "--yes", await urnOf(/:Mesh::linkerd$/));
    await stack.destroy("--skip-preview");
    await other.succeed(...UP);
    stack = other;
  });
});
