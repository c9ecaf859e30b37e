/** What follows from a catalogue entry and a version: names, labels and the whole configuration. */
import { type Manifest, type ObjectRef, toBase64 } from "../kubernetes/manifest";
import { type LabelSelector, narrow, notIn } from "../kubernetes/selectors";
import {
  type AdmissionRule,
  type Exclusions,
  type From,
  type Server,
  SINCE,
  type Webhook,
  type WebhookId,
  WEBHOOKS,
} from "./catalogue";
import { CONTROL_PLANE_CHART } from "./chart-source";
import * as names from "./names";
import { has, type LinkerdVersion } from "./version";

export const ADMISSION_API = "admissionregistration.k8s.io/v1";

const REGISTRATION_API = "apiregistration.k8s.io/v1";

/** The control plane's webhooks in this version. */
export function webhooksOf(version: LinkerdVersion): Webhook[] {
  return WEBHOOKS.filter(({ chart, since }) => chart === CONTROL_PLANE_CHART && (!since || has(version, since)));
}

/** The one DNS name that the API server asks a webhook's certificate for. */
export function dnsName(webhook: Server, namespace: string): string {
  return `${webhook.service}.${namespace}.svc`;
}

export interface WebhookSecret extends names.SecretLayout {
  readonly name: string;
}

/** Where a webhook's certificate may be, in the order that `linkerd check` looks. */
export function possibleSecrets(webhook: Pick<Server, "service">): [current: WebhookSecret, legacy: WebhookSecret] {
  return [
    { name: `${webhook.service}-k8s-tls`, ...names.TLS_LAYOUT },
    { name: `${webhook.service}-tls`, ...names.LEGACY_LAYOUT },
  ];
}

export function secretOf(webhook: Server, version: LinkerdVersion): WebhookSecret {
  return possibleSecrets(webhook)[has(version, SINCE.tlsSecrets) ? 0 : 1];
}

/** The labels of a webhook's configuration and Secret. 2.8 has the Terraform module's. */
export function labelsOf(webhook: Webhook, version: LinkerdVersion, namespace: string): Record<string, string> {
  const server = has(version, SINCE.policyValidator) ? webhook.deployment : webhook.service;
  const component = has(version, SINCE.tlsSecrets) ? server.replace("linkerd-", "") : server;
  return { [names.COMPONENT_LABEL]: component, [names.CONTROL_PLANE_NS_LABEL]: namespace };
}

function changesIn(version: LinkerdVersion): From {
  return (change, ...items) => (has(version, change) ? items : []);
}

export function exclusionsOf(webhook: Webhook, version: LinkerdVersion): Exclusions {
  const { namespaces = [], objects = [] } = webhook.excludes?.(changesIn(version)) ?? {};
  return { namespaces: [notIn(names.EXEMPTION_LABEL, names.EXEMPTION_VALUE), ...namespaces], objects };
}

/** What the API server does with a request when the webhook cannot be reached. */
export enum FailurePolicy {
  /** Refuse the request. */
  Fail = "Fail",
  /** Admit the request: a pod then runs without a proxy. */
  Ignore = "Ignore",
}

export interface WebhookSettings {
  readonly failurePolicy?: FailurePolicy;
  readonly timeoutSeconds?: number;
  readonly namespaceSelector?: LabelSelector;
  readonly objectSelector?: LabelSelector;
  readonly rules?: AdmissionRule[];
}

export type WebhooksSettings = { readonly [Id in WebhookId]?: WebhookSettings } & { readonly enabled?: boolean };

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

export function configurationRef({ kind, configuration }: Server): ObjectRef {
  return {
    apiVersion: kind === "APIService" ? REGISTRATION_API : ADMISSION_API,
    kind,
    metadata: { name: configuration },
  };
}

type ClientConfig = WebhookEntry["clientConfig"];

/** A webhook configuration or an APIService. */
export interface Front {
  readonly spec?: ClientConfig;
  readonly webhooks?: readonly { readonly clientConfig: ClientConfig }[];
}

/** The Service that it calls, and the roots that it trusts for that. */
export function clientConfigOf(front: Manifest | undefined): ClientConfig | undefined {
  const { spec, webhooks } = (front ?? {}) as Front;
  return webhooks?.[0]?.clientConfig ?? spec;
}

/** Its `spec` or `webhooks`, with another `caBundle`. */
export function caBundleFields({ spec, webhooks }: Front, caBundle: unknown): object {
  if (!webhooks) return { spec: { ...spec, caBundle } };
  return { webhooks: webhooks.map((entry) => ({ ...entry, clientConfig: { ...entry.clientConfig, caBundle } })) };
}

/** A webhook's whole configuration object. `caBundlePem` is PEM text; it is encoded here, once. */
export function webhookConfiguration(
  webhook: Webhook,
  { namespace, version, highAvailability }: WebhookContext,
  settings: WebhookSettings = {},
  caBundlePem?: string,
): WebhookConfiguration {
  const exclusions = exclusionsOf(webhook, version);
  const objectSelector = narrow(exclusions.objects, settings.objectSelector);
  const chartTimeout = webhook.timeoutSince && has(version, webhook.timeoutSince) ? 10 : undefined;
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
        rules: settings.rules ?? webhook.rules(changesIn(version)),
        sideEffects: "None",
        ...(timeoutSeconds !== undefined && { timeoutSeconds }),
      },
    ],
  };
}

export function entryName(webhook: Server): string {
  return `${webhook.service}.linkerd.io`;
}
