import type { Finding } from "./finding";
import type { StackObject } from "./stack/objects";

const FROZEN =
  "Its owner ignores changes to the data, so an edit has no effect: take out ignoreChanges, or add a Patch. " +
  "If something else has replaced the data since, run `pulumi refresh`.";

/** What a rule's finding comes to, given how its object is made. */
export function qualified(finding: Finding, cluster: readonly StackObject[]): Finding {
  const object = cluster.find(({ id }) => id === finding.id);
  if (finding.unchecked || !object) return finding;
  if (object.isFrozen) return { ...finding, message: `${finding.message} ${FROZEN}` };
  if (!object.owners.some(({ chart }) => chart?.isRewritten)) return finding;
  return { ...finding, unchecked: true, message: `${finding.message} Its post-renderer may do that already.` };
}
