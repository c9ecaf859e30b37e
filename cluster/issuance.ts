/** Following cert-manager while it issues a Certificate. */
import { setTimeout as sleep } from "node:timers/promises";
import { coreRef, describeObject, fromBase64, type Manifest, type ObjectRef } from "../core/kubernetes/manifest";
import { TLS_LAYOUT } from "../core/linkerd/names";
import * as managed from "../core/pki/cert-manager";
import { dataOf } from "../core/rotation/live";
import { rfc3339, SECOND } from "../core/time";
import type { Cluster } from "./cluster";

export interface Order {
  readonly certificate: Manifest;
  readonly timeoutSeconds: number;
  /** What is wrong with the text of a Secret, each as a sentence. */
  judge(pair: Record<"certPem" | "privateKeyPem", string>): string[];
}

/** A Certificate and its Secret, at one time. */
export interface CertificateReading {
  readonly live?: Manifest;
  readonly certPem: string;
  readonly faults: readonly string[];
}

const POLL = SECOND / 2;

const secretOf = ({ metadata }: ObjectRef): ObjectRef => coreRef("Secret", metadata.name, metadata.namespace);

export async function readCertificate(cluster: Cluster, { certificate, judge }: Order): Promise<CertificateReading> {
  // In this order, since cert-manager fills the Secret before it says that it has.
  const live = await cluster.getNow(certificate);
  const secret = await cluster.getNow(secretOf(certificate));
  const [certPem = "", privateKeyPem = ""] = [TLS_LAYOUT.certificate, TLS_LAYOUT.key].map((key) =>
    fromBase64(dataOf(secret, key) ?? ""),
  );
  return { live, certPem, faults: certPem ? judge({ certPem, privateKeyPem }) : ["Its Secret is empty."] };
}

/** Orders the same certificate into a Secret that nothing mounts, and removes both. Returns why it would not do. */
export async function tryOut(cluster: Cluster, order: Order): Promise<string | undefined> {
  const certificate = managed.trialOf(order.certificate);
  const clear = async (): Promise<void> => {
    for (const ref of [certificate, managed.requestOf(certificate, 1), secretOf(certificate)])
      await cluster.remove(ref);
  };
  await clear();
  try {
    await cluster.create(certificate);
    return (await untilIssued(cluster, { ...order, certificate }, { certPem: "", faults: [] })).failure;
  } finally {
    await clear();
  }
}

/**
 * Waits until the Secret holds a sound certificate, and a new one if the Certificate has changed since `before`.
 * cert-manager keeps whatever in a Secret fits the names, whoever signed it, so it may have to be told to reissue.
 * `veto` runs before that, and its result stops it.
 */
export async function untilIssued(
  cluster: Cluster,
  order: Order,
  before: CertificateReading,
  veto?: () => Promise<string | undefined>,
): Promise<CertificateReading & { failure?: string }> {
  const { certificate, timeoutSeconds } = order;
  const isChanged = !managed.isApplied(certificate, before.live);
  const start = Date.now();
  for (let isTold = false; ; await sleep(POLL)) {
    const seen = await readCertificate(cluster, order);
    const { live, certPem, faults } = seen;
    const failing = (failure: string): CertificateReading & { failure: string } => ({ ...seen, failure });
    if (!live || !managed.isApplied(certificate, live))
      return failing("is not in the cluster as the stack has it. Run `pulumi up --refresh`, without --target.");
    const { isSeen, isIssuing, isReady, hasFailed } = managed.progressOf(live);
    const isNew = certPem !== before.certPem;
    if (faults.length === 0 && (!isChanged || (isNew && isReady && !isIssuing))) return seen;

    if (Date.now() - start > timeoutSeconds * SECOND)
      return failing(isSeen ? `is not ready after ${timeoutSeconds} s: ${await causeOf(cluster, live)}` : UNSEEN);
    if (!isSeen || isIssuing) continue;
    if (isNew && faults.length > 0) return failing(`came back unfit. ${faults.join(" ")}`);
    if (hasFailed && (isTold || !before.live)) return failing(`was not issued: ${await causeOf(cluster, live)}`);
    if (isTold || isNew) continue;
    const objection = await veto?.();
    if (objection) return failing(objection);
    isTold = await reissue(cluster, live);
  }
}

const UNSEEN = "has had no answer from cert-manager. Check that its controller runs.";

/** The Certificate's own conditions only repeat that it waits. Those of its request say for what. */
export async function causeOf(cluster: Cluster, live: Manifest): Promise<string> {
  const request = await cluster.getNow(managed.requestOf(live, managed.progressOf(live).revision + 1));
  const [culprit, kind] = request ? [request, "Ready"] : [live, "Issuing"];
  const { message = "no reason is given" } = managed.conditionOf(culprit, kind) ?? {};
  return `${describeObject(culprit)} says ${JSON.stringify(message)}.`;
}

/** As `cmctl renew` does. False if the Certificate has changed meanwhile. */
function reissue(cluster: Cluster, live: Manifest): Promise<boolean> {
  const issuing = {
    type: "Issuing",
    status: "True",
    reason: "ManuallyTriggered",
    message: "The Secret holds no certificate from this issuer",
    observedGeneration: live.metadata.generation,
    lastTransitionTime: rfc3339(cluster.now()),
  };
  const others = managed.conditionsOf(live).filter(({ type }) => type !== issuing.type);
  return cluster.amendStatus(live, { conditions: [...others, issuing] });
}
