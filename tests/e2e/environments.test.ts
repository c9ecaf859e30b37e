import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { SALT } from "../../sandbox/stack-files";
import { eventually, repoStack, ROOT, useSandbox } from "./support";
import { EXEMPTION_LABEL, metadataOf, NO_CONTROL_PLANE, PATHS, refused } from "./support/mesh";

const ROUTES = "/apis/traefik.io/v1alpha1/ingressroutes";
const DEPLOYMENT = "/apis/apps/v1/namespaces/example/deployments/dev-podinfo";
const KUBE_SYSTEM = "/api/v1/namespaces/kube-system";
const TAG = 'images["ghcr.io/stefanprodan/podinfo"].newTag';

const ROUTE_CRD = {
  metadata: { name: "ingressroutes.traefik.io" },
  spec: {
    group: "traefik.io",
    scope: "Namespaced",
    names: { kind: "IngressRoute", plural: "ingressroutes" },
    versions: [
      {
        name: "v1alpha1",
        served: true,
        storage: true,
        schema: { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } },
      },
    ],
  },
};

describe("environments", () => {
  const sandbox = useSandbox();
  const container = async () => (await sandbox().api.get(DEPLOYMENT)).spec.template.spec.containers[0];
  let dev, prod;

  before(async () => {
    dev = await repoStack(sandbox(), "dev");
    // As it is shipped, comments included.
    const shipped = fs.readFileSync(path.join(ROOT, "stacks/Pulumi.dev.yaml"), "utf8");
    fs.writeFileSync(dev.file, `encryptionsalt: ${SALT}\n${shipped}`);
    await dev.succeed("config", "set", "--path", "controlPlane.enabled", "false");
  });

  it("dev deploys on a cluster without Traefik, and says what it left out", async () => {
    const { output } = await dev.up("--skip-preview");
    assert.match(output, /warning: IngressRoute example\/dev-podinfo is left out/);
    const { image, envFrom } = await container();
    assert.equal(image, "ghcr.io/stefanprodan/podinfo:6.7.1");
    assert.deepEqual(envFrom, [{ configMapRef: { name: "dev-podinfo" } }]);
  });

  it("a tag that `pulumi config set` made a number is refused, with the fix", async () => {
    await dev.succeed("config", "set", "--path", "images.app.newTag", "1234567");
    const output = await refused(sandbox(), dev, "up", "--yes", "--skip-preview");
    await dev.succeed("config", "rm", "--path", "images.app");
    assert.match(output, /images.app.newTag: 1234567 is not valid: .*--type string/);
  });

  describe("once Traefik's CRD is there, and the tag has been raised", () => {
    before(async () => {
      await sandbox().api.create("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", ROUTE_CRD);
      await eventually(async () => (await sandbox().api.get("/apis/traefik.io/v1alpha1")) !== undefined);
      await dev.succeed("config", "set", "--path", TAG, "6.8.0");
      const kubeSystem = "apiVersion: v1\nkind: Namespace\nmetadata: {name: kube-system, labels: {team: platform}}\n";
      fs.appendFileSync(path.join(dev.dir, "stacks/manifests/podinfo.yaml"), `---\n${kubeSystem}`);
      await dev.up("--skip-preview");
    });

    it("dev has the prefixed route, pointing at the prefixed Service", async () => {
      const routes = await sandbox().api.list(ROUTES);
      assert.deepEqual(
        routes.map(({ metadata, spec }) => [metadata.name, spec.routes[0].services[0].name]),
        [["dev-podinfo", "dev-podinfo"]],
      );
      assert.ok(await sandbox().api.get("/api/v1/namespaces/example/services/dev-podinfo"));
    });

    it("the marker has survived, and the new tag is deployed", async () => {
      assert.match(
        fs.readFileSync(dev.file, "utf8"),
        /newTag: "6.8.0" # \{"\$imagepolicy": "flux-system:podinfo:tag"\}\n/,
      );
      assert.equal((await container()).image, "ghcr.io/stefanprodan/podinfo:6.8.0");
    });

    it("kube-system is patched, and outlives the stack", async () => {
      const { metadata } = await sandbox().api.get(KUBE_SYSTEM);
      assert.deepEqual([metadata.labels.team, metadata.labels[EXEMPTION_LABEL]], ["platform", "disabled"]);
      await dev.destroy("--skip-preview");
      const after = (await sandbox().api.get(KUBE_SYSTEM)).metadata;
      assert.deepEqual([after.uid, after.labels.team], [metadata.uid, undefined]);
    });

    it("prod has no route", async () => {
      prod = await repoStack(sandbox(), "prod", NO_CONTROL_PLANE);
      await prod.up("--skip-preview");
      assert.deepEqual(await sandbox().api.list(ROUTES), []);
    });
  });

  describe("a deployed stack that gains export", () => {
    it("is refused until its objects are handed over, and then keeps them and its roots", async () => {
      const { trustAnchorsPem } = await prod.outputs();
      prod.configure({ export: { directory: "flux" } });

      const output = await refused(sandbox(), prod, "up", "--yes", "--skip-preview");
      assert.equal(fs.existsSync(path.join(prod.dir, "flux")), false);
      assert.doesNotMatch(output, /PromiseRejectionHandledWarning/);
      for (const command of new Set(output.match(/kubectl .*/g))) {
        const released = await sandbox().run("sh", ["-c", command]);
        assert.equal(released.code, 0, released.output);
      }
      const { [PATHS.namespace]: kept, ...managers } = await metadataOf(sandbox(), "managedFields");
      assert.doesNotMatch(JSON.stringify(managers), /"pulumi-/);
      const live = await metadataOf(sandbox(), "resourceVersion");
      const [, urn] = /pulumi state delete '(.+)' --target-dependents/.exec(output) ?? assert.fail(output);
      await prod.succeed("state", "delete", urn, "--target-dependents", "--yes");
      await prod.up("--skip-preview");

      assert.deepEqual(await metadataOf(sandbox(), "resourceVersion"), live);
      assert.equal((await prod.outputs()).trustAnchorsPem, trustAnchorsPem);
      assert.ok(fs.existsSync(path.join(prod.dir, "flux/mesh/namespace_kube-system.yaml")));
    });
  });
});
