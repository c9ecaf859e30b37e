import assert from "node:assert/strict";
import { mock } from "node:test";
import { isDeepStrictEqual } from "node:util";
import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { z } from "zod";
import { meshFields } from "../../core/args/fields";
import { fromBase64 } from "../../core/kubernetes/manifest";
import { PROXY_INJECTOR } from "../../core/linkerd/catalogue";
import { parseVersion } from "../../core/linkerd/version";
import { configurationRef } from "../../core/linkerd/webhooks";
import { chainOf } from "../../core/pki/x509";
import { certificatesIn, configuredValue } from "../../core/rotation/live";
import { GUARDS } from "../../guards";
import * as linkerd from "../../index";
import { allEdits, FIRST_PLAN as ON_ENGINE, programOf } from "../support/edits/catalogue";
import { drawSteps } from "../support/edits/sequence";
import { core, meshedPod } from "../support/memory/cluster";
import { MemoryStack } from "../support/memory/stack";

const FIRST_PLAN = { ...ON_ENGINE, certManager: { timeoutSeconds: 1 } };
const MODULES = { "@pulumi/pulumi": pulumi, "@pulumi/kubernetes": k8s, "@meshwright/linkerd": linkerd };
const up = (stack, plan) => stack.up(() => new Function("require", programOf(plan))((name) => MODULES[name]));

const ROOTS = core("ConfigMap", "linkerd-identity-trust-roots", "linkerd");
const CONFIG = core("ConfigMap", "linkerd-config", "linkerd");
const ISSUER = core("Secret", "linkerd-identity-issuer", "linkerd");
const SERVING = core("Secret", "linkerd-proxy-injector-k8s-tls", "linkerd");
const SERVER = {
  apiVersion: "apps/v1",
  kind: "Deployment",
  metadata: { name: "linkerd-proxy-injector", namespace: "linkerd" },
};
const INJECTOR = configurationRef(PROXY_INJECTOR);
const USERS = core("ConfigMap", "mine", "linkerd");
const bundleIn = ({ cluster }) => cluster.find(ROOTS)?.data["ca-bundle.crt"];
const hasRootKey = ({ state }) => [...state.keys()].some((urn) => urn.endsWith("-anchors-initial-key"));

/** What the mesh's users would notice of a step. */
function assertNoHarm(before, after) {
  const { cluster } = after;
  for (const ref of [ROOTS, CONFIG, ISSUER, SERVING, SERVER, INJECTOR, USERS])
    assert.equal(
      cluster.find(ref)?.metadata.uid,
      before.cluster.find(ref).metadata.uid,
      `${ref.metadata.name} has gone`,
    );
  const chains = (secret, bundle) =>
    chainOf(certificatesIn(fromBase64(cluster.find(secret).data["tls.crt"])), certificatesIn(bundle));
  const podsTrust = cluster.find(meshedPod("")).spec.containers[0].env[0].value;
  assert.ok(bundleIn(after).includes(podsTrust) && hasRootKey(after), "the running pod's root has gone");
  assert.ok(chains(ISSUER, podsTrust), "the running pod does not trust the issuer");
  const [{ clientConfig, failurePolicy }] = cluster.find(INJECTOR).webhooks;
  assert.ok(chains(SERVING, fromBase64(clientConfig.caBundle)), "the API server does not trust the injector");
  assert.ok(failurePolicy !== "Fail" || cluster.find(SERVER).spec.replicas > 0, "every pod is refused");
  const [was, is] = [before, after].map((stack) => (key) => configuredValue(stack.cluster.find(CONFIG), key));
  assert.equal(is("identityTrustDomain"), was("identityTrustDomain"), "the trust domain has changed");
  const [from, to] = [was, is].map((value) => parseVersion(value("linkerdVersion")).minor);
  assert.ok(to === from || to === from + 1, `the release went from 2.${from} to 2.${to}`);
}

/** Takes each step, and after a refusal goes back. Returns how many were refused. */
async function run(stack, steps) {
  let [plan, refused] = [FIRST_PLAN, 0];
  const story = [];
  for (const edits of steps) {
    const suited = edits.filter(({ suits = () => true }) => suits(plan));
    const [next, before] = [suited.reduce((edited, edit) => edit.apply(edited), plan), stack.copy()];
    const refusal = await up(stack, next);
    story.push(`${refusal ? "refused" : "applied"}: ${suited.map(({ name }) => name).join("; ")}`);
    try {
      if (refusal) {
        refused++;
        // The overlay is judged once the mesh, which it depends on, is there.
        const isUnchanged = isDeepStrictEqual(stack.cluster.objects, before.cluster.objects);
        assert.ok(isUnchanged || refusal.startsWith("Overlay"), `a change came before ${refusal}`);
        assert.equal(await up(stack, plan), undefined);
      } else plan = next;
      assertNoHarm(before, stack);
    } catch (cause) {
      throw new Error(`A step did harm: ${cause.message}\n${story.join("\n")}`, { cause });
    }
  }
  return refused;
}

