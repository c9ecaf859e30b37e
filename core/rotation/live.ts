/** Reading trust out of live objects. What cannot be read counts as absent, so that it never blocks a repair. */
import { describeObject, fromBase64, isRecord, type Manifest } from "../kubernetes/manifest";
import { managersOf } from "../kubernetes/ownership";
import { LEGACY_LAYOUT, PROXY_CERTIFICATE_HOURS, TLS_LAYOUT, TRUST_ROOTS_KEY } from "../linkerd/names";
import { clientConfigOf } from "../linkerd/webhooks";
import { valueAt } from "../overlay/paths";
import { tryPem } from "../pki/pem";
import { type Certificate, readCertificates } from "../pki/x509";
import { HOUR, parseGoDuration, SECOND } from "../time";
import { readYaml } from "../yaml";
import type { Holding } from "./step";

/** On the Secrets that we fill: the fingerprints of the trusted roots that have signed in this cluster. */
export const HAVE_SIGNED_ANNOTATION = "linkerd.meshwright.io/have-signed";

export function certificatesIn(text: string | undefined): Certificate[] {
  return tryPem(() => readCertificates(text ?? "")).value ?? [];
}

export function dataOf(object: Manifest | undefined, key: string): string | undefined {
  return (object?.data as Record<string, string> | undefined)?.[key];
}

/** The latest write by a manager of the field, or `now` if the object does not say. */
function changedAt(object: Manifest, field: string, key: string | undefined, now: Date): Date {
  const times = managersOf(object)
    .filter(({ fieldsV1 }) => {
      const owned = fieldsV1?.[`f:${field}`];
      return isRecord(owned) && (key === undefined || `f:${key}` in owned);
    })
    .flatMap(({ time }) => (time ? [Date.parse(time)] : []));
  return times.length > 0 ? new Date(Math.max(...times)) : now;
}

function holding(object: Manifest, text: string | undefined, changed: Date): Holding[] {
  const certificates = certificatesIn(text);
  return certificates.length > 0 ? [{ holder: describeObject(object), certificates, changed }] : [];
}

export function trustRootsIn(configMap: Manifest | undefined, now: Date): Holding[] {
  if (!configMap) return [];
  return holding(configMap, dataOf(configMap, TRUST_ROOTS_KEY), changedAt(configMap, "data", TRUST_ROOTS_KEY, now));
}

/** `text` is the bundle among the values in `linkerd-config`. */
export function configuredRootsIn(linkerdConfig: Manifest, text: string | undefined, now: Date): Holding[] {
  return holding(linkerdConfig, text, changedAt(linkerdConfig, "data", "values", now));
}

export function caBundleIn(configuration: Manifest | undefined, now: Date): Holding[] {
  if (!configuration) return [];
  const text = fromBase64(clientConfigOf(configuration)?.caBundle ?? "");
  return holding(
    configuration,
    text,
    changedAt(configuration, configuration.spec ? "spec" : "webhooks", undefined, now),
  );
}

export function certificateIn(secret: Manifest | undefined, now: Date): Holding[] {
  const key = [TLS_LAYOUT, LEGACY_LAYOUT].map(({ certificate }) => certificate).find((name) => dataOf(secret, name));
  if (!secret || !key) return [];
  return holding(secret, fromBase64(dataOf(secret, key)!), changedAt(secret, "data", key, now));
}

export function haveSignedIn(secrets: readonly (Manifest | undefined)[]): string[] | undefined {
  const records = secrets.flatMap((secret) => secret?.metadata.annotations?.[HAVE_SIGNED_ANNOTATION] ?? []);
  return records.length > 0 ? records.flatMap((record) => record.split(",")) : undefined;
}

const parsedValues = new WeakMap<Manifest, Readonly<Record<string, unknown>>>();

/** The `values` in `linkerd-config`. Many guards ask, and parsing them takes tens of milliseconds. */
export function configuredValues(linkerdConfig: Manifest | undefined): Readonly<Record<string, unknown>> {
  if (!linkerdConfig) return {};
  if (!parsedValues.has(linkerdConfig)) {
    const values = readYaml(dataOf(linkerdConfig, "values") ?? "", { lenient: true });
    parsedValues.set(linkerdConfig, isRecord(values) ? values : {});
  }
  return parsedValues.get(linkerdConfig)!;
}

/** One scalar of the `values` in `linkerd-config`, by its dotted path. */
export function configuredValue(linkerdConfig: Manifest | undefined, path: string): string | undefined {
  const value = valueAt(configuredValues(linkerdConfig), ...path.split("."));
  return typeof value === "object" || value === undefined || value === "" ? undefined : String(value);
}

/** How long a proxy's certificate stays valid once issued, in milliseconds. */
export function proxyCertificateLifetime(linkerdConfig: Manifest | undefined): number {
  const setting = (key: string): number | undefined =>
    parseGoDuration(configuredValue(linkerdConfig, `identity.issuer.${key}`));
  return (
    (setting("issuanceLifetime") ?? PROXY_CERTIFICATE_HOURS * HOUR) + (setting("clockSkewAllowance") ?? 20 * SECOND)
  );
}
