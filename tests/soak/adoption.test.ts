import assert from "node:assert/strict";
import * as fs from "node:fs";
import * as path from "node:path";
import * as YAML from "yaml";
import { runningValues } from "../../core/adoption/values";
import { OWNED_VALUES } from "../../core/linkerd/chart-values";
import { isUnset, leavesOf } from "../../core/linkerd/values/tree";
import { valueAt } from "../../core/overlay/paths";
import { createStack, SANDBOX_CHART_VALUES, tool, useSandbox } from "../e2e/support";
import { adoptOutput, meshOf } from "../e2e/support/adopt";
import { REAL_CHARTS, realRelease } from "../e2e/support/charts";
import { succeed } from "../e2e/support/checkout";
import { helmInstall } from "../e2e/support/helm";
import { startCertManager } from "../e2e/support/issuers";
import * as mesh from "../e2e/support/mesh";
import { serveKind } from "../e2e/support/meshwright";
import { CONFIG, followCommands, UP } from "../e2e/support/running";
import { merged } from "../support/memory/cluster";
import * as pki from "../support/pki";

const { LINKERD_CLI } = process.env;
const [V18, V19, V20] = ["edge-25.4.4", "edge-25.10.7", "edge-26.6.3"].map(realRelease);
const shell = (sandbox, script) => succeed(sandbox, sandbox.dir, "bash", "-o", "pipefail", "-ec", script);
const identity = async (values = {}) => merged(await pki.chartIdentity(await pki.root()), values);
const saved = (sandbox, name, value) => (fs.writeFileSync(path.join(sandbox.dir, name), JSON.stringify(value)), name);

async function helmExtension(sandbox, { charts }, chart, namespace, values) {
  const file = saved(sandbox, `${chart}.json`, values);
  await shell(
    sandbox,
    `${await tool("helm")} install ${chart} ${charts}/${chart} -n ${namespace} --create-namespace --no-hooks -f ${file}`,
  );
}

async function cliInstall(sandbox, flags) {
  const values = saved(sandbox, "cli.json", SANDBOX_CHART_VALUES);
  await shell(
    sandbox,
    `${LINKERD_CLI} install --crds --ignore-cluster --set installGatewayAPI=true | kubectl apply --server-side -f -`,
  );
  await shell(sandbox, `${LINKERD_CLI} install --ignore-cluster -f ${values} ${flags} | kubectl apply -f -`);
}

