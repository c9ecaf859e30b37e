import assert from "node:assert/strict";
import { backingOf, tryAdmission } from "../../cluster/admission";

describe("a trial pod", () => {
  const INJECTOR = "linkerd-proxy-injector.linkerd.io";
  const uncalled = (cause, name = INJECTOR) =>
    `Internal error occurred: failed calling webhook "${name}": failed to call webhook: Post "https://a.linkerd.svc:443/?timeout=10s": ${cause}`;
  const trial = (answer, allowed = true) =>
    tryAdmission(
      {
        send: async (path) => (path.endsWith("?dryRun=All") ? answer : { status: 201, body: { status: { allowed } } }),
      },
      { namespace: "apps" },
    );

  it("is injected with either kind of sidecar, and otherwise is not", async () => {
    const resultOf = async (spec) => (await trial({ status: 201, body: { spec } })).result;
    assert.equal(await resultOf({ containers: [{ name: "linkerd-proxy" }] }), "injected");
    assert.equal(await resultOf({ initContainers: [{ name: "linkerd-proxy" }] }), "injected");
    assert.equal(await resultOf({ containers: [{ name: "trial" }] }), "notInjected");
  });

  for (const [cause, text] of Object.entries({
    noService: 'service "linkerd-proxy-injector" not found',
    noEndpoints: 'no endpoints available for service "linkerd-proxy-injector"',
    timeout: "context deadline exceeded",
    certificate: "tls: failed to verify certificate: x509: certificate signed by unknown authority",
    other: "dial tcp 10.0.0.1:443: connect: connection refused",
  })) {
    it(`gives ${cause} as the cause of a failed call`, async () => {
      const reason = uncalled(text);
      assert.deepEqual(await trial({ status: 500, message: reason }), { result: "unreachable", cause, reason });
    });
  }

  it("does not blame the injector for another webhook", async () => {
    const refusals = [
      { status: 500, message: uncalled("EOF", "other.test") },
      { status: 400, message: 'admission webhook "other.test" denied the request: no' },
    ];
    for (const answer of refusals)
      assert.deepEqual(await trial(answer), { result: "denied", webhook: "other.test", reason: answer.message });
  });

  it("tells a missing permission from a quota by asking", async () => {
    const answer = { status: 403, message: "forbidden" };
    assert.equal((await trial(answer, true)).result, "denied");
    assert.equal((await trial(answer, false)).result, "forbidden");
  });

  it("rejects for a fault of the API server's own", () =>
    assert.rejects(trial({ status: 500, message: "etcdserver: leader changed" }), /leader changed/));
});

describe("a webhook's Service", () => {
  const backing = (service, ...items) =>
    backingOf(
      { send: async (path) => ({ status: 200, body: path.includes("endpointslices") ? { items } : service }) },
      { name: "injector", namespace: "linkerd" },
    );
  const slice = (ready) => ({ endpoints: [{ conditions: { ready } }] });

  it("is ready with one ready endpoint in any slice", async () => {
    assert.equal(await backing({}, slice(false), slice(true)), "ready");
    assert.equal(await backing({}, slice(false), { endpoints: null }), "noEndpoints");
    assert.equal(await backing(undefined, slice(true)), "noService");
  });
});
