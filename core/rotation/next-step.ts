import { nearsItsEnd } from "../pki/lifetimes";
import { rfc3339 } from "../time";
import type { Root, WantedTrust } from "./step";

export type TrustKind = "trustAnchors" | "webhookAuthorities";

const BEFORE_SIGNING: Record<TrustKind, string> = {
  trustAnchors: "restart every meshed workload, then ",
  webhookAuthorities: "",
};

const BEFORE_REMOVAL: Record<TrustKind, string> = {
  trustAnchors: "restart every meshed workload or wait until the proxies have renewed their certificates",
  webhookAuthorities: "wait until the webhook servers have loaded their new certificates",
};

/** The advice to start a rotation, for a root that nears its end. */
export function endingAdvice({ name, certificate }: Root, now: Date): string | undefined {
  if (!certificate || !nearsItsEnd(certificate, now)) return undefined;
  return `The root "${name}" ends on ${rfc3339(certificate.notAfter)}, and nothing renews it.`;
}

/** Where a rotation stands once the wanted roots are applied. It holds no countdown, so a second update leaves it. */
export function nextStep(
  kind: TrustKind,
  { roots, signer }: WantedTrust,
  haveSigned: readonly string[],
  now: Date,
): string {
  const others = roots.filter((root) => root !== signer);
  const lines = others.map(({ name, certificate }) =>
    certificate && haveSigned.includes(certificate.fingerprint)
      ? `Step 2 of 3 is done: "${signer.name}" signs in place of "${name}". Next, ${BEFORE_REMOVAL[kind]}, then remove "${name}" from authorities.`
      : `Step 1 of 3 is done: "${name}" is trusted, and "${signer.name}" signs. To rotate to it, ${BEFORE_SIGNING[kind]}set signer to "${name}".`,
  );
  const ending = endingAdvice(signer, now);
  if (others.length === 0) {
    lines.push(ending ? `${ending} Start a rotation: add a new root to authorities.` : "No rotation is under way.");
  }
  return `${kind}: ${lines.join(" ")}`;
}