/** Each is installed at `from`, and upgraded to `to` if there is a later release. */
const INSTALLS = {
  "Helm, with a closed mesh and its own selectors": {
    from: V19,
    to: V20,
    async install(sandbox) {
      const matchExpressions = [{ key: "mesh", operator: "NotIn", values: ["off"] }];
      const proxyInjector = { timeoutSeconds: 20, namespaceSelector: { matchExpressions } };
      const values = {
        proxy: { defaultInboundPolicy: "deny", await: false, opaquePorts: "" },
        proxyInjector,
        controllerReplicas: 2,
      };
      await helmInstall(sandbox, V19, await identity({ ...values, webhookFailurePolicy: "Fail" }));
    },
  },
  "Helm, highly available, and then changed by hand": {
    from: V18,
    to: V19,
    async install(sandbox) {
      const values = await identity({
        podAnnotations: { "a.test/b": "no" },
        tolerations: [{ key: "mesh", operator: "Exists" }],
      });
      await helmInstall(sandbox, V18, values, "--values", `${V18.charts}/linkerd-control-plane/values-ha.yaml`);
      await shell(sandbox, "kubectl -n linkerd scale deployment --all --replicas 2");
      await shell(
        sandbox,
        `kubectl patch validatingwebhookconfiguration linkerd-sp-validator-webhook-config --type=json -p '[{"op":"replace","path":"/webhooks/0/failurePolicy","value":"Ignore"}]'`,
      );
    },
  },
  "Helm, with the three extensions": {
    from: V20,
    to: REAL_CHARTS,
    async install(sandbox) {
      await helmExtension(sandbox, V20, "linkerd2-cni", "cni", { destCNIBinDir: "/home/kubernetes/bin" });
      await helmInstall(sandbox, V20, await identity({ cniEnabled: true }), "--wait");
      await helmExtension(sandbox, V20, "linkerd-viz", "linkerd-viz", {
        dashboard: { enforcedHostRegexp: "viz.test", replicas: 2 },
      });
      await helmExtension(sandbox, V20, "linkerd-multicluster", "linkerd-multicluster", {
        gateway: { serviceType: "NodePort" },
      });
    },
  },
  "Helm, under a Flux HelmRelease": {
    from: V20,
    to: REAL_CHARTS,
    async install(sandbox) {
      const values = await identity({
        identityTrustDomain: "cluster.local",
        proxy: { resources: { memory: { limit: "1Gi" } } },
      });
      await helmInstall(sandbox, V20, values);
      await serveKind(sandbox, "helm.toolkit.fluxcd.io", "HelmRelease", "v2");
      const release = { apiVersion: "helm.toolkit.fluxcd.io/v2", kind: "HelmRelease", metadata: { name: "mesh" } };
      await sandbox.api.create("/apis/helm.toolkit.fluxcd.io/v2/namespaces/default/helmreleases", release);
      await shell(
        sandbox,
        "kubectl -n linkerd label configmap linkerd-config helm.toolkit.fluxcd.io/{name=mesh,namespace=default}",
      );
    },
  },
  "helm template, under an Argo CD Application": {
    from: V19,
    to: V20,
    async install(sandbox) {
      const file = saved(
        sandbox,
        "argo.json",
        await identity({
          ...SANDBOX_CHART_VALUES,
          controllerLogLevel: "debug",
          proxyInit: { skipSubnets: "10.9.0.0/16" },
        }),
      );
      const template = `${await tool("helm")} template -n linkerd`;
      await sandbox.createNamespace("linkerd");
      await shell(
        sandbox,
        `${template} linkerd-crds ${V19.charts}/linkerd-crds --set installGatewayAPI=true | kubectl apply --server-side -f -`,
      );
      await shell(sandbox, `${template} mesh ${V19.charts}/linkerd-control-plane -f ${file} | kubectl apply -f -`);
      await serveKind(sandbox, "argoproj.io", "Application", "v1alpha1");
      const metadata = { name: "mesh", finalizers: ["resources-finalizer.argocd.argoproj.io"] };
      await sandbox.api.create("/apis/argoproj.io/v1alpha1/namespaces/default/applications", {
        apiVersion: "argoproj.io/v1alpha1",
        kind: "Application",
        metadata,
      });
      await shell(
        sandbox,
        "kubectl -n linkerd annotate configmap linkerd-config argocd.argoproj.io/tracking-id=mesh:/ConfigMap:linkerd/linkerd-config",
      );
    },
  },
  "linkerd install --ha": {
    from: REAL_CHARTS,
    install: (sandbox) =>
      cliInstall(sandbox, "--ha --default-inbound-policy cluster-authenticated --controller-replicas 2"),
  },
  "linkerd install, with another registry and trust domain, and viz": {
    from: REAL_CHARTS,
    async install(sandbox) {
      await cliInstall(
        sandbox,
        "--registry mirror.test/l5d --identity-trust-domain mesh.test --identity-issuance-lifetime 6h",
      );
      await shell(sandbox, "kubectl -n linkerd rollout status deployment");
      await shell(
        sandbox,
        `${LINKERD_CLI} viz install --skip-checks --set tap.replicas=2,identityTrustDomain=mesh.test | kubectl apply -f -`,
      );
    },
  },
  "Helm, with cert-manager as in Linkerd's guide": {
    from: V20,
    to: REAL_CHARTS,
    async install(sandbox) {
      const [{ addIssuer }, root] = [
        await startCertManager(sandbox, "--enable-certificate-owner-ref"),
        await pki.root(),
      ];
      const secret = { "tls.crt": root.certPem, "tls.key": root.privateKeyPem };
      const issuerRef = await addIssuer("linkerd-trust-anchor", secret, { ca: { secretName: "linkerd-trust-anchor" } });
      await sandbox.createNamespace("linkerd");
      const name = "linkerd-identity-issuer";
      const spec = {
        issuerRef,
        secretName: name,
        commonName: "identity.linkerd.cluster.local",
        isCA: true,
        duration: "48h",
        renewBefore: "25h",
      };
      const order = {
        apiVersion: "cert-manager.io/v1",
        kind: "Certificate",
        metadata: { name },
        spec: { ...spec, privateKey: { algorithm: "ECDSA" } },
      };
      await shell(
        sandbox,
        `kubectl -n linkerd apply -f ${saved(sandbox, "order.json", order)}; kubectl -n linkerd wait --for=condition=Ready certificate ${name}`,
      );
      // trust-manager does not run: this is what it writes.
      await serveKind(sandbox, "trust.cert-manager.io", "Bundle", "v1alpha1", "Cluster");
      const type = { apiVersion: "trust.cert-manager.io/v1alpha1", kind: "Bundle" };
      const { metadata } = await sandbox.api.create("/apis/trust.cert-manager.io/v1alpha1/bundles", {
        ...type,
        metadata: { name: "linkerd-identity-trust-roots" },
      });
      await sandbox.api.create("/api/v1/namespaces/linkerd/configmaps", {
        metadata: { name: metadata.name, ownerReferences: [{ ...type, name: metadata.name, uid: metadata.uid }] },
        data: { "ca-bundle.crt": [root, await pki.root()].map(({ certPem }) => certPem).join("") },
      });
      await helmInstall(sandbox, V20, { identity: { externalCA: true, issuer: { scheme: "kubernetes.io/tls" } } });
    },
  },
};

