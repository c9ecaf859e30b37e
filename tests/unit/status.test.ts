import assert from "node:assert/strict";
import { metricsOf } from "../../cli/metrics";
import { PROXY_INJECTOR } from "../../core/linkerd/catalogue";
import { HOUR } from "../../core/time";
import { TestInstall } from "../support/linkerd-install";
import { memoryCluster, running, statusOf } from "../support/memory/status";
import { INJECTED, marked, NAMESPACES, PODS } from "../support/seeded-pods";

describe("meshwright status", () => {
  let install;
  beforeEach(async () => (install = await TestInstall.create()));
  const cluster = (admission?) => memoryCluster(running(install), admission);
  const findings = async (admission?) => (await statusOf(cluster(admission))).findings.join("\n");
  const identity = () => install.find("Deployment", "linkerd-identity");

  it("finds nothing in a healthy mesh", async () => {
    const { findings, unread, unchecked } = await statusOf(cluster());
    assert.deepEqual([findings, unread, unchecked], [[], [], []]);
  });

  for (const [title, [change, expected]] of Object.entries({
    "no ready pod": [() => (identity().status = {}), /linkerd-identity has 0 of 2 pods ready/],
    "too few": [() => (identity().status = { readyReplicas: 1 }), /1 of 2 pods ready/],
    "no replicas": [() => Object.assign(identity(), { status: {}, spec: { replicas: 0 } }), /Scale it up/],
    "no Deployment": [() => install.remove(identity()), /linkerd\/linkerd-identity is missing/],
    "no injector": [() => install.remove(install.configuration(PROXY_INJECTOR)), /no new pod gets a proxy/],
    "no account or role": [
      () => (identity().spec.template.spec.serviceAccountName = "linkerd-identity"),
      /^ServiceAccount .*\nClusterRole linkerd-linkerd-identity .*\nClusterRoleBinding [^\n]*$/,
    ],
    "no CRDs": [
      () =>
        (install.find("Deployment", "linkerd-destination").spec.template.spec.serviceAccountName =
          "linkerd-destination"),
      /serviceprofiles.linkerd.io is missing.*servers.policy.linkerd.io is missing/s,
    ],
    "Services outside its networks": [
      () => install.add("Service", PROXY_INJECTOR.service, { spec: { clusterIP: "198.51.100.1" } }),
      /clusterNetworks does not cover 198.51.100.1/,
    ],
  }))
    it(`reports a control plane with ${title}`, async () => (change(), assert.match(await findings(), expected)));

  it("reports a trial pod that gets no proxy", async () =>
    assert.match(await findings({ spec: {} }), /admitted without one/));

  it("raises no alarm for a certificate that cert-manager will renew in time, and does once that is late or has failed", async () => {
    await install.serve(PROXY_INJECTOR, { startsInDays: -19 / 24, days: 5 / 24 });
    assert.match(await findings(), /proxy-injector certificate .* ends on/);
    install.secret(PROXY_INJECTOR).metadata.annotations = { "cert-manager.io/certificate-name": "injector" };
    install.add("Certificate", "injector", { apiVersion: "cert-manager.io/v1" });
    const findingsIf = (hours, ...conditions) => {
      const renewalTime = new Date(Date.now() + hours * HOUR).toISOString();
      install.find("Certificate", "injector").status = {
        renewalTime,
        conditions: [{ type: "Ready", status: "True" }, ...conditions],
      };
      return findings();
    };
    assert.equal(await findingsIf(4), "");
    for (const late of [[-1], [6], [4, { type: "Issuing", status: "False" }]])
      assert.match(await findingsIf(...late), /ends on/);
  });

  it("asks for no Secret under --no-secrets, and says what it then cannot see", async () => {
    await install.issue({ days: -1 });
    const blind = cluster();
    const { findings, unchecked, certificates } = await statusOf(blind, { secrets: false });
    assert.ok(!blind.reads.includes("Secret"));
    assert.deepEqual([findings, certificates.map(({ role }) => role)], [[], ["trust anchor", "webhook CA"]]);
    assert.match(unchecked.join(), /ends, keys and chains of the issuer/);
  });

  it("lists the pods that lack a proxy, and reads one whole pod of each workload that asks", async () => {
    const pod = (name, owner, spec = {}, annotations = { "linkerd.io/inject": "enabled" }) => {
      const ownerReferences = [{ apiVersion: "apps/v1", kind: "DaemonSet", name: owner, uid: owner, controller: true }];
      const metadata = { name, namespace: "default", annotations, ownerReferences };
      install.objects.push({
        apiVersion: "v1",
        kind: "Pod",
        metadata,
        spec: { containers: [{ name: "app" }], ...spec },
      });
    };
    install.values.identity.serviceAccountTokenProjection = true;
    for (const name of ["a", "b", "c"]) pod(name, "agent");
    pod("d", "on-host", { hostNetwork: true });
    pod("e", "plain", {}, {});
    const read = cluster();
    const { workloads, versions } = await statusOf(read);
    assert.deepEqual(workloads, [
      { kind: "DaemonSet", namespace: "default", name: "agent", reasons: ["missing"], pods: 3 },
    ]);
    assert.deepEqual([read.reads.filter((kind) => kind === "Pod").length, Object.keys(versions.proxies)], [2, []]);
  });

  for (const [projection, injected] of Object.entries(INJECTED))
    it(`misses a proxy on just the pods that Linkerd's injector took, with token projection ${projection}`, async () => {
      install.values.identity.serviceAccountTokenProjection = projection === "true";
      for (const [name, { labels, annotations }] of Object.entries(NAMESPACES)) {
        const metadata = { name, annotations, labels: { ...labels, "kubernetes.io/metadata.name": name } };
        install.objects.push({ apiVersion: "v1", kind: "Namespace", metadata });
      }
      for (const pod of structuredClone(PODS)) {
        // As the API server stores it.
        if (pod.spec.automountServiceAccountToken !== false)
          pod.spec.containers = pod.spec.containers.map((one) => ({
            ...one,
            volumeMounts: [{ mountPath: "/var/run/secrets/kubernetes.io/serviceaccount" }],
          }));
        install.objects.push({ ...pod, metadata: { ...pod.metadata, uid: pod.metadata.name } });
      }
      assert.equal(marked((await statusOf(cluster())).workloads.map(({ name }) => name)), injected);
    });

  it("gives each cluster's findings as metrics, with no line that a pod's annotation could forge", async () => {
    identity().status = {};
    const health = { ...(await statusOf(cluster())), versions: { proxies: { 'x"} 1\nup\\': 2 } } };
    const reports = [
      { context: "east", verdict: "needsDoing", ...health },
      { context: "west", verdict: "couldNotTell", error: "down" },
    ];
    const lines = metricsOf(reports, new Date());
    for (const line of [
      'meshwright_status{context="east"} 1',
      'meshwright_status{context="west"} 2',
      'meshwright_findings{context="east",check="controlPlane"} 1',
      'meshwright_findings{context="east",check="expiry"} 0',
      'meshwright_proxies{context="east",version="x\\"} 1 up\\\\"} 2',
    ])
      assert.ok(lines.includes(line), line);
  });
});
