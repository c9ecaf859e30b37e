/** A rotation plan in English and kubectl commands. */
import { Certificate } from "../pki/x509";
import { count, type Problem, when } from "../problems";
import { describeDuration, rfc3339 } from "../time";
import type { Blocker, Outlook, RotationPlan } from "./plan";
import type { Workload } from "./proxies";
import type { Step, WantedTrust } from "./step";

export type TrustKind = "trustAnchors" | "webhookAuthorities";

export function refusalsOf({ step, wanted, blockers }: RotationPlan, now: Date): Problem[] {
  if (blockers.length === 0) return [];
  if (blockers[0]!.kind === "several-steps") return [severalSteps(step, wanted)];
  const { bundle, wait, workload } = Object.fromEntries(blockers.map((blocker) => [blocker.kind, blocker])) as {
    [One in Blocker as One["kind"]]?: One;
  };
  const until = (time: Date): string => `${describeDuration(time.getTime() - now.getTime())}, until ${rfc3339(time)}`;
  const pods = workload && count(workload.workloads.length, "pod");
  const signing = [
    bundle &&
      `it is missing from ${bundle.holders.join(", ")}. Keep the old signer for one more update, so that the bundle gets there.`,
    pods && `it is not trusted by ${pods}.`,
    wait && `The injector may still hand out the old bundle: wait ${until(wait.until)}.`,
    pods &&
      "Restart these workloads. A control plane whose chart is installed elsewhere needs the new helmValues instead.",
  ];
  const removing = [
    wait && `a server may not have seen the last change of ${wait.holders.join(", ")}. Wait ${until(wait.until)}.`,
    workload?.orUntil &&
      `${pods} may still hold a certificate from it. Wait ${until(workload.orUntil)}, or restart these workloads:`,
  ];
  const lines = [...(step.newSigner ? signing : removing), workload && restartCommands(workload.workloads)];
  const reason = lines.filter(Boolean).join("\n");
  if (step.newSigner) return when(true, "signer", `"${wanted.signer.name}" cannot sign yet: ${reason}`);
  const message = `${subjects(step.retired)} cannot be removed yet: ${reason}\n${override(step.retired)}`;
  return [{ path: "authorities", message }];
}

function subjects(roots: readonly Certificate[]): string {
  return roots.map(({ subject }) => `"${subject}"`).join(", ");
}

function override(roots: readonly Certificate[]): string {
  const entries = roots.map(({ fingerprint, subject }) => `\n  ${fingerprint}  (${subject})`).join("");
  return `Only if a root's key has leaked, accept an outage and list its fingerprint in abandon:${entries}`;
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

const MOST_COMMANDS = 50;

/** One line for each workload. */
export function restartCommands(workloads: readonly Workload[]): string {
  const all = workloads.map(
    ({ kind, namespace, name }) =>
      `kubectl -n ${namespace} ${kind === "Pod" ? "delete" : "rollout restart"} ${kind.toLowerCase()}/${name}`,
  );
  const commands = [...new Set(all)].sort();
  const rest = commands.length - MOST_COMMANDS;
  const more = rest > 0 ? [`# and ${count(rest, "more workload")}, which the next preview lists`] : [];
  return [...commands.slice(0, MOST_COMMANDS), ...more].join("\n");
}

export function endingAdvice(name: string, { notAfter }: Certificate): string {
  return `The root "${name}" ends on ${rfc3339(notAfter)}, and nothing renews it.`;
}

/** `advice` is for the certificates below the roots. It holds no countdown, so a second update leaves it. */
export function nextStep(kind: TrustKind, signer: string, { next }: Outlook, advice: readonly string[] = []): string {
  const hasProxies = kind === "trustAnchors";
  const beforeSigning = hasProxies ? "restart every meshed workload, then " : "";
  const beforeRemoval = hasProxies
    ? "restart every meshed workload or wait until the proxies have renewed their certificates"
    : "wait until the webhook servers have loaded their new certificates";
  const lines = next.map(({ action, root: { name, certificate } }) => {
    if (action === "replace")
      return `${endingAdvice(name, certificate!)} Start a rotation: add a new root to authorities.`;
    return action === "remove"
      ? `Step 2 of 3 is done: "${signer}" signs in place of "${name}". Next, ${beforeRemoval}, then remove "${name}" from authorities.`
      : `Step 1 of 3 is done: "${name}" is trusted, and "${signer}" signs. To rotate to it, ${beforeSigning}set signer to "${name}".`;
  });
  return `${kind}: ${[...advice, ...lines].join(" ") || "No rotation is under way."}`;
}
