/** What the tests of the components ask of a deployed mesh. */
import assert from "node:assert/strict";
import { X509Certificate } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { createStack, eventually } from ".";
import { rewritten } from "../../../core/args/structure";
import { REAL_CHARTS } from "./charts";

export const NO_CONTROL_PLANE = { controlPlane: { enabled: false } };
export const EXEMPTION_LABEL = "config.linkerd.io/admission-webhooks";

const ADMISSION = "/apis/admissionregistration.k8s.io/v1";
export const PATHS = {
  injector: `${ADMISSION}/mutatingwebhookconfigurations/linkerd-proxy-injector-webhook-config`,
  spValidator: `${ADMISSION}/validatingwebhookconfigurations/linkerd-sp-validator-webhook-config`,
  policyValidator: `${ADMISSION}/validatingwebhookconfigurations/linkerd-policy-validator-webhook-config`,
  namespace: "/api/v1/namespaces/linkerd",
  trustRoots: "/api/v1/namespaces/linkerd/configmaps/linkerd-identity-trust-roots",
  issuer: "/api/v1/namespaces/linkerd/secrets/linkerd-identity-issuer",
  injectorSecret: "/api/v1/namespaces/linkerd/secrets/linkerd-proxy-injector-k8s-tls",
  spValidatorSecret: "/api/v1/namespaces/linkerd/secrets/linkerd-sp-validator-k8s-tls",
  policyValidatorSecret: "/api/v1/namespaces/linkerd/secrets/linkerd-policy-validator-k8s-tls",
};

/** A program with `pulumi`, `k8s` and `linkerd` in scope. */
export const program = (body) => `
  const pulumi = require("@pulumi/pulumi");
  const k8s = require("@pulumi/kubernetes");
  const linkerd = require("@meshwright/linkerd");
  ${body}`;

export const programStack = (sandbox, body, options = {}) =>
  createStack(sandbox, { program: program(body), ...options });

export const decode = (encoded) => Buffer.from(encoded, "base64").toString();

export const certificatesOf = (pem) =>
  pem.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g).map((one) => new X509Certificate(one));

export async function secretData({ api }, path) {
  return Object.fromEntries(Object.entries((await api.get(path)).data).map(([key, value]) => [key, decode(value)]));
}

/** One metadata field of each of the mesh's objects; undefined for one that does not exist. */
export async function metadataOf({ api }, field, paths = Object.values(PATHS)) {
  return Object.fromEntries(
    await Promise.all(paths.map(async (path) => [path, (await api.get(path))?.metadata[field]])),
  );
}

/** Runs a command that must fail and leave the mesh's objects as they were. Returns what it printed. */
export async function refused(sandbox, stack, ...command) {
  const before = await metadataOf(sandbox, "resourceVersion");
  const { code, output } = await stack.pulumi(...(command.length > 0 ? command : ["up", "--yes"]));
  assert.notEqual(code, 0, output);
  assert.deepEqual(await metadataOf(sandbox, "resourceVersion"), before);
  return output;
}

/** What a preview would do, as `operation Kind name`. */
export async function plannedChanges(stack, ...args) {
  const { steps } = JSON.parse((await stack.preview("--json", ...args)).stdout);
  return steps
    .filter(({ op }) => !["same", "refresh", "read", "discard"].includes(op))
    .map(({ op, urn }) => `${op} ${urn.split("::")[2].split(":").at(-1)} ${urn.split("::")[3]}`)
    .sort();
}

/** Where the state holds matching text outside a secret. */
export async function inPlainState(stack, pattern) {
  const found = [];
  for (const resource of (await stack.exportState()).deployment.resources) {
    const where = (path) => `${resource.urn.split("$").at(-1)} ${path}`;
    rewritten(
      resource,
      (value, path) => void (typeof value === "string" && pattern.test(value) && found.push(where(path))),
    );
  }
  return found;
}

/** Moves the end of each matching certificate in state, since Go programs ignore a faked clock. */
export async function moveEnd(stack, type, days) {
  const state = await stack.exportState();
  const matching = state.deployment.resources.filter((resource) => resource.type.endsWith(type));
  assert.ok(matching.length > 0);
  for (const { outputs } of matching) outputs.validityEndTime = new Date(Date.now() + days * 86_400_000).toISOString();
  await stack.importState(state);
}

export const untilInjecting = (sandbox, namespace = "apps") =>
  eventually(async () => (await sandbox.admit(namespace)).injected, 60_000);

const MOST_ADMISSIONS = 100_000;

/** Creates pods for as long as `work` runs, at full speed until there have been `atLeast`. */
export async function admittingDuring(sandbox, work, { atLeast = 1, pauseMs = 50, namespace = "apps" } = {}) {
  const result = { total: 0, during: 0, injected: 0, refusals: [] };
  let running = true;
  const client = (async () => {
    while ((running || result.total < atLeast) && result.total < MOST_ADMISSIONS) {
      const { allowed, injected, message } = await sandbox.admit(namespace);
      result.total++;
      if (injected) result.injected++;
      if (!allowed) result.refusals.push(message);
      if (result.total >= atLeast) await sleep(pauseMs);
    }
  })();
  try {
    await work();
  } finally {
    running = false;
    result.during = result.total;
    await client;
  }
  return result;
}

/**
 * `linkerd check` at chosen moments of other tests. `take` records what it finds, and `verdict` is the test that wants
 * nothing but the hints in `expected`. Without Linkerd's CLI and charts, that test shows as skipped.
 */
export function linkerdChecks(sandbox) {
  const isAtHand = Boolean(REAL_CHARTS && process.env.LINKERD_CLI);
  const outcomes = [];
  async function check({ expected = [], ...options }) {
    const checks = await sandbox().linkerdCheck(options);
    const findings = checks.filter(({ result }) => result !== "success");
    assert.deepEqual(
      findings.map(({ hint }) => hint.split("#").at(-1)),
      expected,
      JSON.stringify(findings, null, 2),
    );
    assert.ok(checks.some(({ category }) => category === "linkerd-webhooks-and-apisvc-tls"));
  }
  return {
    async take(options = {}) {
      if (isAtHand) outcomes.push(await eventually(() => check(options), 30_000).catch((error) => error));
    },
    verdict: () =>
      it("passed linkerd check along the way (needs LINKERD_CLI and LINKERD_CHARTS)", function () {
        if (!isAtHand) this.skip();
        assert.ok(outcomes.length > 0);
        assert.ifError(outcomes.find(Boolean));
      }),
  };
}
