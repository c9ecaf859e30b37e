import assert from "node:assert/strict";
import * as fs from "node:fs";
import * as path from "node:path";
import * as pki from "../support/pki";
import { ROOT, SANDBOX_CHART_VALUES, tool, useSandbox } from "./support";
import { installCertManagerCrds } from "./support/cert-manager";
import { SMALL_CHARTS } from "./support/charts";
import { succeed } from "./support/checkout";
import { ALL_THREE } from "./support/extensions";
import { helmInstall } from "./support/helm";
import { programStack } from "./support/mesh";
import { serveAlerts } from "./support/meshwright";
import { ADDED, SIGNING } from "./support/rotation";

const json = JSON.stringify;
const { charts } = SMALL_CHARTS;
const controlPlane = { charts };
const NO_CHART = { controlPlane: { enabled: false } };
const SETTINGS = { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "settings", namespace: "default" } };

/** A remote cluster that the same update makes, so that a preview has nothing to read. */
const REMOTE = `const remote = { kubeconfig: new (require("@pulumi/random").RandomId)("west", { byteLength: 1 }).hex };`;

describe("the URNs that the commits f680f3f and 8dd40f3 register", () => {
  const sandbox = useSandbox();
  let root;
  before(async () => {
    root = await pki.root();
    await installCertManagerCrds(sandbox());
  });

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

  it("stay for a Mesh with extensions, alerts, outside issuers or two roots, and for a link", async () => {
    await serveAlerts(sandbox());
    const issuerRef = { name: "outside", kind: "AWSPCAClusterIssuer", group: "awspca.cert-manager.io" };
    const keyless = { authorities: { own: { certPem: root.certPem } } };
    const own = { authorities: { own: pki.pems(root) } };
    const tap = pki.pems(await pki.serving(root, "tap.linkerd-viz.svc"));
    const meshes = {
      extended: { controlPlane, extensions: ALL_THREE, alerts: {} },
      "managed-viz": { controlPlane, certManager: { enabled: true }, extensions: { viz: {} } },
      "supplied-viz": { controlPlane, webhookAuthorities: own, extensions: { viz: { tap } } },
      outside: {
        controlPlane,
        trustAnchors: keyless,
        webhookAuthorities: keyless,
        certManager: { issuerRef, webhookIssuerRef: issuerRef },
        extensions: { viz: {} },
      },
      added: { ...NO_CHART, trustAnchors: ADDED, webhookAuthorities: ADDED },
      switched: { ...NO_CHART, trustAnchors: SIGNING, webhookAuthorities: SIGNING, rotation: { automatic: true } },
    };
    await assertRegisters(
      "modes",
      `const [dependsOn] = Object.entries(${json(meshes)}).map(([name, args]) => new linkerd.Mesh(name, args));
       ${REMOTE}
       new linkerd.ClusterLink("link", { clusterName: "west", remote }, { dependsOn });`,
    );
  });

  it("stay for each part, an overlay and an export", async () => {
    const bundles = { trustAnchorsPem: root.certPem, webhookCaBundlePem: root.certPem };
    const manifests = [
      { apiVersion: "v1", kind: "Namespace", metadata: { name: "kube-system", labels: { team: "platform" } } },
      SETTINGS,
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

  it("stay for each extension alone, the parts under cert-manager, a request, and an export of the extensions", async () => {
    const managed = json({ certManager: { enabled: true } });
    await assertRegisters(
      "extensions",
      `const dependsOn = new linkerd.Mesh("mesh", ${json({ controlPlane })});
       new linkerd.Viz("viz", ${json({ charts })}, { dependsOn });
       new linkerd.Cni("cni", ${json({ charts })});
       new linkerd.Multicluster("multicluster", ${json({ charts })}, { dependsOn });
       new linkerd.IssuerRequest("request");
       new linkerd.IdentityIssuer("identity", ${managed});
       new linkerd.WebhookCertificates("serving", ${managed});
       const provider = new k8s.Provider("offline", { kubeconfig: "{}" });
       const manifests = linkerd.collectObjects(provider);
       const args = ${json({ controlPlane, extensions: ALL_THREE, alerts: {}, certManager: { enabled: true } })};
       const { trustAnchorsPem } = new linkerd.Mesh("exported", args, { provider });
       ${REMOTE}
       new linkerd.ClusterLink("link", { clusterName: "west", remote, trustAnchorsPem }, { provider });
       new linkerd.Overlay("overlay", ${json({ manifests: [SETTINGS] })}, { provider });
       new linkerd.FluxExport("export", { directory: "flux", manifests });`,
    );
  });

  it("stay for an adoption, with viz and the first step of an automatic rotation", async () => {
    await helmInstall(sandbox(), SMALL_CHARTS, await pki.chartIdentity(root));
    const install = ["install", "linkerd-viz", path.join(charts, "linkerd-viz"), "--namespace", "linkerd-viz"];
    await succeed(sandbox(), sandbox().dir, await tool("helm"), ...install, "--create-namespace");
    const trustAnchors = { authorities: { own: { ...pki.pems(root), retire: true }, next: {} }, signer: "next" };
    const running = { ...controlPlane, values: SANDBOX_CHART_VALUES };
    const args = {
      controlPlane: running,
      trustAnchors,
      extensions: { viz: {} },
      rotation: { automatic: true },
      adopt: true,
    };
    await assertRegisters("adoption", `new linkerd.Mesh("mesh", ${json(args)});`);
  });
});
