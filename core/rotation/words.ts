/** A rotation plan in English and kubectl commands. */
import { Certificate } from "../pki/x509";
import { count, type Problem, when } from "../problems";
import { describeDuration, rfc3339 } from "../time";
import type { Blocker } from "./blockers";
import type { Outlook, RotationPlan } from "./plan";
import type { Workload } from "./proxies";
import { isEmpty, type Step, type WantedTrust } from "./step";

export type TrustKind = "trustAnchors" | "webhookAuthorities";

export function refusalsOf(plan: RotationPlan, now: Date): Problem[] {
  const own = plan.blockers.filter(({ peer }) => peer === undefined);
  return [...ownRefusals({ ...plan, blockers: own }, now), ...peerRefusals(plan)];
}

function peerRefusals({ step, wanted, live, blockers }: RotationPlan): Problem[] {
  const refused = isEmpty(live)
    ? "this new mesh would not share trust with its peer. Give it the roots and the signer that the peer has."
    : step.newSigner
      ? `"${wanted.signer.name}" cannot sign yet.`
      : `${subjects(step.removed)} cannot be removed yet.`;
  return [...new Set(blockers.flatMap(({ peer }) => peer ?? []))].map((name) => {
    const lines = blockers
      .filter(({ peer }) => peer === name)
      .flatMap((one) => [describeBlocker(one), ...(one.kind === "workload" ? [restartCommands(one.workloads)] : [])]);
    return { path: `rotation.peers.${name}`, message: [refused, ...lines].join("\n") };
  });
}

/** One sentence, with no countdown in it. */
export function describeBlocker(blocker: Blocker): string {
  const place = blocker.peer === undefined ? "this cluster" : `the peer "${blocker.peer}"`;
  const update = "Update its stack first.";
  switch (blocker.kind) {
    case "several-steps":
      return "The edit takes several steps at once.";
    case "bundle":
      return `The new signer is missing from ${blocker.holders.join(", ")} in ${place}. ${update}`;
    case "wait":
      return `Pods in ${place} may not see the last change of ${blocker.holders.join(", ")} until ${rfc3339(blocker.until)}.`;
    case "workload": {
      const pods = `In ${place}, ${count(blocker.workloads.length, "pod")} must restart`;
      return blocker.orUntil
        ? `${pods}, or may hold a certificate from the old root until ${rfc3339(blocker.orUntil)}.`
        : `${pods} to trust the new root.`;
    }
    case "unreadable":
      return `Nothing shows that the step is safe for ${place}: ${blocker.reason}.`;
    case "signing":
      return `The root still signs in ${place}, or an update there has set out to sign with it. ${update}`;
    case "dropping":
      return `An update in ${place} has dropped the new signer, or has set out to. Give it that root, and update its stack first.`;
  }
}

function ownRefusals({ step, wanted, blockers }: RotationPlan, now: Date): Problem[] {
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
    "A Mesh in a cluster can take them by itself: keep the old root with retire: true, and set rotation.automatic.",
    "If you meant no rotation, undo the change of name or certificate.",
    "To take over a running Linkerd, also after a lost state, supply its roots: `meshwright adopt` prints the args.",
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
export function nextStep(
  kind: TrustKind,
  signer: string,
  outlook: Outlook,
  advice: readonly string[] = [],
  automatic?: Progress,
): string {
  const left = automatic?.done
    ? { ...outlook, next: outlook.next.filter(({ action }) => action === "replace") }
    : outlook;
  const lines = automatic && !automatic.done ? automaticSteps(signer, automatic) : stepsLeft(kind, signer, left);
  return `${kind}: ${[...advice, ...lines].join(" ") || "No rotation is under way."}`;
}

/** The part of the output `rotation` that the next step is told from. */
type Progress = { readonly done: boolean; readonly phase: string; readonly blockers: readonly { message: string }[] };

function automaticSteps(signer: string, { phase, blockers }: Progress): string[] {
  return [
    `Step ${phase === "added" ? 1 : 2} of 3 is done, and "${signer}" signs.`,
    ...blockers.map(({ message }) => message),
    `${blockers.length > 0 ? "After that, an" : "The next"} update takes the next step. \`meshwright rotate\` does all that is left.`,
  ];
}

/** What the user has to do in a manual rotation. */
export function stepsLeft(kind: TrustKind, signer: string, { next }: Outlook): string[] {
  const hasProxies = kind === "trustAnchors";
  const beforeSigning = hasProxies ? "restart every meshed workload, then " : "";
  const beforeRemoval = hasProxies
    ? "restart every meshed workload or wait until the proxies have renewed their certificates"
    : "wait until the webhook servers have loaded their new certificates";
  return next.map(({ action, root: { name, certificate } }) => {
    if (action === "replace")
      return `${endingAdvice(name, certificate!)} Start a rotation: add a new root to authorities.`;
    return action === "remove"
      ? `Step 2 of 3 is done: "${signer}" signs in place of "${name}". Next, ${beforeRemoval}, then remove "${name}" from authorities.`
      : `Step 1 of 3 is done: "${name}" is trusted, and "${signer}" signs. To rotate to it, ${beforeSigning}set signer to "${name}".`;
  });
}
