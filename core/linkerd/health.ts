/** What `meshwright status` says of one cluster. It holds no key. */
import { nearsItsEnd, renewalNotice } from "../pki/lifetimes";
import { type Certificate, chainOf } from "../pki/x509";
import { count } from "../problems";
import type { Outlook } from "../rotation/plan";
import { phaseOf, type Reason, Staleness } from "../rotation/staleness";
import { distinct, includes, type LiveTrust, signersOf, trustedIn } from "../rotation/step";
import type { TrustKind } from "../rotation/words";
import { rfc3339 } from "../time";
import { PROXY_INJECTOR } from "./catalogue";
import type { Sight, WebhookSight } from "./sight";
import { dnsName } from "./webhooks";

/** The subjects of findings. They are the values of a metric's label. */
export type Check = "controlPlane" | "webhooks" | "admission" | "certificates" | "expiry" | "rotation" | "restarts";

/** What `status` finds out beyond a `Sight`. */
export interface Examination {
  readonly faults: Readonly<Record<"controlPlane" | "webhooks" | "admission" | "certificates", readonly string[]>>;
  /** The fingerprints of the certificates that cert-manager is on course to renew. */
  readonly renewing: readonly string[];
  /** What could not be read, and why. */
  readonly unread: readonly string[];
  /** What was left out on purpose, or for want of a permission that is optional. */
  readonly unchecked: readonly string[];
}

export interface CertificateStatus {
  /** `trust anchor`, `issuer`, `intermediate`, `webhook CA`, or a webhook's name. */
  readonly role: string;
  readonly subject: string;
  readonly fingerprint: string;
  readonly notAfter: string;
  /** For a root. */
  readonly signs?: boolean;
  readonly state: "ok" | "ending" | "expired";
}

export interface Health {
  readonly namespace: string;
  readonly versions: { readonly controlPlane?: string; readonly proxies: Record<string, number> };
  readonly certificates: CertificateStatus[];
  readonly rotation: Record<TrustKind, { readonly phase: Outlook["phase"] }>;
  /** What must restart, and from when. */
  readonly workloads: { kind: string; namespace: string; name: string; pods: number; reasons: Reason[] }[];
  readonly restartFrom?: string;
  /** What needs doing. */
  readonly findings: string[];
  /** How many of those each check has. */
  readonly checks: Record<Check, number>;
  readonly unread: readonly string[];
  readonly unchecked: readonly string[];
}

export const RESTORE = "Put it back with whatever installed Linkerd, such as `pulumi up --refresh`.";

export function healthOf(sight: Sight, { faults, renewing, unread, unchecked }: Examination): Health {
  const { namespace, now, anchors, webhooks, values, pods } = sight;
  const staleness = new Staleness(sight);
  const stale = staleness.workloadsOf(pods);
  const from = staleness.notBefore(stale);
  const restartFrom = from && stale.length > 0 ? rfc3339(from) : undefined;
  const phases = webhooks.map((live) => phaseOf(live, now));
  const rotation: Health["rotation"] = {
    trustAnchors: { phase: phaseOf(anchors, now) },
    webhookAuthorities: { phase: phases.find((phase) => phase !== "steady") ?? "steady" },
  };
  const certificates = certificatesOf(sight, renewing);
  const proxies: Record<string, number> = Object.create(null);
  for (const { version = "unknown", lacksProxy } of pods)
    if (!lacksProxy) proxies[version] = (proxies[version] ?? 0) + 1;

  const lacking = pods.filter(({ lacksProxy }) => lacksProxy).length;
  const found: Record<Check, readonly string[]> = {
    ...faults,
    certificates: [
      ...identityFaults(sight),
      ...webhooks.flatMap((one) => servingFaults(one, sight)),
      ...faults.certificates,
    ],
    expiry: certificates.flatMap(expiryFinding),
    rotation: Object.entries(rotation).flatMap(([kind, { phase }]) => rotationFinding(kind, phase, sight)),
    restarts: stale.length > 0 ? [restartFinding(stale.length, lacking, restartFrom)] : [],
  };
  const findings = Object.values(found).flat();
  const checks = Object.fromEntries(
    Object.entries(found).map(([check, all]) => [check, all.length]),
  ) as Health["checks"];
  const workloads = stale.map(({ apiVersion: _, ...workload }) => ({ ...workload, pods: workload.pods.length }));
  const versions = { controlPlane: values?.linkerdVersion, proxies };
  return { namespace, versions, certificates, rotation, workloads, restartFrom, findings, checks, unread, unchecked };
}

/** Why a pod that started now would get no identity. */
export function identityFaults(sight: Sight): string[] {
  return chainFaults("the issuer", "the trust anchors", sight.anchors, sight);
}

