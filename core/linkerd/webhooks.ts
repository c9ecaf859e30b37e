import { type Manifest, type ObjectRef, toBase64 } from "../kubernetes/manifest";
import * as names from "./names";
import { type LabelSelector, narrow, type SelectorRequirement } from "../kubernetes/selectors";
import { has, type LinkerdVersion, type Since } from "./version";

export type WebhookId = "proxyInjector" | "spValidator" | "policyValidator";

/** What Linkerd fixes about one of its webhooks. */
export interface Webhook {
  readonly id: WebhookId;
  /** The name in `linkerd check`'s messages and hints, such as `proxy-injector`. */
  readonly shortName: string;
  readonly kind: "MutatingWebhookConfiguration" | "ValidatingWebhookConfiguration";
  readonly configuration: string;
  readonly service: string;
  /** The Deployment that serves it, from 2.11. */
  readonly deployment: string;
  /** The key of the chart's values that takes its certificate. */
  readonly valuesKey: string;
}

function define(id: WebhookId, shortName: string, valuesKey: string): Webhook {
  const injects = id === "proxyInjector";
  return {
    id,
    shortName,
    valuesKey,
    kind: injects ? "MutatingWebhookConfiguration" : "ValidatingWebhookConfiguration",
    configuration: `linkerd-${shortName}-webhook-config`,
    service: `linkerd-${shortName}`,
    deployment: injects ? "linkerd-proxy-injector" : "linkerd-destination",
  };
}

export const PROXY_INJECTOR = define("proxyInjector", "proxy-injector", "proxyInjector");
export const SP_VALIDATOR = define("spValidator", "sp-validator", "profileValidator");
export const POLICY_VALIDATOR = define("policyValidator", "policy-validator", "policyValidator");
export const WEBHOOKS: readonly Webhook[] = [PROXY_INJECTOR, SP_VALIDATOR, POLICY_VALIDATOR];
export const ADMISSION_API = "admissionregistration.k8s.io/v1";

/** When each change reached Linkerd's chart. */
const SINCE = {
  tlsSecrets: { stable: "2.9", edge: "20.10.1" },
  injectsServices: { stable: "2.10", edge: "21.2.3" },
  policyValidator: { stable: "2.11", edge: "21.9.1" },
  excludesByName: { stable: "2.12", edge: "22.2.1" },
  authorizationPolicies: { stable: "2.12", edge: "22.3.5" },
  httpRoutes: { stable: "2.12", edge: "22.7.1" },
  everyPolicyVersion: { stable: "2.14.1", edge: "23.9.1" },
  gatewayRoutes: { stable: "2.15", edge: "23.9.4" },
  injectorTimeout: { stable: "2.15", edge: "24.2.3" },
  namespacedScope: { stable: "2.16", edge: "24.3.5" },
  grpcRoutes: { stable: "2.16", edge: "24.6.4" },
  egress: { stable: "2.17", edge: "24.10.4" },
  rateLimits: { stable: "2.17", edge: "24.11.2" },
} satisfies Record<string, Since>;

export function webhooksOf(version: LinkerdVersion): Webhook[] {
  return WEBHOOKS.filter((webhook) => webhook !== POLICY_VALIDATOR || has(version, SINCE.policyValidator));
}

/** The one DNS name that the API server asks a webhook's certificate for. */
export function dnsName(webhook: Webhook, namespace: string): string {
  return `${webhook.service}.${namespace}.svc`;
}

export interface WebhookSecret extends names.SecretLayout {
  readonly name: string;
}

/** Where a webhook's certificate may be, in the order that `linkerd check` looks. */
export function possibleSecrets(webhook: Webhook): [current: WebhookSecret, legacy: WebhookSecret] {
  return [
    { name: `${webhook.service}-k8s-tls`, ...names.TLS_LAYOUT },
    { name: `${webhook.service}-tls`, ...names.LEGACY_LAYOUT },
  ];
}

