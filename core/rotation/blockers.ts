/** What in one cluster holds up signing with a root, or dropping one. */
import { Certificate, sha256 } from "../pki/x509";
import { later, SECOND } from "../time";
import { certificatesIn } from "./live";
import type { Proxy, Workload } from "./proxies";
import { distinct, type Holding, includes, type LiveTrust, type WantedTrust } from "./step";

/** The data plane, for a step of the trust anchors. Webhook CAs have none. */
export interface DataPlane {
  readonly proxies: readonly Proxy[];
  /** How long a proxy's certificate lasts, in milliseconds. */
  readonly certificateLifetime: number;
}

export interface Circumstances {
  readonly now: Date;
  readonly propagationSeconds: number;
  readonly dataPlane?: DataPlane;
}

/** `peer` names the other cluster in which it lies. */
export type Blocker = { readonly peer?: string } & (
  | { readonly kind: "several-steps" }
  /** Bundles that lack the new signer. */
  | { readonly kind: "bundle"; readonly holders: readonly string[] }
  /** Objects whose last change some pod may not have seen. */
  | { readonly kind: "wait"; readonly holders: readonly string[]; readonly until: Date }
  /** One entry for each pod to restart. Past `orUntil`, none needs it any more. */
  | { readonly kind: "workload"; readonly workloads: readonly Workload[]; readonly orUntil?: Date }
  | { readonly kind: "unreadable"; readonly reason: string }
  /** A peer signs with the root, or has set out to. */
  | { readonly kind: "signing" }
  /** A peer has dropped the root, or has set out to. */
  | { readonly kind: "dropping" }
);

/** When every pod that mounts these objects has seen their last change. Timestamps are cut to the second. */
export function seenBy(
  holdings: readonly Holding[],
  { propagationSeconds }: Pick<Circumstances, "propagationSeconds">,
): Date {
  const changed = new Date(Math.max(0, ...holdings.map((holding) => holding.changed.getTime())));
  return later(changed, (propagationSeconds + 1) * SECOND);
}

function waitFor(holdings: readonly Holding[], around: Circumstances): Blocker[] {
  const until = seenBy(holdings, around);
  return around.now < until ? [{ kind: "wait", holders: holdings.map(({ holder }) => holder), until }] : [];
}

function restarts(proxies: readonly Proxy[], orUntil?: Date): Blocker[] {
  return proxies.length > 0 ? [{ kind: "workload", workloads: proxies.map(({ workload }) => workload), orUntil }] : [];
}

/** Who would reject a certificate from the wanted signer. */
export function distrust({ signer }: WantedTrust, { bundles, secrets }: LiveTrust, around: Circumstances): Blocker[] {
  const lacking = bundles.filter(({ certificates }) => !includes(certificates, signer.certificate));
  if (lacking.length > 0) return [{ kind: "bundle", holders: lacking.map(({ holder }) => holder) }];
  if (!around.dataPlane) return [];
  const behind = around.dataPlane.proxies.filter(lacksRoot(signer.certificate, bundles[0]));
  // A deleted issuer comes back at once under the oldest root, which the earlier bundles had too.
  const isOldest = bundles[0]?.certificates.every(({ notBefore }) => notBefore >= signer.certificate!.notBefore);
  return [...(secrets.length === 0 && isOldest ? [] : waitFor(bundles, around)), ...restarts(behind)];
}

/** What the proxies trust, as one bundle. A root that the stack has let go of counts only if they trust no other. */
export function trustOfProxies({ proxies }: DataPlane, pinned: readonly Certificate[]): Holding[] {
  const trusted = distinct([...new Set(proxies.map(({ bundle }) => bundle))].flatMap(certificatesIn));
  const kept = trusted.filter((root) => includes(pinned, root));
  const certificates = kept.length > 0 ? kept : trusted;
  return trusted.length > 0 ? [{ holder: "the running proxies", certificates, changed: new Date(0) }] : [];
}

/** What a pod's annotation may say of this bundle. The chart hashes its value as given, which often ends in a newline. */
export function hashesOf(bundle: readonly Certificate[]): string[] {
  const text = bundle.map(({ pem }) => pem).join("\n");
  return [sha256(text), sha256(`${text}\n`)];
}

function lacksRoot(root: Certificate | undefined, live: Holding | undefined): (proxy: Proxy) => boolean {
  const liveHashes = hashesOf(live?.certificates ?? []);
  const verdicts = new Map<string, boolean>();
  return ({ bundle, bundleHash, created }) => {
    if (bundle !== undefined) {
      if (!verdicts.has(bundle)) verdicts.set(bundle, !includes(certificatesIn(bundle), root));
      return verdicts.get(bundle)!;
    }
    // This proxy read the ConfigMap when it started, whatever its annotation promises.
    return !live || created < live.changed || (bundleHash !== undefined && !liveHashes.includes(bundleHash));
  };
}

/** Proxies from before `reloaded` may hold a certificate from a former issuer, until `renewed`. */
export function handoverOf(
  secrets: readonly Holding[],
  around: Circumstances,
  { certificateLifetime }: DataPlane,
): { reloaded: Date; renewed: Date } {
  const reloaded = seenBy(secrets, around);
  return { reloaded, renewed: later(reloaded, certificateLifetime) };
}

/** What may still present a certificate from a former signer. */
export function remainingUse({ secrets }: LiveTrust, around: Circumstances): Blocker[] {
  const { now, dataPlane } = around;
  if (now < seenBy(secrets, around) || !dataPlane) return waitFor(secrets, around);
  const { reloaded, renewed } = handoverOf(secrets, around, dataPlane);
  const older = dataPlane.proxies.filter(({ created }) => created < reloaded);
  return now < renewed ? restarts(older, renewed) : [];
}
