/** Where a rotation stands, what comes next and what holds it up, as data. `words.ts` renders it. */
import { nearsItsEnd } from "../pki/lifetimes";
import { Certificate, sha256 } from "../pki/x509";
import { later, SECOND } from "../time";
import { certificatesIn } from "./live";
import type { Proxy, Workload } from "./proxies";
import {
  type Holding,
  includes,
  type LiveTrust,
  type Root,
  type Step,
  takesSeveralSteps,
  type WantedTrust,
} from "./step";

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

export type Blocker =
  | { readonly kind: "several-steps" }
  /** Bundles that lack the new signer. */
  | { readonly kind: "bundle"; readonly holders: readonly string[] }
  /** Objects whose last change some pod may not have seen. */
  | { readonly kind: "wait"; readonly holders: readonly string[]; readonly until: Date }
  /** One entry for each pod to restart. Past `orUntil`, none needs it any more. */
  | { readonly kind: "workload"; readonly workloads: readonly Workload[]; readonly orUntil?: Date };

/** Where things stand once the wanted roots are applied. */
export interface Outlook {
  /** `added`: a second root is trusted. `switched`: a former signer is still trusted. */
  readonly phase: "steady" | "added" | "switched";
  /** What each root still needs. `replace` is for a lone signer that nears its end. */
  readonly next: readonly { readonly action: "sign" | "remove" | "replace"; readonly root: Root }[];
}

export interface RotationPlan extends Outlook {
  readonly wanted: WantedTrust;
  readonly live: LiveTrust;
  readonly step: Step;
  /** Empty if the step is safe now. */
  readonly blockers: readonly Blocker[];
}

export function planRotation(step: Step, wanted: WantedTrust, live: LiveTrust, around: Circumstances): RotationPlan {
  const blockers = blockersOf(step, wanted, live, around);
  return { wanted, live, step, blockers, ...outlookOf(wanted, step.haveSigned, around.now) };
}

export function outlookOf({ roots, signer }: WantedTrust, haveSigned: readonly string[], now: Date): Outlook {
  const hasSigned = ({ certificate }: Root): boolean => haveSigned.some((one) => one === certificate?.fingerprint);
  const others = roots.filter((root) => root !== signer);
  if (others.length === 0) {
    const ending = signer.certificate && nearsItsEnd(signer.certificate, now);
    return { phase: "steady", next: ending ? [{ action: "replace", root: signer }] : [] };
  }
  const next = others.map((root) => ({ action: hasSigned(root) ? "remove" : "sign", root }) as const);
  return { phase: others.some(hasSigned) ? "switched" : "added", next };
}

function blockersOf(step: Step, wanted: WantedTrust, live: LiveTrust, around: Circumstances): Blocker[] {
  if (takesSeveralSteps(step)) return [{ kind: "several-steps" }];
  if (step.newSigner) return distrust(wanted, live, around);
  return step.retired.length > 0 ? remainingUse(live, around) : [];
}

/** When every pod that mounts these objects has seen their last change. Timestamps are cut to the second. */
function seenBy(holdings: readonly Holding[], { propagationSeconds }: Circumstances): Date {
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
function distrust({ signer }: WantedTrust, { bundles }: LiveTrust, around: Circumstances): Blocker[] {
  const lacking = bundles.filter(({ certificates }) => !includes(certificates, signer.certificate));
  if (lacking.length > 0) return [{ kind: "bundle", holders: lacking.map(({ holder }) => holder) }];
  if (!around.dataPlane) return [];
  const behind = around.dataPlane.proxies.filter(lacksRoot(signer.certificate, bundles[0]));
  return [...waitFor(bundles, around), ...restarts(behind)];
}

function lacksRoot(root: Certificate | undefined, live: Holding | undefined): (proxy: Proxy) => boolean {
  // The chart hashes its value as given, and users' values often end in a newline.
  const text = live?.certificates.map(({ pem }) => pem).join("\n") ?? "";
  const liveHashes = [sha256(text), sha256(`${text}\n`)];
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

/** What may still present a certificate from a former signer. */
function remainingUse({ secrets }: LiveTrust, around: Circumstances): Blocker[] {
  const { now, dataPlane } = around;
  const reloaded = seenBy(secrets, around);
  if (now < reloaded || !dataPlane) return waitFor(secrets, around);
  const renewed = later(reloaded, dataPlane.certificateLifetime);
  const older = dataPlane.proxies.filter(({ created }) => created < reloaded);
  return now < renewed ? restarts(older, renewed) : [];
}