export function secretOf(webhook: Webhook, version: LinkerdVersion): WebhookSecret {
  return possibleSecrets(webhook)[has(version, SINCE.tlsSecrets) ? 0 : 1];
}

/** The labels of a webhook's configuration and Secret. 2.8 has the Terraform module's. */
export function labelsOf(webhook: Webhook, version: LinkerdVersion, namespace: string): Record<string, string> {
  const server = has(version, SINCE.policyValidator) ? webhook.deployment : webhook.service;
  const component = has(version, SINCE.tlsSecrets) ? server.replace("linkerd-", "") : server;
  return { [names.COMPONENT_LABEL]: component, [names.CONTROL_PLANE_NS_LABEL]: namespace };
}

/** The requests that a webhook sees, in the form of Kubernetes' `RuleWithOperations`. */
export interface AdmissionRule {
  operations: string[];
  apiGroups: string[];
  apiVersions: string[];
  resources: string[];
  scope?: string;
}

export function rulesOf(webhook: Webhook, version: LinkerdVersion): AdmissionRule[] {
  const from = (since: Since, ...resources: string[]): string[] => (has(version, since) ? resources : []);
  const writes = (group: string, apiVersions: string[], resources: string[]): AdmissionRule => ({
    operations: ["CREATE", "UPDATE"],
    apiGroups: [group],
    apiVersions,
    resources,
  });
  switch (webhook.id) {
    case "proxyInjector": {
      const resources = ["pods", ...from(SINCE.injectsServices, "services")];
      const scope = has(version, SINCE.namespacedScope) && { scope: "Namespaced" };
      return [{ operations: ["CREATE"], apiGroups: [""], apiVersions: ["v1"], resources, ...scope }];
    }
    case "spValidator":
      return [writes("linkerd.io", ["v1alpha1", "v1alpha2"], ["serviceprofiles"])];
    case "policyValidator": {
      const policies = [
        ...from(SINCE.authorizationPolicies, "authorizationpolicies"),
        ...from(SINCE.rateLimits, "httplocalratelimitpolicies"),
        ...from(SINCE.httpRoutes, "httproutes"),
        ...from(SINCE.authorizationPolicies, "networkauthentications", "meshtlsauthentications"),
        "serverauthorizations",
        "servers",
        ...from(SINCE.egress, "egressnetworks"),
      ];
      const routes = [
        ...from(SINCE.gatewayRoutes, "httproutes"),
        ...from(SINCE.grpcRoutes, "grpcroutes"),
        ...from(SINCE.egress, "tlsroutes", "tcproutes"),
      ];
      return [
        writes("policy.linkerd.io", has(version, SINCE.everyPolicyVersion) ? ["*"] : ["v1alpha1", "v1beta1"], policies),
        writes("gateway.networking.k8s.io", ["*"], routes),
      ].filter((rule) => rule.resources.length > 0);
    }
  }
}

/** The selector terms of Linkerd's chart that keep a webhook away from what the cluster needs in order to recover. */
export function exclusionsOf(
  webhook: Webhook,
  version: LinkerdVersion,
): { namespaces: SelectorRequirement[]; objects: SelectorRequirement[] } {
  const byLabel = { key: names.EXEMPTION_LABEL, operator: "NotIn", values: [names.EXEMPTION_VALUE] };
  if (webhook !== PROXY_INJECTOR || !has(version, SINCE.excludesByName)) return { namespaces: [byLabel], objects: [] };
  const byName = { key: names.NAMESPACE_NAME_LABEL, operator: "NotIn", values: [names.KUBE_SYSTEM, "cert-manager"] };
  return {
    namespaces: [byLabel, byName],
    objects: [names.COMPONENT_LABEL, names.CNI_RESOURCE_LABEL].map((key) => ({ key, operator: "DoesNotExist" })),
  };
}

/** What the API server does with a request when the webhook cannot be reached. */
export enum FailurePolicy {
  /** Refuse the request. */
  Fail = "Fail",
  /** Admit the request: a pod then runs without a proxy. */
  Ignore = "Ignore",
}

