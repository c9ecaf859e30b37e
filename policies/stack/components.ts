/** What this package's components say through their args, before any of their children exists. */
import { withDefaults } from "../../core/args/defaults";
import { isNamedLikePem } from "../../core/args/facts";
import { holds } from "../../core/args/structure";
import { PROXY_INJECTOR } from "../../core/linkerd/catalogue";
import * as names from "../../core/linkerd/names";
import { DEFAULT_VERSION, type LinkerdVersion, parseVersion } from "../../core/linkerd/version";
import { secretOf, type WebhookSettings, webhookConfiguration, webhooksOf } from "../../core/linkerd/webhooks";
import { readPem, tryPem, writePem } from "../../core/pki/pem";
import type { Declaration } from "./objects";
import { COMPONENT_PREFIX, type Resource } from "./resources";
import { isSelector } from "./shapes";
import { at, type Fields, fieldsAt, isKnown, listAt, merge, textAt, UNKNOWN } from "./unknown";

export const MESH = `${COMPONENT_PREFIX}Mesh`;
export const CONTROL_PLANE = `${COMPONENT_PREFIX}ControlPlane`;
export const ADMISSION_WEBHOOKS = `${COMPONENT_PREFIX}AdmissionWebhooks`;
export const FLUX_EXPORT = `${COMPONENT_PREFIX}FluxExport`;

export function takesHighAvailability({ type }: Resource): boolean {
  return [MESH, CONTROL_PLANE, ADMISSION_WEBHOOKS].includes(type);
}

/** A PEM is left out: the rules judge it by where it comes from. */
export function hasUnknownArgs({ type, props }: Resource): boolean {
  const isPem = (path: readonly string[]): boolean =>
    isNamedLikePem(path) && !path.some((key) => /^(values|controlPlaneValues|matchLabels|pairs)$/.test(key));
  return type !== FLUX_EXPORT && holds(props, (value, path) => value === UNKNOWN && !isPem(path));
}

/** `path` is as `ControlPlane` has it. */
export function awaitsArg({ props }: Resource, path: readonly string[]): boolean {
  return [props, props.controlPlane].some((args) => at(args, ...path) === UNKNOWN);
}

/** The version that a component installs, with its default. Undefined for those that take none. */
export function declaredVersion(resource: Resource): string | undefined {
  const { props } = resource;
  const hasDefault = props.linkerdVersion === undefined && takesHighAvailability(resource);
  return hasDefault ? DEFAULT_VERSION : textAt(props, "linkerdVersion");
}

/** Whether the component says that the chart is installed by something else. */
export function leavesControlPlaneOut({ type, props }: Resource): boolean {
  return type === MESH && at(props, "controlPlane", "enabled") === false;
}

type Add = (kind: string, name: string, fields: Fields, isPatch?: boolean) => void;

/** The objects that a component's args decide. Judging them stops a bad `Mesh` before its first child is made. */
export function promisedDeclarations(resource: Resource): Declaration[] {
  const { type, props } = resource;
  const version = parseVersion(declaredVersion(resource) ?? "");
  if (!version || (type !== MESH && type !== CONTROL_PLANE)) return [];
  const namespace = textAt(props, "namespace") ?? names.DEFAULT_NAMESPACE;
  const declarations: Declaration[] = [];
  const via = `the args of ${type.slice(COMPONENT_PREFIX.length)} "${resource.name}"`;
  const add: Add = (kind, name, fields, isPatch = true) =>
    declarations.push({ resource, kind, isPatch, via, body: { metadata: { name, namespace }, ...fields } });

  const replicas = at(type === MESH ? props.controlPlane : props, "values", "controllerReplicas");
  if (replicas !== undefined && !leavesControlPlaneOut(resource)) {
    for (const name of names.CONTROL_PLANE_DEPLOYMENTS) add("Deployment", name, { spec: { replicas } });
  }
  if (type !== MESH) return declarations;
  addSupplied(props, version, add);

  const settings = at(props, "webhooks", PROXY_INJECTOR.id);
  const isLegible =
    isKnown([settings, props.exemptNamespaces]) &&
    [at(settings, "namespaceSelector"), at(settings, "objectSelector")].every(isSelector);
  if (at(props, "webhooks", "enabled") !== false && isLegible) {
    const exemptNamespaces =
      props.exemptNamespaces === undefined ? undefined : listAt(props, "exemptNamespaces").map(String);
    const given = { namespace, linkerdVersion: version.text, highAvailability: props.highAvailability === true };
    const mesh = withDefaults({ ...given, exemptNamespaces, webhooks: { proxyInjector: settings as WebhookSettings } });
    const injector = webhookConfiguration(PROXY_INJECTOR, mesh, mesh.webhooks.proxyInjector);
    const isOpen = props.highAvailability === UNKNOWN && !at(settings, "failurePolicy");
    const unknowns = { clientConfig: { caBundle: UNKNOWN }, ...(isOpen && { failurePolicy: UNKNOWN }) };
    const webhooks = [merge(injector.webhooks[0], unknowns)];
    add(injector.kind, injector.metadata.name, { ...injector, webhooks }, false);
    for (const name of [namespace, ...mesh.exemptNamespaces]) {
      add("Namespace", name, { metadata: { name, labels: { [names.EXEMPTION_LABEL]: names.EXEMPTION_VALUE } } });
    }
  }
  return declarations;
}

/** Certificates that the user supplies, as the components would write them. They refuse what cannot be read. */
function addSupplied(props: Fields, version: LinkerdVersion, add: Add): void {
  const certificates = (owner: unknown): string | undefined =>
    tryPem(() => readPem(textAt(owner, "certPem") ?? "").map(writePem)).value?.join("\n");
  const addSecret = (name: string, { certificate }: names.SecretLayout, owner: unknown): void => {
    const pem = certificates(owner);
    if (pem) add("Secret", name, { stringData: { [certificate]: pem } });
  };
  addSecret(names.ISSUER_SECRET, names.TLS_LAYOUT, props.issuer);
  for (const webhook of webhooksOf(version)) {
    const secret = secretOf(webhook, version);
    addSecret(secret.name, secret, at(props, "webhookCertificates", webhook.id));
  }
  // A bundle that lacks its generated roots would seem not to hold the issuer's.
  const roots = Object.values(fieldsAt(props, "trustAnchors", "authorities")).map(certificates);
  if (roots.length > 0 && !roots.includes(undefined)) {
    add("ConfigMap", names.TRUST_ROOTS_CONFIG_MAP, { data: { [names.TRUST_ROOTS_KEY]: roots.join("\n") } });
  }
}
