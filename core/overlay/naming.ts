import type { Manifest } from "../kubernetes/manifest";
import { WEBHOOKS } from "../linkerd/catalogue";
import * as names from "../linkerd/names";
import { possibleSecrets } from "../linkerd/webhooks";
import { API_SERVICE, CRD, type GroupKind, kindOf, NAMESPACE, RBAC } from "./kinds";

/** Names that Linkerd's programs, certificates or proxies spell out. */
const FIXED_NAMES = new Set(
  Object.entries({
    Namespace: [names.DEFAULT_NAMESPACE],
    Secret: [
      ...[names.ISSUER_SECRET, "linkerd-config-overrides", "tap-k8s-tls"],
      ...WEBHOOKS.flatMap(possibleSecrets).map(({ name }) => name),
    ],
    ConfigMap: [names.LINKERD_CONFIG_MAP, names.TRUST_ROOTS_CONFIG_MAP],
    Service: [
      ...["linkerd-dst", "linkerd-dst-headless", "linkerd-identity", "linkerd-identity-headless", "linkerd-policy"],
      ...WEBHOOKS.map(({ service }) => service),
    ],
    ServiceAccount: [...names.CONTROL_PLANE_DEPLOYMENTS, "linkerd-heartbeat"],
    Deployment: names.CONTROL_PLANE_DEPLOYMENTS,
    Lease: ["policy-controller-write", "linkerd-destination-endpoint-write"],
  })
    .flatMap(([kind, fixed]) => fixed.map((name) => `${kind} ${name}`))
    .concat(WEBHOOKS.map(({ kind, configuration }) => `${kind} ${configuration}`)),
);
const FIXED_CLUSTER_ROLES = /^linkerd-.+-(identity|proxy-injector|destination)$/;

export function isKubeSystem(object: Manifest): boolean {
  return kindOf(object) === NAMESPACE && object.metadata.name === names.KUBE_SYSTEM;
}

/** Whether an object is part of Linkerd itself, by its name or by the labels that Linkerd's charts set. */
export function isLinkerds({ kind, metadata: { name, labels } }: Manifest): boolean {
  if (FIXED_NAMES.has(`${kind} ${name}`)) return true;
  if (kind.startsWith("ClusterRole") && FIXED_CLUSTER_ROLES.test(name)) return true;
  // Any meshed pod has the first of these labels.
  return kind !== "Pod" && Boolean(labels?.[names.CONTROL_PLANE_NS_LABEL] ?? labels?.["linkerd.io/extension"]);
}

/** Whether an object keeps both its name and its namespace in every environment. */
export function isPinned(object: Manifest): boolean {
  return isKubeSystem(object) || object.metadata.namespace === names.KUBE_SYSTEM || isLinkerds(object);
}

/** A ServiceProfile is named after its Service, and follows that as a reference. */
const NEVER_PREFIXED = new Set([NAMESPACE, CRD, API_SERVICE, "ServiceProfile.linkerd.io"]);

export function takesPrefix(kind: GroupKind, name: string): boolean {
  const traefikDefault = name === "default" && /^TLS(Option|Store)\.traefik\./.test(kind);
  return !NEVER_PREFIXED.has(kind) && !traefikDefault;
}

interface NameRule {
  readonly pattern: RegExp;
  readonly longest: number;
  readonly advice: string;
}

const SUBDOMAIN: NameRule = {
  pattern: /^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$/,
  longest: 253,
  advice: 'lower-case letters, digits, "-" and ".", with a letter or digit at each end',
};
const RBAC_NAME: NameRule = { pattern: /^[^/%]+$/, longest: 253, advice: 'any characters but "/" and "%"' };
const NAME_RULES: Readonly<Record<GroupKind, NameRule>> = {
  Service: {
    pattern: /^[a-z]([-a-z0-9]*[a-z0-9])?$/,
    longest: 63,
    advice: 'lower-case letters, digits and "-", with a letter first and no "-" last',
  },
  "StatefulSet.apps": {
    pattern: /^[a-z0-9]([-a-z0-9]*[a-z0-9])?$/,
    longest: 63,
    advice: 'lower-case letters, digits and "-", with a letter or digit at each end',
  },
  "Job.batch": { ...SUBDOMAIN, longest: 63 },
  "CronJob.batch": { ...SUBDOMAIN, longest: 52 },
};

/** Why the API server would refuse this name, if it would. */
export function nameFault(kind: GroupKind, name: string): string | undefined {
  const rule = Object.hasOwn(NAME_RULES, kind) ? NAME_RULES[kind] : undefined;
  const { pattern, longest, advice } = rule ?? (kind.endsWith(`.${RBAC}`) ? RBAC_NAME : SUBDOMAIN);
  if (name.length > longest) return `it has ${name.length} characters, and the limit for this kind is ${longest}`;
  return pattern.test(name) ? undefined : `this kind's names take ${advice}`;
}