/** Each setting that is no wiring of certificates, read without the code under test where that can be done. */
async function settingsIn({ api }) {
  const config = await api.get(CONFIG);
  const values = leavesOf(runningValues({ sign: config, workloads: [] })).filter(
    ([at, value]) =>
      !isUnset(value) &&
      !/^(cliVersion|proxyContainerName|controllerReplicas)$/.test(at[0]) &&
      !Object.keys(OWNED_VALUES).some((owned) => `${at.join(".")}.`.startsWith(`${owned}.`)),
  );
  const workloads = [
    ...(await api.list("/apis/apps/v1/deployments")),
    ...(await api.list("/apis/apps/v1/daemonsets")),
  ].map(({ metadata, spec }) => {
    const { containers, initContainers = [], tolerations, affinity, volumes = [] } = spec.template.spec;
    // The CNI plugin's pod gains a check, which is no setting.
    const own = [...initContainers, ...containers].filter(({ name }) => name !== "check-folders");
    const running = own.map(({ name, image, args = [], resources }) => ({
      name,
      image,
      resources,
      args: args.filter((arg) => !/identity-scheme/.test(arg)),
    }));
    return [
      metadata.name,
      {
        replicas: spec.replicas,
        running,
        tolerations,
        affinity,
        hostPaths: volumes.flatMap(({ hostPath }) => hostPath ?? []),
      },
    ];
  });
  const webhooks = [mesh.PATHS.injector, mesh.PATHS.spValidator, mesh.PATHS.policyValidator].map(async (at) => {
    const [{ failurePolicy, timeoutSeconds, namespaceSelector }] = (await api.get(at)).webhooks;
    return {
      failurePolicy,
      timeoutSeconds,
      own: namespaceSelector.matchExpressions.filter(({ key }) => key === "mesh"),
    };
  });
  const services = (await api.list("/api/v1/services")).map(({ metadata, spec }) => `${metadata.name} ${spec.type}`);
  return {
    values,
    all: YAML.parse(config.data.values),
    rest: { ...Object.fromEntries(workloads), services, webhooks: await Promise.all(webhooks) },
  };
}

for (const [title, { from, to, install }] of Object.entries(INSTALLS)) {
  (from && V18 && LINKERD_CLI ? describe : describe.skip)(
    `adopting ${title} (needs LINKERD_CHARTS, LINKERD_RELEASES and LINKERD_CLI)`,
    () => {
      const sandbox = useSandbox({ realInjector: false });

      it("takes the printed args unedited, changes no setting, and can go on", async () => {
        await install(sandbox());
        const before = await settingsIn(sandbox());
        const { args, steps } = await adoptOutput(sandbox(), from);
        assert.ok(leavesOf(args.controlPlane.values).length < 15, JSON.stringify(args));
        if (/^ *kubectl /m.test(steps)) await followCommands(sandbox(), steps);

        const stack = await createStack(sandbox(), { program: meshOf(args) });
        await stack.succeed(...UP);
        const after = await settingsIn(sandbox());
        assert.deepEqual(after.rest, before.rest);
        assert.deepEqual(
          before.values.filter(([at, value]) => String(valueAt(after.all, ...at)) !== String(value)),
          [],
        );
        assert.deepEqual(await mesh.plannedChanges(stack), []);
        const secrets = await sandbox().api.list("/api/v1/secrets");
        assert.deepEqual(
          secrets
            .filter(({ metadata, data }) => /helm|overrides/.test(metadata.name) || data?.["key.pem"])
            .map(({ metadata }) => metadata.name),
          [],
        );

        const next = to ? { linkerdVersion: to.linkerdVersion, controlPlane: { charts: to.charts } } : {};
        stack.write(meshOf(merged(args, { ...next, adopt: false, propagationSeconds: 0 })));
        await stack.succeed(...UP);
        // The CLI is of one release, and a two-day issuer is near its end by its rule. An extension's checks call its pods.
        const faults = (await sandbox().linkerdCheck({ args: ["--cni-namespace", "cni"] })).filter(
          ({ result, category }) =>
            (result === "error" && !/viz|multicluster/.test(category)) ||
            (result !== "success" && !/version|proxy|identity|viz|multicluster/.test(category)),
        );
        assert.deepEqual(faults, []);
      }).timeout(900_000);
    },
  );
}
