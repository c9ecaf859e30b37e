import assert from "node:assert/strict";
import * as fs from "node:fs";
import * as path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { toBase64 } from "../../core/kubernetes/manifest";
import { FLUX, KUSTOMIZATIONS, startFlux } from "../support/flux/controllers";
import { HELD_UP } from "../support/flux/recorded";
import { merged } from "../support/memory/cluster";
import * as pki from "../support/pki";
import { eventually, repoStack, SANDBOX_CHART_VALUES, useSandbox } from "../e2e/support";
import { realRelease, withCharts } from "../e2e/support/charts";
import { succeed } from "../e2e/support/checkout";
import { ACCOUNT, linkedObjects } from "../e2e/support/link";
import * as mesh from "../e2e/support/mesh";
import { ALERTS, asJson, podsOf, serveAlerts, serveKind } from "../e2e/support/meshwright";
import { CONFIG, UP } from "../e2e/support/running";

const [V19, V20] = ["edge-25.10.7", "edge-26.6.3"].map(realRelease);
const when = FLUX && V19 && V20 && process.env.LINKERD_CLI ? describe : describe.skip;
const NEEDS = "(needs FLUX_CONTROLLERS, LINKERD_RELEASES and LINKERD_CLI)";
const PODINFO = "ghcr.io/stefanprodan/podinfo";
const json = JSON.stringify;
const serverOf = ({ kubeconfig }) => /https:[^"\s]+/.exec(fs.readFileSync(kubeconfig, "utf8"))[0];
/** These call a pod, or read a second cluster, and the sandbox has neither. */
const NEED_MORE = /viz-existence-client|smc-target-clusters-access|clusters-share-anchors/;
const checkErrors = async (sandbox) =>
  (await sandbox.linkerdCheck()).filter(({ result, hint }) => result === "error" && !NEED_MORE.test(hint));

when(`a mesh with every part, through Flux ${NEEDS}`, function () {
  this.timeout(1_200_000).bail(true);
  const sandbox = useSandbox({ realInjector: false });
  let flux, stack, root, args;
  const program = (given) =>
    mesh.program(`
      const provider = new k8s.Provider("offline", { kubeconfig: "{}" });
      const manifests = linkerd.collectObjects(provider);
      if (${!!given}) {
        const { trustAnchorsPem, rotation } = new linkerd.Mesh("mesh", ${json(given)}, { provider });
        exports.rotation = rotation;
        const remote = { kubeconfig: ${json(sandbox().kubeconfig)}, namespace: "west", multiclusterNamespace: "west", apiServerAddress: ${json(serverOf(sandbox()))} };
        new linkerd.ClusterLink("west", { clusterName: "west", mode: "flat", remote, trustAnchorsPem }, { provider });
        const settings = { apiVersion: "v1", kind: "ServiceAccount", metadata: { name: "mine", namespace: "linkerd-viz" } };
        new linkerd.Overlay("shop", { base: [${json(path.resolve("stacks/manifests/podinfo.yaml"))}], resources: [settings] }, { provider });
      }
      new linkerd.FluxExport("export", { directory: "export", manifests, ageRecipients: [${json(flux.recipient)}] });`);
  async function deliver(change = {}) {
    stack.write(program((args = change && merged(args, change))));
    await stack.succeed(...UP);
    await flux.push("export");
  }
  /** Runs `work`, during which no pod may be refused. */
  async function admitting(work) {
    assert.deepEqual((await mesh.admittingDuring(sandbox(), work, { pauseMs: 250 })).refusals, []);
  }
  const notReady = async () =>
    Object.entries(await flux.states())
      .flatMap(([name, state]) => (state === "ready" ? [] : name))
      .sort();
  const trustThere = (bundle) =>
    sandbox().api.patch("/api/v1/namespaces/west/configmaps/linkerd-identity-trust-roots", {
      data: { "ca-bundle.crt": bundle },
    });

  before(async () => {
    const { api, createNamespace, webhooks } = sandbox();
    Object.assign(webhooks, { requireBackend: true, addsServices: false });
    stack = await mesh.programStack(sandbox(), "");
    flux = await startFlux(sandbox(), stack.dir);
    root = await pki.root();
    // The link's remote end is played by a namespace of the same cluster.
    await Promise.all(["apps", "west", "linkerd"].map((name) => createNamespace(name)));
    const there = (kind, name, fields) =>
      api.create(`/api/v1/namespaces/west/${kind}`, merged({ metadata: { name } }, fields));
    await there("configmaps", "linkerd-config", {
      data: { values: "linkerdVersion: edge-26.6.3\nclusterDomain: west.test\nidentityTrustDomain: cluster.local" },
    });
    await there("configmaps", "linkerd-identity-trust-roots", { data: { "ca-bundle.crt": root.certPem } });
    await there("secrets", "linkerd-identity-issuer", {
      data: { "tls.crt": toBase64((await pki.issuer(root)).certPem) },
    });
    await there("serviceaccounts", ACCOUNT, {});
    await there("secrets", "token", {
      metadata: { annotations: { "kubernetes.io/service-account.name": ACCOUNT } },
      type: "kubernetes.io/service-account-token",
    });
    await api.patch("/api/v1/namespaces/kube-system?fieldManager=kubectl-label", {
      metadata: { labels: { team: "platform" } },
    });
    const controllers = [{ link: { ref: { name: "west" } }, gateway: { enabled: false } }];
    args = {
      ...withCharts(V19),
      highAvailability: true,
      propagationSeconds: 0,
      trustAnchors: { authorities: { own: pki.pems(root) } },
      extensions: { viz: {}, cni: {}, multicluster: { values: { controllers, gateway: { enabled: false } } } },
      alerts: {},
    };
  });
  after(() => flux?.close());

  it("installs from the folder alone, and refuses no pod while the control plane cannot start", () =>
    admitting(async () => {
      const { api } = sandbox();
      await api.create("/api/v1/namespaces/linkerd/resourcequotas", {
        metadata: { name: "full" },
        spec: { hard: { pods: "0" } },
      });
      await deliver();
      await flux.point("./export");
      await eventually(
        async () => !!(await api.get("/apis/apps/v1/namespaces/linkerd/deployments/linkerd-proxy-injector")),
        120_000,
      );
      await sleep(10_000);
      assert.deepEqual(await notReady(), HELD_UP["the control plane cannot start"]);

      await api.delete("/api/v1/namespaces/linkerd/resourcequotas/full");
      await flux.settled("alerts");
      assert.deepEqual(await notReady(), HELD_UP["there is no Prometheus Operator"]);
      await serveAlerts(sandbox());
      await flux.reconcile("alerts");
      await flux.settled();
      assert.ok((await api.get(ALERTS)) && (await linkedObjects(sandbox(), "west")).every(Boolean));
      assert.ok((await sandbox().admit("apps")).injected);
      assert.deepEqual(await checkErrors(sandbox()), []);
    }));

  it("renews, and upgrades from 2.19 to 2.20", () =>
    admitting(async () => {
      const before = await mesh.secretData(sandbox(), mesh.PATHS.issuer);
      await mesh.moveEnd(stack, "LocallySignedCert", 1);
      await deliver(withCharts(V20, SANDBOX_CHART_VALUES));
      await flux.settled();
      assert.notEqual((await mesh.secretData(sandbox(), mesh.PATHS.issuer))["tls.crt"], before["tls.crt"]);
      assert.match((await sandbox().api.get(CONFIG)).data.values, /linkerdVersion: edge-26.6.3/);
      assert.deepEqual(await checkErrors(sandbox()), []);
    }));

  it("rotates both sets of roots, one step a commit, and rolls nothing again after a restart", () =>
    admitting(async () => {
      const next = await pki.root();
      await trustThere(root.certPem + next.certPem);
      const phases = async () =>
        Object.values((await stack.outputs()).rotation)
          .map(({ phase }) => phase)
          .join();
      await deliver({
        rotation: { automatic: true, observe: { kubeconfig: sandbox().kubeconfig } },
        trustAnchors: { authorities: { own: { retire: true }, next: pki.pems(next) }, signer: "next" },
        webhookAuthorities: { authorities: { initial: { retire: true }, next: {} }, signer: "next" },
      });
      await flux.settled();
      await deliver();
      await flux.settled();
      assert.equal(await phases(), "added,switched");

      const restart = async () =>
        assert.equal((await asJson(sandbox(), "restart --yes --propagation-seconds 0")).code, 0);
      await restart();
      const names = async () =>
        (await podsOf(sandbox(), "", "example")).flatMap(({ metadata }) =>
          metadata.deletionTimestamp ? [] : metadata.name,
        );
      const restarted = await names();
      await flux.push("export");
      await flux.settled();
      assert.deepEqual(await names(), restarted);

      await deliver();
      await flux.settled();
      await sleep(2000);
      await restart();
      await sandbox().api.patch("/api/v1/namespaces/west/secrets/linkerd-identity-issuer", {
        data: { "tls.crt": toBase64((await pki.issuer(next)).certPem) },
      });
      await deliver();
      await flux.settled();
      assert.equal(await phases(), "steady,steady");
      assert.equal((await sandbox().api.get(mesh.PATHS.trustRoots)).data["ca-bundle.crt"], next.certPem.trim());
    }));

  it("loses only its webhooks if Flux stops pointing at it", () =>
    admitting(async () => {
      const { api } = sandbox();
      const kept = () => mesh.metadataOf(sandbox(), "uid", [CONFIG, mesh.PATHS.namespace, mesh.PATHS.issuer]);
      const before = await kept();
      await api.delete(`${KUSTOMIZATIONS}/user`);
      await eventually(async () => (await api.list(KUSTOMIZATIONS)).length === 0, 120_000);
      assert.deepEqual([await api.get(mesh.PATHS.injector), await kept()], [undefined, before]);
      await flux.point("./export");
      await flux.settled();
    }));

  it("is uninstalled once its protection is off, and leaves kube-system with every label", () =>
    admitting(async () => {
      stack.write(program(undefined));
      assert.match((await stack.pulumi(...UP)).output, /Flux would delete the mesh, which has deletionProtection/);
      await deliver({ deletionProtection: false });
      await deliver(null);
      await flux.settled();
      await eventually(async () => !(await sandbox().api.get(mesh.PATHS.namespace)), 120_000);
      const { labels } = (await sandbox().api.get("/api/v1/namespaces/kube-system")).metadata;
      assert.deepEqual([labels.team, labels[mesh.EXEMPTION_LABEL]], ["platform", "disabled"]);
    }));
});

when(`a deployed stack that moves to Flux ${NEEDS}`, function () {
  this.timeout(900_000).bail(true);
  const sandbox = useSandbox({ realInjector: false });
  let flux, stack;
  after(() => flux?.close());

  it("keeps every object", async () => {
    stack = await repoStack(sandbox(), "dev", withCharts(V19));
    flux = await startFlux(sandbox(), stack.dir);
    await stack.succeed(...UP);
    const kinds = "namespaces,configmaps,secrets,services,deployments,crds,clusterroles,mutatingwebhookconfigurations";
    const uids = async () =>
      (
        await succeed(sandbox(), stack.dir, "kubectl", "get", kinds, "-A", "-o", "jsonpath={.items[*].metadata.uid}")
      ).split(" ");
    const before = await uids();
    stack.configure({ export: { directory: "export", ageRecipients: [flux.recipient] } });
    const { output } = await stack.pulumi("preview");
    for (const command of new Set(output.match(/(?<=^ *)(kubectl|pulumi state) .*/gm)))
      await succeed(sandbox(), stack.dir, "sh", "-c", command.startsWith("pulumi") ? `${command} --yes` : command);
    assert.match((await stack.succeed(...UP)).output, /cannot skip IngressRoute.traefik.io.*Install its CRD/);
    await serveKind(sandbox(), "traefik.io", "IngressRoute", "v1alpha1");
    await flux.push("export", "stacks");
    await flux.point("./export");
    await flux.settled();
    await flux.push("export");
    await flux.settled();
    stack.configure(withCharts(V20));
    await stack.succeed(...UP);
    await flux.push("export");
    await flux.settled();
    const after = await uids();
    assert.deepEqual(
      before.filter((uid) => !after.includes(uid)),
      [],
    );
  });

  it("keeps the tags that image automation raises, at both kinds of marker", async () => {
    const { api } = sandbox();
    await serveKind(sandbox(), "image.toolkit.fluxcd.io", "ImagePolicy", "v1", "Namespaced", "imagepolicies");
    const home = "/apis/image.toolkit.fluxcd.io/v1/namespaces/flux-system";
    const type = (kind) => ({ apiVersion: "image.toolkit.fluxcd.io/v1", kind, metadata: { name: "podinfo" } });
    // The reflector would read a registry. This is what it would find.
    await api.create(`${home}/imagepolicies`, {
      ...type("ImagePolicy"),
      status: { latestRef: { name: PODINFO, tag: "6.10" } },
    });
    const dev = path.join(stack.dir, "stacks/Pulumi.dev.yaml");
    fs.writeFileSync(
      dev,
      fs
        .readFileSync(dev, "utf8")
        .replace("newTag: 6.7.1", 'newTag: "6.7.1" # {"$imagepolicy": "flux-system:podinfo:tag"}'),
    );
    await flux.push("export", "stacks");
    flux.start("image-automation");
    const git = { commit: { author: { name: "flux", email: "flux@example.test" } } };
    const spec = {
      sourceRef: { kind: "GitRepository", name: "flux-system" },
      interval: "1h",
      git,
      update: { strategy: "Setters" },
    };
    await api.create(`${home}/imageupdateautomations`, { ...type("ImageUpdateAutomation"), spec });
    await eventually(
      async () => !!(await api.get(`${home}/imageupdateautomations/podinfo`)).status?.lastPushCommit,
      60_000,
    );
    await flux.pull();
    assert.equal(stack.setting("images")[PODINFO].newTag, "6.10");

    await stack.succeed(...UP);
    await flux.push("export");
    await flux.settled();
    const { spec: running } = await api.get("/apis/apps/v1/namespaces/example/deployments/dev-podinfo");
    assert.equal(running.template.spec.containers[0].image, `${PODINFO}:6.10`);
    assert.doesNotMatch(await flux.git("show", "--stat", "HEAD"), /deployment/);
  });
});
