/** A highly available mesh on the small charts, with things of its users' that no edit may cost them. */
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import * as YAML from "yaml";
import { eventually } from ".";
import { SMALL_CHARTS } from "./charts";
import * as mesh from "./mesh";

export const UP = ["up", "--yes", "--skip-preview"];
export const RUNNING = { highAvailability: true, propagationSeconds: 0, controlPlane: { charts: SMALL_CHARTS.charts } };
export const CONFIG = "/api/v1/namespaces/linkerd/configmaps/linkerd-config";
export const MESHED_POD = "/api/v1/namespaces/apps/pods/shop";

const USERS_OBJECTS = {
  "/api/v1/namespaces/linkerd/configmaps": { apiVersion: "v1", kind: "ConfigMap" },
  "/apis/linkerd.io/v1alpha2/namespaces/apps/serviceprofiles": {
    apiVersion: "linkerd.io/v1alpha2",
    kind: "ServiceProfile",
  },
  "/apis/gateway.networking.k8s.io/v1/namespaces/apps/httproutes": {
    apiVersion: "gateway.networking.k8s.io/v1",
    kind: "HTTPRoute",
  },
};

/** `args` go over those of the running mesh, and `controlPlane` over its own. */
export function meshProgram({ name = "mesh", options = {}, ...args } = {}) {
  const all = { ...RUNNING, ...args, controlPlane: { ...RUNNING.controlPlane, ...args.controlPlane } };
  return `const mesh = new linkerd.Mesh(${JSON.stringify(name)}, ${JSON.stringify(all)}, ${JSON.stringify(options)});`;
}

export function addMeshedPod({ api }, annotations = {}) {
  const metadata = { name: "shop", annotations: { "linkerd.io/inject": "enabled", ...annotations } };
  return api.create("/api/v1/namespaces/apps/pods", {
    metadata,
    spec: { containers: [{ name: "app", image: "app" }] },
  });
}

/** Returns the stack, and an assertion that pods get a proxy, the roots are the first ones and nothing is lost. */
export async function deployRunning(sandbox, body = meshProgram()) {
  Object.assign(sandbox.webhooks, { requireBackend: true, addsServices: false });
  await sandbox.createNamespace("apps");
  const stack = await mesh.programStack(sandbox, body);
  await stack.succeed(...UP);
  await mesh.untilInjecting(sandbox);
  for (const [path, type] of Object.entries(USERS_OBJECTS))
    await sandbox.api.create(path, { ...type, metadata: { name: "mine" } });

  const paths = [...Object.values(mesh.PATHS), CONFIG, ...Object.keys(USERS_OBJECTS).map((path) => `${path}/mine`)];
  const bundles = async () => [
    (await sandbox.api.get(mesh.PATHS.trustRoots)).data["ca-bundle.crt"],
    mesh.decode((await sandbox.api.get(mesh.PATHS.injector)).webhooks[0].clientConfig.caBundle),
  ];
  const [uids, roots] = [await mesh.metadataOf(sandbox, "uid", paths), await bundles()];

  async function assertIntact() {
    assert.deepEqual(await mesh.metadataOf(sandbox, "uid", paths), uids);
    for (const [index, bundle] of (await bundles()).entries())
      assert.ok(bundle.includes(roots[index]), "a root has gone");
    for (const path of [mesh.PATHS.issuer, mesh.PATHS.injectorSecret])
      assert.ok((await mesh.secretData(sandbox, path))["tls.key"]);
    await eventually(async () => assert.ok((await sandbox.admit("apps")).injected, "pods get no proxy"), 10_000);
  }
  return { stack, assertIntact };
}

/** Runs the kubectl commands that a refusal printed. */
export async function followCommands(sandbox, refusal) {
  for (const command of new Set(refusal.match(/(?<=^ *)kubectl .*/gm) ?? assert.fail(refusal))) {
    const { code, output } = await sandbox.run("sh", ["-c", command]);
    assert.equal(code, 0, output);
  }
}

/** Updates, doing what each refusal says: to wait, or to run its commands. */
export async function upAsAdvised(sandbox, stack) {
  for (let attempt = 1; ; attempt++) {
    const { code, output } = await stack.pulumi("up", "--yes");
    if (code === 0) return output;
    assert.ok(attempt < 5 && /[Ww]ait \d+ second|^ *kubectl /m.test(output), output);
    if (/^ *kubectl /m.test(output)) await followCommands(sandbox, output);
    await sleep(3000);
  }
}

/** The values that a pod of this Deployment has from its start. It throws for a mounted ConfigMap, which may lag. */
export function valuesOfInjector({ spec: { template } }) {
  const mount = template.spec.containers[0].volumeMounts.find(({ mountPath }) => mountPath.endsWith("linkerd/config"));
  const { downwardAPI } = template.spec.volumes.find(({ name }) => name === mount.name);
  const { fieldPath } = downwardAPI.items.find(({ path }) => path === "values").fieldRef;
  return YAML.parse(template.metadata.annotations[/'(.*)'/.exec(fieldPath)[1]]);
}
