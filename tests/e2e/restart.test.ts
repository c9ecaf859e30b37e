import assert from "node:assert/strict";
import * as path from "node:path";
import { tryAdmission } from "../../cluster/admission";
import { LiveCluster } from "../../cluster/live";
import { ARGO_ROLLOUT, RESTART_ANNOTATION } from "../../core/kubernetes/rollout";
import * as pki from "../support/pki";
import { eventually, ROOT, tool, useSandbox } from "./support";
import { SMALL_CHARTS } from "./support/charts";
import { EXEMPTION_LABEL, PATHS, untilInjecting } from "./support/mesh";
import * as cli from "./support/meshwright";

describe("meshwright, on a Linkerd that Helm installed", () => {
  const sandbox = useSandbox({ realInjector: false });
  const watching = new AbortController();
  const status = (flags = "") => cli.asJson(sandbox(), `status --propagation-seconds 0${flags}`);
  const restart = (flags = "") => cli.asJson(sandbox(), `restart --propagation-seconds 0${flags}`);
  const uids = async (app, namespace?) =>
    (await cli.podsOf(sandbox(), app, namespace)).map(({ metadata }) => metadata.uid).sort();
  const results = ({ workloads }) =>
    Object.fromEntries(
      workloads
        .filter(({ namespace }) => namespace !== "linkerd")
        .map((one) => [`${one.kind}/${one.name}`, one.result]),
    );
  const budget = (app, spec, namespace, name = app) =>
    sandbox().api.create(`/apis/policy/v1/namespaces/${namespace}/poddisruptionbudgets`, {
      metadata: { name },
      spec: { selector: { matchLabels: { app } }, ...spec },
    });
  const IGNORED = { metadata: { annotations: { "sandbox/ignore": "true" } } };
  let anchor, api;

  const create = (specs, namespace) =>
    Promise.all(
      Object.entries(specs).map(([name, spec]) => cli.createWorkload(sandbox(), ...name.split("/"), spec, namespace)),
    );
  const setInjector = (field, value) =>
    api.request("PATCH", PATHS.injector, [{ op: "replace", path: `/webhooks/0/${field}`, value }], {
      contentType: "application/json-patch+json",
    });

  async function kubectl(...args) {
    const { code, output } = await sandbox().run("kubectl", args);
    assert.equal(code, 0, output);
  }

  /** As after an upgrade. */
  async function outdate(app, namespace) {
    for (const { metadata } of await cli.podsOf(sandbox(), app, namespace))
      await api.patch(`/api/v1/namespaces/${namespace}/pods/${metadata.name}`, {
        metadata: { annotations: { "linkerd.io/proxy-version": "old" } },
      });
  }

  /** Trusts one more root, which leaves every pod behind. */
  async function addRoot() {
    const { data } = await api.get(PATHS.trustRoots);
    const bundle = `${data["ca-bundle.crt"].trim()}\n${(await pki.root({ startsInDays: 0 })).certPem}`;
    await api.patch(PATHS.trustRoots, { data: { "ca-bundle.crt": bundle } });
  }

  /** Gives `work` a namespace, and empties it afterwards. */
  const inNamespace = (namespace, work) => async () => {
    await sandbox().createNamespace(namespace);
    await work(namespace).finally(async () => {
      await kubectl("-n", namespace, "delete", "deploy,sts,ds,rs,job,pdb", "--all", "--wait=false");
      await eventually(async () => {
        await api.delete(`/api/v1/namespaces/${namespace}/pods?gracePeriodSeconds=0`);
        return (await uids("", namespace)).length === 0;
      });
    });
  };

  before(async () => {
    ({ api } = sandbox());
    anchor = await pki.root();
    const serving = async (service) => {
      const { certPem, privateKeyPem } = await pki.serving(anchor, `linkerd-${service}.linkerd.svc`);
      await api.create("/api/v1/namespaces/linkerd/secrets", {
        metadata: { name: `linkerd-${service}-k8s-tls` },
        stringData: { "tls.crt": certPem, "tls.key": privateKeyPem },
      });
      return { externalSecret: true, caBundle: anchor.certPem };
    };
    await sandbox().createNamespace("linkerd", { "config.linkerd.io/admission-webhooks": "disabled" });
    const values = {
      ...(await pki.chartIdentity(anchor)),
      proxyInjector: await serving("proxy-injector"),
      profileValidator: await serving("sp-validator"),
      policyValidator: await serving("policy-validator"),
    };
    const chart = path.join(SMALL_CHARTS.charts, "linkerd-control-plane");
    const args = ["install", "linkerd", chart, "-n", "linkerd", "-f", "-"];
    const { code, output } = await sandbox().run(await tool("helm"), args, { input: JSON.stringify(values) });
    assert.equal(code, 0, output);
    await sandbox().webhooks.addServices("linkerd");
    await untilInjecting(sandbox(), "default");
  });
  after(() => watching.abort());

  it("finds all well, and prints no key", async () => {
    const found = await status();
    assert.deepEqual([found.code, found.findings], [0, []]);
    assert.deepEqual(
      found.certificates.map(({ role }) => role),
      ["trust anchor", "issuer", "webhook CA", "proxy-injector", "sp-validator", "policy-validator"],
    );
    assert.doesNotMatch(JSON.stringify(found), /PRIVATE|[A-Za-z0-9+/]{70}/);
  });

  it("runs under the example's account, which may read no Secret and run no pod", async () => {
    for (const name of ["rbac", "trial"])
      await kubectl("apply", "-f", path.join(ROOT, `examples/status-cronjob/${name}.yaml`));
    const file = cli.kubeconfigAs(sandbox(), "system:serviceaccount:meshwright:status");
    const flags = ` --kubeconfig ${file} --trial-namespace meshwright-trial`;
    await eventually(async () => (await status(`${flags} --no-secrets`)).unchecked.length === 1);
    const blind = await status(`${flags} --no-secrets`);
    assert.deepEqual([blind.code, blind.findings, blind.unread], [0, [], []]);
    assert.match(blind.unchecked[0], /what only the Secrets show/);

    const partial = await status(` --kubeconfig ${file}`);
    assert.deepEqual([partial.code, partial.findings], [2, []]);
    assert.match(partial.unread.join(), /secrets\/linkerd-identity-issuer: 403 .*cannot get resource "secrets"/);
    assert.match(partial.unchecked.join(), /whether the injector answers: .*cannot create resource "pods"/);
    assert.ok(partial.certificates.some(({ role }) => role === "trust anchor"));

    const { stdout } = await cli.meshwright(sandbox(), `status${flags} --no-secrets --format prometheus`);
    assert.match(stdout, /^meshwright_status{context=""} 0$/m);
    const lint = await sandbox().run(await tool("promtool"), ["check", "metrics"], { input: stdout });
    assert.equal(lint.code, 0, lint.output);
    const run = ["--kubeconfig", file, "run", "real", "--image=app", "-n", "meshwright-trial"];
    await eventually(async () => /only dry runs/.test((await sandbox().run("kubectl", run)).output));
  });

  it("tells a pod that the injector cannot get from one that something else refuses", async () => {
    const cluster = await LiveCluster.connect({ kubeconfig: sandbox().kubeconfig });
    const trial = (namespace) => tryAdmission(cluster, { namespace });
    await sandbox().createNamespace("strict", { "pod-security.kubernetes.io/enforce": "restricted" });
    // It is the injected containers that Pod Security refuses.
    assert.equal((await trial("strict")).result, "denied");
    await api.patch("/api/v1/namespaces/strict", { metadata: { labels: { [EXEMPTION_LABEL]: "disabled" } } });
    await eventually(async () => (await trial("strict")).result === "notInjected");

    const { clientConfig } = (await api.get(PATHS.injector)).webhooks[0];
    const causes = {
      certificate: { caBundle: Buffer.from((await pki.root()).certPem).toString("base64") },
      noService: { service: { ...clientConfig.service, name: "gone" } },
    };
    await setInjector("failurePolicy", "Fail");
    for (const [cause, change] of Object.entries(causes)) {
      await setInjector("clientConfig", { ...clientConfig, ...change });
      await eventually(async () => (await trial("default")).cause === cause);
    }
    const locked = await status();
    assert.equal(locked.code, 1);
    assert.match(locked.findings.join("\n"), /Service linkerd\/gone is missing.*trial pod in default was refused/s);
    await setInjector("clientConfig", clientConfig);
    await setInjector("failurePolicy", "Ignore");
    await untilInjecting(sandbox(), "default");
  });

  it("reports each context for itself, and exits by the worst", async () => {
    const { code, output } = await cli.meshwright(sandbox(), "status --context sandbox --context nowhere");
    assert.equal(code, 2);
    assert.match(output, /All is well.*nowhere: could not tell: the kubeconfig has no context "nowhere"/s);
    assert.match((await status(" --namespace default")).error, /no Linkerd in the namespace default/);
  });

  it(
    "restarts each kind as kubectl does, within its own strategy, and reports what it cannot restart",
    inNamespace("apps", async () => {
      const rolling = (rollingUpdate) => ({ type: "RollingUpdate", rollingUpdate });
      // Each with the fewest ready pods, and the most pods, that its strategy allows.
      const rolled = {
        "Deployment/single": [{}, 1, 2],
        "Deployment/wide": [{ replicas: 8 }, 6, 10],
        "Deployment/tight": [{ replicas: 3, strategy: rolling({ maxSurge: 0, maxUnavailable: 1 }) }, 2, 3],
        "Deployment/recreated": [{ replicas: 2, strategy: { type: "Recreate" } }, 0, 2],
        "StatefulSet/db": [{ replicas: 3 }, 2, 3],
        "DaemonSet/agent": [{}, 2, 3],
        "DaemonSet/surging": [{ updateStrategy: rolling({ maxSurge: 1, maxUnavailable: 0 }) }, 3, 4],
      };
      // For these, kubectl replaces no pod, or only some.
      const evicted = {
        "StatefulSet/manual": [{ replicas: 2, updateStrategy: { type: "OnDelete" } }, 1, 2],
        "StatefulSet/parted": [{ replicas: 2, updateStrategy: rolling({ partition: 1 }) }, 1, 2],
        "DaemonSet/deleted": [{ updateStrategy: { type: "OnDelete" } }, 2, 3],
        "ReplicaSet/bare": [{ replicas: 2 }, 1, 2],
      };
      const can = { ...rolled, ...evicted };
      const made = await Promise.all(
        Object.entries(can).map(([name, [spec]]) => cli.createWorkload(sandbox(), ...name.split("/"), spec)),
      );
      const unmeshed = { template: cli.template("plain", { annotations: { "linkerd.io/inject": "disabled" } }) };
      await cli.createWorkload(sandbox(), "Deployment", "plain", unmeshed);
      const lone = cli.template("lone");
      const pod = await api.create("/api/v1/namespaces/apps/pods", {
        ...lone,
        metadata: { ...lone.metadata, name: "lone" },
      });
      const proxy = pod.spec.initContainers
        .filter(({ name }) => name === "linkerd-proxy")
        .map(({ name, image, env }) => ({ name, image, env }));
      await cli.createWorkload(sandbox(), "Deployment", "by-hand", {
        template: cli.template("by-hand", {
          spec: { containers: proxy },
          labels: { "linkerd.io/control-plane-ns": "linkerd" },
        }),
      });
      const job = {
        metadata: { name: "batch" },
        spec: { template: cli.template("batch", { spec: { restartPolicy: "Never" } }) },
      };
      await api.create("/apis/batch/v1/namespaces/apps/jobs", job);
      await eventually(async () => (await uids("batch")).length === 1);
      await addRoot();

      const cannot = { "Job/batch": "cannot", "Pod/lone": "cannot", "Deployment/by-hand": "cannot" };
      const all = (result) => ({ ...cannot, ...Object.fromEntries(Object.keys(can).map((name) => [name, result])) });
      const [before, plain] = [await uids(), await uids("plain")];
      assert.deepEqual(results(await restart()), all("pending"));
      assert.deepEqual(Object.keys(results(await status())).sort(), Object.keys(all("")).sort());
      assert.deepEqual(await uids(), before);

      const extremes = await cli.watchExtremes(sandbox(), "apps", watching.signal);
      const done = await restart(" --yes --parallel 11");
      assert.deepEqual([done.code, results(done)], [1, all("restarted")]);
      for (const { kind, metadata, spec } of made) {
        const name = `${kind}/${metadata.name}`;
        const [{ fewest, most }, [, floor, ceiling]] = [extremes[metadata.name], can[name]];
        assert.ok(fewest >= floor && most <= ceiling, `${name} had from ${fewest} ready pods to ${most} pods`);
        const live = await api.get(cli.workloadPath(kind, metadata.name));
        assert.equal(!!live.spec.template.metadata.annotations[RESTART_ANNOTATION], name in rolled, name);
        delete live.spec.template.metadata.annotations[RESTART_ANNOTATION];
        assert.deepEqual(live.spec, spec);
        assert.equal(
          live.metadata.managedFields.some(({ manager }) => manager === "meshwright"),
          name in rolled,
        );
      }
      assert.deepEqual(await uids("plain"), plain);
      assert.deepEqual(results(await restart()), cannot);

      // The one field that was written is the one that kubectl writes, so the controllers cannot tell the two apart.
      const spec = async () => (await api.get(cli.workloadPath("Deployment", "single"))).spec;
      const ours = await spec();
      await kubectl("rollout", "restart", "-n", "apps", "deployment/single");
      const theirs = await spec();
      assert.notDeepEqual(theirs, ours);
      ours.template.metadata.annotations[RESTART_ANNOTATION] = theirs.template.metadata.annotations[RESTART_ANNOTATION];
      assert.deepEqual(theirs, ours);
    }),
  );

  it(
    "asks an Argo Rollout by its restartAt, and waits for its controller",
    inNamespace("argo", async (namespace) => {
      await cli.serveKind(sandbox(), "argoproj.io", "Rollout", "v1alpha1");
      const rollouts = `/apis/argoproj.io/v1alpha1/namespaces/${namespace}/rollouts`;
      const template = cli.template("canary-abc", { labels: { "rollouts-pod-template-hash": "abc" } });
      const { spec } = await cli.createWorkload(sandbox(), "ReplicaSet", "canary-abc", { template }, namespace);
      const status = { phase: "Healthy", updatedReplicas: 1, availableReplicas: 1 };
      await api.create(rollouts, { ...ARGO_ROLLOUT, metadata: { name: "canary" }, spec, status });
      await outdate("", namespace);
      const before = await uids("", namespace);

      const done = restart(" --yes");
      await eventually(async () => "restartAt" in (await api.get(`${rollouts}/canary`)).spec);
      assert.deepEqual(await uids("", namespace), before);
      // As Argo's controller would.
      await api.delete(`/api/v1/namespaces/${namespace}/pods`);
      assert.deepEqual(results(await done), { "Rollout/canary": "restarted" });
    }),
  );

  it(
    "holds what is paused, stuck or protected, and says why",
    inNamespace("held", async (namespace) => {
      const manual = { replicas: 2, updateStrategy: { type: "OnDelete" } };
      const specs = {
        "StatefulSet/quorum": manual,
        "StatefulSet/twice": manual,
        "Deployment/paused": {},
        "DaemonSet/stuck": {},
      };
      await create(specs, namespace);
      await budget("quorum", { minAvailable: 2 }, namespace);
      for (const name of ["a", "b"]) await budget("twice", { maxUnavailable: 1 }, namespace, name);
      await api.patch(cli.workloadPath("Deployment", "paused", namespace), { spec: { paused: true } });
      await outdate("", namespace);
      await api.patch(cli.workloadPath("DaemonSet", "stuck", namespace), { spec: { template: IGNORED } });
      await eventually(async () =>
        (await cli.podsOf(sandbox(), "stuck", namespace)).some(({ status }) => status.phase === "Pending"),
      );
      const before = await uids("", namespace);

      const { code, workloads } = await restart(" --yes --parallel 4 --ready-seconds 1");
      assert.deepEqual([code, ...new Set(workloads.map(({ result }) => result))], [1, "held"]);
      const notes = workloads.map(({ note }) => note).join("\n");
      assert.match(notes, /paused.*PodDisruptionBudget lets.*middle of a rollout.*more than one PodDisruptionBudget/s);
      assert.deepEqual(await uids("", namespace), before);
    }),
  );

  it(
    "leaves only its own pod to a dead node",
    inNamespace("dead", async (namespace) => {
      await create({ "DaemonSet/agent": {} }, namespace);
      await outdate("agent", namespace);
      // The first that the controller takes, since it is not ready. It then never ends.
      const [{ metadata, spec }] = await cli.podsOf(sandbox(), "agent", namespace);
      const pod = `/api/v1/namespaces/${namespace}/pods/${metadata.name}`;
      const ready = (path, status) =>
        api.patch(`${path}/status`, { status: { conditions: [{ type: "Ready", status }] } });
      await api.patch(pod, IGNORED);
      await ready(pod, "False");
      await ready(`/api/v1/nodes/${spec.nodeName}`, "Unknown");
      const before = await uids("", namespace);

      const found = await restart(" --yes --ready-seconds 5");
      await ready(`/api/v1/nodes/${spec.nodeName}`, "True");
      assert.deepEqual([found.stopped, results(found)], [undefined, { "DaemonSet/agent": "held" }]);
      assert.match(found.workloads[0].note, RegExp(`${metadata.name} .*${spec.nodeName}`));
      assert.deepEqual(
        (await uids("", namespace)).filter((uid) => before.includes(uid)),
        [metadata.uid],
      );
    }),
  );

  it(
    "starts nothing while the injector is out of reach, and then gives a proxy to the pods that came without",
    inNamespace("outage", async (namespace) => {
      const pinned = cli.template("pinned", { annotations: { "config.linkerd.io/proxy-version": "old" } });
      await create({ "StatefulSet/behind": {}, "Deployment/pinned": { template: pinned } }, namespace);
      await outdate("", namespace);
      sandbox().webhooks.stop();
      await create({ "Deployment/bare": {} }, namespace);
      const before = await uids("", namespace);
      const stopped = await restart(" --yes");
      sandbox().webhooks.start();
      assert.match(stopped.stopped, /admitted without one.*repair that first/);
      assert.deepEqual(await uids("", namespace), before);

      assert.match((await status()).findings.join(), /2 workloads must restart, with 1 pod that should have a proxy/);
      const done = await restart(" --yes");
      assert.deepEqual(
        [done.code, results(done)],
        [0, { "Deployment/bare": "restarted", "StatefulSet/behind": "restarted" }],
      );
      assert.deepEqual((await status()).workloads, []);
    }),
  );

  it(
    "stops at a workload whose new pod is no good, and starts none that would lose its proxy",
    inNamespace("broken", async (namespace) => {
      const inherits = cli.template("a", { annotations: { "linkerd.io/inject": "" } });
      const annotate = (value) =>
        api.patch(`/api/v1/namespaces/${namespace}`, { metadata: { annotations: { "linkerd.io/inject": value } } });
      await annotate("enabled");
      await create({ "Deployment/a": { template: inherits }, "StatefulSet/b": {}, "Deployment/c": {} }, namespace);
      await annotate(null);
      await outdate("", namespace);
      const before = await uids("", namespace);
      // There is room for no new pod, so b loses the one that it has.
      await api.create(`/api/v1/namespaces/${namespace}/resourcequotas`, {
        metadata: { name: "full" },
        spec: { hard: { pods: "2" } },
      });
      const found = await restart(" --yes --parallel 1 --ready-seconds 2");
      assert.deepEqual(results(found), {
        "Deployment/a": "cannot",
        "StatefulSet/b": "failed",
        "Deployment/c": "pending",
      });
      assert.match(found.workloads[0].note, /would get no proxy/);
      assert.match(found.stopped, /did not recover/);
      const after = await uids("", namespace);
      assert.equal(before.filter((uid) => after.includes(uid)).length, 2);
    }),
  );

  it("restarts nothing while the issuer is one that no proxy would accept", async () => {
    await addRoot();
    const { certPem } = await pki.issuer(await pki.root(), { days: 10, startsInDays: -300 });
    await api.patch(PATHS.issuer, { data: { "crt.pem": Buffer.from(certPem).toString("base64") } });
    assert.match((await status()).findings.join("\n"), /issuer does not verify.*issuer certificate .* ends on/s);
    const before = await uids("", "linkerd");
    assert.match((await restart(" --yes")).stopped, /would get no identity/);
    assert.deepEqual(await uids("", "linkerd"), before);
  });
});
