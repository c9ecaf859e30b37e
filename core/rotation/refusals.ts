/** Whether a rotation step is safe now, and if not, what holds it up. */
import { count, type Problem } from "../problems";
import { describeDuration, later, rfc3339, SECOND } from "../time";
import { type Certificate, sha256 } from "../pki/x509";
import { certificatesIn } from "./live";
import { type Proxy, restartCommands } from "./proxies";
import { type Holding, includes, type LiveTrust, type Step, takesSeveralSteps, type WantedTrust } from "./step";

/** A kubelet refreshes a mounted Secret or ConfigMap about every minute, and may answer from a cache as old again. */
export const DEFAULT_PROPAGATION_SECONDS = 180;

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

export function refusals(step: Step, wanted: WantedTrust, live: LiveTrust, around: Circumstances): Problem[] {
  if (takesSeveralSteps(step)) return [severalSteps(step, wanted)];
  const heldUp = (path: string, what: string, reason: string | undefined): Problem[] =>
    reason ? [{ path, message: `${what}: ${reason}` }] : [];
  if (step.newSigner)
    return heldUp("signer", `"${wanted.signer.name}" cannot sign yet`, distrust(wanted, live, around));
  if (step.retired.length === 0) return [];
  const reason = remainingUse(live, around);
  return heldUp(
    "authorities",
    `${subjects(step.retired)} cannot be removed yet`,
    reason && `${reason}\n${override(step.retired)}`,
  );
}

function subjects(roots: readonly Certificate[]): string {
  return roots.map(({ subject }) => `"${subject}"`).join(", ");
}

function override(roots: readonly Certificate[]): string {
  const entries = roots.map(({ fingerprint, subject }) => `  ${fingerprint}  (${subject})`);
  return ["Only if a root's key has leaked, accept an outage and list its fingerprint in abandon:", ...entries].join(
    "\n",
  );
}

function severalSteps({ added, newSigner, removed, relied }: Step, { signer }: WantedTrust): Problem {
  const changes = [
    added.length > 0 && `add ${added.map(({ name }) => `"${name}"`).join(", ")}`,
    newSigner && `make "${signer.name}" the signer`,
    removed.length > 0 && `remove ${subjects(removed)}`,
  ];
  const message = [
    `this update would ${changes.filter(Boolean).join(" and ")} at once, which breaks trust in the cluster's present roots.`,
    "A rotation takes three updates: add the new root under a new name, make it the signer, remove the old one.",
    "If you meant no rotation, undo the change of name or certificate; to take over an install, supply its roots.",
    override(removed.length > 0 ? removed : relied),
  ];
  return { path: "authorities", message: message.join("\n") };
}

/** When every pod that mounts these objects has seen their last change. Timestamps are cut to the second. */
function seenBy(holdings: readonly Holding[], { propagationSeconds }: Circumstances): Date {
  const changed = new Date(Math.max(0, ...holdings.map((holding) => holding.changed.getTime())));
  return later(changed, (propagationSeconds + 1) * SECOND);
}

function waitUntil(time: Date, now: Date): string {
  return `${describeDuration(time.getTime() - now.getTime())}, until ${rfc3339(time)}`;
}

function holders(holdings: readonly Holding[]): string {
  return holdings.map(({ holder }) => holder).join(", ");
}

/** Who would reject a certificate from the wanted signer. */
function distrust({ signer }: WantedTrust, { bundles }: LiveTrust, around: Circumstances): string | undefined {
  const lacking = bundles.filter(({ certificates }) => !includes(certificates, signer.certificate));
  if (lacking.length > 0) {
    return `it is missing from ${holders(lacking)}. Keep the old signer for one more update, so that the bundle gets there.`;
  }
  if (!around.dataPlane) return undefined;

  const settled = seenBy(bundles, around);
  const wait =
    around.now < settled
      ? `The injector may still hand out the old bundle: wait ${waitUntil(settled, around.now)}.`
      : undefined;
  const behind = around.dataPlane.proxies.filter(lacksRoot(signer.certificate, bundles[0]));
  if (behind.length === 0) return wait;
  return [
    `it is not trusted by ${count(behind.length, "pod")}.`,
    ...(wait ? [wait] : []),
    "Restart these workloads. A control plane whose chart is installed elsewhere needs the new helmValues instead.",
    restartCommands(behind),
  ].join("\n");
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
function remainingUse({ secrets }: LiveTrust, around: Circumstances): string | undefined {
  const { now, dataPlane } = around;
  const reloaded = seenBy(secrets, around);
  if (now < reloaded)
    return `a server may not have seen the last change of ${holders(secrets)}. Wait ${waitUntil(reloaded, now)}.`;
  if (!dataPlane) return undefined;

  const renewed = later(reloaded, dataPlane.certificateLifetime);
  const older = dataPlane.proxies.filter(({ created }) => created < reloaded);
  if (now >= renewed || older.length === 0) return undefined;
  const choice = `Wait ${waitUntil(renewed, now)}, or restart these workloads:`;
  return `${count(older.length, "pod")} may still hold a certificate from it. ${choice}\n${restartCommands(older)}`;
}
