import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { eventually } from "../e2e/support";
import { program, programStack } from "../e2e/support/mesh";
import { ALLOWED, CALLERS, policiesFor, PORTS, PROBE } from "../support/access-table";
import { useLiveMesh } from "./mesh";
import { container, NAMESPACE } from "./traffic";

const json = JSON.stringify;
const IDLE = "trap 'exit 0' TERM; sleep 3600 & wait";
const SERVE = `echo ok >/tmp${PROBE}; for port in ${Object.values(PORTS).join(" ")}; do httpd -p $port -h /tmp; done; ${IDLE}`;
const CART = container(SERVE, {
  ports: Object.entries(PORTS).map(([name, containerPort]) => ({ name, containerPort })),
  readinessProbe: { httpGet: { path: PROBE, port: "http" }, periodSeconds: 1, timeoutSeconds: 5 },
});

const PODS = `
  const homes = {
    shop: new linkerd.MeshedNamespace("shop", { defaultPolicy: "deny" }).name,
    monitoring: new linkerd.MeshedNamespace("monitoring").name,
  };
  function pod(name, { namespace, serviceAccount = name }, main) {
    const home = homes[namespace] ?? "default";
    const account = new k8s.core.v1.ServiceAccount(name, { metadata: { name: serviceAccount, namespace: home } });
    const spec = { serviceAccountName: account.metadata.name, containers: [main] };
    new k8s.core.v1.Pod(name, { metadata: { name, namespace: home, labels: { app: name } }, spec });
  }
  pod("cart", { namespace: "shop" }, ${json(CART)});
  for (const [name, caller] of Object.entries(${json(CALLERS)})) pod(name, caller, ${json(container(IDLE))});`;

describe("access policies on real proxies (needs LIVE_KUBECONFIG and LINKERD_CHARTS)", function () {
  const live = useLiveMesh(this);
  const homeOf = (caller) => CALLERS[caller].namespace ?? "default";
  const addressOf = (namespace, pod) =>
    live.cluster.kubectl(`-n ${namespace} get pod ${pod} -o jsonpath={.status.podIP}`);
  async function failedProbes(namespace) {
    const { items } = JSON.parse(
      await live.cluster.kubectl(`-n ${namespace} get events --field-selector=reason=Unhealthy -o json`),
    );
    return items
      .filter(({ involvedObject }) => involvedObject.fieldPath.includes("{main}"))
      .map(({ message, count }) => `${count} ${message}`);
  }
  let stack, cart;

  /** The application answers 200 or 404. A denial is the proxy's 403, or a connection that it closes. */
  async function getsThrough(caller, url) {
    const command = ["-n", homeOf(caller), "exec", caller, "-c", "main", "--", "wget", "-q", "-O", "/dev/null", url];
    const { code, output } = await live.cluster.run("kubectl", command);
    if (code === 0 || / 404 /.test(output)) return true;
    assert.match(output, / (403|502) |reset by peer|error getting response/);
    return false;
  }

  it(`allow and deny ${ALLOWED.length * Object.keys(CALLERS).length} calls as declared, and no probe fails`, async () => {
    await live.update({});
    stack = await programStack(live.cluster, PODS);
    await stack.up("--skip-preview");
    const before = await failedProbes("shop");
    const addresses = {};
    for (const caller of Object.keys(CALLERS)) addresses[caller] = await addressOf(homeOf(caller), caller);
    const policies = `for (const [name, args] of Object.entries(${json(policiesFor(addresses))}))
      new linkerd.AccessPolicy(name, { namespace: homes.shop, podSelector: { app: "cart" }, ...args });`;
    stack.write(program(PODS + policies));
    assert.doesNotMatch((await stack.up("--skip-preview")).output, /has not accepted/);

    cart = await addressOf("shop", "cart");
    await sleep(3000);
    const found = [];
    for (const [port, path] of ALLOWED) {
      const admitted = [];
      for (const caller of Object.keys(CALLERS))
        if (await getsThrough(caller, `http://${cart}:${PORTS[port]}${path}`)) admitted.push(caller);
      found.push([port, path, admitted.join(" ")]);
    }
    assert.deepEqual(found, ALLOWED);
    assert.deepEqual(await failedProbes("shop"), before);
  });

  it("let viz's account read a proxy's metrics under Deny, and no other", async () => {
    const viz = `
      homes.viz = new linkerd.MeshedNamespace("viz", { namespace: "linkerd-viz" }).name;
      pod("prometheus", { namespace: "viz" }, ${json(container(IDLE))});`;
    stack.write(program(PODS + viz));
    await stack.up("--skip-preview");
    const url = `http://${cart}:4191/metrics`;
    await live.cluster.kubectl(`-n linkerd-viz exec prometheus -c main -- wget -q -O /dev/null ${url}`);
    assert.equal(await getsThrough("web", url), false);
    await stack.destroy("--skip-preview");
  });

  it("fail no allowed request and no probe while one is added, changed and removed", async () => {
    await live.traffic.start();
    await eventually(async () => (await live.traffic.take()).failures.length === 0, 60_000);
    const before = await failedProbes(NAMESPACE);
    const client = { serviceAccount: "default" };
    const forms = [
      [client],
      [{ ...client, paths: ["/data"] }],
      [
        { namespace: NAMESPACE, paths: ["/data", "/more"] },
        { anyone: true, paths: ["/data/public"] },
      ],
      [{ namespace: NAMESPACE }],
      undefined,
      [{ ...client, paths: ["/data"] }],
      undefined,
    ];
    await live.assertUndisturbed(async () => {
      for (const allow of forms) {
        const args = { namespace: NAMESPACE, podSelector: { app: "server" }, port: "8080", allow };
        stack.write(program(allow ? `new linkerd.AccessPolicy("server", ${json(args)});` : ""));
        await stack.up("--skip-preview");
        await sleep(3000);
      }
    });
    assert.deepEqual(await failedProbes(NAMESPACE), before);
  });
});
