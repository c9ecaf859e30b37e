/** Whether Linkerd's programs can load and use what is in their Secrets. No message holds a key. */
import { describeObject, fromBase64, type Manifest } from "../kubernetes/manifest";
import * as faults from "../pki/certificate-faults";
import { tryPem } from "../pki/pem";
import { loadCertificates, loadPrivateKey } from "../pki/strict-pem";
import { issuerProblems, servingProblems } from "../pki/supplied";
import { type Certificate, chainOf } from "../pki/x509";
import type { Problem } from "../problems";
import { dataOf } from "../rotation/live";
import { type LiveTrust, trustedIn } from "../rotation/step";
import * as names from "./names";
import type { Sight, WebhookSight } from "./sight";
import { parseVersion } from "./version";
import { clientConfigOf, dnsName, possibleSecrets } from "./webhooks";

export function anchorFaults({ anchors, values, now }: Sight): string[] {
  const version = parseVersion(values?.linkerdVersion ?? "");
  return trustedIn(anchors).flatMap((anchor) =>
    about(`The trust anchor ${JSON.stringify(anchor.subject)}`, [
      faults.parseFault(anchor, version),
      faults.anchorAlgorithmFault(anchor, version),
      earlyFault(anchor, now),
    ]),
  );
}

export function issuerFaults(secret: Manifest, { anchors, values, namespace, now }: Sight): string[] {
  const { identity, linkerdVersion = "", identityTrustDomain = names.DEFAULT_TRUST_DOMAIN } = values ?? {};
  const isExternal = values
    ? identity?.issuer?.scheme === names.TLS_LAYOUT.type
    : !!dataOf(secret, names.TLS_LAYOUT.key);
  const purpose = { version: parseVersion(linkerdVersion), proxies: names.proxyNames(namespace, identityTrustDomain) };
  // Which copy of the anchors `linkerd check` reads depends on the scheme.
  const copy = isExternal
    ? unloadable(`${names.CA_KEY} in ${describeObject(secret)}`, textOf(secret, names.CA_KEY))
    : unloadable(`identityTrustAnchorsPEM in ${names.LINKERD_CONFIG_MAP}`, values?.identityTrustAnchorsPEM);
  return [
    ...(values ? copy : []),
    ...pairFaults(secret, isExternal ? names.TLS_LAYOUT : names.LEGACY_LAYOUT, now),
    ...problemsIn(anchors, (file, signer) => issuerProblems(file, purpose, signer)),
  ];
}

/** `secret` is undefined where it was not read. */
export function webhookFaults(secret: Manifest | undefined, webhook: WebhookSight, sight: Sight): string[] {
  const { server, configuration } = webhook;
  const { service, caBundle = "" } = clientConfigOf(configuration) ?? {};
  const bundle = unloadable(`The caBundle of ${describeObject(configuration)}`, fromBase64(caBundle));
  if (!secret) return bundle;
  const layout = possibleSecrets(server).find(({ name }) => name === secret.metadata.name)!;
  const host = dnsName({ ...server, service: service?.name ?? server.service }, service?.namespace ?? sight.namespace);
  const purpose = { version: parseVersion(sight.values?.linkerdVersion ?? "") };
  return [
    ...bundle,
    ...pairFaults(secret, layout, sight.now),
    ...problemsIn(webhook, (file, signer) => servingProblems(file, host, signer, purpose)),
  ];
}

function pairFaults(secret: Manifest, layout: names.SecretLayout, now: Date): string[] {
  const place = (key: string): string => `${key} in ${describeObject(secret)}`;
  const file = load(loadCertificates, textOf(secret, layout.certificate));
  const key = load(loadPrivateKey, textOf(secret, layout.key));
  const [leaf] = file.value ?? [];
  return [
    ...about(place(layout.certificate), [
      file.fault,
      leaf && earlyFault(leaf, now),
      leaf && key.value && faults.keyMatchFault(leaf, key.value),
    ]),
    ...about(place(layout.key), [key.fault]),
  ];
}

/** A chain that leads to no root is reported with the trust. */
function problemsIn(
  live: LiveTrust,
  judge: (file: readonly Certificate[], signer?: Certificate) => Problem[],
): string[] {
  const [held] = live.secrets;
  if (!held) return [];
  const signer = trustedIn(live).find((root) => chainOf(held.certificates, [root]));
  return judge(held.certificates, signer).map(({ message }) => `In ${held.holder}, ${message}`);
}

/** An end is reported with the other ends. */
function earlyFault(certificate: Certificate, now: Date): faults.Fault {
  return now < certificate.notBefore ? faults.validityFault(certificate, now) : undefined;
}

function load<T>(read: (text: string) => T, text: string | undefined): { value?: T; fault?: string } {
  return text ? tryPem(() => read(text)) : { fault: "is missing or empty. Put it back." };
}

const unloadable = (place: string, text: string | undefined): string[] =>
  about(place, [load(loadCertificates, text).fault]);
const textOf = (secret: Manifest, key: string): string => fromBase64(dataOf(secret, key) ?? "");
const about = (subject: string, found: readonly faults.Fault[]): string[] =>
  found.flatMap((fault) => (fault ? `${subject} ${fault}` : []));