/** Why the API server would not trust the injector. */
export function injectorTrustFaults(sight: Sight): string[] {
  return sight.webhooks.filter(({ server }) => server === PROXY_INJECTOR).flatMap((one) => servingFaults(one, sight));
}

function servingFaults(webhook: WebhookSight, sight: Sight): string[] {
  return chainFaults(`the ${webhook.server.shortName}'s certificate`, "its caBundle", webhook, sight);
}

function chainFaults(what: string, against: string, live: LiveTrust, { now, isPartial }: Sight): string[] {
  const [held] = live.secrets;
  if (!held || live.bundles.length === 0)
    return isPartial ? [] : [`There is nothing valid to read as ${held ? `${against} for ${what}` : what}. ${RESTORE}`];
  const valid = (all: readonly Certificate[]): Certificate[] => all.filter(({ notAfter }) => now <= notAfter);
  const isSound = now <= held.certificates[0]!.notAfter && chainOf(valid(held.certificates), valid(trustedIn(live)));
  return isSound ? [] : [`In ${held.holder}, ${what} does not verify against ${against}. ${RESTORE}`];
}

function certificatesOf(
  { namespace, anchors, webhooks, now }: Sight,
  renewing: readonly string[],
): CertificateStatus[] {
  const entry = (role: string, certificate: Certificate, signs?: boolean): CertificateStatus => {
    const { subject, fingerprint, notAfter } = certificate;
    const isEnding =
      signs === undefined ? +notAfter - +now < renewalNotice(certificate) : signs && nearsItsEnd(certificate, now);
    const state = now > notAfter ? "expired" : isEnding && !renewing.includes(fingerprint) ? "ending" : "ok";
    return { role, subject, fingerprint, notAfter: rfc3339(notAfter), signs, state };
  };
  const roots = (role: string, sets: readonly LiveTrust[], except: readonly Certificate[]): CertificateStatus[] => {
    const signers = sets.flatMap((live) =>
      live.secrets.length > 0 ? signersOf(live, trustedIn(live)) : trustedIn(live),
    );
    return distinct(sets.flatMap(trustedIn))
      .filter((root) => !includes(except, root))
      .map((root) => entry(role, root, includes(signers, root)));
  };
  const serving = webhooks.flatMap((live) => {
    const { server, secrets } = live;
    // The chart's own serving certificates are their own CAs, so they show without their Secrets too.
    const leaf =
      secrets[0]?.certificates[0] ?? trustedIn(live).find((one) => one.namesHost(dnsName(server, namespace)));
    return leaf ? [[server.shortName, leaf] as const] : [];
  });
  const [issuer] = anchors.secrets[0]?.certificates ?? [];
  const leaves = [...(issuer ? [issuer] : []), ...serving.map(([, certificate]) => certificate)];
  const known = [...leaves, ...[anchors, ...webhooks].flatMap(trustedIn)];
  const between = distinct(
    [anchors, ...webhooks].flatMap(({ secrets }) => secrets.flatMap(({ certificates }) => certificates)),
  );
  return [
    ...roots("trust anchor", [anchors], []),
    ...(issuer ? [entry("issuer", issuer)] : []),
    ...roots("webhook CA", webhooks, leaves),
    ...serving.map(([name, certificate]) => entry(name, certificate)),
    ...between.filter((one) => !includes(known, one)).map((one) => entry("intermediate", one)),
  ];
}

function expiryFinding({ role, subject, notAfter, state, signs }: CertificateStatus): string[] {
  const fix = signs === undefined ? "Renew it." : signs ? "Rotate it." : "Remove it.";
  const which = `The ${role} certificate ${JSON.stringify(subject)}`;
  return state === "ok" ? [] : [`${which} ${state === "expired" ? "expired" : "ends"} on ${notAfter}. ${fix}`];
}

function restartFinding(workloads: number, lacking: number, from: string | undefined): string {
  const without =
    lacking > 0
      ? `, with ${count(lacking, "pod")} that should have a proxy and ${lacking > 1 ? "have" : "has"} none`
      : "";
  return `${count(workloads, "workload")} must restart${without}: run \`meshwright restart\`${from ? `, which waits until ${from}` : ""}.`;
}

function rotationFinding(kind: string, phase: Outlook["phase"], { anchors }: Sight): string[] {
  // Only the Secrets show which root signs.
  const added = `a second root is trusted${anchors.secrets.length > 0 ? ", and does not sign yet" : ""}`;
  const left = phase === "added" ? added : "a former signer is still trusted";
  return phase === "steady" ? [] : [`A rotation of ${kind} is under way: ${left}.`];
}
