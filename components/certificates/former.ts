/** Where certificates come from while a rotation keeps the former signer, and the args describe those of the next. */
import type * as pulumi from "@pulumi/pulumi";
import type { ObjectReader } from "../../cluster/rotation";
import type { Pair } from "../../core/args/defaults";
import { coreRef } from "../../core/kubernetes/manifest";
import { ISSUER_SECRET, TLS_LAYOUT } from "../../core/linkerd/names";
import { serversOf } from "../../core/linkerd/servers";
import { CERT_MANAGER_API, type IssuerRef } from "../../core/pki/cert-manager";
import type { TrustKind } from "../../core/rotation/words";
import type { MeshSettings } from "../scope/args";
import { pairIn } from "./kept";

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
    pairs[id] = await pairIn(cluster, coreRef("Secret", secret.name, namespace));
    if (!pairs[id]) return undefined;
  }
  return using(kind, settings, undefined, pairs);
}

function using(kind: TrustKind, settings: MeshSettings, ref: IssuerRef | undefined, pairs: Pairs = {}): MeshSettings {
  const { certManager, extensions } = settings;
  const { validityHours, earlyRenewalHours } = settings[kind === "trustAnchors" ? "issuer" : "webhookCertificates"];
  const lifetime = { validityHours, earlyRenewalHours };
  if (kind === "trustAnchors")
    return {
      ...settings,
      issuer: { ...lifetime, fromCluster: settings.issuer.fromCluster, ...pairs.issuer },
      certManager: { ...certManager, issuerRef: ref },
    };
  const { tap, tapInjector, ...ofControlPlane } = pairs;
  return {
    ...settings,
    webhookCertificates: { ...lifetime, ...ofControlPlane },
    extensions: { ...extensions, viz: { ...extensions.viz, tap, tapInjector } },
    certManager: { ...certManager, webhookIssuerRef: ref },
  };
}
