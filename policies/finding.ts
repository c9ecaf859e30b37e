export interface Finding {
  readonly urn: string;
  /** The ID of the finding's subject. */
  readonly id: string;
  /** Names the object, the value and the fix, and never holds a key. */
  readonly message: string;
  /** The anchor of the matching check of `linkerd check`. */
  readonly hint?: string;
  /** The rule could not decide. The policy `unchecked` reports this, and the rule's own policy stays silent. */
  readonly unchecked?: boolean;
}

/** Something that a finding can be about. */
export interface Subject {
  readonly urn: string;
  /** As a waiver names it, such as `Deployment/linkerd/linkerd-identity`. */
  readonly id: string;
  readonly title: string;
}

/** A finding if there is a fault, which completes a sentence about the subject. */
export function violation({ urn, id, title }: Subject, fault: string | undefined, hint?: string): Finding[] {
  return fault === undefined ? [] : [{ urn, id, hint, message: `${title} ${fault}` }];
}

export function unchecked({ urn, id, title }: Subject, reason: string, hint?: string): Finding {
  return { urn, id, hint, unchecked: true, message: `${title} ${reason}` };
}
