/** `issuer.fromCluster`: while the signer has no key, the issuer is the one that the cluster holds. */
import * as pulumi from "@pulumi/pulumi";
import type { ObjectReader } from "../../cluster/rotation";
import type { Pair } from "../../core/args/defaults";
import { coreRef, describeObject, fromBase64, type ObjectRef } from "../../core/kubernetes/manifest";
import { ISSUER_SECRET, LEGACY_LAYOUT, TLS_LAYOUT } from "../../core/linkerd/names";
import { refuse, when } from "../../core/problems";
import { dataOf } from "../../core/rotation/live";
import { onRealEngine } from "../run/engine";
import type { MeshSettings } from "../scope/args";
import type { Scope } from "../scope/scope";
import { type CertificateSource, declareSecret, type Issuing } from "./source";

export async function pairIn(
  objects: ObjectReader,
  secret: ObjectRef,
): Promise<Required<Pair<pulumi.Input<string>>> | undefined> {
  const live = await objects.get(secret);
  const layout = [TLS_LAYOUT, LEGACY_LAYOUT].find(
    ({ certificate, key }) => dataOf(live, certificate) && dataOf(live, key),
  );
  const text = (field: string): string => fromBase64(dataOf(live, field)!);
  return layout && { certPem: text(layout.certificate), privateKeyPem: pulumi.secret(text(layout.key)) };
}

function isKept({ issuer, trustAnchors: { authorities, signer } }: MeshSettings): boolean {
  const { certPem, privateKeyPem } = authorities[signer]!;
  return (
    issuer.fromCluster === true && issuer.certPem === undefined && certPem !== undefined && privateKeyPem === undefined
  );
}

/** The settings with that issuer as a supplied one. `saved` has the state's copies, for a Secret that has been deleted. */
export async function withKeptIssuer(scope: Scope, settings: MeshSettings, saved: ObjectReader): Promise<MeshSettings> {
  if (!isKept(settings)) return settings;
  const path = "issuer.fromCluster";
  refuse(
    scope.subject,
    when(
      scope.component.isExport,
      path,
      "needs a cluster, and an export has none: supply the issuer's certPem and privateKeyPem",
    ),
  );
  const [cluster, secret] = [await scope.cluster(), coreRef("Secret", ISSUER_SECRET, settings.namespace)];
  const pair = (cluster && (await pairIn(cluster, secret))) ?? (await pairIn(saved, secret));
  const fix = "Give the signer's privateKeyPem, or the issuer's certPem and privateKeyPem.";
  refuse(
    scope.subject,
    when(!pair && cluster && onRealEngine(), path, `finds no issuer in ${describeObject(secret)}. ${fix}`),
  );
  return { ...settings, issuer: { ...settings.issuer, ...pair } };
}

/** Where no cluster can be read, as under mocks, the Secret's data is not known. */
export function kept(issuing: Issuing): CertificateSource {
  return {
    serves: ({ path }) => path === "issuer" && isKept(issuing.settings),
    fill(need) {
      declareSecret(issuing, need);
      return { expiry: pulumi.output(pulumi.runtime.isDryRun() ? pulumi.unknown : undefined) as never };
    },
  };
}
