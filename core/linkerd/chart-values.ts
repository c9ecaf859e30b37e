/** The values for Linkerd's control-plane chart. */
import { isRecord } from "../kubernetes/manifest";
import { sha256 } from "../pki/x509";
import { type Problem, quote, type RuleProblem } from "../problems";
import { type Webhook, WEBHOOKS } from "./catalogue";
import { type ImageSettings, withImages } from "./values/registry";
import { isSameValue, isUnset, leavesOf, mergeValues, type Values } from "./values/tree";
import * as webhooks from "./webhooks";

export type { Values };

/** The part of `Mesh`'s settings that reaches the chart. */
export interface ChartInput extends webhooks.WebhookContext {
  readonly trustDomain: string;
  readonly webhooks: webhooks.WebhooksSettings;
  readonly controlPlane: { readonly values: Values };
  readonly images: ImageSettings;
}

export interface Bundles {
  readonly trustAnchorsPem: string;
  readonly webhookCaBundlePem: string;
}

/** Each webhook of this version, with the entry that the settings give it. */
export function webhookEntries(given: ChartInput): [Webhook, webhooks.WebhookEntry][] {
  return webhooks
    .webhooksOf(given.version)
    .map((webhook) => [
      webhook,
      webhooks.webhookConfiguration(webhook, given, given.webhooks[webhook.id]).webhooks[0]!,
    ]);
}

export function resources(memoryRequest: string): Values {
  return { cpu: { request: "100m" }, memory: { request: memoryRequest, limit: "250Mi" } };
}

/** The settings of the chart's `values-ha.yaml`, which a chart from a repository does not let us name. */
export const HIGH_AVAILABILITY: Values = {
  controllerReplicas: 3,
  enablePodAntiAffinity: true,
  enablePodDisruptionBudget: true,
  deploymentStrategy: { rollingUpdate: { maxUnavailable: 1, maxSurge: "25%" } },
  proxy: { resources: resources("20Mi") },
  controllerResources: resources("50Mi"),
  destinationResources: resources("50Mi"),
  heartbeatResources: resources("50Mi"),
  identityResources: resources("10Mi"),
  proxyInjectorResources: resources("50Mi"),
  spValidatorResources: resources("50Mi"),
};

/** The values that users cannot override. */
function fixedValues(given: ChartInput, bundles: Bundles): Values {
  const entries = webhookEntries(given);
  const perWebhook = entries.map(([webhook, { namespaceSelector, objectSelector, timeoutSeconds }]) => [
    webhook.valuesKey,
    {
      externalSecret: true,
      caBundle: bundles.webhookCaBundlePem,
      // A selector among the values restarts the control plane when it changes, so only a chart that owns them gets it.
      ...(given.webhooks.enabled === false && {
        namespaceSelector,
        ...(objectSelector && { objectSelector }),
        ...(timeoutSeconds && { timeoutSeconds }),
      }),
    },
  ]);
  return {
    // From 2.12 the chart takes its namespace from the release.
    ...(given.version.minor < 12 && { namespace: given.namespace, installNamespace: false }),
    identityTrustAnchorsPEM: bundles.trustAnchorsPem,
    identityTrustDomain: given.trustDomain,
    identity: { externalCA: true, issuer: { scheme: "kubernetes.io/tls" } },
    highAvailability: given.highAvailability,
    webhookFailurePolicy: entries[0]![1].failurePolicy,
    ...Object.fromEntries(perWebhook),
  };
}

/**
 * Everything that the chart needs, and no private key. The chart would take the heartbeat's schedule from the clock;
 * `seed` picks a stable one instead.
 */
export function chartValues(given: ChartInput, bundles: Bundles, seed: string): Values {
  const minutes = parseInt(sha256(seed).slice(0, 8), 16);
  const defaults = {
    heartbeatSchedule: `${minutes % 60} ${Math.floor(minutes / 60) % 24} * * *`,
    ...(given.highAvailability && HIGH_AVAILABILITY),
  };
  const values = withImages(mergeValues(defaults, given.controlPlane.values), given.images, given.version);
  return mergeValues(values, fixedValues(given, bundles));
}

