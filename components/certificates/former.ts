/** Where certificates come from while a rotation keeps the former signer, and the args describe those of the next. */
import * as pulumi from "@pulumi/pulumi";
import type { ObjectReader } from "../../cluster/rotation";
import type { Pair } from "../../core/args/defaults";
import { coreRef, fromBase64 } from "../../core/kubernetes/manifest";
import { ISSUER_SECRET, TLS_LAYOUT } from "../../core/linkerd/names";
import { serversOf } from "../../core/linkerd/servers";
import { CERT_MANAGER_API, type IssuerRef } from "../../core/pki/cert-manager";
import { dataOf } from "../../core/rotation/live";
import type { TrustKind } from "../../core/rotation/words";
import type { MeshSettings } from "../scope/args";

type Pairs = Partial<Record<string, Required<Pair<pulumi.Input<string>>>>>;

/**
 * With the root's key we issue them, and so renew them. Without it, the issuer or the certificates that the cluster
 * has stay. Undefined if it has neither.
 */
export async function underFormerSigner(
  cluster: ObjectReader,
  kind: TrustKind,
  settings: MeshSettings,
): Promise<MeshSettings | undefined> {
  const { authorities, signer } = settings[kind];
  const root = authorities[signer]!;
  if (root.certPem === undefined || root.privateKeyPem !== undefined) return using(kind, settings, undefined);

  const issuer = { id: "issuer", namespace: settings.namespace, secret: { name: ISSUER_SECRET, ...TLS_LAYOUT } };
  const holders = kind === "trustAnchors" ? [issuer] : serversOf(settings);
  const metadata = { name: holders[0]!.secret.name, namespace: holders[0]!.namespace };
  const order = await cluster.get({ apiVersion: CERT_MANAGER_API, kind: "Certificate", metadata });
  if (order)
    return settings.certManager.enabled
      ? using(kind, settings, (order.spec as { issuerRef: IssuerRef }).issuerRef)
      : undefined;

  const pairs: Pairs = {};
  for (const { id, namespace, secret } of holders) {
    const live = await cluster.get(coreRef("Secret", secret.name, namespace));
    const [certPem, keyPem] = [secret.certificate, secret.key].map((field) => fromBase64(dataOf(live, field) ?? ""));
    if (!certPem || !keyPem) return undefined;
    pairs[id] = { certPem, privateKeyPem: pulumi.secret(keyPem) };
  }
  return using(kind, settings, undefined, pairs);
}

function using(kind: TrustKind, settings: MeshSettings, ref: IssuerRef | undefined, pairs: Pairs = {}): MeshSettings {
  const { certManager, extensions } = settings;
  const { validityHours, earlyRenewalHours } = settings[kind === "trustAnchors" ? "issuer" : "webhookCertificates"];
  const lifetime = { validityHours, earlyRenewalHours };
  if (kind === "trustAnchors")
    return { ...settings, issuer: { ...lifetime, ...pairs.issuer }, certManager: { ...certManager, issuerRef: ref } };
  const { tap, tapInjector, ...ofControlPlane } = pairs;
  return {
    ...settings,
    webhookCertificates: { ...lifetime, ...ofControlPlane },
    extensions: { ...extensions, viz: { ...extensions.viz, tap, tapInjector } },
    certManager: { ...certManager, webhookIssuerRef: ref },
  };
}
