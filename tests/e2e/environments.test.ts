import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { API_TYPES } from "../../core/overlay/api-types";
import { SALT } from "../../sandbox/stack-files";
import { apiTypesOf } from "../support/api-types";
import { configMap, object } from "../support/manifests";
import { createStack, eventually, repoStack, ROOT, useSandbox } from "./support";
import { EXEMPTION_LABEL, metadataOf, NO_CONTROL_PLANE, PATHS, plannedChanges, refused } from "./support/mesh";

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
    versions: ["v1alpha1", "v1"].map((name) => ({
      name,
      served: true,
      storage: name === "v1alpha1",
      schema: { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } },
    })),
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
      fs.writeFileSync(path.join(dev.dir, "replicas.yaml"), "- {op: add, path: /spec/replicas, value: 2}\n");
      const patches = "    patches:\n      - {path: replicas.yaml, target: {kind: Deployment}}\n";
      fs.writeFileSync(dev.file, fs.readFileSync(dev.file, "utf8").replace(/^ +namePrefix:/m, `${patches}$&`));
      await dev.up("--skip-preview");
    });

    it("a patch from the stack's config is deployed", async () => {
      assert.equal((await sandbox().api.get(DEPLOYMENT)).spec.replicas, 2);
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

  it("the API server's text fields are those that files are read by", async function () {
    if (!(await sandbox().api.get("/version")).gitVersion.startsWith("v1.34.")) this.skip();
    assert.deepEqual(API_TYPES, apiTypesOf(await sandbox().api.get("/openapi/v2")).types);
  });

  describe("an object whose apiVersion changes, or that spells out its namespace", () => {
    it("is updated in place, and never left out for a version that is not served", async () => {
      const scaler = { scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name: "a" }, maxReplicas: 2 };
      const program = (isNew) => {
        const manifests = [
          object(`autoscaling/${isNew ? "v2" : "v1"}`, "HorizontalPodAutoscaler", "a", { spec: scaler }),
          object(`traefik.io/${isNew ? "v1" : "v1alpha1"}`, "IngressRoute", "default/a", { spec: { isNew } }),
          configMap(isNew ? "default/a" : "a"),
          // Here no webhook of the stacks above is called.
          object("v1", "Service", "kube-system/a", { spec: { clusterIP: "None", selector: { new: String(isNew) } } }),
        ];
        return `const patch = [{ op: "add", path: "/spec/token", value: require("@pulumi/pulumi").secret("hunter2") }];
        const patches = [{ patch, target: { kind: "IngressRoute" } }];
        new (require("@meshwright/linkerd").Overlay)("o", { manifests: ${JSON.stringify(manifests)}, patches, skipIfNotServed: ["IngressRoute.traefik.io"] });`;
      };
      const paths = [
        "apis/autoscaling/v2/horizontalpodautoscalers",
        "apis/traefik.io/v1/ingressroutes",
        "api/v1/configmaps",
      ];
      const live = () =>
        Promise.all(paths.map((at) => sandbox().api.get(at.replace(/(.*)\/(.*)/, "/$1/namespaces/default/$2/a"))));
      const stack = await createStack(sandbox(), { program: program(false) });
      await stack.up("--skip-preview");
      const before = await live();

      stack.write(program(true));
      await stack.up("--skip-preview");
      const after = await live();
      assert.deepEqual(
        after.map((one) => one?.metadata.uid),
        before.map((one) => one.metadata.uid),
      );
      assert.deepEqual(after[1].spec, { isNew: true, token: "hunter2" });
      assert.deepEqual(await plannedChanges(stack), []);
      assert.doesNotMatch(JSON.stringify(await stack.exportState()), /hunter2/);
      const { resources } = (await stack.exportState({ showSecrets: true })).deployment;
      assert.doesNotMatch(JSON.stringify(resources.find(({ type }) => type.endsWith(":Overlay"))), /patches/);

      stack.write(program(true).replace("traefik.io/v1", "traefik.io/v2"));
      assert.match(
        (await stack.pulumi("up", "--yes", "--skip-preview")).output,
        /would delete it. Keep traefik.io\/v1 /,
      );
      assert.deepEqual((await live())[1], after[1]);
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
      const [, urn, flags] = /pulumi state delete '(.+)' (.+)/.exec(output) ?? assert.fail(output);
      await prod.succeed("state", "delete", urn, ...flags.split(" "), "--yes");
      await prod.up("--skip-preview");

      assert.deepEqual(await metadataOf(sandbox(), "resourceVersion"), live);
      assert.equal((await prod.outputs()).trustAnchorsPem, trustAnchorsPem);
      assert.ok(fs.existsSync(path.join(prod.dir, "flux/mesh/namespace_kube-system.yaml")));
    });
  });
});
