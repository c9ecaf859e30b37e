import type { Site } from "./extensions/site";
import { type Finding, type Subject, unchecked, violation } from "./finding";
import type { Install } from "./stack/install";
import { UNKNOWN } from "./stack/unknown";
import type { AppObject, Apps } from "./workloads/objects";

export interface Rule {
  readonly name: string;
  /** The heading above each violation, so it says what must be, and not what is. */
  readonly description: string;
  /** Whether the rule also judges the objects that the args of a component promise, which are only a part. */
  readonly judgesArgs?: boolean;
  /** Called again as each resource arrives, and so before that resource is applied; then once with the whole stack. */
  check?(install: Install): Iterable<Finding>;
  /** As `check`, for a whole cluster, since an extension may have no control plane beside it in the stack. */
  checkExtensions?(site: Site): Iterable<Finding>;
  /** For any namespace, workload or policy object, as it arrives. */
  checkObject?(object: AppObject): Iterable<Finding>;
  /** The same, once all the others are there. */
  checkAmong?(object: AppObject, apps: Apps): Iterable<Finding>;
}

/** What is a fault only under high availability. */
export function haFault(install: Install, subject: Subject, fault: string, fix: string, hint?: string): Finding[] {
  return install.highAvailability === UNKNOWN
    ? [unchecked(subject, `${fault}, and whether this is an HA install is not known yet.`, hint)]
    : violation(subject, `${fault} under high availability. ${fix}`, hint);
}