/** The values that are ours, each with the arg to use instead. */
export const OWNED_VALUES: Readonly<Record<string, string>> = {
  namespace: "namespace",
  identityTrustAnchorsPEM: "trustAnchors",
  identityTrustDomain: "trustDomain",
  "identity.externalCA": "trustAnchors",
  "identity.issuer.scheme": "issuer",
  "identity.issuer.tls": "issuer",
  highAvailability: "highAvailability",
  webhookFailurePolicy: "webhooks.proxyInjector.failurePolicy",
  ...Object.fromEntries(
    WEBHOOKS.flatMap(({ id, valuesKey }) => [
      ...["externalSecret", "crtPEM", "keyPEM"].map((key) => [`${valuesKey}.${key}`, "webhookCertificates"]),
      ...["caBundle", "injectCaFrom", "injectCaFromSecret"].map((key) => [`${valuesKey}.${key}`, "webhookAuthorities"]),
      ...["namespaceSelector", "objectSelector", "timeoutSeconds"].map((key) => [
        `${valuesKey}.${key}`,
        `webhooks.${id}.${key}`,
      ]),
    ]),
  ),
};

/** The user's values that contradict ours, or that would publish a key in `linkerd-config`. */
export function chartValueProblems(given: ChartInput): RuleProblem[] {
  const ours = {
    namespace: given.namespace,
    // The selectors and timeouts are in force also where the chart is not told of them.
    ...fixedValues(
      { ...given, webhooks: { ...given.webhooks, enabled: false } },
      { trustAnchorsPem: "", webhookCaBundlePem: "" },
    ),
  };
  return judgeValues(given.controlPlane.values, ours, OWNED_VALUES);
}

/** `owned` has the paths of the values that are ours, each with what to use instead. */
export function judgeValues(values: Values, ours: Values, owned: Readonly<Record<string, string>>): RuleProblem[] {
  const judge = (value: unknown, own: unknown, path: string): RuleProblem[] => {
    const problem = (message: string, isOwnFault = false): RuleProblem[] => [
      { path: `values.${path}`, message, isOwnFault },
    ];
    if (Object.hasOwn(owned, path)) {
      const isBlank = leavesOf(value).every(([, leaf]) => leaf !== false && leaf !== 0 && isUnset(leaf));
      if (isSameValue(value, own) || isBlank) return [];
      const current = own === undefined || own === "" ? "" : ` (${quote(own)})`;
      return problem(`${quote(value)} contradicts what is set for you${current}. Remove it, and use ${owned[path]}.`);
    }
    if (isRecord(own) && !isRecord(value))
      return problem(`${quote(value)} would erase settings that Linkerd needs: use a map`);
    if (typeof value === "string" && value.includes("PRIVATE KEY-----")) {
      return problem("holds a private key, which the chart would publish in a ConfigMap: remove it", true);
    }
    if (path.startsWith("commonLabels.") && typeof value !== "string" && value !== undefined)
      return problem(`${quote(value)} is not valid: a label is text, so put it in quotes`, true);
    if (!isRecord(value) && !Array.isArray(value)) return [];
    return Object.entries(value).flatMap(([key, item]) =>
      judge(item, isRecord(own) && Object.hasOwn(own, key) ? own[key] : undefined, path ? `${path}.${key}` : key),
    );
  };
  return judge(values, ours, "");
}

/** Webhook settings that the chart has no value for, which matters when the chart owns the configurations. */
export function chartWebhookProblems(given: ChartInput): Problem[] {
  const fix = "Remove it, or remove webhooks.enabled.";
  const injectorPolicy =
    given.webhooks.proxyInjector?.failurePolicy ?? webhooks.defaultFailurePolicy(given.highAvailability);
  return WEBHOOKS.flatMap(({ id }) =>
    Object.entries(given.webhooks[id] ?? {})
      .filter(([field, value]) => {
        if (value === undefined || field === "namespaceSelector") return false;
        if (field === "failurePolicy") return value !== injectorPolicy;
        return field === "rules" || id !== "proxyInjector";
      })
      .map(([field]) => ({ path: `webhooks.${id}.${field}`, message: `the chart has no value for this. ${fix}` })),
  );
}
