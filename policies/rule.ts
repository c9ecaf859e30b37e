import type { Install } from "./stack/install";
import { UNKNOWN } from "./stack/unknown";

export interface Finding {
  readonly urn: string;
  /** Names the object, the value and the fix, and never holds a key. */
  readonly message: string;
  /** The anchor of the matching check of `linkerd check`. */
  readonly hint?: string;
  /** The rule could not decide. The policy `unchecked` reports this, and the rule's own policy stays silent. */
  readonly unchecked?: boolean;
}

export interface Rule {
  readonly name: string;
  readonly description: string;
  /** Whether the rule also judges the objects that the args of a component promise, which are only a part. */
  readonly judgesArgs?: boolean;
  /** Called again as each resource arrives, and so before that resource is applied; then once with the whole stack. */
  check(install: Install): Iterable<Finding>;
}

/** Something that a finding can be about. */
export interface Subject {
  readonly urn: string;
  readonly title: string;
}

/** A finding if there is a fault, which completes a sentence about the subject. */
export function violation({ urn, title }: Subject, fault: string | undefined, hint?: string): Finding[] {
  return fault === undefined ? [] : [{ urn, hint, message: `${title} ${fault}` }];
}

export function unchecked({ urn, title }: Subject, reason: string, hint?: string): Finding {
  return { urn, hint, unchecked: true, message: `${title} ${reason}` };
}

/** What is a fault only under high availability. */
export function haFault(install: Install, subject: Subject, fault: string, fix: string, hint?: string): Finding[] {
  return install.highAvailability === UNKNOWN
    ? [unchecked(subject, `${fault}, and whether this is an HA install is not known yet.`, hint)]
    : violation(subject, `${fault} under high availability. ${fix}`, hint);
}
