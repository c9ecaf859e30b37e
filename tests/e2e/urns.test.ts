import assert from "node:assert/strict";
import * as fs from "node:fs";
import * as path from "node:path";
import * as pki from "../support/pki";
import { ROOT, tool, useSandbox } from "./support";
import { installCertManagerCrds } from "./support/cert-manager";
import { SMALL_CHARTS } from "./support/charts";
import { helmInstall } from "./support/helm";
import { programStack } from "./support/mesh";

const json = JSON.stringify;
const controlPlane = { charts: SMALL_CHARTS.charts };

describe("the URNs that the commit f680f3f registers", () => {
  const sandbox = useSandbox();
  let root;
  before(async () => (root = await pki.root()));

  /** A release may add to them. */
  async function assertRegisters(pin, program) {
    const stack = await programStack(sandbox(), program);
    const { steps } = JSON.parse((await stack.preview("--json")).stdout);
    const urns = steps.map(({ urn }) => urn.split("::").slice(2).join("::"));
    const file = path.join(ROOT, `tests/pins/urns-${pin}.txt`);
    const pinned = fs.readFileSync(file, "utf8").trim().split("\n");
    assert.deepEqual(
      pinned.filter((urn) => !urns.includes(urn)),
      [],
    );
  }

  it("stay for a Mesh with generated, supplied and cert-manager's certificates", async () => {
    await installCertManagerCrds(sandbox());
    await sandbox().createNamespace("given");
    const own = { authorities: { own: pki.pems(root) } };
    const supplied = {
      namespace: "given",
      createNamespace: false,
      controlPlane: { enabled: false },
      trustAnchors: own,
      webhookAuthorities: own,
      issuer: pki.pems(await pki.issuer(root)),
      webhookCertificates: { spValidator: pki.pems(await pki.serving(root, "linkerd-sp-validator.given.svc")) },
    };
    await assertRegisters(
      "meshes",
      `new linkerd.Mesh("generated", ${json({ controlPlane, highAvailability: true })});
       new linkerd.Mesh("supplied", ${json(supplied)});
       new linkerd.Mesh("managed", ${json({ controlPlane: { enabled: false }, certManager: { enabled: true } })});`,
    );
  });

  it("stay for each part, an overlay and an export", async () => {
    const bundles = { trustAnchorsPem: root.certPem, webhookCaBundlePem: root.certPem };
    const manifests = [
      { apiVersion: "v1", kind: "Namespace", metadata: { name: "kube-system", labels: { team: "platform" } } },
      { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "settings", namespace: "default" } },
    ];
    await Promise.all(["sops", "age-keygen"].map(tool));
    const ageRecipients = (await sandbox().run("age-keygen")).stdout.match(/age1\w+/);
    await assertRegisters(
      "parts",
      `new linkerd.CertificateAuthorities("roots");
       new linkerd.IdentityIssuer("identity");
       new linkerd.WebhookCertificates("serving", { linkerdVersion: "2.8" });
       new linkerd.AdmissionWebhooks("webhooks", ${json({ caBundlePem: root.certPem })});
       new linkerd.NamespaceExemption("exemption");
       new linkerd.ControlPlane("plane", ${json({ ...controlPlane, ...bundles })});
       new linkerd.Overlay("overlay", ${json({ manifests })});
       const provider = new k8s.Provider("offline", { kubeconfig: "{}" });
       const manifests = linkerd.collectObjects(provider);
       new linkerd.Mesh("exported", ${json({ controlPlane })}, { provider });
       new linkerd.FluxExport("export", { directory: "flux", ageRecipients: ${json(ageRecipients)}, manifests });`,
    );
  });

  it("stay for an adoption", async () => {
    await helmInstall(sandbox(), SMALL_CHARTS, await pki.chartIdentity(root));
    const trustAnchors = { authorities: { own: pki.pems(root) } };
    await assertRegisters(
      "adoption",
      `new linkerd.Mesh("mesh", ${json({ controlPlane, trustAnchors, adopt: true })});`,
    );
  });
});