/** Settings for one webhook. */
export interface WebhookArgs {
  /** Default: `Fail` under `highAvailability`, else `Ignore`. */
  readonly failurePolicy?: FailurePolicy;
  /** From 1 to 30. Default: 10. */
  readonly timeoutSeconds?: number;
  /** Narrows the namespaces that the webhook sees. It adds to Linkerd's exclusions and cannot remove them. */
  readonly namespaceSelector?: LabelSelector;
  /** Narrows the objects that the webhook sees. It adds to Linkerd's exclusions and cannot remove them. */
  readonly objectSelector?: LabelSelector;
  /** Replaces the rules of `linkerdVersion`. Only for a chart newer than this package: the refusal prints them. */
  readonly rules?: AdmissionRule[];
}

/** Settings for the webhook configurations. */
export interface WebhooksArgs {
  /** False leaves the configurations to a chart that is installed elsewhere, through `helmValues`. Default: true. */
  readonly enabled?: boolean;
  readonly proxyInjector?: WebhookArgs;
  readonly spValidator?: WebhookArgs;
  readonly policyValidator?: WebhookArgs;
}

/** One entry of a configuration's `webhooks`. */
export interface WebhookEntry {
  name: string;
  admissionReviewVersions: string[];
  clientConfig: { service?: { name: string; namespace: string; path?: string }; caBundle?: string };
  failurePolicy?: string;
  namespaceSelector?: LabelSelector;
  objectSelector?: LabelSelector;
  rules?: AdmissionRule[];
  sideEffects: string;
  timeoutSeconds?: number;
}

export interface WebhookConfiguration extends Manifest {
  webhooks: WebhookEntry[];
}

export interface WebhookContext {
  readonly namespace: string;
  readonly version: LinkerdVersion;
  readonly highAvailability: boolean;
}

export function defaultFailurePolicy(highAvailability: boolean): FailurePolicy {
  return highAvailability ? FailurePolicy.Fail : FailurePolicy.Ignore;
}

export function configurationRef({ kind, configuration }: Webhook): ObjectRef {
  return { apiVersion: ADMISSION_API, kind, metadata: { name: configuration } };
}

/** A webhook's whole configuration object. `caBundlePem` is PEM text; it is encoded here, once. */
export function webhookConfiguration(
  webhook: Webhook,
  { namespace, version, highAvailability }: WebhookContext,
  settings: WebhookArgs = {},
  caBundlePem?: string,
): WebhookConfiguration {
  const exclusions = exclusionsOf(webhook, version);
  const objectSelector = narrow(exclusions.objects, settings.objectSelector);
  const chartTimeout = webhook === PROXY_INJECTOR && has(version, SINCE.injectorTimeout) ? 10 : undefined;
  const timeoutSeconds = settings.timeoutSeconds ?? chartTimeout;
  return {
    apiVersion: ADMISSION_API,
    kind: webhook.kind,
    metadata: { name: webhook.configuration, labels: labelsOf(webhook, version, namespace) },
    webhooks: [
      {
        name: entryName(webhook),
        admissionReviewVersions: ["v1", "v1beta1"],
        clientConfig: {
          service: { name: webhook.service, namespace, path: "/" },
          ...(caBundlePem !== undefined && { caBundle: toBase64(caBundlePem) }),
        },
        failurePolicy: settings.failurePolicy ?? defaultFailurePolicy(highAvailability),
        namespaceSelector: narrow(exclusions.namespaces, settings.namespaceSelector),
        ...(objectSelector && { objectSelector }),
        rules: settings.rules ?? rulesOf(webhook, version),
        sideEffects: "None",
        ...(timeoutSeconds !== undefined && { timeoutSeconds }),
      },
    ],
  };
}

export function entryName(webhook: Webhook): string {
  return `${webhook.service}.linkerd.io`;
}
