/** One cluster, as far as the stack shows it. The rules about extensions judge this, with or without a control plane. */
import type { ExtensionId } from "../../core/linkerd/extensions";
import { type Finding, type Subject, unchecked, violation } from "../finding";
import { Install, type View } from "../stack/install";
import { namesOf, type Place, type StackObject, UNKNOWN_NAME } from "../stack/objects";
import { at, UNKNOWN } from "../stack/unknown";
import { extensionOf } from "./recognise";

/** An object that a line of Linkerd's checks looks for. */
export interface Needed extends Place {
  readonly hint: string;
}

export class Site {
  constructor(
    readonly objects: readonly StackObject[],
    readonly installs: readonly Install[],
    readonly view: View,
  ) {}

  get controlPlane(): Install | undefined {
    return this.installs.find(({ isServing }) => isServing);
  }

  all(kind: string): StackObject[] {
    return this.objects.filter((object) => object.kind === kind);
  }

  find(kind: string, name: string, namespace?: string): StackObject | undefined {
    return this.all(kind).find((object) => object.name === name && object.namespace === namespace);
  }

  has({ kind, name, namespace }: Place): boolean {
    return this.find(kind, name, namespace) !== undefined;
  }

  /** The extension's Deployments that the stack makes. A Patch alone does not show that the extension is this stack's. */
  deploymentsOf(extension: ExtensionId): StackObject[] {
    return this.all("Deployment").filter((object) => isOwned(object) && extensionOf(object.body) === extension);
  }

  /** Some of its objects, in the form that the readers of certificates and other data take. */
  part(namespace: string, objects: readonly StackObject[], view = this.view): Install {
    return new Install(namespace, objects, this.objects, view);
  }

  /**
   * Reports the objects of a set that are absent. A stack that makes a part of the set must make all of it.
   * If it makes none, they may be another stack's.
   */
  lacking(by: Subject, set: readonly Needed[], fix: string, isOwn = this.makesAny(set)): Finding[] {
    const absent = set.filter((one) => !this.has(one)).map((one) => ({ ...one, ...namesOf(one), urn: by.urn }));
    const [first] = absent;
    if (!first || !this.view.complete) return [];
    if (!isOwn) {
      const others = absent.length > 1 ? ` Nor is the rest of its set of ${set.length}.` : "";
      return [unchecked(first, `is not among this stack's objects, although ${by.title} is.${others}`, first.hint)];
    }
    return absent.flatMap((one) =>
      this.mayHave(one)
        ? unchecked(one, "cannot be looked for while a name or a namespace is not known yet.", one.hint)
        : violation(one, `is missing beside ${by.title}. ${fix}`, one.hint),
    );
  }

  makesAny(set: readonly Place[]): boolean {
    return set.some(({ kind, name, namespace }) => isOwned(this.find(kind, name, namespace)));
  }

  private mayHave({ kind, name, namespace }: Place): boolean {
    const mayEqual = (a = "", b = ""): boolean => a === b || `${a}${b}`.includes(UNKNOWN_NAME);
    return this.all(kind).some((other) => mayEqual(other.name, name) && mayEqual(other.namespace, namespace));
  }
}

export function isOwned(object: StackObject | undefined): object is StackObject {
  return object !== undefined && object.owners.length > 0;
}

export function needed(kind: string, name: string, namespace: string | undefined, hint: string): Needed {
  return { kind, name, namespace, hint };
}

/** Reports a Deployment that is set to run no pod. */
export function stopped(deployment: StackObject, fix: string, hint: string): Finding[] {
  const replicas = at(deployment.body, "spec", "replicas");
  if (replicas === UNKNOWN) return [unchecked(deployment, "has a number of replicas that is not known yet.", hint)];
  return violation(deployment, replicas === 0 ? `has 0 replicas. ${fix}` : undefined, hint);
}