describe("edits of a running mesh, in memory", () => {
  const running = new MemoryStack();
  let edits;
  const named = (start) => edits.find(({ name }) => name.startsWith(start));
  before(async () => {
    // With no engine, the SDK prints each warning, and the mocks each refusal.
    for (const method of ["warn", "error"]) mock.method(console, method, () => {});
    edits = await allEdits();
    assert.equal(await up(running, FIRST_PLAN), undefined);
    for (const object of [meshedPod(bundleIn(running)), USERS]) running.cluster.apply(object);
  });
  after(() => mock.restoreAll());

  it("are drawn from every arg", () => {
    const unset = (node, values, path) => {
      const given = values.filter((value) => value !== undefined);
      if (given.length === 0) return [path];
      const { properties = {}, additionalProperties: each } = node.anyOf?.[0] ?? node;
      if (each) return unset(each, given.flatMap(Object.values), `${path}.*`).filter(() => each.anyOf);
      return Object.keys(properties).flatMap((key) =>
        unset(
          properties[key],
          given.map((value) => value[key]),
          `${path}.${key}`,
        ),
      );
    };
    const plans = edits.map((edit) => edit.apply(FIRST_PLAN));
    assert.deepEqual(unset(z.toJSONSchema(meshFields, { unrepresentable: "any" }), plans, ""), []);
  });

  it("do no harm one at a time, and leave a way back from each refusal", async () => {
    let refused = 0;
    for (const edit of edits) refused += await run(running.copy(), [[edit]]);
    assert.ok(refused > edits.length / 5 && refused < edits.length / 2, `${refused} of ${edits.length} were refused`);
  });

  it("do no harm in seeded sequences", async () => {
    const steps = drawSteps(edits, 1, 100).flatMap((step) => (step.edits.length > 0 ? [step.edits] : []));
    for (let start = 0; start < steps.length; start += 20)
      assert.ok((await run(running.copy(), steps.slice(start, start + 20))) < 20);
  });

  for (const [name, ...actions] of [
    ["removal", "controlPlane.enabled = false"],
    ["injector-server", "controlPlane.values.controllerReplicas = 0"],
    ["trust-domain", 'trustDomain = "example.test"'],
    ["existing-object", "rename and adopt"],
    ["namespace-given-up", "createNamespace = false"],
    ["other-controller", "certManager.enabled = true", "certManager.enabled = false"],
    ["overlay-ownership", "overlay = {", "overlay = undefined"],
    ["release-change", 'controlPlane.values.linkerdVersion = "edge-26'],
    ["rotation-step", "trustAnchors: drop the first root"],
  ]) {
    it(`do harm without the guard ${name}`, async () => {
      // A renamed mesh also has new roots, and adopts what it did not make.
      const all = GUARDS.splice(0);
      GUARDS.push(
        ...all.filter(
          (guard) =>
            guard.name !== name && !(name === "existing-object" && ["rotation-step", "adoption"].includes(guard.name)),
        ),
      );
      const harming = run(
        running.copy(),
        actions.map((action) => [named(action)]),
      );
      await assert.rejects(
        harming.finally(() => GUARDS.splice(0, Infinity, ...all)),
        /^Error: A step did harm: (?!Cannot read)/,
      );
    });
  }

  it("never go ahead while a source of evidence fails", async () => {
    const plan = [
      named("issuer = {"),
      named("alerts = {"),
      named('controlPlane.values.linkerdVersion = "edge-25.10'),
    ].reduce((all, edit) => edit.apply(all), FIRST_PLAN);
    const reads = new Set();
    const watched = running.copy();
    watched.cluster.fails = (...read) => void reads.add(read.join());
    assert.equal(await up(watched, plan), undefined);
    assert.ok(
      ["connect,Kubernetes", "get,Secret", "list,Pod", "version,Kubernetes", "serves,PrometheusRule"].every((read) =>
        reads.has(read),
      ),
    );

    for (const source of ["the state", ...reads]) {
      const stack = running.copy();
      stack.isStateDown = source === "the state";
      stack.cluster.fails = (...read) => read.join() === source;
      assert.match(
        (await up(stack, plan)) ?? `it went ahead without ${source}`,
        /cannot be read, so no change is known to be safe/,
      );
      assert.deepEqual(stack.cluster.objects, running.cluster.objects, source);
    }
  });

  describe("in an automatic rotation whose pod has not restarted", () => {
    const trustAnchors = { authorities: { initial: { retire: true }, next: {} }, signer: "next" };
    const rotating = { ...FIRST_PLAN, trustAnchors, rotation: { automatic: true } };

    for (const lost of [core("Namespace", "linkerd"), ISSUER, ROOTS]) {
      it(`put back the pod's root and issuer after ${lost.kind} ${lost.metadata.name} is deleted`, async () => {
        const stack = running.copy();
        assert.equal(await up(stack, rotating), undefined);
        await stack.cluster.remove(lost);
        for (const update of ["the repair", "the update after it"]) {
          assert.equal(await up(stack, rotating), undefined, update);
          stack.cluster.apply(USERS);
          assertNoHarm(stack, stack);
        }
        assert.equal(certificatesIn(bundleIn(stack)).length, 2);
      });
    }

    it("refuse to drop the pod's root by hand once the namespace is deleted", async () => {
      const stack = running.copy();
      await stack.cluster.remove(core("Namespace", "linkerd"));
      assert.match(
        await up(stack, { ...FIRST_PLAN, trustAnchors: { authorities: { next: {} } } }),
        /at once, which breaks trust/,
      );
    });
  });
});
