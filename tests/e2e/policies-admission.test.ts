import * as assert from "node:assert/strict";
import fc from "fast-check";
import { isCalled } from "../../core/kubernetes/admission";
import { toBase64 } from "../../core/kubernetes/manifest";
import { PROXY_INJECTOR } from "../../core/linkerd/catalogue";
import { EXEMPTION_LABEL, NAMESPACE_NAME_LABEL } from "../../core/linkerd/names";
import { dnsName } from "../../core/linkerd/webhooks";
import { reaches } from "../../policies/stack/reach";
import * as pki from "../support/pki";
import { eventually, useSandbox } from "./support";

const SEED = 20261;
const WEBHOOK_COUNT = 500;
const NAMESPACES = ["kube-system", "cert-manager", "one", "two", "three", "four"];

const value = fc.constantFrom("disabled", "enabled", "");
const labels = (...keys) => fc.dictionary(fc.constantFrom(...keys), value, { noNullPrototype: true });
const some = (...choices) => fc.uniqueArray(fc.constantFrom(...choices), { minLength: 1 });
const term = (key, values) =>
  fc.oneof(
    fc.record({ key, operator: fc.constantFrom("In", "NotIn", "NotIn"), values }),
    fc.record({ key, operator: fc.constantFrom("Exists", "DoesNotExist") }),
  );
const selector = (keys, ...extraTerms) =>
  fc.record(
    {
      matchLabels: fc.oneof({ weight: 3, arbitrary: fc.constant({}) }, { weight: 1, arbitrary: labels(...keys) }),
      matchExpressions: fc.array(
        fc.oneof(term(fc.constantFrom(...keys), some("disabled", "enabled", "")), ...extraTerms),
        {
          maxLength: 2,
        },
      ),
    },
    { requiredKeys: [] },
  );
/** The server refuses a wildcard that has company. */
const listOrAll = (...choices) => fc.oneof(fc.constant(["*"]), some(...choices));
const rule = fc.record(
  {
    operations: listOrAll("CREATE", "UPDATE", "DELETE"),
    apiGroups: listOrAll("", "apps"),
    apiVersions: listOrAll("v1", "v1beta1"),
    resources: fc.oneof(
      some("pods", "services", "pods/exec", "secrets"),
      fc.constantFrom(["*"], ["*/*"], ["pods/*"], ["*/status"], ["*", "pods/status"]),
    ),
    scope: fc.constantFrom("*", "Namespaced", "Namespaced", "Cluster"),
  },
  { requiredKeys: ["operations", "apiGroups", "apiVersions", "resources"] },
);
const NAMESPACE_KEYS = [EXEMPTION_LABEL, "team"];
const OBJECT_KEYS = ["linkerd.io/control-plane-component", "app"];
const matching = fc.record(
  {
    rules: fc.array(rule, { maxLength: 3 }),
    namespaceSelector: selector(NAMESPACE_KEYS, term(fc.constant(NAMESPACE_NAME_LABEL), some(...NAMESPACES))),
    objectSelector: selector(OBJECT_KEYS),
  },
  { requiredKeys: ["rules"] },
);

describe("the packs' verdict on whether a webhook is called", () => {
  const sandbox = useSandbox({ realInjector: false });

  /** The paths of the webhooks that the API server calls for one new object. */
  async function calledFor(resource, namespace, objectLabels) {
    const { api, webhooks } = sandbox();
    const spec = resource === "pods" ? { containers: [{ name: "app", image: "app" }] } : { ports: [{ port: 80 }] };
    const metadata = { name: "probe", labels: objectLabels };
    webhooks.calls.length = 0;
    await api.create(`/api/v1/namespaces/${namespace}/${resource}?dryRun=All`, { metadata, spec });
    return new Set(webhooks.calls.filter(({ name }) => name === "probe").map(({ path }) => path));
  }

  async function install(entries) {
    const { api, webhooks } = sandbox();
    const ca = await pki.root();
    const served = await pki.serving(ca, dnsName(PROXY_INJECTOR, "linkerd"));
    await sandbox().createNamespace("linkerd");
    await webhooks.addServices("linkerd");
    await api.create("/api/v1/namespaces/linkerd/secrets", {
      metadata: { name: "linkerd-proxy-injector-k8s-tls" },
      stringData: { "tls.crt": served.certPem, "tls.key": served.privateKeyPem },
    });
    const always = { rules: [{ operations: ["CREATE"], apiGroups: [""], apiVersions: ["v1"], resources: ["pods"] }] };
    await api.create("/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations", {
      metadata: { name: "drawn" },
      webhooks: [...entries, always].map((entry, index) => ({
        ...entry,
        name: `w${index}.example.com`,
        admissionReviewVersions: ["v1"],
        sideEffects: "None",
        // With Fail, a call that breaks fails the test, and is not mistaken for no call.
        failurePolicy: "Fail",
        clientConfig: {
          caBundle: toBase64(ca.certPem),
          service: { name: PROXY_INJECTOR.service, namespace: "linkerd", path: `/${index}` },
        },
      })),
    });
    await eventually(async () => (await calledFor("pods", "linkerd", {})).has(`/${entries.length}`));
  }

  it(`equals the API server's for ${WEBHOOK_COUNT} drawn webhooks, in namespaces and on objects with drawn labels`, async () => {
    const entries = fc.sample(matching, { seed: SEED, numRuns: WEBHOOK_COUNT });
    const drawn = fc.sample(fc.tuple(labels(...NAMESPACE_KEYS), labels(...OBJECT_KEYS)), {
      seed: SEED,
      numRuns: NAMESPACES.length,
    });
    for (const [index, namespace] of NAMESPACES.entries()) {
      const namespaceLabels = drawn[index][0];
      if (namespace !== "kube-system") await sandbox().createNamespace(namespace, namespaceLabels);
      else await sandbox().api.patch("/api/v1/namespaces/kube-system", { metadata: { labels: namespaceLabels } });
    }
    await install(entries);

    let calls = 0;
    for (const [index, namespace] of NAMESPACES.entries()) {
      const [namespaceLabels, objectLabels] = drawn[index];
      const called = {
        pods: await calledFor("pods", namespace, objectLabels),
        services: await calledFor("services", namespace, objectLabels),
      };
      entries.forEach((entry, path) => {
        const request = { namespace, namespaceLabels, objectLabels };
        const real = { pods: called.pods.has(`/${path}`), services: called.services.has(`/${path}`) };
        const ours = {
          pods: isCalled(entry, { ...request, resource: "pods" }),
          services: isCalled(entry, { ...request, resource: "services" }),
        };
        const story = JSON.stringify({ entry, request });
        assert.deepEqual(ours, real, story);
        const target = { namespace, labels: namespaceLabels, pods: [objectLabels] };
        assert.equal(reaches(entry, target), real.pods || real.services, story);
        calls += Number(real.pods) + Number(real.services);
      });
    }
    const verdicts = 2 * WEBHOOK_COUNT * NAMESPACES.length;
    assert.ok(calls > verdicts / 20 && calls < verdicts / 2, `${calls} calls in ${verdicts} verdicts is too one-sided`);
  });
});
