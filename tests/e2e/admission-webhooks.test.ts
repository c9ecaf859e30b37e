import assert from "node:assert/strict";
import * as fs from "node:fs";
import * as path from "node:path";
import * as YAML from "yaml";
import { WEBHOOKS } from "../../core/linkerd/catalogue";
import * as pki from "../support/pki";
import { referenceData, tofuPluginDir, tool, useSandbox } from "./support";
import { decode, metadataOf, PATHS, plannedChanges, program, programStack, refused } from "./support/mesh";

const CONFIGURATIONS = [PATHS.injector, PATHS.spValidator, PATHS.policyValidator];

/** An object without what the API server, Pulumi and the certificates bring to it. */
function comparable({ apiVersion, kind, metadata, webhooks }) {
  const isAdded = (key) => key.startsWith("pulumi.com/") || key === "linkerd.meshwright.io/owner";
  assert.deepEqual(
    Object.keys(metadata.annotations ?? {}).filter((key) => !isAdded(key)),
    [],
  );
  const entries = webhooks.map((entry) => ({ ...entry, clientConfig: { service: entry.clientConfig.service } }));
  return { apiVersion, kind, metadata: { name: metadata.name, labels: metadata.labels }, webhooks: entries };
}

const byName = (a, b) => a.metadata.name.localeCompare(b.metadata.name);

describe("AdmissionWebhooks", () => {
  before(function () {
    if (!referenceData(".")) this.skip();
  });
  const sandbox = useSandbox();
  const live = async () =>
    (await Promise.all(CONFIGURATIONS.map((at) => sandbox().api.get(at)))).filter(Boolean).sort(byName);
  const PORT = { linkerdVersion: "2.8", proxyInjector: { failurePolicy: "Fail" } };
  let stack, caBundlePem;
  const write = (args) =>
    stack.write(program(`new linkerd.AdmissionWebhooks("w", ${JSON.stringify({ caBundlePem, ...args })});`));

  before(async () => {
    const root = await pki.root();
    caBundlePem = root.certPem;
    // A webhook fails closed only once its server has answered.
    await sandbox().createNamespace("linkerd");
    for (const { service } of WEBHOOKS) {
      const { certPem, privateKeyPem } = await pki.serving(root, `${service}.linkerd.svc`);
      await sandbox().api.create("/api/v1/namespaces/linkerd/secrets", {
        metadata: { name: `${service}-k8s-tls` },
        stringData: { "tls.crt": certPem, "tls.key": privateKeyPem },
      });
    }
    stack = await programStack(sandbox(), "");
  });

  async function assertEqualsModule() {
    const expected = JSON.parse(fs.readFileSync(referenceData("terraform-module/live-objects.json"), "utf8"));
    const objects = await live();
    assert.deepEqual(objects.map(comparable), expected.sort(byName));
    for (const { webhooks } of objects) assert.equal(decode(webhooks[0].clientConfig.caBundle), caBundlePem.trim());
  }

  it("on 2.8 makes the Terraform module's objects, with the bundle encoded once", async () => {
    write(PORT);
    await stack.up("--skip-preview");
    await assertEqualsModule();
  });

  for (const [linkerdVersion, render] of [
    ["2.11", "stable-2.11.4"],
    ["2.20", "edge-26.8.3"],
  ]) {
    it(`on ${linkerdVersion} makes the objects of Linkerd's chart`, async () => {
      write({ linkerdVersion, highAvailability: true });
      await stack.up("--skip-preview");
      const text = fs.readFileSync(referenceData(`linkerd-renders/${render}/control-plane-ha.yaml`), "utf8");
      const rendered = YAML.parseAllDocuments(text)
        .map((document) => document.toJS())
        .filter((object) => object?.webhooks);
      // A dry run under another name fills in the server's defaults.
      const expected = await Promise.all(
        rendered.map(async (object) => {
          const at = `/apis/${object.apiVersion}/${object.kind.toLowerCase()}s?dryRun=All`;
          const { webhooks } = await sandbox().api.create(at, { ...object, metadata: { name: "dry-run" } });
          return comparable({ ...object, webhooks });
        }),
      );
      assert.equal(expected.length, 3);
      assert.deepEqual((await live()).map(comparable), expected.sort(byName));
    });
  }

  it("adopts what a real tofu apply made, and mends its bundle", async () => {
    await stack.destroy("--skip-preview");
    const cwd = fs.mkdtempSync(path.join(sandbox().dir, "tofu-"));
    fs.copyFileSync(referenceData("terraform-module/admissionregistration.tf"), path.join(cwd, "module.tf"));
    const locals = {
      linkerd_namespace: "linkerd",
      linkerd_label_control_plane_ns: { "linkerd.io/control-plane-ns": "linkerd" },
      linkerd_sp_validator_name: "linkerd-sp-validator",
      linkerd_proxy_injector_name: "linkerd-proxy-injector",
      validating_webhook_ca_bundle: caBundlePem,
      mutating_webhook_ca_bundle: caBundlePem,
    };
    const terraform = { required_providers: { kubernetes: { source: "registry.terraform.io/hashicorp/kubernetes" } } };
    const provider = { kubernetes: { config_path: sandbox().kubeconfig } };
    fs.writeFileSync(path.join(cwd, "main.tf.json"), JSON.stringify({ terraform, provider, locals }));
    const tofu = async (...args) => {
      const { code, output } = await sandbox().run(await tool("tofu"), args, { cwd });
      assert.equal(code, 0, output);
    };
    await tofu("init", `-plugin-dir=${await tofuPluginDir()}`);
    await tofu("apply", "-auto-approve");
    const uids = await metadataOf(sandbox(), "uid", CONFIGURATIONS);

    write(PORT);
    assert.match(await refused(sandbox(), stack), /linkerd-proxy-injector-webhook-config: exists already/);
    write({ ...PORT, adopt: true });
    await stack.up();
    await tofu(
      "state",
      "rm",
      "kubernetes_mutating_webhook_configuration.linkerd_proxy_injector",
      "kubernetes_validating_webhook_configuration.linkerd_sp_validator",
    );
    await tofu("destroy", "-auto-approve");

    assert.deepEqual(await metadataOf(sandbox(), "uid", CONFIGURATIONS), uids);
    await assertEqualsModule();
    await stack.preview("--expect-no-changes");
    write(PORT);
    assert.deepEqual(await plannedChanges(stack, "--refresh"), ["update AdmissionWebhooks w"]);
  });
});
